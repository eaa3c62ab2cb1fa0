"""Running commands one after another, each within its own time and all within a limit."""

import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

LINES_OF_A_FAILURE = 8


class Part(NamedTuple):
    name: str
    command: Sequence[str]
    seconds: float


class Outcome(NamedTuple):
    name: str
    state: Literal["passed", "failed", "out of time", "not started"]
    seconds: float = 0
    # Its figures, or else the end of what it printed.
    text: str = ""


def run_parts(parts: Iterable[Part], seconds: float, logs: Path) -> Iterator[Outcome]:
    deadline = time.monotonic() + seconds
    for part in parts:
        left = deadline - time.monotonic()
        yield _run(part, min(part.seconds, left), logs) if left > 0 else _unstarted(part)


def _unstarted(part: Part) -> Outcome:
    return Outcome(part.name, "not started", text="The earlier parts took all the time.")


def _run(part: Part, seconds: float, logs: Path) -> Outcome:
    paths, started = [logs / f"{part.name}.{kind}" for kind in ("out", "log")], time.monotonic()
    with paths[0].open("wb") as output, paths[1].open("wb") as log:
        process = subprocess.Popen(
            part.command, stdin=subprocess.DEVNULL, stdout=output, stderr=log, process_group=0
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            # Its children too, which would keep the GPU from the next part.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    taken = time.monotonic() - started
    printed, logged = (path.read_text("utf-8", "replace").rstrip() for path in paths)
    if status == 0:
        return Outcome(part.name, "passed", taken, printed)
    ends = (line for text in (logged, printed) for line in text.splitlines()[-LINES_OF_A_FAILURE:])
    return Outcome(part.name, "out of time" if status is None else "failed", taken, "\n".join(ends))
