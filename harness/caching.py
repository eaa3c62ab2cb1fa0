"""Reading each file only once while a sweep's many runs are planned, and afresh at other times."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_results: ContextVar[dict[Hashable, Any] | None] = ContextVar("results", default=None)


@contextmanager
def caching_reads() -> Iterator[None]:
    """Inside this block, functions under `cached_read` run only once for the same arguments."""
    token = _results.set({})
    try:
        yield
    finally:
        _results.reset(token)


def cached_read(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Caches results inside a `caching_reads` block, so callers must not change them."""

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if (results := _results.get()) is None:
            return function(*args, **kwargs)
        key = (function, args, *kwargs.items())
        if key not in results:
            results[key] = function(*args, **kwargs)
        result: Result = results[key]
        return result

    return call
