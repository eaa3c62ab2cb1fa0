"""Opening an experiment that trains nothing as a model, with no run and no test set."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.config.documents import find_document, flatten, is_path, look_up, read_document
from harness.config.schema import Experiment
from harness.experiments.ignored_keys import ignored_keys, warn_of
from harness.experiments.loading import check_profile, load_experiment, pinned_profile
from harness.runs.adjusting import ADJUSTABLE
from harness.runs.finding import all_runs
from harness.runs.run import PROVENANCE_FILE
from harness.runs.saved import SavedModel, is_exported
from harness.stages.plan import make_plan
from harness.stages.splits import DEFAULT_LANGUAGE, find_splits, resolve_language
from harness.store.stage import Stage
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.support.gpus import has_gpu
from harness.support.huggingface import Hub
from harness.systems.kinds import KINDS, build_system

log = logging.getLogger(__name__)


def means_an_experiment(name: str, overrides: Mapping[str, Any], runs_dir: Path) -> bool:
    """A name means its finished run if there is one, unless that run cannot take the overrides."""
    is_a_models_folder = is_exported(name) or Path(name, PROVENANCE_FILE).is_file()
    if is_a_models_folder or not (is_path(name) or look_up("experiments", name)):
        return False
    if "base" in read_document(find_document("experiments", name)):  # It is a sweep's file.
        return False
    runs = [run for run in all_runs(runs_dir) if run.experiment_name == name]
    if any(run.system.is_trained for run in runs):
        return False
    own = (f"{kind.section}.{key}" for kind in KINDS for key in kind.adjustable_keys)
    adjustable = tuple(f"{key}." for key in (*ADJUSTABLE, *own))
    fits = all(f"{key}.".startswith(adjustable) for key, _ in flatten(dict(overrides)))
    return not (fits and any(run.finished for run in runs))


def open_experiment(
    name: str, overrides: Mapping[str, Any], profile: str | None, workspace: Workspace
) -> SavedModel:
    size = (check_profile(profile) if profile else pinned_profile(name)) or (
        "paper" if has_gpu() else "cpu"
    )
    experiment = load_experiment(name, size, overrides)
    # Nothing is stored, so no model is pinned to a commit.
    hub, language = Hub(workspace.offline), language_of(experiment)
    system = build_system(experiment, language=language, hub=hub, is_trusted=True)
    if system.is_trained:
        raise UserError(f"{name} has not been trained yet. Start with `harness run {name}`.")
    warn_of(ignored_keys(experiment, dict(flatten(dict(overrides)))))
    system.check()
    log.info("%s, profile %s, %s.", experiment.name, size, system.describe("", False).summary)
    evaluation = experiment.evaluations[0].model_copy(update={"decode": experiment.decode})
    fixed: Any = experiment.controls.values if experiment.controls.tokens else {}
    if isinstance(fixed, dict) and not system.examples_wanted:
        return SavedModel(system, evaluation, fixed)
    # Its examples or its control values come from a validation set.
    plan = make_plan(experiment, workspace)
    examples = [stage for stage in plan.stages() if stage.kind == "examples"]
    for stage in (*examples, *filter(None, [plan.tune])):
        _build(stage)
    return SavedModel(plan.system, evaluation, plan.tune.chosen_values() if plan.tune else {})


def language_of(experiment: Experiment) -> str:
    """Only the manifests are read, and only if the experiment names any data."""
    if experiment.data.corpus or experiment.evaluations[0].test_set != "test":
        return resolve_language(experiment, find_splits(experiment))
    return experiment.language or DEFAULT_LANGUAGE


def _build(stage: Stage) -> None:
    for needed in stage.inputs():
        _build(needed)
    stage.ensure()
