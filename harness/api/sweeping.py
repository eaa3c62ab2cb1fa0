"""Checking a whole sweep, and submitting what is missing."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from harness.api.fetching import fetch_for_plans
from harness.api.jobs import Commission
from harness.api.preflight import check_device
from harness.config import shipped
from harness.config.loading import load_experiment
from harness.config.sweep import Resources
from harness.corpora.archive import Archive
from harness.errors import UserError
from harness.gpus import has_gpu
from harness.pipeline.execution import claim
from harness.pipeline.plan import Plan, make_plan
from harness.remembering import remembering
from harness.sweeps.executor import Executor, Work
from harness.sweeps.expansion import LoadedSweep, describe
from harness.sweeps.ledger import Ledger, Member, new_token
from harness.sweeps.local import LocalExecutor
from harness.sweeps.slurm import SlurmExecutor
from harness.sweeps.states import Status, survey, under_way
from harness.text.toolkits import RUNS_ON_A_GPU

log = logging.getLogger(__name__)

ExecutorName = Literal["local", "slurm"]

# What a job asks for under the paper profile. Slurm's own default is often 1 or 2 GB a core.
MEMORY, PRETRAINED_MEMORY = "16G", "32G"


@dataclass(frozen=True)
class PlannedSweep:
    loaded: LoadedSweep
    ledger: Ledger
    members: list[Member]
    plans: dict[str, Plan]

    def survey(self) -> list[Status]:
        return survey(self.ledger, self.members)


def plan_sweep(loaded: LoadedSweep, archive: Archive, runs_dir: Path) -> PlannedSweep:
    sweep, profile, folder, variants = loaded
    ledger = Ledger.of(sweep.name, profile, runs_dir)
    members: dict[str, Member] = {}
    plans = {}
    with remembering():
        for variant in variants:
            try:
                experiment = load_experiment(
                    variant.experiment, profile, variant.overrides, folder=folder
                )
                plan = make_plan(experiment, ledger.store, archive)
            except UserError as error:
                which = describe(variant.swept) or variant.experiment
                raise UserError(f"{sweep.name}, in the run with {which}: {error}") from None
            if twin := members.get(plan.run_id):
                log.warning(
                    "The run with %s is the same as that with %s, and is left out.",
                    *map(describe, (variant.swept, twin.swept)),
                )
                continue
            members[plan.run_id] = Member(plan.run_id, variant.swept, plan.folders.trained.name)
            plans[plan.run_id] = plan
    if profile == "paper":
        is_pretrained = any(plan.experiment.pretrained for plan in plans.values())
        resources = sweep.resources.with_memory(PRETRAINED_MEMORY if is_pretrained else MEMORY)
        loaded = loaded._replace(sweep=sweep.model_copy(update={"resources": resources}))
    return PlannedSweep(loaded, ledger, list(members.values()), plans)


def wanted(statuses: list[Status], retry: bool) -> list[str]:
    states = ("pending", "cancelled", "failed") if retry else ("pending", "cancelled")
    return [status.id for status in statuses if status.state in states]


def executor_for(where: ExecutorName, ledger: Ledger, resources: Resources) -> Executor:
    """It refuses what cannot work, before anything is written."""
    executor = (SlurmExecutor if where == "slurm" else LocalExecutor)(ledger, resources)
    executor.check()
    return executor


def launch(
    planned: PlannedSweep, where: ExecutorName, archive: Archive, retry: bool, wait: bool
) -> list[Status]:
    sweep, ledger = planned.loaded.sweep, planned.ledger
    executor = executor_for(where, ledger, sweep.resources)
    # A download can change a key.
    if fetch_for_plans([planned.plans[i] for i in wanted(planned.survey(), retry)], archive):
        planned = plan_sweep(planned.loaded, archive, ledger.runs_dir)
    if where == "local" and bool(sweep.resources.gpus) == has_gpu():
        starting = [planned.plans[run_id] for run_id in wanted(planned.survey(), retry)]
        for plan in {plan.experiment.name: plan for plan in starting}.values():
            check_device(plan, archive)
    with ledger.store.locked(f"sweep-{ledger.id}"):
        ledger.set_members(planned.members)
        plans = [planned.plans[run_id] for run_id in wanted(planned.survey(), retry)]
        log.info("%s: starting %d of %d runs.", ledger.id, len(plans), len(planned.members))
        if former := [s.id for s in under_way(ledger) if s.id not in planned.plans]:
            log.warning(
                "The file no longer has these runs, whose jobs go on. To stop them:\n"
                "  harness cancel %s",
                " ".join([ledger.id, *former]),
            )
        if plans:
            with remembering():
                for plan in plans:
                    claim(plan, archive)
            executor.submit(_work(planned, plans, where, archive))
    executor.carry_on(wait)
    return planned.survey()


def commission_for(planned: PlannedSweep, where: ExecutorName, archive: Archive) -> Commission:
    resources = planned.loaded.sweep.resources
    return Commission(
        planned.ledger,
        new_token(),
        replace(archive, offline=True),
        Path.cwd(),
        shipped.fingerprint(),
        wants_gpu=bool(resources.gpus),
        requeues=resources.requeues if where == "slurm" else None,
    )


def _work(planned: PlannedSweep, plans: list[Plan], where: ExecutorName, archive: Archive) -> Work:
    commission = commission_for(planned, where, archive)
    on_gpu = commission.wants_gpu and any(map(_annotates_on_a_gpu, plans))
    settings = {plan.run_id: plan.experiment.plain() for plan in plans}
    # For each stage that is missing, one run that needs it.
    needing = {s.key: p.run_id for p in plans for s in p.preparatory_stages() if not p.store.has(s)}
    unprepared = [(run_id, settings[run_id]) for run_id in dict.fromkeys(needing.values())]
    # Waiting for another's training, a job would hold a GPU and do nothing.
    trainers = {plan.folders.trained: plan.run_id for plan in reversed(plans)}
    waves: list[dict[str, Callable[[], None]]] = [{}, {}]
    for plan in plans:
        trained = plan.folders.trained
        must_wait = trainers[trained] != plan.run_id and not trained.is_dir()
        waves[must_wait][plan.run_id] = partial(commission.run, plan.run_id, settings[plan.run_id])
    return Work(
        partial(commission.prepare, unprepared, on_gpu) if unprepared else None,
        waves,
        commission.attempt,
        shipped.freeze(planned.ledger.folder / "code"),
        on_gpu,
    )


def _annotates_on_a_gpu(plan: Plan) -> bool:
    experiment = plan.experiment
    parser = experiment.parser.annotator if experiment.needs_parser else None
    is_pending = any(s.name == "annotate" and not plan.store.has(s) for s in plan.stages())
    return is_pending and not {experiment.masking.annotator, parser}.isdisjoint(RUNS_ON_A_GPU)
