"""Changing how a finished model decodes and is scored, for `rewrite` and `evaluate`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.config.documents import flatten
from harness.config.records import validate
from harness.config.schema import Evaluation
from harness.experiments.loading import apply_overrides
from harness.runs.saved import SavedModel, find_weights
from harness.store.stage import RECORD_FILE
from harness.support.errors import UserError
from harness.support.plugin_loading import is_plugin
from harness.systems.kinds import parse_experiment
from harness.systems.trained import TrainedSystem

# Every other key decided the training.
ADJUSTABLE = ("decode", "guard", "score", "checkpoint", "controls.values")


def adjusted(model: SavedModel, overrides: Mapping[str, Any] | None) -> SavedModel:
    """Gives the model with those settings, which have dotted keys."""
    given = dict(flatten(dict(overrides or {})))
    system = model.system
    adjustable = (*ADJUSTABLE, *(f"{system.section}.{key}" for key in system.adjustable_keys))
    for key in given:
        if not any(f"{key}.".startswith(f"{section}.") for section in adjustable):
            raise UserError(
                f"{key} cannot be set for a finished model, only {', '.join(adjustable)} and their "
                "keys. To change it, use `harness run`."
            )
    if not given:
        return model
    experiment, evaluation = system.experiment, model.evaluation.plain()
    # Another version of the guard comes with its own defaults.
    keeps_guard = given.get("guard.version", experiment.guard.version) == experiment.guard.version
    settings = apply_overrides(
        evaluation | {"controls": {}, "guard": experiment.guard.plain() if keeps_guard else {}},
        given,
    )
    if not isinstance(decode := settings["decode"], dict):
        raise UserError("Name a key of decode, as in decode.beam_size=1.")
    # A beam must be wide enough for the candidates that are asked for.
    if isinstance(n_best := given.get("decode.n_best"), int) and "decode.beam_size" not in given:
        decode["beam_size"] = max(decode["beam_size"], n_best)
    guard, settings["controls"] = settings.pop("guard"), settings["controls"].get("values")
    own = settings.pop(system.section, {})
    changed = {
        **({system.section: system.settings.plain() | own} if own else {}),
        "guard": guard,
        "evaluations": [validate(Evaluation, settings, "The overrides").plain()],
    }
    experiment = parse_experiment(experiment.plain() | changed, "The overrides")
    system = replace(system, experiment=experiment).with_overrides(own)
    (wanted,) = experiment.evaluations
    # What the user names is theirs, and is not to be taken from the model's folder.
    if given.get("decode.rerankers") and system.is_trained:
        system = replace(system, plugin_folder=None)
    if wanted.controls == "search":
        raise UserError("A search for control values is part of a run. Use `harness run`.")
    asked: Any = wanted.controls if isinstance(wanted.controls, dict) else {}
    return SavedModel(system, wanted, model.controls | asked)


def check_plugins_allowed(
    model: SavedModel, name: object, overrides: Mapping[str, Any] | None, scores: bool = False
) -> None:
    """Refuses a model that would import code which the user did not name in `overrides`."""
    experiment = model.system.experiment
    # Scoring also measures the controls.
    scoring = [*experiment.controls.plugins, *filter(is_plugin, model.evaluation.score.metrics)]
    named = re.findall(r"[\w.]+:\w+", str(list(dict(flatten(dict(overrides or {}))).values())))
    if unasked := [
        p for p in dict.fromkeys(model.plugins + (scoring if scores else [])) if p not in named
    ]:
        raise UserError(
            f"{name} runs Python code of its own: {', '.join(unasked)}. "
            "If you trust it, add --allow-plugins."
        )


def with_ensemble(model: SavedModel, runs_dir: Path) -> SavedModel:
    """Gives the model with the other members of its ensemble, if its decoding names any."""
    system, evaluation, _ = model
    if not evaluation.decode.ensemble:
        return model
    if isinstance(system, TrainedSystem) and (system.folders.trained / RECORD_FILE).is_file():
        runs_dir = system.folders.trained.parents[1]  # A run's partners are in its own runs folder.
    members = [find_weights(n, runs_dir, "decode.ensemble") for n in evaluation.decode.ensemble]
    # A name may come to fit several runs, so the ids are recorded.
    ids = tuple(member.run_id for member in members)
    return model.decoding_with(ensemble=ids)._replace(system=system.with_ensemble(members))
