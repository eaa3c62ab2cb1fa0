"""The smoke test of a sweep, as one job with the sweep's own resources."""

import logging
from dataclasses import replace
from functools import partial

from harness.api import smoke, sweeping
from harness.api.fetching import fetch_for_plans
from harness.api.jobs import SMOKE_RESULT_FILE, SMOKE_TEST
from harness.api.sweeping import ExecutorName, PlannedSweep
from harness.config import shipped
from harness.corpora.archive import Archive
from harness.errors import RunError
from harness.files import read_json
from harness.pipeline.plan import Plan
from harness.sweeps import states
from harness.sweeps.executor import Executor, Work
from harness.sweeps.ledger import Ledger, Member

log = logging.getLogger(__name__)

# A short job gets through a queue sooner.
LONGEST_JOB_MINUTES = 60


def smoke_sweep(planned: PlannedSweep, where: ExecutorName, archive: Archive) -> smoke.SmokeResult:
    runs_dir, resources = planned.ledger.runs_dir, planned.loaded.sweep.resources
    brief = resources.model_copy(update={"time": min(resources.time, LONGEST_JOB_MINUTES)})
    with smoke.scratch_folder(runs_dir) as scratch:
        ledger = Ledger.of(f"{planned.loaded.sweep.name}_smoke", planned.loaded.profile, scratch)
        executor = sweeping.executor_for(where, ledger, brief)
        small = [smoke.small_plan(plan, archive, scratch) for plan in _representatives(planned)]
        if fetch_for_plans(small, archive):
            planned = sweeping.plan_sweep(planned.loaded, archive, runs_dir)
        commission = replace(sweeping.commission_for(planned, where, archive), ledger=ledger)
        job = partial(
            commission.smoke_test,
            {plan.run_id: plan.experiment.plain() for plan in _representatives(planned)},
            smoke.count_stages(list(planned.plans.values())),
            runs_dir,
        )
        ledger.set_members([Member(SMOKE_TEST, {}, "")])
        code = shipped.freeze(ledger.folder / "code")
        executor.submit(Work(None, [{SMOKE_TEST: job}], commission.attempt, code))
        _wait(executor, ledger)
        return smoke.SmokeResult(**read_json(scratch / SMOKE_RESULT_FILE))


def _representatives(planned: PlannedSweep) -> list[Plan]:
    """Few runs, among which each swept value but the seed comes up for each experiment."""
    seen: set[str] = set()
    chosen = []
    for member in planned.members:
        plan = planned.plans[member.id]
        swept = [item for item in member.swept.items() if item[0] != "seed"]
        values = {f"{plan.experiment.name} {item}" for item in [None, *swept]}
        if not values <= seen:
            seen |= values
            chosen.append(plan)
    return chosen


def _wait(executor: Executor, ledger: Ledger) -> None:
    (status,) = states.survey(ledger)
    log.info("Waiting for the smoke test. Its log is %s", status.log)
    try:
        executor.carry_on(wait=True)
    except KeyboardInterrupt:
        states.cancel(ledger)
        raise
    if not (ledger.runs_dir / SMOKE_RESULT_FILE).is_file():
        (status,) = states.survey(ledger)
        assert status.log
        raise RunError(
            f"The smoke test's job ended as {status.state}. {status.error or ''}\n"
            f"The end of its log:\n{states.log_tail(status.log)}"
        )
