import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import harness
from harness.runs.run import Run
from tests.support import wait_until, write


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def is_here():
    """Only a cluster of this one machine: a real one is no place for tests."""
    nodes = shutil.which("sinfo") and slurm("sinfo", "--noheader", "--format=%N")
    return nodes == socket.gethostname().partition(".")[0]


pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(not is_here(), reason="No one-node Slurm runs: see .ci/slurm"),
]

HOSTILE = "$(touch hit); `touch hit` 'a' \"b\""
LONGER = {"train.steps": 300, "train.validate_every": 200, "onmt.report_every": 5}


def states(runs):
    return [run["state"] for run in runs]


def test_a_sweep_survives_a_time_limit_a_cancellation_and_a_failure(cli, sweep_file, watch):
    bad_node = 'if [ "${SLURM_ARRAY_TASK_ID:-}" = 3 ]; then echo no such module; exit 1; fi'
    sweep_file(
        base=["lstm_baseline", "transformer_baseline"],
        seeds=[1, 2],
        overrides=LONGER | {"description": HOSTILE},
        resources={"time": "20m", "setup": [bad_node], "sbatch": {"comment": HOSTILE}},
    )
    bystander = slurm("sbatch", "--parsable", "--hold", "--job-name=tiny-demo", "--wrap=true")
    submit = ["sweep", "tiny", "--executor", "slurm", "--json"]
    signalled, cancelled, *_ = submitted = cli(*submit).json["runs"]
    assert states(submitted) == ["queued"] * 4
    assert [run["job"] for run in cli(*submit).json["runs"]] == [run["job"] for run in submitted]
    assert cli("gc", "--json").json["stages"] == []
    cli("cancel", "tiny", cancelled["id"])

    watch("tiny", lambda runs: runs[0]["step"])
    slurm("scancel", "--signal=USR2", signalled["job"])
    runs = watch("tiny", lambda runs: not {"queued", "running"} & set(states(runs)))
    assert states(runs) == ["finished", "cancelled", "finished", "failed"]
    assert states(cli("status", "tiny", "--json").json["preparations"]) == ["finished"]
    assert "no such module" in runs[3]["error"]
    said = Path(runs[0]["log"]).read_text()
    assert "requeued" in said and "train    resuming" in said

    assert "starting 1 of 4" in cli(*submit).err
    assert states(cli(*submit, "--retry", "--wait").json["runs"]) == ["finished"] * 4
    logs = [path.read_text() for path in Path().glob("my runs/тест/sweeps/*/slurm/*.out")]
    assert sum("\nprepare  " in log for log in logs) == 1
    assert cli("cancel", "tiny").status == 0
    assert slurm("squeue", "--noheader", "--format=%i") == bystander
    slurm("scancel", bystander)

    resumed = Run(Path(runs[0]["run_dir"]))
    unbroken = Run(harness.run(resumed.folder / "config.yaml", runs_dir="unbroken").run_dir)
    assert resumed.provenance.weights_sha256 == unbroken.provenance.weights_sha256
    assert resumed.outputs("own_test") == unbroken.outputs("own_test")
    assert resumed.history == unbroken.history
    assert resumed.experiment.description == HOSTILE and not list(Path().rglob("hit"))


def test_requeues_are_bounded_and_cancel_leaves_other_sweeps(cli, sweep_file, watch):
    endless = LONGER | {"train.steps": 10**6}
    sweep_file("brief", endless, resources={"requeues": 0})
    sweep_file("other", {"seed": 2}, resources={"sbatch": {"hold": True}})
    for name in ("brief", "other"):
        assert cli("sweep", name, "--executor", "slurm").status == 0
    (run,) = watch("brief", lambda runs: runs[0]["step"])
    slurm("scancel", "--signal=USR2", run["job"])
    (run,) = watch("brief", lambda runs: states(runs) != ["running"])
    assert run["state"] == "failed" and "used up its 0 requeues" in run["error"]

    cli("sweep", "brief", "--executor", "slurm", "--retry")
    watch("brief", lambda runs: runs[0]["step"] > run["step"])
    cli("cancel", "brief")
    (run,) = watch("brief", lambda runs: states(runs) == ["cancelled"])
    assert list(Path().glob(f"my runs/*/store/*/checkpoints/*_{run['step']}.pt"))
    assert states(watch("other", bool)) == ["queued"]
    cli("cancel", "other")
    assert slurm("squeue", "--noheader") == ""


def test_a_job_with_two_processes_saves_and_is_requeued(cli, sweep_file, watch):
    sweep_file(overrides=LONGER | {"train.devices": 2})
    assert cli("sweep", "tiny", "--executor", "slurm").status == 0
    (run,) = watch("tiny", lambda runs: runs[0]["step"])
    slurm("scancel", "--signal=USR2", run["job"])
    (run,) = watch("tiny", lambda runs: not {"queued", "running"} & set(states(runs)))
    said, folder = Path(run["log"]).read_text(), Path(run["run_dir"])
    assert run["state"] == "finished" and "requeued" in said
    assert "Loading checkpoint" in (folder / "logs/train.2.log").read_text()
    assert Run(folder).provenance.training.devices == 2
    wait_until(lambda: slurm("squeue", "--noheader") == "")


def test_a_sweep_can_be_submitted_from_inside_a_job(sweep_file, watch):
    sweep_file(resources={"memory": "1G"})
    sweep = [sys.executable, "-m", "harness", "sweep", "tiny", "--executor", "slurm"]
    slurm("sbatch", "--wait", "--mem-per-cpu=1500", f"--wrap={shlex.join(sweep)}")
    (run,) = watch("tiny", lambda runs: not {"queued", "running"} & set(states(runs)))
    assert run["state"] == "finished", run["error"]
    wait_until(lambda: slurm("squeue", "--noheader") == "")


def test_what_slurm_refuses_is_told_and_can_be_sent_again(cli, sweep_file):
    sweep_file()
    partition = slurm("sinfo", "--noheader", "--format=%R").split()[0]
    site = write(
        "site.yaml", "partition: nowhere", "cpu_partition: " + partition, "sbatch: {hold: true}"
    )
    outcome = cli("sweep", "tiny", "--executor", "slurm", "--site", site)
    assert outcome.status == 2 and "invalid partition" in outcome.err.lower()
    assert states(cli("status", "tiny", "--json").json["runs"]) == ["pending"]
    assert slurm("squeue", "--noheader") == ""
