"""A paper's tables and figures, ours beside the published: as a page, as text and as JSON."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from harness.config.paper import Exhibit, Paper
from harness.files import write_text
from harness.report import html, plots
from harness.report.scores import MISSING
from harness.report.tables import Grid
from harness.runs.run import Run
from harness.text.edits import differences

Value = float | int | str | None
# Attributes lie below this, and scores in points above.
LARGEST_RATIO = 2


class Cell(NamedTuple):
    label: str
    published: Value
    ours: Value
    # Why the two do not compare. With no reason, they do.
    unlike: Sequence[str]
    detail: str | None = None
    # The best of the kept checkpoints on the test set.
    oracle: float | None = None
    oracle_checkpoint: str | None = None
    input: str | None = None


class Filled(NamedTuple):
    exhibit: Exhibit
    cells: Sequence[Cell]
    figure: Figure | None = None
    unlike: Sequence[str] = ()
    # Why there is no figure.
    absent: str | None = None


def shown(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:.{4 if 0 < value <= LARGEST_RATIO else 2}f}"
    return f"{value:,}" if isinstance(value, int) else value or MISSING


def write_page(path: Path, paper: Paper, filled: Sequence[Filled], runs: Mapping[str, Run]) -> None:
    images = {
        found.exhibit.name: plots.publish(found.figure, path, found.exhibit.name.replace(" ", "_"))
        for found in filled
        if found.figure
    }
    values = {"paper": paper, "filled": filled, "runs": runs, "images": images}
    page = html.render(
        "harness.report", "paper.html", **values, shown=shown, differences=differences
    )
    write_text(path, page)


def as_grid(found: Filled) -> Grid:
    """The reasons are numbered, since most cells share theirs."""
    reasons = list(dict.fromkeys("; ".join(cell.unlike) for cell in found.cells if cell.unlike))
    with_oracle = found.exhibit.oracle
    rows = [
        [
            *(cell.label, shown(cell.published), shown(cell.ours)),
            *([shown(cell.oracle)] if with_oracle else []),
            f"no ({reasons.index('; '.join(cell.unlike)) + 1})" if cell.unlike else "yes",
        ]
        for cell in found.cells
    ]
    header = [
        found.exhibit.name,
        "published",
        "ours",
        *(["oracle"] if with_oracle else []),
        "comparable",
    ]
    return Grid(header, rows, [f"({n}) {reason}" for n, reason in enumerate(reasons, 1)])


def as_document(found: Filled) -> dict[str, Any]:
    cells = [cell._asdict() | {"comparable": not cell.unlike} for cell in found.cells]
    return {"cells": cells, "claim": found.exhibit.claim, "drawn": found.figure is not None}
