"""Where each run of a sweep stands, from its files and from whoever holds its job."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.engines.protocol import PROGRESS_FILE
from harness.errors import UserError, suggest
from harness.files import read_json
from harness.pipeline.runs import Run
from harness.sweeps import slurm
from harness.sweeps.ledger import PREPARATION, JobRecord, Ledger, Member, Submission
from harness.sweeps.local import is_running_locally

State = Literal["pending", "queued", "running", "finished", "failed", "cancelled"]
LIVE = ("queued", "running")
LAST_LINES = 8
TAIL_BYTES = 8192
# What Slurm adds to the log after `scancel`. Other endings have a "DUE TO".
_CANCELLED = re.compile(r"CANCELLED AT \S+ \*\*\*")


class Status(NamedTuple):
    id: str
    state: State
    overrides: dict[str, Any]
    run_dir: Path
    job: str | None = None
    step: int | None = None
    steps: int | None = None
    best_perplexity: float | None = None
    # Once it has finished, that of its first evaluation.
    sari: float | None = None
    log: Path | None = None
    error: str | None = None


def survey(ledger: Ledger, members: list[Member] | None = None) -> list[Status]:
    members = ledger.members() if members is None else members
    # Who is alive comes first: a job writes its last word before it dies.
    is_open = not all(Run(ledger.runs_dir / member.id).finished for member in members)
    jobs, runs_here = slurm.live_jobs(ledger) if is_open else {}, is_running_locally(ledger)
    submissions = ledger.submissions()
    return [_status(ledger, m, submissions.get(m.id), jobs, runs_here) for m in members]


def preparation_status(ledger: Ledger) -> Status | None:
    if not (submission := ledger.preparation()):
        return None
    record, log = ledger.job(PREPARATION, submission.attempt), ledger.folder / submission.log
    said = record.report().get("state")
    state: State = "finished"
    if said != "finished":
        state = _state(submission, said, slurm.live_jobs(ledger), is_running_locally(ledger), log)
    error = _error(record, log) if state == "failed" else None
    return Status(PREPARATION, state, {}, ledger.folder, submission.job, log=log, error=error)


def under_way(ledger: Ledger) -> list[Status]:
    """Also those runs that have since been taken out of the sweep's file."""
    submitted = [Member(run_id, {}, "") for run_id in ledger.submissions()]
    return [status for status in survey(ledger, submitted) if status.state in LIVE]


def cancel(ledger: Ledger, only: Collection[str] = ()) -> None:
    """Stop the sweep's jobs, or those of some of its runs. A training saves first."""
    submissions = ledger.submissions()
    known = {member.id for member in ledger.members()} | submissions.keys()
    for run_id in only:
        if run_id not in known:
            raise UserError(f"{ledger.id} has no run '{run_id}'. {suggest(run_id, known)}")
    live = [status for status in under_way(ledger) if status.id in only or not only]
    for status in live:
        ledger.job(status.id, submissions[status.id].attempt).mark_cancelled()
    slurm.cancel_jobs([s.job for s in live if s.job] if only else slurm.live_jobs(ledger))


def _status(
    ledger: Ledger,
    member: Member,
    submission: Submission | None,
    jobs: dict[str, bool],
    runs_here: bool,
) -> Status:
    run = Run(ledger.runs_dir / member.id)
    log = ledger.folder / submission.log if submission else None
    state: State = "finished" if run.finished else "pending"
    sari = error = None
    if state == "finished":
        sari = next(iter(run.results["metrics"].values())).get("sari")
    elif submission and log:
        record = ledger.job(member.id, submission.attempt)
        report = record.report()
        state = _state(submission, report.get("state"), jobs, runs_here, log)
        if record.is_cancelled() and state != "running":
            state = "cancelled"
        if state == "failed":
            error = _error(record, log)
    job, progress = submission.job if submission else None, _progress(ledger, member.training)
    return Status(
        member.id, state, member.swept, run.folder, job, **progress, sari=sari, log=log, error=error
    )


def _error(record: JobRecord, log: Path) -> str:
    return record.report().get("error") or f"The job reported no cause. Its log:\n{log_tail(log)}"


def _state(
    submission: Submission, said: str | None, jobs: dict[str, bool], runs_here: bool, log: Path
) -> State:
    if submission.job in jobs:
        return "running" if jobs[submission.job] else "queued"
    if not submission.job and said in (None, "running"):
        # The local executor reports for a job that could not, unless it was stopped itself.
        return "cancelled" if not runs_here else "running" if said else "queued"
    if said == "finished":
        return "pending"  # Its folder has been removed since.
    never_started = said is None and (not log.exists() or _CANCELLED.search(log_tail(log)))
    return "cancelled" if said in ("stopped", "requeued") or never_started else "failed"


def _progress(ledger: Ledger, training: str) -> dict[str, Any]:
    for folder in (ledger.store.workspace(training), ledger.store.root / training):
        try:
            progress: dict[str, Any] = read_json(folder / PROGRESS_FILE)
        except FileNotFoundError:
            continue
        return progress
    return {}


def log_tail(log: Path) -> str:
    if not log.is_file():
        return ""
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return "\n".join(file.read().decode(errors="replace").splitlines()[-LAST_LINES:])
