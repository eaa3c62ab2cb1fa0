"""What a sweep hands to an executor."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol


class Work(NamedTuple):
    """Functions that can be pickled, each to run in a process of its own."""

    # Runs first and once.
    preparation: Callable[[], None] | None
    # By run, each wave after the one before. A run whose training another does comes second.
    waves: list[dict[str, Callable[[], None]]]
    attempt: str
    # The frozen copy of the harness that those processes import.
    code: Path
    prepares_on_gpu: bool = False


class Executor(Protocol):
    def check(self) -> None:
        """Refuse what cannot work, before anything is written."""

    def submit(self, work: Work) -> None:
        """Record each run's submission in the ledger."""

    def finish(self, wait: bool) -> None:
        """Whatever follows submitting, while other commands may look at the sweep."""


def job_environment(cpus: int) -> dict[str, str]:
    return {
        # A job may start in a checkout, whose own `harness` must not be the one imported.
        "PYTHONSAFEPATH": "1",
        "OMP_NUM_THREADS": str(cpus),
        "MKL_NUM_THREADS": str(cpus),
        "HF_HUB_OFFLINE": "1",
    }
