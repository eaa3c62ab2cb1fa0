"""The stages that show whether a model obeys: on each test set, and over a grid of values."""

from pathlib import Path
from typing import Any

from harness.controls.meter import meter_for
from harness.controls.obedience import curve_grid, level_shares, obedience
from harness.files import read_json_lines, stored_lines, write_json
from harness.pipeline.data_stages import AnnotatedSplit
from harness.pipeline.model_stages import ASKED_FILE, OUTPUT_FILE, Training
from harness.pipeline.store import Stage
from harness.pipeline.tune_stage import chosen_values
from harness.progress import progress_bar

OBEDIENCE_FILE = "obedience.json"


def obedience_stage(training: Training, decode: Stage, test: AnnotatedSplit) -> Stage:
    experiment, decoded = training.experiment, training.store.folder(decode)

    def build(workspace: Path) -> None:
        meter = meter_for(experiment, test.language)
        sources = [example.source.text for example in test.examples()]
        outputs = list(stored_lines(decoded / OUTPUT_FILE))
        asked = list(read_json_lines(decoded / ASKED_FILE))
        found = obedience(experiment.controls, meter, sources, outputs, asked)
        write_json(workspace / OBEDIENCE_FILE, found)

    return Stage("score", 1, "obedience", [decode], build, f"{decode.subject}, obedience")


def curve_stage(training: Training, valid: AnnotatedSplit, tune: Stage) -> Stage:
    """Each control is moved in turn, while the others stay at the run's values."""
    experiment, controls = training.experiment, training.experiment.controls

    def build(workspace: Path) -> None:
        rewriter = training.load("best", experiment.decode)
        meter, chosen = meter_for(experiment, valid.language), chosen_values(training, tune)
        lines = [example.source for example in valid.sample(controls.curve_lines)]
        sources = [line.text for line in lines]
        grid = [
            (name, value)
            for name in controls.tokens
            for value in curve_grid(name, controls, rewriter.repertoire)
        ]
        points: dict[str, list[dict[str, Any]]] = {name: [] for name in controls.tokens}
        with progress_bar("curve", len(grid)) as advance:
            for done, (name, value) in enumerate(grid, 1):
                values = chosen | {name: value}
                outputs = [result.text for result in rewriter([(line, values) for line in lines])]
                found = obedience(controls, meter, sources, outputs, [values] * len(lines))
                point = found["attributes"][name] | {"asked": value, "levels": found["levels"]}
                points[name].append(point)
                advance(done)
        curve = {
            "lines": len(lines),
            "points": points,
            "input_levels": level_shares(sources, meter),
        }
        write_json(workspace / OBEDIENCE_FILE, curve)

    settings = {"curve_lines": controls.curve_lines, **training.decisive(experiment.decode)}
    return Stage("decode", 1, settings, [training.train, tune], build, "response curve")
