"""The smoke test of a sweep, as one job with the sweep's own resources."""

import logging
from dataclasses import replace
from functools import partial

from harness.config import shipped
from harness.execution import smoke
from harness.runs.fetching import fetch_for_plans
from harness.runs.sweep_folder import Member, SweepFolder
from harness.stages.plan import Plan
from harness.support.errors import RunError
from harness.support.files import read_json
from harness.sweeps import launching, states
from harness.sweeps.executor import Executor, Work
from harness.sweeps.jobs import SMOKE_RESULT_FILE, SMOKE_TEST
from harness.sweeps.launching import ExecutorName, PlannedSweep

log = logging.getLogger(__name__)

# A short job gets through a queue sooner.
LONGEST_JOB_MINUTES = 60


def smoke_sweep(planned: PlannedSweep, where: ExecutorName) -> smoke.SmokeResult:
    """Submits the smoke test as one job, waits for it, and gives its result."""
    runs_dir, resources = planned.sweep_folder.runs_dir, planned.loaded.sweep.resources
    brief = resources.model_copy(update={"time": min(resources.time, LONGEST_JOB_MINUTES)})
    with smoke.scratch_folder(runs_dir) as scratch:
        sweep_folder = SweepFolder.of(
            f"{planned.loaded.sweep.name}_smoke", planned.loaded.profile, scratch
        )
        executor = launching.executor_for(where, sweep_folder, brief)
        small = [smoke.small_plan(plan, scratch) for plan in _representatives(planned)]
        validations = (planned.validations.get(p.run_id) for p in _representatives(planned))
        if fetch_for_plans(small + [v.needs() for v in validations if v]):
            planned = launching.plan_sweep(planned.loaded, planned.workspace)
        context = replace(launching.job_context(planned, where), sweep_folder=sweep_folder)
        job = partial(
            context.smoke_test,
            {plan.run_id: plan.experiment.plain() for plan in _representatives(planned)},
            smoke.count_stages(list(planned.plans.values())),
        )
        sweep_folder.set_members([Member(SMOKE_TEST, {}, "")])
        code = shipped.freeze(sweep_folder.folder / "code")
        executor.submit(Work(None, [{SMOKE_TEST: job}], context.attempt, code))
        _wait(executor, sweep_folder)
        return smoke.SmokeResult(**read_json(scratch / SMOKE_RESULT_FILE))


def _representatives(planned: PlannedSweep) -> list[Plan]:
    """Picks a few runs, among which each swept value but the seed occurs for each experiment."""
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


def _wait(executor: Executor, sweep_folder: SweepFolder) -> None:
    (status,) = states.survey(sweep_folder)
    log.info("Waiting for the smoke test. Its log is %s", status.log)
    try:
        executor.finish(wait=True)
    except KeyboardInterrupt:
        states.cancel(sweep_folder)
        raise
    if not (sweep_folder.runs_dir / SMOKE_RESULT_FILE).is_file():
        (status,) = states.survey(sweep_folder)
        assert status.log
        raise RunError(
            f"The smoke test's job ended as {status.state}. {status.error or ''}\n"
            f"The end of its log:\n{states.log_tail(status.log)}"
        )
