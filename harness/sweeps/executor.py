"""What a sweep hands to an executor."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol


class Work(NamedTuple):
    """Functions that can be pickled, each to run in a process of its own."""

    # Prepares the data of all runs, before any of them starts.
    preparation: Callable[[], None] | None
    # The jobs by run id, in two groups. A run that shares another's training is in the second.
    waves: list[dict[str, Callable[[], None]]]
    attempt: str
    # The frozen copy of the harness that those processes import.
    code: Path
    prepares_on_gpu: bool = False


class Executor(Protocol):
    def check(self) -> None:
        """Raises a UserError if jobs cannot run here. It is called before anything is written."""

    def submit(self, work: Work) -> None:
        """Starts or queues the jobs, and records each in the sweep's folder."""

    def finish(self, wait: bool) -> None:
        """Runs after submitting, with the sweep unlocked. With `wait`, until the jobs end."""


def job_environment(cpus: int) -> dict[str, str]:
    """The environment variables of a job with so many cores."""
    return {
        # A job may start in a checkout, whose own `harness` must not be the one imported.
        "PYTHONSAFEPATH": "1",
        "OMP_NUM_THREADS": str(cpus),
        "MKL_NUM_THREADS": str(cpus),
        "HF_HUB_OFFLINE": "1",
    }
