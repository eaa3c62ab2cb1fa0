"""The surroundings of a command: its folders, and whether it may download."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from harness.store.store import Store
from harness.support.errors import UserError
from harness.support.huggingface import Hub
from harness.support.machine import cache_folder
from harness.support.pins import Pins


def runs_folder(given: str | Path | None = None) -> Path:
    """Gives the runs folder, for a command that needs nothing else of a workspace."""
    return _checked(_named_runs_folder(given))


def _named_runs_folder(given: str | Path | None) -> Path:
    return Path(given or os.environ.get("HARNESS_RUNS") or "runs").absolute()


def _checked(runs_dir: Path) -> Path:
    if runs_dir.exists() and not runs_dir.is_dir():
        raise UserError(f"{runs_dir} is a file. Give a folder as --runs-dir or HARNESS_RUNS.")
    return runs_dir


@dataclass(frozen=True)
class Workspace:
    _runs_dir: Path
    # The user's own folder of corpora, which is searched before the cache.
    data_dir: Path | None
    cache_dir: Path
    offline: bool
    named_servers: frozenset[str] = frozenset()

    @classmethod
    def open(
        cls,
        runs_dir: str | Path | None = None,
        data_dir: str | Path | None = None,
        offline: bool = False,
    ) -> "Workspace":
        """Takes what the arguments leave out from the environment."""
        data = data_dir or os.environ.get("HARNESS_DATA")
        if data and not Path(data).is_dir():
            raise UserError(f"There is no data folder {data}. Correct --data-dir or HARNESS_DATA.")
        offline = offline or os.environ.get("HARNESS_OFFLINE", "").lower() not in ("", "0", "false")
        data_folder = Path(data).absolute() if data else None
        return cls(_named_runs_folder(runs_dir), data_folder, cache_folder(), offline)

    @cached_property
    def runs_dir(self) -> Path:
        """It is checked at its first use, since `score` and `corpora` can do without it."""
        return _checked(self._runs_dir)

    def with_runs_in(self, runs_dir: Path) -> "Workspace":
        return replace(self, _runs_dir=runs_dir)

    def naming(self, *servers: str | None) -> "Workspace":
        """Trusts these servers of judges. The user must have named them, and not a saved run."""
        return replace(self, named_servers=self.named_servers.union(filter(None, servers)))

    @property
    def store(self) -> Store:
        return Store(self.runs_dir)

    @property
    def hub(self) -> Hub:
        """Finds each model at the commit that the results in this store were made with."""
        return Hub(self.offline, Pins(self.store.root), self.named_servers)
