"""Sentences for a model, as text for the harness and as subwords for its peers."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from benchmarks.models import sentences
from benchmarks.processes import Row
from harness.runs.saved import SavedModel
from harness.systems.generation import Request
from harness.systems.trained import TrainedSystem


class Inputs:
    def __init__(self, model: SavedModel, count: int) -> None:
        system, self.lines = model.system, sentences(model, count)
        assert isinstance(system, TrainedSystem)
        self.folders = system.folders
        self.generator = system.generator(model.evaluation.checkpoint)
        controls = system.control_vocabulary().resolve(model.controls, {})
        self._encoded = self.generator.encode([Request(line, controls) for line in self.lines])
        self.subwords = [pieces for pieces, _ in self._encoded]

    def as_text(self, outputs: Iterable[Sequence[str]]) -> list[str]:
        """Restores a peer's outputs for the first so many lines, as the harness does its own."""
        return [
            self.generator.chain.decode(pieces, restore_map) or line
            for pieces, (_, restore_map), line in zip(
                outputs, self._encoded, self.lines, strict=False
            )
        ]


def compare_with_stock(row: Row, lines: list[str], as_text: Callable[[Any], list[str]]) -> Row:
    """Replaces each contestant's outputs by how they compare. `as_text` reads those of a peer."""
    outputs = {name: found.pop("outputs")[0] for name, found in row.items()}
    texts = {name: own if name == "harness" else as_text(own) for name, own in outputs.items()}
    return {
        name: own | compare_outputs(lines, texts[name], texts["stock"]) for name, own in row.items()
    }


def compare_outputs(lines: list[str], outputs: list[str], peers: list[str]) -> dict[str, float]:
    """Gives the shares of the outputs that are the peer's, and that are not the input."""
    return {
        "same_lines": sum(map(str.__eq__, outputs, peers)) / len(outputs),
        "changed_lines": sum(map(str.__ne__, outputs, lines)) / len(outputs),
    }
