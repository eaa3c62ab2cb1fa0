"""The work inside a sweep's jobs: preparing data, one run and its validation, or a smoke test."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness.config import shipped
from harness.config.schema import Trackers
from harness.config.sweep import Selection
from harness.execution import smoke
from harness.execution.planning import plan_run
from harness.execution.running import run_experiment
from harness.runs.run import Run
from harness.runs.sweep_folder import PREPARATION, SweepFolder
from harness.stages.plan import Plan
from harness.store.workspace import Workspace
from harness.support.errors import RunError
from harness.support.files import write_json
from harness.support.gpus import has_gpu, survey
from harness.sweeps.supervision import supervise
from harness.sweeps.validation import plan_validation, try_validation
from harness.systems.kinds import parse_experiment
from harness.tracking.sending import tracking
from harness.tracking.snapshots import WatchedRun

log = logging.getLogger(__name__)

Settings = dict[str, Any]

SMOKE_TEST = "smoke_test"
SMOKE_RESULT_FILE = "result.json"


@dataclass(frozen=True)
class JobContext:
    """What all jobs of one submission share. A job refuses to run if the code or data changed."""

    sweep_folder: SweepFolder
    attempt: str
    workspace: Workspace
    working_folder: Path
    fingerprint: dict[str, str | None]
    wants_gpu: bool
    # None outside Slurm.
    requeues: int | None
    select: Selection | None

    def prepare(self, experiments: Sequence[tuple[str, Settings]], on_gpu: bool) -> None:
        self._supervise(PREPARATION, on_gpu, partial(self._prepare, experiments))

    def run(self, run: WatchedRun, settings: Settings, trackers: Trackers) -> None:
        def work() -> None:
            plan = self._plan(run.id, settings)
            with tracking(trackers, [run]):
                if not Run(plan.run_dir).finished:
                    run_experiment(plan.experiment, self.workspace)
                if validation := plan_validation(plan, self.select):
                    validation.score()

        self._supervise(run.id, self.wants_gpu, work)

    def smoke_test(self, experiments: Mapping[str, Settings], counts: Mapping[str, int]) -> None:
        """The smoke test's sweep folder lies in a scratch folder, where its stages go too."""

        def work() -> None:
            plans = [self._plan(*entry) for entry in experiments.items()]
            validate = partial(try_validation, select=self.select)
            result = smoke.smoke_test(plans, counts, self.sweep_folder.runs_dir, validate)
            write_json(self.sweep_folder.runs_dir / SMOKE_RESULT_FILE, asdict(result))

        self._supervise(SMOKE_TEST, self.wants_gpu, work)

    def _supervise(self, name: str, wants_gpu: bool, work: Callable[[], None]) -> None:
        notes = logging.getLogger("harness")
        notes.handlers, notes.propagate = [logging.StreamHandler()], False
        notes.setLevel(logging.INFO)

        def checked_work() -> None:
            os.chdir(self.working_folder)
            self._check_machine(wants_gpu)
            work()

        supervise(checked_work, self.sweep_folder.job(name, self.attempt), self.requeues)

    def _check_machine(self, wants_gpu: bool) -> None:
        for name, found in shipped.fingerprint().items():
            if found != (submitted := self.fingerprint[name]):
                raise RunError(
                    f"The job was submitted with {name} {submitted}, and finds {found}. "
                    "Put that back or keep the new one, and then give `sweep --retry`."
                )
        if not wants_gpu:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        elif not has_gpu():
            cause = survey().problem or "It sees none. Check resources.setup."
            raise RunError(f"The job asked for a GPU, and cannot use one. {cause}")

    def _prepare(self, experiments: Sequence[tuple[str, Settings]]) -> None:
        failures = []
        for run_id, settings in experiments:
            try:
                for stage in self._plan(run_id, settings).pending_preparation():
                    stage.ensure()
            except Exception as error:  # The other runs' data is prepared all the same.
                log.exception("Could not prepare %s.", run_id)
                failures.append(f"Could not prepare {run_id}: {error}")
        if failures:
            raise RunError(failures[0])

    def _plan(self, run_id: str, settings: Settings) -> Plan:
        plan = plan_run(parse_experiment(settings, run_id), self.workspace)
        if plan.run_id != run_id:
            raise RunError(
                "The run's data, a manifest, a plug-in or a scoring library has changed since "
                "it was submitted. Put it back and add --retry, or give `sweep` again for new runs."
            )
        return plan
