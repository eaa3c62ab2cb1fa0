"""A model in a folder of its own, which needs no run and no store."""

import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from harness.config.loading import named_models
from harness.config.records import validate
from harness.config.schema import Evaluation, Experiment
from harness.controls.tokens import Values
from harness.engines.converted import NAME as CONVERTED
from harness.engines.protocol import TRAINING_FILE, Folders
from harness.errors import UserError
from harness.files import copy_file, read_json, write_json, write_text
from harness.metrics.inspection import Inspector
from harness.pipeline.plan import engine_for
from harness.pipeline.runs import Run

FORMAT_VERSION = 1
MODEL_FILE = "model.json"
CARD_FILE = "README.md"
ANNOTATOR_FOLDER = "annotator"
GUARD_FOLDER = "guard"
# Beside the chain, a prepared folder holds the corpus, which is not ours to pass on.
_NOT_THE_CHAIN = ("*.src", "*.tgt", "counts.json", "stage.json")


class Trained(NamedTuple):
    """All that rewriting needs."""

    experiment: Experiment
    language: str
    folders: Folders
    evaluation: Evaluation
    controls: Values


def trained_in(run: Run, evaluation: str | None) -> Trained:
    settings, language = run.evaluation(evaluation), run.provenance["language"]
    values = run.control_values(evaluation)
    return Trained(run.experiment, language, run.model_folders(), settings, values)


def is_exported(folder: Path) -> bool:
    return (folder / MODEL_FILE).is_file()


def open_exported(folder: Path) -> Trained:
    stored = read_json(folder / MODEL_FILE)
    if stored["format_version"] > FORMAT_VERSION:
        raise UserError(f"{folder} was written by a newer harness. Upgrade this one.")
    if (folder / ANNOTATOR_FOLDER).is_dir():
        stored["experiment"]["masking"]["model"] = str(folder / ANNOTATOR_FOLDER)
    for judge in (folder / GUARD_FOLDER).glob("*_model"):
        stored["experiment"]["guard"][judge.name] = str(judge.absolute())
    experiment = validate(Experiment, stored["experiment"], str(folder / MODEL_FILE))
    evaluation = experiment.evaluations[0]
    return Trained(experiment, stored["language"], _folders(folder), evaluation, stored["controls"])


def export(trained: Trained, destination: Path, converted: bool, card: str) -> None:
    """The folder appears whole or not at all."""
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise UserError(f"{destination} is not empty. Name a new folder.")
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        draft = Path(scratch, "model")
        _write(trained, draft, converted)
        write_text(draft / CARD_FILE, card)
        draft.rename(destination)


def _write(trained: Trained, folder: Path, converted: bool) -> None:
    experiment, language, source, evaluation, controls = trained
    if converted:
        decode = evaluation.decode.model_copy(update={"decoder": CONVERTED})
        evaluation = evaluation.model_copy(update={"decode": decode})
    target = _folders(folder)
    shutil.copytree(
        source.prepared, target.prepared, ignore=shutil.ignore_patterns(*_NOT_THE_CHAIN)
    )
    engine = engine_for(experiment, language)
    for path in engine.weight_files(source, evaluation.checkpoint, evaluation.decode):
        copy_file(path, target.trained / path.relative_to(source.trained))
    copy_file(source.trained / TRAINING_FILE, target.trained / TRAINING_FILE)
    if (annotator := experiment.masking.model) and Path(annotator).is_dir():
        shutil.copytree(annotator, folder / ANNOTATOR_FOLDER)
    if evaluation.decode.guard:
        inspector = Inspector(experiment.guard, language, experiment.direction)
        for key, parts in inspector.load().items():
            for part in parts:
                part.save_pretrained(folder / GUARD_FOLDER / key)
    # It scores nothing, and the scorer's models may be paths.
    decodes = evaluation.model_dump(mode="json", exclude={"score"})
    settings = _without_paths(experiment.plain()) | {"evaluations": [decodes]}
    document = {"language": language, "controls": controls, "experiment": settings}
    write_json(folder / MODEL_FILE, {"format_version": FORMAT_VERSION, **document})


def _without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    corpus = settings["data"]["corpus"]
    settings["data"]["corpus"] = Path(corpus).stem if isinstance(corpus, str) else "own"
    for section, key in named_models(settings):
        if Path(section[key]).is_absolute():
            section[key] = Path(section[key]).name
    return settings | {"changes_from_paper": {}}


def _folders(folder: Path) -> Folders:
    return Folders(folder / "chain", folder / "chain", folder / "weights")
