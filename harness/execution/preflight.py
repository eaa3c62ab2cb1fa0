"""Checking in seconds that the device can train a model, before minutes go into its data."""

import logging
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from harness.config.manifest import Manifest, Part
from harness.corpora.data_files import find_file
from harness.stages.plan import Plan, make_plan
from harness.stages.train import check_devices, check_precision
from harness.store.workspace import Workspace
from harness.support import gpus
from harness.support.errors import UserError
from harness.support.processes import in_new_process
from harness.systems.kinds import parse_experiment

log = logging.getLogger(__name__)

# The sizes of training files that take about a minute to prepare.
BYTES_BY_RULE, BYTES_WITH_A_MODEL = 25_000_000, 1_000_000
MADE_UP_PAIRS = 50


def refuse_days_on_the_cpu(plan: Plan) -> None:
    """Refuses to train at the paper's size without a GPU, unless the user has hidden all GPUs."""
    if not (plan.train and plan.train.system.uses_the_gpu and plan.experiment.profile == "paper"):
        return
    if not (gpus.are_hidden() or gpus.has_gpu() or plan.train.is_built):
        raise UserError(
            "The paper profile would train for days on the CPU, and there is no usable GPU. "
            f"Use --profile cpu. To train on the CPU all the same, put {gpus.VISIBLE}=-1 before "
            "the command."
        )


def check_device(plan: Plan) -> None:
    """Takes one step of the plan's model on made-up pairs, if its preparation will take minutes."""
    if not (plan.train and plan.train.system.uses_the_gpu):
        return
    unbuilt = {stage.kind for stage in plan.pending()}
    if "train" in unbuilt:
        check_precision(plan.experiment)
        check_devices(plan.train.system)
    if {"prepare", "train"} <= unbuilt and _is_slow_to_prepare(plan):
        log.info("%-9s%s", "check", "one training step, before the long preparation")
        # In a process of its own, so that nothing stays on the GPU.
        in_new_process(partial(_take_a_step, _on_made_up_pairs(plan), plan.workspace))


def _is_slow_to_prepare(plan: Plan) -> bool:
    experiment, files = plan.experiment, plan.splits.train.files if plan.splits.train else []
    paths = (find_file(file.name, plan.workspace) or Path(file.name) for file in files)
    needs_a_model = plan.system.needs_parser or experiment.masking.toolkit
    size = sum(path.stat().st_size for path in paths)
    return size >= (BYTES_WITH_A_MODEL if needs_a_model else BYTES_BY_RULE)


def _on_made_up_pairs(plan: Plan) -> dict[str, Any]:
    """Gives the settings that train the same network for one step on the demo's pairs."""
    part = Part(
        generate="demo_ru" if plan.system.language == "ru" else "demo_en", first=MADE_UP_PAIRS
    )
    corpus = Manifest(splits=dict.fromkeys(["train", "valid", "test"], (part,)))
    experiment = plan.experiment
    train = experiment.train.model_dump(include={"precision", "tuned", "devices"})
    model = experiment.model_dump(include={"name", "profile", plan.system.section})
    return model | {
        "language": plan.system.language,
        "data": {"corpus": corpus},
        "masking": {"annotator": "none"},
        "train": train | {"steps": 1},
    }


def _take_a_step(settings: dict[str, Any], workspace: Workspace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        plan = make_plan(
            parse_experiment(settings, settings["name"]), workspace.with_runs_in(Path(scratch))
        )
        assert plan.train
        system = plan.train.system
        # A fine-tuning of another run has fetched that run's weights, and not the model before it.
        system.fetch()
        for stage in plan.pending_preparation():
            stage.ensure()
        system.folders.trained.mkdir()
        system.train(system.folders.trained, lambda: False, "one_step")
