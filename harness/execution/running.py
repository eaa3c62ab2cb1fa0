"""Running an experiment: fetching what it needs, building its stages and writing its folder."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from harness.config.schema import Experiment, Profile
from harness.controls.response import ControlResponse
from harness.execution.planning import plan_run, warn_of_needless_training
from harness.execution.preflight import check_device, refuse_days_on_the_cpu
from harness.runs.claims import claiming
from harness.runs.fetching import fetch_for_plans
from harness.runs.finding import all_runs
from harness.runs.run import REPORT_FILE, Run
from harness.runs.score_warnings import score_warnings
from harness.runs.writing import (
    finish_run_folder,
    is_up_to_date,
    set_results_aside,
    start_run_folder,
)
from harness.scoring.counting import caching_counts
from harness.stages.plan import Plan
from harness.store.stage import built_on, stage_damage
from harness.store.workspace import Workspace
from harness.support.errors import UserError, explaining_a_full_disk
from harness.support.files import remove_drafts
from harness.systems.protocol import ANSWERS_FILE
from harness.tracking.sending import tracking
from harness.tracking.snapshots import WatchedRun
from harness.tracking.trackers import check_installed


@dataclass(frozen=True)
class RunResult:
    run_dir: Path
    profile: Profile
    # For each kind of stage, whether any of them had to run.
    stages: dict[str, Literal["ran", "cached"]]
    # By evaluation and then by metric.
    metrics: dict[str, dict[str, float | None]]
    # For each control token, how well the model follows it.
    controls: dict[str, ControlResponse] = field(default_factory=dict)
    # By evaluation, what taints its scores.
    warnings: dict[str, list[str]] = field(default_factory=dict)


def run_experiment(experiment: Experiment, workspace: Workspace) -> RunResult:
    check_installed(experiment.track)
    # Planning checks every setting. It is done again if a download has changed a key.
    plan = plan_run(experiment, workspace)
    refuse_days_on_the_cpu(plan)
    if fetch_for_plans([plan]):
        plan = plan_run(experiment, workspace)
    warn_of_needless_training(plan)
    check_device(plan)
    with tracking(experiment.track, [WatchedRun(plan.run_dir)]):
        return execute(plan)


def execute(plan: Plan) -> RunResult:
    """Builds the stages that are missing, and then the run's folder with its report."""
    run, built = Run(plan.run_dir), set[str]()
    with explaining_a_full_disk(), plan.store.locked(plan.run_id), caching_counts():
        is_new = not run.folder.exists()
        start_run_folder(plan)
        remove_drafts(run.folder)
        _discard_results_of_a_damaged_model(plan)
        if plan.pending() or not is_up_to_date(plan):
            with claiming(run, [stage.key for stage in plan.stages()]):
                built = _build(plan, is_new)
                (run.folder / REPORT_FILE).unlink(missing_ok=True)
                finish_run_folder(plan, "train" in built)
        if not (run.folder / REPORT_FILE).is_file():
            from harness.report.runs import write_report  # Plotting takes a second to import.

            write_report([run], run.folder / REPORT_FILE, plan.system.hub, with_plugins=True)
    stages = {stage.kind: "ran" if stage.kind in built else "cached" for stage in plan.stages()}
    metrics = {name: run.results.metrics[name] for name in plan.evaluations}
    warnings = {name: score_warnings(run, name) for name in plan.evaluations}
    profile, controls = plan.experiment.profile, run.control_responses
    return RunResult(run.folder, profile, stages, metrics, controls, warnings)  # type: ignore[arg-type]


def _build(plan: Plan, is_new: bool) -> set[str]:
    """Gives the kinds of the stages that had to be built."""
    built: set[str] = set()
    try:
        for stage in plan.pending():
            if stage.ensure():
                built.add(stage.kind)
    except UserError:
        # A mistake leaves no empty run behind, unless `gc` would then remove something costly.
        answers = (plan.store.work_dir(stage.key) / ANSWERS_FILE for stage in plan.pending())
        has_answers = any(path.is_file() and path.stat().st_size for path in answers)
        if is_new and not (has_answers or "train" in built):
            shutil.rmtree(plan.run_dir)
        raise
    return built


def _discard_results_of_a_damaged_model(plan: Plan) -> None:
    """Discards what was made with a damaged model, since training again may give other weights."""
    if not (plan.train and stage_damage(plan.train.folder)):
        return
    outdated = built_on(plan.store, plan.train.key)
    for key in outdated:
        with plan.store.locked(key):
            plan.store.discard(key)
    for run in all_runs(plan.run_dir.parent):
        with suppress(UserError):  # A damaged run is no reason to stop this one.
            set_results_aside(run, outdated)
