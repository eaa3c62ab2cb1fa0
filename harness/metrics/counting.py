"""Getting the counts of several families of metrics, on two cores where that is safe."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Sequence
from multiprocessing.connection import Connection

import numpy as np

from harness.errors import RunError
from harness.metrics.family import Array, Family, Line

LINES_WORTH_A_PROCESS = 1000


def count_all(families: Sequence[Family], lines: Sequence[Line]) -> list[Array]:
    """The counts of each family. Matching references, half the work, goes to a forked process."""
    aside = [family for family in families if family.needs_references]
    if not (aside and len(lines) >= LINES_WORTH_A_PROCESS and _can_fork()):
        return _count(families, lines)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    helper = context.Process(target=_count_aside, args=(aside, lines, receiver, sender))
    helper.start()
    sender.close()
    try:
        ours = iter(_count([f for f in families if not f.needs_references], lines))
        theirs = iter(receiver.recv())
    except EOFError:
        raise RunError("The process that counted n-grams died. Is there enough memory?") from None
    finally:
        helper.kill()
        helper.join()
        receiver.close()
    return [next(theirs if family.needs_references else ours) for family in families]


def _count(families: Sequence[Family], lines: Sequence[Line]) -> list[Array]:
    return [np.array(family.count(lines), dtype=float) for family in families]


def _count_aside(
    families: Sequence[Family], lines: Sequence[Line], receiver: Connection, sender: Connection
) -> None:
    receiver.close()  # So that sending fails, rather than waits, if the parent is gone.
    sender.send(_count(families, lines))


def _can_fork() -> bool:
    """Forking is unsafe beside other threads or off Linux, and a pool's worker may not."""
    alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return sys.platform == "linux" and alone and len(os.sched_getaffinity(0)) > 1
