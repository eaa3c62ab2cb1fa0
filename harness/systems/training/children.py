"""Running a task in one child process for each device, and passing on its progress and errors.

The parent only watches. A process that waits for another on a GPU would not notice its death.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from harness.config.shipped import search_path
from harness.support import gpus
from harness.support.errors import RunError, UserError
from harness.support.machine import usable_threads

LOG_LINES_SHOWN = 8
SECONDS_BETWEEN_POLLS = 0.2

Event = dict[str, Any]
Child = subprocess.Popen[bytes]
# The rank of a child with an event of its own, or with None when it has ended.
Events = SimpleQueue[tuple[int, Event | None]]


class Task(NamedTuple):
    # It names the log.
    name: str
    # As `module:function`. The function takes `must_stop`, and then the pickled arguments.
    function: str
    arguments: Sequence[object]
    environment: Mapping[str, str] = {}
    working_folder: Path | None = None


def tell_parent(event: Event) -> None:
    """Sends progress or an error from a child."""
    print(json.dumps(event), flush=True)


def run_in_children(
    task: Task,
    count: int,
    work_dir: Path,
    on_progress: Callable[[Event], None],
    must_stop: Callable[[], bool],
) -> None:
    """Returns when all children have ended. The first that fails ends the others."""
    logs = [work_dir / f"{task.name}{f'.{rank + 1}' if rank else ''}.log" for rank in range(count)]
    events, errors = Events(), list[Event]()
    with tempfile.TemporaryDirectory(prefix="harness-") as folder, ExitStack() as started:
        running = {
            rank: started.enter_context(_child(task, rank, count, Path(folder), log, events))
            for rank, log in enumerate(logs)
        }
        while running:
            # A signal may have reached only this process. The children stop if any is told to.
            if must_stop() and 0 in running:
                running[0].terminate()
            try:
                rank, event = events.get(timeout=SECONDS_BETWEEN_POLLS)
            except Empty:
                continue
            if event:
                (errors.append if "error" in event else on_progress)(event)
            elif status := running.pop(rank).returncode:
                if must_stop():
                    return
                which = f"Process {rank + 1} of {count}" if count > 1 else "The process"
                raise _failure(f"{which} of `{task.name}`", status, errors, logs[rank])


@contextmanager
def _child(
    task: Task, rank: int, count: int, folder: Path, log_path: Path, events: Events
) -> Iterator[Child]:
    ours = {"PYTHONPATH": search_path(), "PYTHONUTF8": "1"}
    with (
        log_path.open("ab", buffering=0) as log,
        subprocess.Popen(
            [sys.executable, "-P", "-m", __package__],
            cwd=task.working_folder,
            env={**task.environment, **os.environ, **ours, **_share_of_the_machine(rank, count)},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as child,
    ):

        def pass_on() -> None:
            for line in child.stdout or ():
                # Neither a full disk nor a garbled line may stop it, or the parent would hang.
                with suppress(OSError, ValueError):
                    if line.startswith(b'{"'):
                        events.put((rank, json.loads(line)))
                    else:
                        log.write(line)
            child.wait()
            events.put((rank, None))

        (reader := threading.Thread(target=pass_on, daemon=True)).start()
        try:
            assert child.stdin
            with suppress(BrokenPipeError):  # It has ended already, which the reader reports.
                pickle.dump((task, rank, count, folder / "meeting"), child.stdin)
            yield child
        finally:
            child.kill()
            reader.join()


def _share_of_the_machine(rank: int, count: int) -> dict[str, str]:
    """Gives the environment variables with which a child takes its own GPU and threads."""
    if count == 1:
        return {}
    threads = str(max(1, usable_threads() // count))
    # Its own GPU comes first. It sees the others too, so that NCCL can copy to them directly.
    ids = [gpu.id for gpu in gpus.survey().usable[:count]]
    return {
        gpus.VISIBLE: ",".join(ids[rank:] + ids[:rank]),
        **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], threads),
    }


def _failure(process: str, status: int, errors: Sequence[Event], log: Path) -> Exception:
    if errors and errors[0]["is_mistake"]:
        return UserError(errors[0]["error"])
    if errors:
        cause = errors[0]["error"]
    elif status == -signal.SIGKILL:
        cause = (
            f"{process} was killed, perhaps for lack of memory. "
            "The same command goes on from the last checkpoint."
        )
    else:
        with log.open(encoding="utf-8", errors="replace") as lines:
            tail = "".join(deque(lines, LOG_LINES_SHOWN))
        cause = f"{process} ended with status {status}:\n{tail}"
    return RunError(f"{cause}\nThe whole log is {log}")
