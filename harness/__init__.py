"""Rewrite text to a chosen difficulty, and score the result.

The names in `__all__` are the public Python interface; every submodule is internal. Each is
imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from harness.errors import RunError, UserError

if TYPE_CHECKING:
    from harness.api.running import load, run
    from harness.api.scoring import score

__all__ = ["RunError", "UserError", "load", "run", "score"]

_MODULES = {"run": "running", "load": "running", "score": "scoring"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'harness' has no attribute '{name}'")
    return getattr(import_module(f"harness.api.{_MODULES[name]}"), name)
