"""The process that sends runs to one tracker. `sending.py` starts it.

Its input has the pickled task, and later how the work ended. Each line of its output is a warning.
"""

import os
import pickle
import signal
import sys
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TextIO, cast

from harness.config.schema import TrackerName
from harness.runs.run import Run
from harness.store.store import Store
from harness.support import signals
from harness.tracking.snapshots import WatchedRun
from harness.tracking.trackers import Ending, Task, TrackedRun

LONGEST_WARNING = 300


class Sender:
    def __init__(self, task: Task, ending: Future[Ending], warnings: TextIO) -> None:
        self._task = task
        self._ending = ending
        self._warnings = warnings
        self._has_warned = False
        self._tracked: TrackedRun | None = None

    def follow(self, run: WatchedRun) -> bool:
        """Sends the run until the work has ended and once more, and says whether it all arrived."""
        if self._ending.done():
            signal.alarm(self._task.seconds_to_finish)
        # Two commands may be working on one run.
        with Store(run.folder.parent).lock(f"{self._task.tracker}-{run.id}"):
            while not self._ending.done():
                self._try_to_send(run, None)
                wait([self._ending], self._task.seconds_between_updates)
            ending = "finished" if Run(run.folder).finished else self._ending.result()
            return self._try_to_send(run, ending)

    def _try_to_send(self, run: WatchedRun, ending: Ending | None) -> bool:
        # After a failure the run is opened again, to learn what did arrive.
        tracked, self._tracked = self._tracked, None
        try:
            if run.has_begun:
                tracked = tracked or _open(self._task.tracker, run)
                tracked.send(run.snapshot())
            if tracked and ending:
                tracked.close(ending)
        except Exception as error:
            if not self._has_warned:
                cause = " ".join(str(error).split())[:LONGEST_WARNING] or type(error).__name__
                print(cause, file=self._warnings, flush=True)
            self._has_warned = True
            return False
        self._tracked = None if ending else tracked
        return True


def _open(tracker: TrackerName, run: WatchedRun) -> TrackedRun:
    if tracker == "mlflow":
        from harness.tracking.mlflow_run import MlflowRun

        return MlflowRun(run)
    from harness.tracking.wandb_run import WandbRun

    return WandbRun(run)


def _await_ending(seconds_to_finish: int) -> Ending:
    """Also sets the alarm that ends this process, whatever the client is doing by then."""
    said = sys.stdin.buffer.read().decode()
    signal.alarm(seconds_to_finish)
    return cast(Ending, said or "stopped")  # A parent that was killed says nothing.


def main() -> None:
    for number in signals.STOPPING:
        signal.signal(number, signal.SIG_IGN)
    task: Task = pickle.load(sys.stdin.buffer)
    warnings = open(os.dup(1), "w", encoding="utf-8", errors="replace")  # noqa: SIM115
    os.dup2(2, 1)  # The clients print too.
    ending = ThreadPoolExecutor(1).submit(_await_ending, task.seconds_to_finish)
    arrived = list(map(Sender(task, ending, warnings).follow, task.runs))
    sys.exit(0 if all(arrived) else 1)


if __name__ == "__main__":
    main()
