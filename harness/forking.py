"""Pure Python work on every core, in forked processes that see the caller's data."""

import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any, TypeVar, cast

from harness.errors import RunError
from harness.machine import usable_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 8
ITEMS_WORTH_A_WORKER = 4


def can_fork() -> bool:
    """It is unsafe off Linux, and a pool's worker may not."""
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def forked_map(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`. A fork has no other threads, so `work` must wait on none, as torch would."""
    count = min(usable_threads(), MOST_WORKERS, len(items) // ITEMS_WORTH_A_WORKER)
    if count < 2 or not can_fork():
        yield from map(work, items)
        return
    with workers(work, [items[number::count] for number in range(count)]) as next_from:
        for position in range(len(items)):
            yield next_from(position % count)


@contextmanager
def workers(
    work: Callable[[Item], Result], shares: Sequence[Sequence[Item]]
) -> Iterator[Callable[[int], Result]]:
    """Starts a process for each share. Gives a function that waits for a share's next result."""
    context = multiprocessing.get_context("fork")
    receivers: list[Connection] = []
    started = []

    def next_from(number: int) -> Result:
        try:
            result, error = receivers[number].recv()
        except EOFError:
            raise RunError("A helper process died. Is there enough memory?") from None
        if error:
            raise error
        return cast(Result, result)

    try:
        for share in shares:
            receiver, sender = context.Pipe(duplex=False)
            receivers.append(receiver)
            arguments = (work, share, receivers, sender)
            started.append(context.Process(target=_serve, args=arguments, daemon=True))
            started[-1].start()
            sender.close()
        yield next_from
    finally:
        for process in started:
            process.kill()
            process.join()


def _serve(
    work: Callable[[Any], Any],
    items: Sequence[Any],
    receivers: list[Connection],
    sender: Connection,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # A collection would touch, and so copy, all of the parent's memory.
    # So that sending fails, and this process ends, if the parent is gone.
    for receiver in receivers:
        receiver.close()
    try:
        for item in items:
            sender.send((work(item), None))
    except BrokenPipeError:
        pass
    except Exception as error:
        sender.send((None, error))
