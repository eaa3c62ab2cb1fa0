"""`guard`: lines per second of the default guard, on the embellisher's candidates."""

from pathlib import Path

from benchmarks import models
from benchmarks.inputs import compare_with_stock
from benchmarks.options import Options
from benchmarks.processes import Row, measure, run_in_turns

LINES = 32
# It passes every check, so every model runs once before the timing.
WARM_UP = "Cow paid her fare.", ["Cow dutifully paid her fare."]


def guard_row(options: Options, folder: Path) -> Row:
    name = models.named_or_stand_in(options.bart, "bart")
    lines = models.sentences(models.open_folder(name), options.lines or LINES)
    overrides = {"decode": models.search_settings(models.EMBELLISHERS_SEARCH)}
    found = measure(
        "candidates", {"model": str(name), "overrides": overrides, "lines": lines}, folder
    )
    checked = list(zip(lines, found.details["outputs"], strict=True))
    task = {"lines": checked, "warm_up": [WARM_UP], "singly": False}
    setups = {
        "stock": ("plain_guard", task | {"device": options.device}),
        "harness": ("guarding", task),
    }
    row = run_in_turns(setups, folder, options.rounds)
    return compare_with_stock(row, lines, lambda outputs: outputs)
