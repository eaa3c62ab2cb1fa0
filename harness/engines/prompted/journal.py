"""Keeping each answer in a file as it arrives, so that a stopped run does not ask for it again."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from harness.engines.prompted.protocol import Answer, Query

ANSWERS_FILE = "answers.jsonl"


class Journal:
    """The answers of one model with one way of decoding. With no path, they stay in memory."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self.answers: dict[str, Sequence[Answer]] = {}
        if path:
            path.touch()
            self._read(path)

    def keep(self, query: Query, answers: Sequence[Answer]) -> None:
        """Several threads may call this."""
        row = query._asdict() | {"answers": [answer._asdict() for answer in answers]}
        with self._lock:
            if self._path:
                with self._path.open("a", encoding="utf-8", newline="\n") as file:
                    file.write(json.dumps(row, ensure_ascii=False) + "\n")
            self.answers[query.key] = answers

    def _read(self, path: Path) -> None:
        with path.open("r+b") as file:
            # A process that was killed may have left its last line unfinished.
            whole = file.read().rpartition(b"\n")[0]
            file.truncate(len(whole) + 1 if whole else 0)
        for line in whole.splitlines():
            with suppress(ValueError):  # A crash of the machine can garble a line.
                row = json.loads(line)
                query = Query(row["messages"], row["seed"])
                self.answers[query.key] = [Answer(**answer) for answer in row["answers"]]
