"""Running a sweep as Slurm job arrays, through submitit."""

import logging
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.config.sweep import Resources
from harness.runs.sweep_folder import Submission, SweepFolder
from harness.store.mounts import check_locks_reach_other_nodes
from harness.support.errors import RunError, UserError
from harness.sweeps.executor import Work, job_environment

log = logging.getLogger(__name__)

# Slurm's default MaxArraySize allows no more.
LARGEST_ARRAY = 1000
SECONDS_BETWEEN_POLLS = 5
WAITING = {"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "CONFIGURING"}
# These say how to reach Slurm and what to ask of it. Its other variables describe a running job.
KEPT_VARIABLES = ("SBATCH_", "SLURM_CONF", "SLURM_CLUSTERS", "SLURM_JWT")

# The options that list generic resources, as in gres=gpu:a100:1,lscratch:10.
_RESOURCE_LISTS = ("gres", "tres-per-task")
# Slurm's mps and shard are shares of a GPU.
_GPU_RESOURCE = re.compile(r"(?:gres[:/])?(?:gpu|mps|shard)(?:[:=].*)?")


class SlurmExecutor:
    def __init__(self, sweep_folder: SweepFolder, resources: Resources) -> None:
        self._sweep_folder = sweep_folder
        self._resources = resources
        self._folder = sweep_folder.folder / "slurm"

    def check(self) -> None:
        if not (shutil.which("sbatch") and shutil.which("srun")):
            raise UserError(
                "There is no sbatch here. Log in to the cluster, or use --executor local."
            )
        if set(str(self._folder)) & set("%\\:\n"):
            raise UserError(
                "A job cannot use a path with %, \\ or : in it. Choose another --runs-dir."
            )
        if self._resources.warning_seconds >= 60 * self._resources.time:
            raise UserError("resources.time must be longer than resources.warning_seconds.")
        check_locks_reach_other_nodes(self._sweep_folder.store.root)

    def submit(self, work: Work) -> None:
        preparing = []
        if work.preparation:
            parameters = self._parameters(work.code, gpus=int(work.prepares_on_gpu))
            (job,) = self._send([work.preparation], parameters)
            preparing = [job.job_id]
            self._sweep_folder.set_preparation(_submission(work, job))
        after = preparing
        for array in (array for wave in work.waves for array in _arrays(wave)):
            # After any ending: a run whose data could not be prepared says why, and others go on.
            waiting = {"dependency": f"afterany:{after[0]}"} if after else {}
            try:
                jobs = self._send(list(array.values()), self._parameters(work.code) | waiting)
            except UserError:
                cancel_jobs(preparing if after == preparing else [])
                raise
            self._sweep_folder.add_submissions(
                {run_id: _submission(work, job) for run_id, job in zip(array, jobs, strict=True)}
            )
            # One array after another, so that the throttle holds for all.
            after = [jobs[0].job_id.partition("_")[0]]

    def finish(self, wait: bool) -> None:
        while wait and live_jobs(self._sweep_folder):
            time.sleep(SECONDS_BETWEEN_POLLS)

    def script(self, runs: int, code: Path) -> str:
        """The batch script of so many training jobs. Their settings travel beside it."""
        # submitit has no public way to show a script without submitting it.
        from submitit.slurm.slurm import _make_sbatch_string

        command = shlex.join(
            [sys.executable, "-u", "-m", "submitit.core._submit", str(self._folder)]
        )
        count = min(runs, LARGEST_ARRAY) if runs > 1 else None
        return _make_sbatch_string(command, self._folder, map_count=count, **self._parameters(code))

    def _parameters(self, code: Path, gpus: int | None = None) -> dict[str, Any]:
        """`gpus` is given for the job that prepares the data."""
        resources, cpu_only = self._resources, gpus == 0
        options = {name: value for name, value in resources.sbatch.items() if value is not False}
        gpus = resources.gpus if gpus is None else gpus
        if not gpus:
            options = _without_gpus(options)
            # A constraint is taken to name a kind of GPU only where GPUs are asked for.
            if resources.gpus:
                options.pop("constraint", None)
        exports = [f"export {name}={v}" for name, v in job_environment(resources.cpus).items()]
        exports.append(f'export PYTHONPATH={shlex.quote(str(code))}"${{PYTHONPATH:+:$PYTHONPATH}}"')
        return {
            "job_name": self._sweep_folder.job_name,
            "partition": (cpu_only and resources.cpu_partition) or resources.partition,
            "account": resources.account,
            "time": resources.time,
            "ntasks_per_node": 1,
            "cpus_per_task": resources.cpus,
            # Since Slurm 22.05 srun does not take this over from the job.
            "srun_args": [f"--cpus-per-task={resources.cpus}"],
            "gpus_per_node": gpus if gpus and not _asks_for_a_gpu(options) else None,
            "mem": resources.memory,
            "signal_delay_s": resources.warning_seconds,
            "array_parallelism": resources.throttle,
            "wckey": None,
            "stderr_to_stdout": True,
            "setup": [*resources.setup, *exports],
            "additional_parameters": {"requeue": True, **options},
        }

    def _send(
        self, functions: Sequence[Callable[[], None]], parameters: dict[str, Any]
    ) -> list[Any]:
        import submitit
        from submitit.core.utils import FailedJobError

        executor = submitit.SlurmExecutor(self._folder)
        executor.update_parameters(**parameters)
        try:
            with _outside_any_job():
                return executor.submit_array(functions)
        except FailedJobError as error:
            raise UserError(
                f"Slurm refused the jobs: {str(error).strip()} "
                "Correct the sweep's resources or the site's, and give the command again."
            ) from None


def _asks_for_a_gpu(options: dict[str, Any]) -> bool:
    listed = (entry for name in _RESOURCE_LISTS for entry in str(options.get(name)).split(","))
    return any(map(_GPU_RESOURCE.fullmatch, listed)) or any(n.startswith("gpus") for n in options)


def _without_gpus(options: dict[str, Any]) -> dict[str, Any]:
    """Removes the options about GPUs, and the GPUs from each list of resources."""
    kept = {name: v for name, v in options.items() if "gpu" not in name and name != "gres-flags"}
    for name in kept.keys() & _RESOURCE_LISTS:
        listed = str(kept.pop(name)).split(",")
        if others := [entry for entry in listed if not _GPU_RESOURCE.fullmatch(entry)]:
            kept[name] = ",".join(others)
    return kept


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """Hides the variables of the job that we may be running in, which sbatch would pass on.

    The new job's srun would take that job's memory and CPU binding for its own, and fail.
    """
    from submitit.helpers import clean_env

    kept = {name: value for name, value in os.environ.items() if name.startswith(KEPT_VARIABLES)}
    with clean_env():
        os.environ.update(kept)
        yield


def _submission(work: Work, job: Any) -> Submission:
    return Submission(work.attempt, job.job_id, f"slurm/{job.paths.stdout.name}")


def _arrays(wave: dict[str, Callable[[], None]]) -> Iterator[dict[str, Callable[[], None]]]:
    jobs = list(wave.items())
    return (
        dict(jobs[start : start + LARGEST_ARRAY]) for start in range(0, len(jobs), LARGEST_ARRAY)
    )


def live_jobs(sweep_folder: SweepFolder) -> dict[str, bool]:
    """The sweep's jobs that Slurm still holds, each with whether it has started.

    squeue needs no accounting database, and sacct does.
    """
    if not any(submission.job for submission in sweep_folder.submissions().values()):
        return {}
    if not shutil.which("squeue"):
        log.warning("There is no squeue here, so jobs that are still on the cluster look ended.")
        return {}
    mine = f"--user={os.getuid()}", f"--name={sweep_folder.job_name}"
    listing = _ask("squeue", "--noheader", "--all", "--array", *mine, "--format=%i %T")
    return {job: state not in WAITING for job, state in map(str.split, listing.splitlines())}


def cancel_jobs(jobs: Collection[str]) -> None:
    if jobs:
        _ask("scancel", "--quiet", *jobs)


def restarts() -> int:
    """How often Slurm has started the present job again."""
    return int(os.environ.get("SLURM_RESTART_COUNT", 0))


def requeue_this_job() -> None:
    array, task = (os.environ.get(f"SLURM_ARRAY_{part}_ID") for part in ("JOB", "TASK"))
    # The last task of an array has the id of the whole.
    _ask("scontrol", "requeue", f"{array}_{task}" if array else os.environ["SLURM_JOB_ID"])


def _ask(*command: str) -> str:
    # A user's SQUEUE_STATES or SCANCEL_PARTITION would hide jobs.
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
    done = subprocess.run(command, env=plain, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RunError(f"{command[0]} failed: {done.stderr.strip()} Try again when Slurm answers.")
    return done.stdout
