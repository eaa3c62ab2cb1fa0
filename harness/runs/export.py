"""Writing a model into a folder of its own, which needs no run and no store."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.experiments.loading import named_models
from harness.guard.checker import RewriteChecker
from harness.runs import saved
from harness.runs.saved import SavedModel
from harness.support.errors import UserError
from harness.support.files import new_folder, write_text
from harness.support.plugin_sources import copy_sources
from harness.systems.decoding import ctranslate2
from harness.systems.system import Published


def export_model(model: SavedModel, destination: Path, converted: bool, card: str) -> None:
    """With `converted`, the folder's weights are CTranslate2's."""
    if converted and not model.system.is_trained:
        raise UserError("A system that is not trained cannot be converted. Leave out --format.")
    _check_is_one_model(model)
    with new_folder(destination) as draft:
        _write(model.decoding_with(decoder=ctranslate2.NAME) if converted else model, draft)
        write_text(draft / saved.CARD_FILE, card)


def export_for_transformers(
    model: SavedModel, destination: Path, card: Callable[[Published], str]
) -> list[str]:
    """Writes a folder that transformers loads from its root, and gives what that lacks."""
    _check_is_one_model(model)
    system, evaluation, controls = model
    decoding = evaluation.decode
    ours = {
        "the guard": decoding.guard,
        "revisions": decoding.revisions,
        "the choice among candidates": decoding.choose != "likeliest" or decoding.rerankers,
        "the check for loops": decoding.beam_size > 1 and not decoding.sample,
        "the splitting of paragraphs into sentences": not system.reads_paragraphs,
    }
    with new_folder(destination) as draft:
        published = system.publish(draft, evaluation, controls)
        left_behind = [*filter(ours.get, ours), *published.left_behind]
        write_text(draft / saved.CARD_FILE, card(published._replace(left_behind=left_behind)))
    return left_behind


def _check_is_one_model(model: SavedModel) -> None:
    if model.evaluation.decode.ensemble:
        raise UserError("An ensemble cannot be exported. Name another --evaluation.")


def _write(model: SavedModel, folder: Path) -> None:
    system, evaluation, controls = model
    experiment = system.export(folder, evaluation)
    if (annotator := experiment.masking.model) and Path(annotator).is_dir():
        shutil.copytree(annotator, folder / saved.ANNOTATOR_FOLDER)
    if evaluation.decode.guard:
        checker = RewriteChecker(
            experiment.guard, system.language, experiment.direction, system.hub
        )
        for key, parts in checker.load().items():
            for part in parts:
                part.save_pretrained(folder / saved.GUARD_FOLDER / key)
    copy_sources(model.plugins, folder, system.plugin_folder)
    # An exported model scores nothing, and the scorer's models may be paths on this machine.
    decodes = evaluation.model_dump(mode="json", exclude={"score"})
    settings = _without_paths(experiment.plain())
    settings["evaluations"] = [decodes]
    saved.write_model_file(folder, system.language, controls, settings)


def _without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    if corpus := settings["data"]["corpus"]:
        settings["data"]["corpus"] = Path(corpus).stem if isinstance(corpus, str) else "own"
    for section, key in named_models(settings):
        if Path(section[key]).is_absolute():
            section[key] = Path(section[key]).name
    if parent := settings["train"]["start_from"]:
        settings["train"]["start_from"] = Path(parent).name
    return settings | {"changes_from_paper": {}}
