"""A smoke test: every stage of a real plan, on a few hundred pairs and a few steps."""

import logging
import resource
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from harness.api.fetching import fetch_for_plans
from harness.config.records import validate
from harness.config.schema import Experiment, Profile
from harness.corpora.archive import Archive
from harness.engines.protocol import TRAINING_FILE
from harness.files import read_json
from harness.pipeline.data_stages import read_columns, read_examples
from harness.pipeline.execution import execute
from harness.pipeline.plan import STAGE_NAMES, Plan, make_plan
from harness.pipeline.runs import REPORT_FILE, Run
from harness.pipeline.store import Stage, Store
from harness.progress import BATCHES_TO_TIME, timing

log = logging.getLogger(__name__)

STEPS = 5
# An untrained model never ends a sentence, so this stands in for the length of a real output.
OUTPUT_SUBWORDS = 50
SEARCH_LINES, CURVE_LINES = 16, 4
# Room for placeholders, control tokens and special symbols, beside the subwords.
RESERVED_ENTRIES = 256


@dataclass(frozen=True)
class SmokeResult:
    profile: Profile
    stages: dict[str, str]
    device: str
    precision: str
    # On the GPU if there is one, and otherwise the same as `host_memory_mb`.
    peak_memory_mb: int
    # Of the largest process.
    host_memory_mb: int
    # For each kind of stage, at full size and summed over all runs.
    estimated_seconds: dict[str, float]
    # Of the first run that was tried, by evaluation.
    metrics: dict[str, dict[str, float | None]]
    # The ids of the real runs that were tried.
    tried: list[str]


@contextmanager
def scratch_folder(runs_dir: Path) -> Iterator[Path]:
    """Inside the runs folder, which has room for checkpoints and which a cluster's nodes share."""
    new = [folder for folder in (runs_dir, *runs_dir.parents) if not folder.exists()]
    runs_dir.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(
            dir=runs_dir, prefix=".smoke-", ignore_cleanup_errors=True
        ) as scratch:
            yield Path(scratch)
    finally:
        with suppress(OSError):  # Another command has begun to use it.
            for folder in new:
                folder.rmdir()


def smoke_run(experiment: Experiment, archive: Archive, runs_dir: Path) -> SmokeResult:
    plan = make_plan(experiment, Store(runs_dir), archive)
    with scratch_folder(runs_dir) as scratch:
        if fetch_for_plans([small_plan(plan, archive, scratch)], archive):
            plan = make_plan(experiment, Store(runs_dir), archive)
        return smoke_test([plan], count_stages([plan]), archive, scratch)


def count_stages(plans: Sequence[Plan]) -> dict[str, int]:
    distinct = {stage.key: stage.name for plan in plans for stage in plan.stages()}
    return Counter(distinct.values())


def small_plan(plan: Plan, archive: Archive, scratch: Path) -> Plan:
    return make_plan(_shortened(plan), Store(scratch), archive, smoke_test_of=plan)


def smoke_test(
    plans: Sequence[Plan], counts: Mapping[str, int], archive: Archive, scratch: Path
) -> SmokeResult:
    """`counts` are the stages of each kind in all the runs that these plans stand for."""
    small_plans = [small_plan(plan, archive, scratch) for plan in plans]
    estimates: dict[str, list[float]] = defaultdict(list)
    runs = []
    for number, (plan, small) in enumerate(zip(plans, small_plans, strict=True), 1):
        log.info("Smoke test of %s", plan.run_id)
        _link_parent(small)
        for stage in small.stages():
            started = time.monotonic()
            with timing() as growing:
                was_built = small.store.ensure(stage)
            if was_built:
                seconds = time.monotonic() - started
                estimates[stage.name].append(_estimate(plan, small, stage, seconds, sum(growing)))
        runs.append(execute(small, archive, lambda run: _write_report(run, archive))[0])
        # mBART leaves 10 GB for each run.
        if all(later.folders.trained != small.folders.trained for later in small_plans[number:]):
            shutil.rmtree(small.folders.trained)
    trainings = [run.provenance["training"] for run in runs]
    names = sorted(estimates, key=STAGE_NAMES.index)
    on_the_card = max(_peak_gpu_bytes(), *(training["peak_gpu_bytes"] for training in trainings))
    return SmokeResult(
        plans[0].experiment.profile,
        dict.fromkeys(names, "ran"),
        trainings[0]["device"],
        ", ".join(sorted({training["precision"] for training in trainings})),
        round((on_the_card or _peak_host_bytes()) / 2**20),
        round(_peak_host_bytes() / 2**20),
        {name: round(fmean(estimates[name]) * counts[name], 1) for name in names},
        runs[0].results["metrics"],
        [plan.run_id for plan in plans],
    )


def _shortened(plan: Plan) -> Experiment:
    """The model, its batches and its precision stay as they are."""
    settings = plan.experiment.plain()
    train, controls = settings["train"], settings["controls"]
    train |= {"steps": STEPS, "epochs": None, "copy_steps": 0, "validate_every": STEPS}
    controls["search"] |= {"trials": BATCHES_TO_TIME, "lines": SEARCH_LINES}
    controls["curve_lines"] = min(controls["curve_lines"], CURVE_LINES)
    for evaluation in settings["evaluations"]:
        evaluation["checkpoint"] = "best"
    for decoding in (holder["decode"] for holder in (settings, *settings["evaluations"])):
        decoding["max_length"] = min(decoding["max_length"], OUTPUT_SUBWORDS)
    if not (plan.experiment.pretrained or plan.parent):
        # So few pairs give fewer subwords, and the vocabulary is padded to its real size.
        settings["onmt"]["vocab_size_multiple"] = settings["subwords"]["size"] + RESERVED_ENTRIES
    return validate(Experiment, settings, plan.run_id)


def _link_parent(small: Plan) -> None:
    """OpenNMT-py's configuration names the parent's weights as a neighbour in the store."""
    small.store.root.mkdir(exist_ok=True)
    for folder in small.parent.folders if small.parent else ():
        with suppress(FileExistsError):
            (small.store.root / folder.name).symlink_to(folder)


def _estimate(plan: Plan, small: Plan, stage: Stage, seconds: float, growing: float) -> float:
    """The stage took `seconds`. Of those, `growing` are in proportion to its data."""
    controls = plan.experiment.controls
    if stage.name == "train":
        training = read_json(small.folders.trained / TRAINING_FILE)
        steps = _full_steps(plan, training["steps_per_epoch"] * _growth(small.store, stage))
        return float(seconds - training["seconds"] + steps * training["seconds_per_step"])
    if stage.name == "tune":
        growth = controls.search.trials * controls.search.lines / (BATCHES_TO_TIME * SEARCH_LINES)
    elif stage is small.curve:
        growth = controls.curve_lines / small.experiment.controls.curve_lines
    else:
        growth = _growth(small.store, stage.inputs[1] if stage.name == "decode" else stage)
    return seconds + growing * (growth - 1)


def _full_steps(plan: Plan, steps_per_epoch: float) -> float:
    train, pretrained = plan.experiment.train, plan.experiment.pretrained
    steps = train.copy_steps + (train.steps or (train.epochs or 0) * steps_per_epoch)
    return min(steps, (pretrained and pretrained.decay_steps) or steps)


def _growth(store: Store, stage: Stage) -> float:
    """How many times larger the stage's split is at full size."""
    while stage.name != "corpus":
        stage = stage.inputs[0]
    taken = sum(1 for _ in read_examples(store.folder(stage)))
    return (read_columns(store.folder(stage)).full_size or taken) / taken


def _write_report(run: Run, archive: Archive) -> None:
    from harness.api.reporting import write_report

    write_report([run], run.folder / REPORT_FILE, archive.offline)


def _peak_host_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return unit * max(resource.getrusage(who).ru_maxrss for who in whose)


def _peak_gpu_bytes() -> int:
    """Of this process, which decodes."""
    torch: Any = sys.modules.get("torch")
    return int(torch.cuda.max_memory_reserved()) if torch and torch.cuda.is_initialized() else 0
