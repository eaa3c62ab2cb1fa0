"""Checking a whole sweep, and submitting what is missing."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from harness.api.fetching import fetch_for_plans
from harness.api.jobs import Commission, preparatory
from harness.config import shipped
from harness.config.loading import load_experiment
from harness.corpora.archive import Archive
from harness.errors import UserError
from harness.pipeline.execution import claim
from harness.pipeline.plan import Plan, make_plan
from harness.remembering import remembering
from harness.sweeps.executor import Executor, Work
from harness.sweeps.expansion import LoadedSweep, describe
from harness.sweeps.ledger import Ledger, Member, new_token
from harness.sweeps.local import LocalExecutor
from harness.sweeps.slurm import SlurmExecutor
from harness.sweeps.states import Status, survey, under_way

log = logging.getLogger(__name__)

ExecutorName = Literal["local", "slurm"]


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
    return PlannedSweep(loaded, ledger, list(members.values()), plans)


def wanted(statuses: list[Status], retry: bool) -> list[str]:
    states = ("pending", "cancelled", *["failed"] * retry)
    return [status.id for status in statuses if status.state in states]


def launch(
    planned: PlannedSweep, where: ExecutorName, archive: Archive, retry: bool, wait: bool
) -> list[Status]:
    sweep, ledger = planned.loaded.sweep, planned.ledger
    kind = SlurmExecutor if where == "slurm" else LocalExecutor
    executor: Executor = kind(ledger, sweep.resources)
    executor.check()
    # A download can change a key.
    if fetch_for_plans([planned.plans[i] for i in wanted(planned.survey(), retry)], archive):
        planned = plan_sweep(planned.loaded, archive, ledger.runs_dir)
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


def _work(planned: PlannedSweep, plans: list[Plan], where: ExecutorName, archive: Archive) -> Work:
    ledger, resources = planned.ledger, planned.loaded.sweep.resources
    commission = Commission(
        ledger,
        new_token(),
        replace(archive, offline=True),
        Path.cwd(),
        shipped.fingerprint(),
        wants_gpu=bool(resources.gpus),
        requeues=resources.requeues if where == "slurm" else None,
    )
    settings = {plan.run_id: plan.experiment.plain() for plan in plans}
    # For each stage that is missing, one run that needs it.
    needing = {s.key: p.run_id for p in plans for s in preparatory(p) if not p.store.has(s)}
    unprepared = [(run_id, settings[run_id]) for run_id in dict.fromkeys(needing.values())]
    # Waiting for another's training, a job would hold a GPU and do nothing.
    trainers = {plan.folders.trained: plan.run_id for plan in reversed(plans)}
    waves: list[dict[str, Callable[[], None]]] = [{}, {}]
    for plan in plans:
        trained = plan.folders.trained
        must_wait = trainers[trained] != plan.run_id and not trained.is_dir()
        waves[must_wait][plan.run_id] = partial(commission.run, plan.run_id, settings[plan.run_id])
    return Work(
        partial(commission.prepare, unprepared) if unprepared else None,
        waves,
        commission.attempt,
        shipped.freeze(ledger.folder / "code"),
    )
