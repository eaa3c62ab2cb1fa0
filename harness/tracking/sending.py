"""Sending runs to trackers while work goes on.

Each tracker's client runs in a process of its own, which only reads the runs' files. So a client
that fails or hangs cannot touch a training, and is ended soon after it.
"""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Thread

from harness.config.schema import TrackerName
from harness.tracking.snapshots import WatchedRun
from harness.tracking.trackers import Ending, Task

log = logging.getLogger(__name__)

SECONDS_BETWEEN_UPDATES = 15
# How long a tracker may take for each run after the work has ended, and after it was stopped.
SECONDS_TO_FINISH, SECONDS_TO_STOP = 60, 3
# The clients would report their use to their makers. The user's own variables override these.
NO_TELEMETRY = {"MLFLOW_DISABLE_TELEMETRY": "true", "WANDB_ERROR_REPORTING": "false"}


@contextmanager
def tracking(trackers: Iterable[TrackerName], runs: Sequence[WatchedRun]) -> Iterator[None]:
    """Sends what the runs store during the block, and the rest when it ends."""
    with ExitStack() as senders:
        for tracker in dict.fromkeys(trackers if runs else ()):
            try:
                senders.enter_context(_sending(tracker, runs))
            except OSError as error:
                log.warning("Cannot send to %s: %s", tracker, error)
        yield


def send_finished(tracker: TrackerName, runs: Sequence[WatchedRun]) -> None:
    log.info("Sending %d finished runs to %s.", len(runs), tracker)
    with tracking([tracker], runs):
        pass


@contextmanager
def _sending(tracker: TrackerName, runs: Sequence[WatchedRun]) -> Iterator[None]:
    task = Task(tracker, list(runs), SECONDS_BETWEEN_UPDATES, SECONDS_TO_FINISH)
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "harness.tracking.sender"],
        env=NO_TELEMETRY | os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Without a terminal, a client cannot ask the user to log in.
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    relay = Thread(target=_relay, args=(tracker, process.stdout), daemon=True)
    relay.start()
    ending: Ending = "stopped"
    try:
        with suppress(BrokenPipeError):
            pickle.dump(task, process.stdin)
            process.stdin.flush()
        yield
        ending = "finished"
    except Exception:
        ending = "failed"
        raise
    finally:
        seconds = SECONDS_TO_STOP if ending == "stopped" else SECONDS_TO_FINISH * len(runs)
        has_all = _finish(process, ending, seconds)
        relay.join(SECONDS_TO_STOP)
        if not has_all:
            log.warning(
                "Not everything has reached %s. Nothing is lost: give the same command again "
                "where the tracker answers, and it sends the rest.",
                tracker,
            )


def _finish(process: subprocess.Popen[bytes], ending: Ending, seconds: int) -> bool:
    """Tells the sender how the work ended, and says whether it then sent everything in time."""
    assert process.stdin
    try:
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(ending.encode())
        return process.wait(seconds) == 0
    except subprocess.TimeoutExpired:
        return False
    finally:
        process.kill()
        process.wait()


def _relay(tracker: TrackerName, warnings: Iterable[bytes]) -> None:
    for line in warnings:
        log.warning("Cannot send to %s: %s", tracker, line.decode().strip())
