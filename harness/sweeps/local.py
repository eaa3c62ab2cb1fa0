"""Running a sweep on this machine, each job on its own cores and GPUs."""

import logging
import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from filelock import BaseFileLock, Timeout

from harness.config.shipped import search_path
from harness.config.sweep import Resources
from harness.runs.sweep_folder import PREPARATION, JobRecord, Submission, SweepFolder
from harness.support import gpus, signals
from harness.support.errors import UserError
from harness.support.machine import usable_cores
from harness.sweeps.executor import Work, job_environment

log = logging.getLogger(__name__)

SECONDS_BETWEEN_POLLS = 0.1

Item = TypeVar("Item")


class Slot(NamedTuple):
    cores: list[int]
    # As CUDA_VISIBLE_DEVICES lists them.
    gpus: str


def share_out(resources: Resources, cores: list[int], gpu_ids: list[str]) -> list[Slot]:
    """Divides the machine into slots, each of which runs one job at a time."""
    groups = _groups_of(resources.cpus, cores)
    if not resources.gpus:
        return [Slot(own, "") for own in groups]
    return list(map(Slot, groups, map(",".join, _groups_of(resources.gpus, gpu_ids))))


def _groups_of(size: int, items: list[Item]) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items) - size + 1, size)]


def is_running_locally(sweep_folder: SweepFolder) -> bool:
    """Whether a `harness sweep` process on this machine is running the sweep now."""
    if all(submission.job for submission in sweep_folder.submissions().values()):
        return False
    try:
        # Another command may be making this same test.
        with _lock(sweep_folder).acquire(timeout=0.2):
            return False
    except Timeout:
        return True


def _lock(sweep_folder: SweepFolder) -> BaseFileLock:
    return sweep_folder.store.lock(f"local-{sweep_folder.id}")


class LocalExecutor:
    def __init__(self, sweep_folder: SweepFolder, resources: Resources) -> None:
        self._sweep_folder = sweep_folder
        self._resources = resources
        self._slots = share_out(resources, usable_cores(), [c.id for c in gpus.survey().usable])
        self._work: Work | None = None
        self._held = ExitStack()

    def check(self) -> None:
        if self._resources.gpus and (problem := gpus.survey().problem):
            raise UserError(f"These runs want a GPU, and this machine's cannot be used: {problem}")
        if self._resources.gpus and not gpus.has_gpu():
            raise UserError(
                "These runs want a GPU, and there is none here. "
                "Use --executor slurm or a smaller --profile, or set resources.gpus to 0."
            )
        if (self._resources.gpus or 0) > (usable := len(gpus.survey().usable)):
            raise UserError(
                f"Each run wants {self._resources.gpus} GPUs, and this machine has {usable}. "
                "Lower resources.gpus and train.devices, or use --executor slurm."
            )
        if not self._slots:
            raise UserError(
                f"resources.cpus is {self._resources.cpus}, but there are {len(usable_cores())} "
                "cores here. Lower it, or use --executor slurm."
            )

    def submit(self, work: Work) -> None:
        if is_running_locally(self._sweep_folder):
            raise UserError(
                f"{self._sweep_folder.id} is running here already, on all the cores. "
                "Give the command again when it has ended."
            )
        self._held.enter_context(_lock(self._sweep_folder))
        self._work = work
        if work.preparation:
            self._sweep_folder.set_preparation(Submission(work.attempt, None, _log_of(PREPARATION)))
        runs = (run_id for wave in work.waves for run_id in wave)
        self._sweep_folder.add_submissions(
            {i: Submission(work.attempt, None, _log_of(i)) for i in runs}
        )

    def finish(self, wait: bool) -> None:
        """Runs the submitted jobs. Nothing else would start them, so it always waits."""
        if not (work := self._work):
            while wait and is_running_locally(self._sweep_folder):
                time.sleep(SECONDS_BETWEEN_POLLS)
            return
        with self._held, signals.postponed() as must_stop:
            if work.preparation:
                # It runs alone, so it has every core.
                slot = Slot(usable_cores(), self._slots[0].gpus if work.prepares_on_gpu else "")
                self._drain({PREPARATION: work.preparation}, [slot], work, must_stop)
            for wave in work.waves:
                self._drain(wave, self._slots, work, must_stop)

    def _drain(
        self,
        jobs: dict[str, Callable[[], None]],
        slots: list[Slot],
        work: Work,
        must_stop: Callable[[], bool],
    ) -> None:
        def is_unwanted(name: str) -> bool:
            runs = chain(*work.waves) if name == PREPARATION else [name]
            return must_stop() or all(
                self._sweep_folder.job(i, work.attempt).is_cancelled() for i in runs
            )

        waiting, free = deque(jobs), list(slots)
        running: dict[str, tuple[subprocess.Popen[bytes], Slot]] = {}
        told_to_stop = set()
        try:
            while waiting or running:
                while waiting and free:
                    if not is_unwanted(name := waiting.popleft()):
                        slot = free.pop(0)
                        running[name] = self._start(name, jobs[name], slot, work.code), slot
                time.sleep(SECONDS_BETWEEN_POLLS)
                for name, (process, slot) in list(running.items()):
                    if process.poll() is not None:
                        _note_end(self._sweep_folder.job(name, work.attempt), process)
                        del running[name]
                        free.append(slot)
                    elif name not in told_to_stop and is_unwanted(name):
                        process.terminate()
                        told_to_stop.add(name)
        finally:
            for process, _ in running.values():
                process.communicate()  # Closes its input, which ends it.

    def _start(
        self, name: str, job: Callable[[], None], slot: Slot, code: Path
    ) -> subprocess.Popen[bytes]:
        log.info("%-9s%s", "start", name)
        path = self._sweep_folder.folder / _log_of(name)
        path.parent.mkdir(exist_ok=True)
        environment = job_environment(len(slot.cores)) | {
            gpus.VISIBLE: slot.gpus,
            "PYTHONPATH": search_path(code),
        }
        with path.open("ab") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "harness.sweeps.worker"],
                env=os.environ | environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                # Ctrl-C reaches this process alone, which passes it on.
                process_group=0,
            )
        assert process.stdin
        pickle.dump((slot.cores, job), process.stdin)
        process.stdin.flush()
        return process


def _note_end(record: JobRecord, process: subprocess.Popen[bytes]) -> None:
    process.communicate()
    if record.report().get("state") in (None, "running"):
        record.set_report("stopped" if -process.returncode in signals.STOPPING else "failed")
    log.info("%-9s%s", record.report()["state"], record.run_id)


def _log_of(name: str) -> str:
    return f"logs/{name}.log"
