"""The experiment trackers that `track` can name."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Literal, NamedTuple, Protocol

from harness.config.schema import TrackerName
from harness.support.errors import UserError
from harness.tracking.snapshots import Snapshot, WatchedRun

# The MLflow experiment or W&B project, unless the client's own variable names another.
DEFAULT_PROJECT = "harness"

Ending = Literal["finished", "failed", "stopped"]


class Task(NamedTuple):
    """What one sending process is to do."""

    tracker: TrackerName
    runs: list[WatchedRun]
    seconds_between_updates: float
    # How long each run may take to send, once the work has ended.
    seconds_to_finish: int


class TrackedRun(Protocol):
    """One run in a tracker. Opening it again continues it."""

    def send(self, snapshot: Snapshot) -> None:
        """Sends what the tracker does not have yet."""

    def close(self, ending: Ending) -> None: ...


def check_installed(trackers: Iterable[TrackerName]) -> None:
    for name in trackers:
        if not find_spec(name):
            raise UserError(
                f"track names {name}, which is not installed. Install the harness with its extra, "
                f"as in `pip install '.[{name}]'`, or set track to []."
            )
