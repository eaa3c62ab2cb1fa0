"""A sweep's folder: which runs it has, where each was sent, and how each job ended.

Each file has one writer, so that jobs on many nodes need no lock to report.
"""

import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.config.documents import is_path, name_of, read_document
from harness.store.migrations import FORMAT_VERSION, check_format
from harness.store.store import Store
from harness.support.errors import UserError, suggest
from harness.support.files import read_json, write_json, write_text

SWEEPS_FOLDER = "sweeps"
SWEEP_FILE = "sweep.json"
SUBMISSIONS_FILE = "submissions.json"
PREPARATION_FILE = "preparation.json"
# The name of the job that comes before the runs' own.
PREPARATION = "preparation"

Ending = Literal["running", "requeued", "stopped", "failed", "finished"]


class Member(NamedTuple):
    """One run of a sweep."""

    id: str
    swept: dict[str, Any]
    # The key of its training, in whose folder the progress is.
    training: str
    # `swept` with the user's names in place of what they name, if there are any.
    shown: dict[str, Any] | None = None
    # The name of the run's evaluation on validation data, if the sweep chooses by one.
    validation: str | None = None


class Submission(NamedTuple):
    """Where one run's job was sent."""

    # Each submission has records of its own, so one that is refused changes nothing.
    attempt: str
    # Slurm's id, or None for the local executor.
    job: str | None
    # The log's path, relative to the sweep's folder.
    log: str


@dataclass(frozen=True)
class JobRecord:
    """The files in which one job reports its state, and is marked as cancelled."""

    folder: Path
    run_id: str

    def report(self) -> dict[str, Any]:
        """Its `state`, and any `error`."""
        path = self._file("json")
        return dict(read_json(path)) if path.exists() else {}

    def set_report(self, state: Ending, error: str | None = None) -> None:
        write_json(self._file("json"), {"state": state, "error": error})

    def is_cancelled(self) -> bool:
        return self._file("cancelled").exists()

    def mark_cancelled(self) -> None:
        write_text(self._file("cancelled"), "")

    def _file(self, suffix: str) -> Path:
        return self.folder / f"{self.run_id}.{suffix}"


def new_token() -> str:
    return uuid.uuid4().hex[:8]


@dataclass(frozen=True)
class SweepFolder:
    folder: Path

    @classmethod
    def of(cls, name: str, profile: str, runs_dir: Path) -> "SweepFolder":
        return cls(runs_dir / SWEEPS_FOLDER / f"{name}-{profile}")

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def runs_dir(self) -> Path:
        return self.folder.parents[1]

    @property
    def store(self) -> Store:
        return Store(self.runs_dir)

    @property
    def exists(self) -> bool:
        return (self.folder / SWEEP_FILE).is_file()

    @property
    def job_name(self) -> str:
        """Slurm reuses ids, and another folder may hold a sweep of the same name."""
        return f"{self.id}-{self._read()['token']}" if self.exists else self.id

    def members(self) -> list[Member]:
        return [Member(**member) for member in self._read()["runs"]]

    def run_ids(self) -> set[str]:
        """The ids of its runs, also of those that its file no longer has."""
        return {member.id for member in self.members()} | self.submissions().keys()

    def set_members(self, members: list[Member]) -> None:
        token = self._read()["token"] if self.exists else new_token()
        runs = [member._asdict() for member in members]
        document = {"format_version": FORMAT_VERSION, "token": token, "runs": runs}
        write_json(self.folder / SWEEP_FILE, document)

    def submissions(self) -> dict[str, Submission]:
        path = self.folder / SUBMISSIONS_FILE
        stored = read_json(path) if path.is_file() else {}
        return {run_id: Submission(**entry) for run_id, entry in stored.items()}

    def add_submissions(self, new: dict[str, Submission]) -> None:
        entries = {run_id: entry._asdict() for run_id, entry in (self.submissions() | new).items()}
        write_json(self.folder / SUBMISSIONS_FILE, entries)

    def preparation(self) -> Submission | None:
        """The latest job that was sent to prepare the data."""
        path = self.folder / PREPARATION_FILE
        return Submission(**read_json(path)) if path.is_file() else None

    def set_preparation(self, submission: Submission) -> None:
        write_json(self.folder / PREPARATION_FILE, submission._asdict())

    def job(self, run_id: str, attempt: str) -> JobRecord:
        return JobRecord(self.folder / "jobs" / attempt, run_id)

    def _read(self) -> dict[str, Any]:
        document: dict[str, Any] = read_json(self.folder / SWEEP_FILE)
        check_format(document, self.folder)
        return document


def all_sweeps(runs_dir: Path) -> list[SweepFolder]:
    return [
        SweepFolder(path.parent)
        for path in sorted(runs_dir.glob(f"{SWEEPS_FOLDER}/*/{SWEEP_FILE}"))
    ]


def look_up_sweep(name: str, runs_dir: Path) -> SweepFolder | None:
    """Finds a started sweep by its folder, its id, its name or its YAML file."""
    if (at_path := SweepFolder(Path(name).resolve())).exists:
        return at_path
    if is_path(name) and Path(name).is_file():
        name = str(read_document(Path(name)).get("name", name_of(Path(name))))
    fitting = [s for s in all_sweeps(runs_dir) if name in (s.id, s.id.rpartition("-")[0])]
    if len(fitting) > 1:
        raise UserError(
            f"'{name}' fits several sweeps. Name one: {', '.join(s.id for s in fitting)}."
        )
    return fitting[0] if fitting else None


def find_sweep(name: str, runs_dir: Path) -> SweepFolder:
    if sweep_folder := look_up_sweep(name, runs_dir):
        return sweep_folder
    advice = suggest(name, [sweep.id for sweep in all_sweeps(runs_dir)])
    raise UserError(
        f"So far no sweep '{name}' was started in {runs_dir}. {advice or 'Start it first.'}"
    )
