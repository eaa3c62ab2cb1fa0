"""Running a model on smaller batches when memory runs out."""

import logging
import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from harness.support.errors import RunError
from harness.support.gpus import release_memory

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

# What torch, cuBLAS, cuDNN and CTranslate2 say. Only torch's GPU allocator has an error class.
_MESSAGES = ("out of memory", "can't allocate memory", "_STATUS_ALLOC_FAILED")


class HalvingBatches:
    """Halves a batch until it fits in memory, and splits later batches to that size at once."""

    def __init__(self, advice: str) -> None:
        self._advice = advice
        self._most = sys.maxsize

    def __call__(
        self, work: Callable[[Sequence[Item]], Sequence[Result]], batch: Sequence[Item]
    ) -> list[Result]:
        results: list[Result] = []
        while part := batch[len(results) :][: self._most]:
            if (found := _attempt(work, part)) is not None:
                results += found
                continue
            release_memory()
            if len(part) == 1:
                raise RunError(f"Memory ran out with a single input in the batch. {self._advice}")
            self._most = (len(part) + 1) // 2
            log.warning("Memory ran out, so batches now hold at most %d inputs.", self._most)
        return results


def _attempt(
    work: Callable[[Sequence[Item]], Sequence[Result]], part: Sequence[Item]
) -> Sequence[Result] | None:
    """Gives None if memory runs out. The error is dropped, since its frames hold the tensors."""
    try:
        return work(part)
    except (MemoryError, RuntimeError) as error:
        is_of_memory = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
        if is_of_memory or any(message in str(error) for message in _MESSAGES):
            return None
        raise
