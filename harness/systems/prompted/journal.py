"""Keeping each answer on disk as it arrives, so that a stopped command does not ask again."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from harness.language_models.protocol import Answer, Query
from harness.support.files import json_line, read_json, write_json


class Journal:
    """The answers of one model with one way of decoding. This base class keeps none."""

    def look_up(self, query: Query) -> Sequence[Answer] | None:
        return None

    def keep(self, query: Query, answers: Sequence[Answer]) -> None:
        """Several threads may call this."""

    def release(self) -> None:
        """Says that all the answers so far have reached the user."""


class StageJournal(Journal):
    """A stage's file of prompts and answers, which its run keeps for good."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._answers: dict[str, Sequence[Answer]] = {}
        path.touch()
        with path.open("r+b") as file:
            # A process that was killed may have left its last line unfinished.
            whole = file.read().rpartition(b"\n")[0]
            file.truncate(len(whole) + 1 if whole else 0)
        for line in whole.splitlines():
            with suppress(ValueError):  # A crash of the machine can garble a line.
                row = json.loads(line)
                query = Query(row["messages"], row["seed"])
                self._answers[query.key] = [Answer(**answer) for answer in row["answers"]]

    def look_up(self, query: Query) -> Sequence[Answer] | None:
        return self._answers.get(query.key)

    def keep(self, query: Query, answers: Sequence[Answer]) -> None:
        written = [answer._asdict() for answer in answers]
        row = {"messages": query.messages, "seed": query.seed, "answers": written}
        with self._lock, self._path.open("a", encoding="utf-8", newline="\n") as file:
            file.write(json_line(row) + "\n")
            self._answers[query.key] = answers


class TemporaryJournal(Journal):
    """Holds the answers of `rewrite` until it has finished, in a folder that only the user reads.

    Each has a file of its own, so that two commands never remove one another's.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: set[str] = set()

    def look_up(self, query: Query) -> Sequence[Answer] | None:
        self._used.add(query.key)
        with suppress(FileNotFoundError, ValueError):
            return [Answer(*answer) for answer in read_json(self._folder / query.key)]
        return None

    def keep(self, query: Query, answers: Sequence[Answer]) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_json(self._folder / query.key, answers)

    def release(self) -> None:
        while self._used:
            (self._folder / self._used.pop()).unlink(missing_ok=True)
