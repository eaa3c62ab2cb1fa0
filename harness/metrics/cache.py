"""Keeps the results of costly metrics on disk, so that no later command computes them again."""

import json
import logging
import re
import threading
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.support.files import digest
from harness.support.machine import cache_folder

log = logging.getLogger(__name__)

KEY_LENGTH = 32


def scores_folder() -> Path:
    return cache_folder() / "scores"


def cache_key(value: object) -> str:
    return digest(value)[:KEY_LENGTH]


class ResultCache:
    """One metric's results by key, in a folder that is named after all that decides them.

    Each instance appends to a file of its own, and reads those of all others. So jobs on a shared
    file system need no lock, and a job that is killed can spoil only its own last line.
    """

    def __init__(self, name: str, identity: object) -> None:
        label = re.sub(r"\W", "_", name)[:KEY_LENGTH]
        self.folder = scores_folder() / f"{label}-{cache_key(identity)}"
        self.results: dict[str, Any] = {}
        self._own: Path | None = self.folder / f"{time.time_ns()}-{uuid.uuid4().hex}.jsonl"
        self._lock = threading.Lock()
        # If two jobs computed one result at the same time, every reader takes the older file's.
        for path in sorted(self.folder.glob("*.jsonl")):
            with suppress(OSError):
                for line in path.read_bytes().splitlines():
                    with suppress(ValueError, TypeError):
                        self.results.setdefault(*json.loads(line))

    def keep(self, results: Mapping[str, Any]) -> None:
        """Several threads may call this. If the disk refuses the results, they stay in memory."""
        with self._lock:
            self.results |= results
            if not (results and self._own):
                return
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                with self._own.open("a", encoding="utf-8") as file:
                    file.writelines(json.dumps(entry) + "\n" for entry in results.items())
            except OSError as error:
                self._own = None
                log.warning("The scores cannot be kept: %s. Set HARNESS_CACHE elsewhere.", error)
