"""The stages that measure how well a system follows its controls."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.controls.accuracy import control_accuracy, curve_grid, level_shares
from harness.rewriting.results import Rewrite
from harness.stages.annotate import FindMentions
from harness.stages.decode import ASKED_FILE, OUTPUT_FILE, Decode
from harness.stages.tune import Tune
from harness.store.stage import Stage
from harness.support.files import read_json_lines, stored_lines, write_json
from harness.systems.generation import Request
from harness.systems.system import System

ACCURACY_FILE = "obedience.json"


@dataclass(frozen=True, eq=False)
class ScoreControls(Stage):
    """Compares an evaluation's outputs with the control values that it asked for."""

    kind = "score"

    system: System
    outputs: Stage
    test: FindMentions

    @property
    def subject(self) -> str:
        return f"{self.outputs.subject}, control accuracy"

    def settings(self) -> object:
        return "obedience"

    def inputs(self) -> list[Stage]:
        return [self.outputs]

    def build(self, work_dir: Path) -> None:
        sources = [example.source.text for example in self.test.examples()]
        outputs = list(stored_lines(self.outputs.folder / OUTPUT_FILE))
        asked = list(read_json_lines(self.outputs.folder / ASKED_FILE))
        found = control_accuracy(self.system.measurer(), sources, outputs, asked)
        if self.system.control_vocabulary().target_grades(item.level for item in self.test.items()):
            found["target_levels"] = True
        write_json(work_dir / ACCURACY_FILE, found)


@dataclass(frozen=True, eq=False)
class DecodeResponseCurve(Decode):
    """Rewrites validation lines as each control moves and the others stay at the run's values."""

    tune: Tune

    @property
    def subject(self) -> str:
        return "response curve"

    @property
    def lines(self) -> int:
        return self.system.experiment.controls.curve_lines

    def settings(self) -> object:
        return {"curve_lines": self.lines, **self.system.identity(self.decoding)}

    def inputs(self) -> list[Stage]:
        return [*self.training, self.tune]

    def requests(self) -> list[Request]:
        chosen, sample = self.tune.chosen_values(), self.test.sample(self.lines)
        return [
            request._replace(controls=chosen | {name: value})
            for name, value in self._grid()
            for request, _ in sample
        ]

    def write_results(
        self, work_dir: Path, requests: Sequence[Request], rewrites: Sequence[Rewrite]
    ) -> None:
        grid, measurer = self._grid(), self.system.measurer()
        size = len(requests) // len(grid)
        sources = [request.source for request in requests[:size]]
        points: dict[str, list[dict[str, Any]]] = {name: [] for name, _ in grid}
        for start, (name, value) in zip(range(0, len(requests), size), grid, strict=True):
            outputs = [rewrite.text for rewrite in rewrites[start : start + size]]
            asked = [dict(requests[start].controls)] * size
            found = control_accuracy(measurer, sources, outputs, asked)
            points[name].append(
                found["attributes"][name] | {"asked": value, "levels": found["levels"]}
            )
        curve = {"lines": size, "points": points, "input_levels": level_shares(sources, measurer)}
        write_json(work_dir / ACCURACY_FILE, curve)

    def _grid(self) -> list[tuple[str, float]]:
        vocabulary = self.system.control_vocabulary()
        return [(n, v) for n in vocabulary.controls.names for v in curve_grid(n, vocabulary)]
