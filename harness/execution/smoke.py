"""A smoke test: every stage of a real plan, on a few hundred pairs and a few steps."""

import logging
import resource
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from harness.config.schema import Experiment, Profile
from harness.execution.planning import plan_run
from harness.execution.running import execute
from harness.runs.fetching import fetch_for_plans
from harness.runs.run import Run
from harness.stages.control_accuracy import DecodeResponseCurve
from harness.stages.corpus import ReadCorpus
from harness.stages.decode import DecodeTestSet, Rerank
from harness.stages.plan import STAGE_KINDS, Plan, make_plan
from harness.stages.score import Score
from harness.stages.train import Train
from harness.store.stage import Stage
from harness.store.workspace import Workspace
from harness.support.gpus import survey
from harness.support.progress import BATCHES_TO_TIME, timing
from harness.systems.kinds import parse_experiment

log = logging.getLogger(__name__)

STEPS = 5
# An untrained model never ends a sentence, so this stands in for the length of a real output.
OUTPUT_SUBWORDS = 50
SEARCH_LINES, CURVE_LINES = 16, 4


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
    """A temporary folder in the runs folder, which is large and shared by a cluster's nodes."""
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


def smoke_run(experiment: Experiment, workspace: Workspace) -> SmokeResult:
    """Runs the smoke test of one experiment in this process."""
    plan = plan_run(experiment, workspace)
    with scratch_folder(workspace.runs_dir) as scratch:
        if fetch_for_plans([small_plan(plan, scratch)]):
            plan = plan_run(experiment, workspace)
        return smoke_test([plan], count_stages([plan]), scratch)


def count_stages(plans: Sequence[Plan]) -> dict[str, int]:
    """Counts the distinct stages of each kind in these plans."""
    distinct = {stage.key: stage.kind for plan in plans for stage in plan.stages()}
    return Counter(distinct.values())


def small_plan(plan: Plan, scratch: Path) -> Plan:
    """Gives the same plan with little data and few steps, whose stages are built in `scratch`."""
    parent = plan.train.system.parent if plan.train else None
    workspace = plan.workspace.with_runs_in(scratch)
    return make_plan(_shortened(plan), workspace, parent, "smoke", plan.teacher)


def smoke_test(
    plans: Sequence[Plan],
    counts: Mapping[str, int],
    scratch: Path,
    after_run: Callable[[Plan], None] = lambda _: None,
) -> SmokeResult:
    """`counts` are the stages of each kind in all the runs that these plans stand for.

    `after_run` gets the plan of each small run that has finished, while its model still exists.
    """
    small_plans = [small_plan(plan, scratch) for plan in plans]
    estimates: dict[str, list[float]] = defaultdict(list)
    results, trainings = [], []
    for number, (plan, small) in enumerate(zip(plans, small_plans, strict=True), 1):
        log.info("Smoke test of %s", plan.run_id)
        _link_parent(small)
        for stage in small.pending():
            started = time.monotonic()
            with timing() as growing:
                stage.ensure()
            seconds = time.monotonic() - started
            estimates[stage.kind].append(_estimate(plan, stage, seconds, sum(growing)))
        results.append(execute(small))
        after_run(small)
        if train := small.train:
            trainings.append(train.summary())
            # mBART leaves 10 GB for each run.
            if all(later.train.key != train.key for later in small_plans[number:] if later.train):
                shutil.rmtree(train.folder)
    kinds = sorted(estimates, key=STAGE_KINDS.index)
    on_the_gpu = max([_peak_gpu_bytes(), *(training.peak_gpu_bytes for training in trainings)])
    used = trainings or Run(results[0].run_dir).results.decoding.values()
    return SmokeResult(
        plans[0].experiment.profile,
        dict.fromkeys(kinds, "ran"),
        trainings[0].device if trainings else next((c.name for c in survey().usable), "cpu"),
        ", ".join(sorted({own.precision for own in used})),
        round((on_the_gpu or _peak_host_bytes()) / 2**20),
        round(_peak_host_bytes() / 2**20),
        {kind: round(fmean(estimates[kind]) * counts[kind], 1) for kind in kinds},
        results[0].metrics,
        [plan.run_id for plan in plans],
    )


def _shortened(plan: Plan) -> Experiment:
    """Cuts the steps and the searches. The model, its batches and its precision stay."""
    settings = (plan.train.system.for_a_smoke_test() if plan.train else plan).experiment.plain()
    train, controls = settings["train"], settings["controls"]
    train |= {"steps": STEPS, "epochs": None, "copy_steps": 0, "validate_every": STEPS}
    controls["search"] |= {"trials": BATCHES_TO_TIME, "lines": SEARCH_LINES}
    controls["curve_lines"] = min(controls["curve_lines"], CURVE_LINES)
    for evaluation in settings["evaluations"]:
        evaluation["checkpoint"] = "best"
    for decoding in (holder["decode"] for holder in (settings, *settings["evaluations"])):
        if plan.train:
            decoding["max_length"] = min(decoding["max_length"], OUTPUT_SUBWORDS)
    return parse_experiment(settings, plan.run_id)


def _link_parent(small: Plan) -> None:
    """OpenNMT-py's configuration names the parent's weights as a neighbour in the store."""
    small.store.root.mkdir(exist_ok=True)
    parent = small.train.system.parent if small.train else None
    for folder in parent.folders if parent else ():
        with suppress(FileExistsError):
            (small.store.root / folder.name).symlink_to(folder)


def _estimate(plan: Plan, stage: Stage, seconds: float, growing: float) -> float:
    """The stage's time at full size. It took `seconds`, of which `growing` grow with the data."""
    controls = plan.experiment.controls
    if isinstance(stage, Train):
        training = stage.summary()
        steps = _full_steps(plan, stage.system.last_step, training.steps_per_epoch * _growth(stage))
        return seconds - training.seconds + steps * training.seconds_per_step
    if isinstance(stage, Rerank):
        stage, growing = stage.wanted, seconds
    if stage.kind == "tune":
        growth = controls.search.trials * controls.search.lines / (BATCHES_TO_TIME * SEARCH_LINES)
    elif isinstance(stage, DecodeResponseCurve):
        growth = controls.curve_lines / stage.lines
    else:
        growth = _growth(stage.test if isinstance(stage, DecodeTestSet | Score) else stage)
    return seconds + growing * (growth - 1)


def _full_steps(plan: Plan, last_step: int | None, steps_per_epoch: float) -> float:
    train = plan.experiment.train
    steps = train.copy_steps + (train.steps or (train.epochs or 0) * steps_per_epoch)
    return min(steps, last_step or steps)


def _growth(stage: Stage) -> float:
    """Says how many times larger the stage's input is in the real run."""
    while not isinstance(stage, ReadCorpus):
        stage = stage.inputs()[0]
    taken = sum(1 for _ in stage.examples())
    return (stage.columns().full_size or taken) / taken


def _peak_host_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return unit * max(resource.getrusage(who).ru_maxrss for who in whose)


def _peak_gpu_bytes() -> int:
    """Gives the peak GPU memory of this process, which is the one that decodes."""
    torch: Any = sys.modules.get("torch")
    return int(torch.cuda.max_memory_reserved()) if torch and torch.cuda.is_initialized() else 0
