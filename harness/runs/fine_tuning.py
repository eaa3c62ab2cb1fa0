"""Finding the run that `train.start_from` names, and checking that it can be fine-tuned."""

from pathlib import Path

from harness.config.loading import flatten
from harness.config.schema import Experiment
from harness.engines.protocol import Parent
from harness.errors import UserError
from harness.runs.finding import find_run

# The parent's vocabulary is taken over with its weights, and these settings decided it.
MUST_BE_THE_SAME = ("pretrained.model", "controls.tokens", "controls.form", "controls.granularity")
MASKING_KEYS = ("annotator", "patterns")


def find_parent(experiment: Experiment, runs_dir: Path) -> tuple[Experiment, Parent | None]:
    """Gives the experiment as it is to be trained, and its parent if it has one."""
    if not (experiment.train.start_from and experiment.is_trained):
        return experiment, None
    run = find_run(experiment.train.start_from, runs_dir)
    if run.folder.parent.resolve() != runs_dir.resolve():
        raise UserError(f"train.start_from: {run.id} is in another runs folder. Use that one.")
    folders, training = run.model_folders(), run.provenance.training
    assert training
    ours, theirs = map(_vocabulary_settings, (experiment, run.experiment))
    for key in (key for key in ours if ours[key] != theirs[key]):
        raise UserError(
            f"train.start_from: {key} must be as in {run.id}, whose vocabulary is taken over. "
            f"It is {theirs[key]} there, and {ours[key]} here."
        )
    # A name may come to fit several runs, so the id is recorded. And the parent can copy already.
    train = experiment.train.model_copy(update={"start_from": run.id, "copy_steps": 0})
    parent = Parent(run.id, run.experiment, folders, training.checkpoints["best"].weights_sha256)
    return experiment.model_copy(update={"train": train}), parent


def _vocabulary_settings(experiment: Experiment) -> dict[str, object]:
    settings = dict(flatten(experiment.plain()))
    masking = {f"masking.{key}": getattr(experiment.masking, key) for key in MASKING_KEYS}
    return {key: settings.get(key) for key in MUST_BE_THE_SAME} | masking
