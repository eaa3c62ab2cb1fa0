"""The pairs that are drawn from the validation set for a system that learns from examples."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from harness.support.errors import UserError
from harness.support.files import read_json_lines

# A stage, a run and an exported model each keep the examples under this name.
EXAMPLES_FILE = "prompt_examples.jsonl"


class ExampleCount(NamedTuple):
    # How many examples each input is shown.
    shots: int
    # Whether each input gets its own, so that all pairs must be kept.
    draw_per_input: bool


class PromptExample(NamedTuple):
    source: str
    target: str
    # The measured value of each control.
    controls: Mapping[str, float] = {}
    level: str | None = None
    before: str = ""
    after: str = ""
    # If it shows how to revise: what was wrong with an earlier answer.
    reason: str = ""


def read_examples(path: Path) -> list[PromptExample]:
    try:
        return [PromptExample(**row) for row in read_json_lines(path)]
    except (OSError, ValueError, TypeError):
        raise UserError(
            f"{path}, which holds the prompt's examples, is damaged or missing. "
            "Copy the folder as a whole, or run the experiment again."
        ) from None
