"""Finding the model that `train.start_from` names, and checking that it can be fine-tuned."""

from pathlib import Path

from harness.config.documents import flatten
from harness.config.schema import Experiment
from harness.runs.saved import find_weights
from harness.support.errors import UserError
from harness.systems.kinds import build_system
from harness.systems.protocol import Parent
from harness.systems.trained import TrainedSystem

# The parent's vocabulary is taken over with its weights, and these settings decided it.
MUST_BE_THE_SAME = ("controls.tokens", "controls.form", "controls.granularity")
MASKING_KEYS = ("annotator", "patterns")


def find_parent(experiment: Experiment, runs_dir: Path) -> tuple[Experiment, Parent | None]:
    """Gives the experiment as it is to be trained, and its parent if it has one."""
    system = build_system(experiment)
    if not (experiment.train.start_from and isinstance(system, TrainedSystem)):
        return experiment, None
    parent = find_weights(experiment.train.start_from, runs_dir, "train.start_from")
    experiment = system.fitted_to(parent)
    ours, theirs = map(_vocabulary_settings, (experiment, parent.experiment))
    for key in (key for key in ours if ours[key] != theirs[key]):
        raise UserError(
            f"train.start_from: {key} must be as in {parent.run_id}, whose weights and "
            f"vocabulary are taken over. It is {theirs[key]} there, and {ours[key]} here."
        )
    # A name may come to fit several runs, so the id is recorded. And the parent can copy already.
    train = experiment.train.model_copy(update={"start_from": parent.run_id, "copy_steps": 0})
    return experiment.model_copy(update={"train": train}), parent


def _vocabulary_settings(experiment: Experiment) -> dict[str, object]:
    settings = dict(flatten(experiment.plain()))
    masking = {f"masking.{key}": getattr(experiment.masking, key) for key in MASKING_KEYS}
    kind = build_system(experiment).section
    own = {key: settings.get(key) for key in (f"{kind}.model", *MUST_BE_THE_SAME)}
    # Training goes on with the parent's adapters, so it must have the same ones.
    adapters = {f"{kind}.lora": (experiment.plain()[kind] or {}).get("lora")}
    return {"the kind of system": kind} | own | adapters | masking
