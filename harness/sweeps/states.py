"""The state of each run of a sweep, from its files and from Slurm or the local executor."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.runs.run import Run
from harness.runs.sweep_folder import PREPARATION, JobRecord, Member, Submission, SweepFolder
from harness.support.errors import UserError, suggest
from harness.support.files import read_json
from harness.sweeps import slurm
from harness.sweeps.local import is_running_locally
from harness.systems.protocol import PROGRESS_FILE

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
    # The test score of its first evaluation.
    sari: float | None = None
    # The score by which the sweep chooses, under its metric's name.
    validation: dict[str, float | None] | None = None
    log: Path | None = None
    error: str | None = None


def survey(sweep_folder: SweepFolder, members: list[Member] | None = None) -> list[Status]:
    """Gives the state of each of the sweep's runs, or of these `members`."""
    members = sweep_folder.members() if members is None else members
    # Ask which jobs are alive before reading their reports, since a job reports before it ends.
    is_open = not all(_is_done(Run(sweep_folder.runs_dir / m.id), m) for m in members)
    jobs = slurm.live_jobs(sweep_folder) if is_open else {}
    runs_here = is_running_locally(sweep_folder)
    submissions = sweep_folder.submissions()
    return [_status(sweep_folder, m, submissions.get(m.id), jobs, runs_here) for m in members]


def preparation_status(sweep_folder: SweepFolder) -> Status | None:
    """Gives the state of the job that prepares the sweep's data, if there was one."""
    if not (submission := sweep_folder.preparation()):
        return None
    record = sweep_folder.job(PREPARATION, submission.attempt)
    said, log = record.report().get("state"), sweep_folder.folder / submission.log
    state: State = "finished"
    if said != "finished":
        jobs, runs_here = slurm.live_jobs(sweep_folder), is_running_locally(sweep_folder)
        state = _state(submission, said, jobs, runs_here, log)
    error = _error(record, log) if state == "failed" else None
    return Status(PREPARATION, state, {}, sweep_folder.folder, submission.job, log=log, error=error)


def under_way(sweep_folder: SweepFolder) -> list[Status]:
    """Gives the queued and running jobs, also of runs that the sweep's file no longer has."""
    members = {member.id: member for member in sweep_folder.members()}
    submitted = [members.get(i, Member(i, {}, "")) for i in sweep_folder.submissions()]
    return [status for status in survey(sweep_folder, submitted) if status.state in LIVE]


def cancel(sweep_folder: SweepFolder, only: Collection[str] = ()) -> None:
    """Stop the sweep's jobs, or those of some of its runs. A training saves first."""
    submissions = sweep_folder.submissions()
    known = sweep_folder.run_ids()
    for run_id in only:
        if run_id not in known:
            raise UserError(f"{sweep_folder.id} has no run '{run_id}'. {suggest(run_id, known)}")
    live = [status for status in under_way(sweep_folder) if status.id in only or not only]
    for status in live:
        sweep_folder.job(status.id, submissions[status.id].attempt).mark_cancelled()
    slurm.cancel_jobs([s.job for s in live if s.job] if only else slurm.live_jobs(sweep_folder))


def _is_done(run: Run, member: Member) -> bool:
    return run.finished and not (member.validation and not run.validation(member.validation))


def _status(
    sweep_folder: SweepFolder,
    member: Member,
    submission: Submission | None,
    jobs: dict[str, bool],
    runs_here: bool,
) -> Status:
    run = Run(sweep_folder.runs_dir / member.id)
    log = sweep_folder.folder / submission.log if submission else None
    state: State = "finished" if _is_done(run, member) else "pending"
    error = None
    if state != "finished" and submission and log:
        record = sweep_folder.job(member.id, submission.attempt)
        state = _state(submission, record.report().get("state"), jobs, runs_here, log)
        if record.is_cancelled() and state != "running":
            state = "cancelled"
        if state == "failed":
            error = _error(record, log)
    job, progress = submission.job if submission else None, _progress(sweep_folder, member.training)
    status = Status(
        member.id, state, member.swept, run.folder, job, **progress, log=log, error=error
    )
    if state != "finished":
        return status
    score = run.validation(member.validation)
    sari = next(iter(run.results.metrics.values())).get("sari")
    return status._replace(sari=sari, validation={score.metric: score.value} if score else None)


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
        return "pending"  # Its folder has been removed since, or it is to be validated anew.
    never_started = said is None and (not log.exists() or _CANCELLED.search(log_tail(log)))
    return "cancelled" if said in ("stopped", "requeued") or never_started else "failed"


def _progress(sweep_folder: SweepFolder, training: str) -> dict[str, Any]:
    store = sweep_folder.store
    for folder in (store.work_dir(training), store.root / training) if training else ():
        with suppress(FileNotFoundError):
            return dict(read_json(folder / PROGRESS_FILE))
    return {}


def log_tail(log: Path) -> str:
    if not log.is_file():
        return ""
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return "\n".join(file.read().decode(errors="replace").splitlines()[-LAST_LINES:])
