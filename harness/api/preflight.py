"""Checking in seconds that the device can train a model, before minutes go into its data."""

import logging
import tempfile
from functools import partial
from pathlib import Path

from harness.config.manifest import Manifest, Part
from harness.config.records import validate
from harness.config.schema import Experiment
from harness.corpora.archive import Archive
from harness.pipeline.model_stages import check_precision
from harness.pipeline.plan import Plan, make_plan
from harness.pipeline.store import Store
from harness.processes import in_new_process

log = logging.getLogger(__name__)

# The sizes of training files that take about a minute to prepare.
BYTES_BY_RULE, BYTES_WITH_A_MODEL = 25_000_000, 1_000_000
MADE_UP_PAIRS = 50


def check_device(plan: Plan, archive: Archive) -> None:
    """Takes one step of the plan's model on made-up pairs, if its preparation will take minutes."""
    unbuilt = {stage.name for stage in plan.stages() if not plan.store.has(stage)}
    if "train" in unbuilt:
        check_precision(plan.experiment)
    if {"prepare", "train"} <= unbuilt and _is_slow_to_prepare(plan, archive):
        log.info("%-9s%s", "check", "one training step, before the long preparation")
        # In a process of its own, so that nothing stays on the card.
        in_new_process(partial(_take_a_step, _on_made_up_pairs(plan), archive))


def _is_slow_to_prepare(plan: Plan, archive: Archive) -> bool:
    experiment = plan.experiment
    paths = (archive.find(file.name) or Path(file.name) for file in plan.splits.train.files)
    needs_a_model = experiment.needs_parser or experiment.masking.annotator not in ("none", "rules")
    size = sum(path.stat().st_size for path in paths)
    return size >= (BYTES_WITH_A_MODEL if needs_a_model else BYTES_BY_RULE)


def _on_made_up_pairs(plan: Plan) -> Experiment:
    part = Part(generate="demo_ru" if plan.language == "ru" else "demo_en", first=MADE_UP_PAIRS)
    corpus = Manifest(splits=dict.fromkeys(["train", "valid", "test"], (part,)))
    experiment = plan.experiment
    model = experiment.model_dump(include={"name", "profile", "onmt", "pretrained"})
    return validate(
        Experiment,
        model
        | {
            "language": plan.language,
            "data": {"corpus": corpus},
            "masking": {"annotator": "none"},
            "train": experiment.train.model_dump(include={"precision", "tuned"}) | {"steps": 1},
        },
        experiment.name,
    )


def _take_a_step(experiment: Experiment, archive: Archive) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        plan = make_plan(experiment, Store(Path(scratch)), archive)
        # A fine-tuning of another run has fetched that run's weights, and not the model before it.
        plan.engine.fetch(archive.offline)
        for stage in plan.preparatory_stages():
            plan.store.ensure(stage)
        plan.folders.trained.mkdir()
        plan.engine.train(plan.folders, plan.folders.trained, lambda: False, "one_step")
