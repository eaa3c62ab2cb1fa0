"""Checking a whole sweep, and submitting what is missing."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from harness.config import shipped
from harness.config.schema import Experiment, TrackerName
from harness.config.sweep import Resources
from harness.execution.planning import plan_run
from harness.execution.preflight import check_device
from harness.experiments.ignored_keys import ignored_keys, warn_of
from harness.experiments.loading import load_experiment, stated_by_the_user
from harness.runs.fetching import fetch_for_plans
from harness.runs.run import Run
from harness.runs.sweep_folder import Member, SweepFolder, new_token
from harness.runs.sweep_labels import setting_label
from harness.runs.writing import start_run_folder
from harness.stages.plan import Plan
from harness.store.workspace import Workspace
from harness.support.caching import caching_reads
from harness.support.errors import UserError
from harness.support.gpus import has_gpu
from harness.sweeps.executor import Executor, Work
from harness.sweeps.expansion import LoadedSweep
from harness.sweeps.jobs import JobContext
from harness.sweeps.local import LocalExecutor
from harness.sweeps.slurm import SlurmExecutor
from harness.sweeps.states import Status, survey, under_way
from harness.sweeps.validation import Validation, plan_validation
from harness.systems.kinds import build_system
from harness.text.toolkits import RUNS_ON_A_GPU
from harness.tracking.sending import send_finished
from harness.tracking.snapshots import WatchedRun, runs_of_sweep
from harness.tracking.trackers import check_installed

log = logging.getLogger(__name__)

ExecutorName = Literal["local", "slurm"]


@dataclass(frozen=True)
class PlannedSweep:
    loaded: LoadedSweep
    workspace: Workspace
    sweep_folder: SweepFolder
    members: list[Member]
    plans: dict[str, Plan]
    # By run id, for the runs that are to be validated.
    validations: dict[str, Validation]

    def survey(self) -> list[Status]:
        return survey(self.sweep_folder, self.members)

    def plans_to_start(self, retry: bool) -> list[Plan]:
        return [self.plans[run_id] for run_id in runs_to_start(self.survey(), retry)]

    def needs(self, retry: bool) -> list[Plan]:
        """Gives the plans whose data and models the jobs will use, since they cannot download."""
        plans = self.plans_to_start(retry)
        with caching_reads():
            return plans + [v.needs() for p in plans if (v := self.validations.get(p.run_id))]


def plan_sweep(loaded: LoadedSweep, workspace: Workspace) -> PlannedSweep:
    """Plans every run, which checks all their settings. It submits nothing."""
    sweep, profile, folder, variants = loaded
    sweep_folder = SweepFolder.of(sweep.name, profile, workspace.runs_dir)
    members: dict[str, Member] = {}
    validations: dict[str, Validation] = {}
    plans, ignored = {}, []
    with caching_reads():
        for variant in variants:
            try:
                experiment = load_experiment(
                    variant.experiment, profile, variant.overrides, folder=folder
                )
                check_installed(experiment.track)
                experiment = _on_all_gpus(experiment, sweep.resources.gpus or 1)
                if sweep.precision:
                    experiment = build_system(experiment).with_precision(sweep.precision).experiment
                plan = plan_run(experiment, workspace)
                validation = plan_validation(plan, sweep.select)
            except UserError as error:
                which = setting_label(variant.shown or variant.swept) or variant.experiment
                raise UserError(f"{sweep.name}, in the run with {which}: {error}") from None
            if twin := members.get(plan.run_id):
                log.warning(
                    "The run with %s is the same as that with %s, and is left out.",
                    *(setting_label(own.shown or own.swept) for own in (variant, twin)),
                )
                continue
            training = plan.train.key if plan.train else ""
            name = validation.name if validation else None
            members[plan.run_id] = Member(plan.run_id, variant.swept, training, variant.shown, name)
            validations |= {plan.run_id: validation} if validation else {}
            given = sweep.overrides | variant.swept
            stated = stated_by_the_user(variant.experiment, profile, given)
            ignored.append(ignored_keys(experiment, stated))
            plans[plan.run_id] = plan
    warn_of({key: why for key, why in ignored[0].items() if all(key in own for own in ignored)})
    devices = max(plan.experiment.train.devices for plan in plans.values())
    resources = sweep.resources.for_devices(devices)
    if profile == "paper":
        gigabytes = max(plan.system.gigabytes for plan in plans.values())
        resources = resources.with_memory(f"{gigabytes * devices}G")
    loaded = loaded._replace(sweep=sweep.model_copy(update={"resources": resources}))
    return PlannedSweep(loaded, workspace, sweep_folder, list(members.values()), plans, validations)


def _on_all_gpus(experiment: Experiment, gpus: int) -> Experiment:
    """Makes a run train on all the GPUs of its job, unless it states its own `train.devices`."""
    if "devices" in experiment.train.model_fields_set:
        return experiment
    train = experiment.train.model_copy(update={"devices": gpus})
    return experiment.model_copy(update={"train": train})


def runs_to_start(statuses: list[Status], retry: bool) -> list[str]:
    states = ("pending", "cancelled", "failed") if retry else ("pending", "cancelled")
    return [status.id for status in statuses if status.state in states]


def executor_for(where: ExecutorName, sweep_folder: SweepFolder, resources: Resources) -> Executor:
    """Gives the executor, once it has checked that it can work on this machine."""
    executor = (SlurmExecutor if where == "slurm" else LocalExecutor)(sweep_folder, resources)
    executor.check()
    return executor


def launch(planned: PlannedSweep, where: ExecutorName, retry: bool, wait: bool) -> list[Status]:
    """Starts the runs that are neither finished nor under way, and gives the state of all."""
    sweep, sweep_folder = planned.loaded.sweep, planned.sweep_folder
    executor = executor_for(where, sweep_folder, sweep.resources)
    # A download can change the stages' keys, so the sweep is then planned again.
    if fetch_for_plans(planned.needs(retry)):
        planned = plan_sweep(planned.loaded, planned.workspace)
    # The device can be tried here only if the jobs will use the same one as this process.
    if where == "local" and bool(sweep.resources.gpus) == has_gpu():
        for plan in {plan.experiment.name: plan for plan in planned.plans_to_start(retry)}.values():
            check_device(plan)
    with sweep_folder.store.locked(f"sweep-{sweep_folder.id}"):
        sweep_folder.set_members(planned.members)
        plans = planned.plans_to_start(retry)
        log.info("%s: starting %d of %d runs.", sweep_folder.id, len(plans), len(planned.members))
        if former := [s.id for s in under_way(sweep_folder) if s.id not in planned.plans]:
            log.warning(
                "Some runs were removed from the file, but still have jobs. To stop them:\n"
                "  harness cancel %s",
                " ".join([sweep_folder.id, *former]),
            )
        if plans:
            with caching_reads():
                for plan in plans:
                    start_run_folder(plan)
            executor.submit(_work(planned, plans, where))
    executor.finish(wait)
    statuses = planned.survey()
    # A Slurm job may have had no way to the tracker. A local one had the same as this process.
    sent = {plan.run_id for plan in plans} if where == "local" else set()
    _track(planned, {status.id for status in statuses if status.state == "finished"} - sent)
    return statuses


def _track(planned: PlannedSweep, run_ids: set[str]) -> None:
    by_tracker: dict[TrackerName, list[WatchedRun]] = {}
    for run in runs_of_sweep(planned.sweep_folder, planned.members):
        for tracker in set(planned.plans[run.id].experiment.track if run.id in run_ids else ()):
            by_tracker.setdefault(tracker, []).append(run)
    for tracker, runs in by_tracker.items():
        send_finished(tracker, runs)


def job_context(planned: PlannedSweep, where: ExecutorName) -> JobContext:
    resources = planned.loaded.sweep.resources
    return JobContext(
        planned.sweep_folder,
        new_token(),
        replace(planned.workspace, offline=True),
        Path.cwd(),
        shipped.fingerprint(),
        wants_gpu=bool(resources.gpus),
        requeues=resources.requeues if where == "slurm" else None,
        select=planned.loaded.sweep.select,
    )


def _work(planned: PlannedSweep, plans: list[Plan], where: ExecutorName) -> Work:
    """Makes one job that prepares all the data, and then one for each run."""
    context = job_context(planned, where)
    on_gpu = context.wants_gpu and any(map(_prepares_on_a_gpu, plans))
    settings = {plan.run_id: plan.experiment.plain() for plan in plans}
    # For each stage that is missing, one run that needs it.
    unfinished = [plan for plan in plans if not Run(plan.run_dir).finished]
    needing = {s.key: p.run_id for p in unfinished for s in p.pending_preparation()}
    unprepared = [(run_id, settings[run_id]) for run_id in dict.fromkeys(needing.values())]
    # A job that waited for another job's training would hold a GPU and do nothing.
    trainers = {p.train.key: p.run_id for p in reversed(plans) if p.train and not p.train.is_built}
    watched = {run.id: run for run in runs_of_sweep(planned.sweep_folder, planned.members)}
    training: dict[str, Callable[[], None]] = {}
    reusing_a_model: dict[str, Callable[[], None]] = {}
    for plan in plans:
        trainer = trainers.get(plan.train.key, plan.run_id) if plan.train else plan.run_id
        wave = training if trainer == plan.run_id else reusing_a_model
        wave[plan.run_id] = partial(
            context.run, watched[plan.run_id], settings[plan.run_id], plan.experiment.track
        )
    return Work(
        partial(context.prepare, unprepared, on_gpu) if unprepared else None,
        [training, reusing_a_model],
        context.attempt,
        shipped.freeze(planned.sweep_folder.folder / "code"),
        on_gpu,
    )


def _prepares_on_a_gpu(plan: Plan) -> bool:
    experiment = plan.experiment
    parser = experiment.parser.annotator if plan.system.needs_parser else None
    annotators, pending = {experiment.masking.annotator, parser}, {s.kind for s in plan.pending()}
    return "teach" in pending or ("annotate" in pending and bool(annotators & {*RUNS_ON_A_GPU}))
