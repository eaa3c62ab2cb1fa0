"""How the answers of nvidia-smi and torch are interpreted. Both are scripts here, with no GPU."""

import os
from pathlib import Path

import pytest

import harness
from harness.execution import doctor
from harness.papers import reproducing
from harness.store.workspace import Workspace
from harness.support import gpus
from harness.support.errors import UserError
from harness.sweeps.expansion import load_sweep
from tests.support import TINY, few_pairs, write

# What the two builds that `make setup` installs say of themselves.
CUDA_13 = ["13.0", "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120".split()]
CUDA_12 = ["12.6", "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90".split()]
V100, T4, L40, B200 = ["V100", [7, 0]], ["T4", [7, 5]], ["L40", [8, 9]], ["B200", [10, 0]]
FAKE_TORCH = """
import json, os
open("asked", "a").write(".")
devices, visible = {devices}, os.environ.get("CUDA_VISIBLE_DEVICES")
print(json.dumps([*{build}, [devices[int(n)] for n in visible.split(",")] if visible else devices]))
"""


@pytest.fixture
def machine(monkeypatch):
    def install(driver, build, *devices):
        write("bin/nvidia-smi", "#!/bin/sh", f"echo '{driver}, GPU-1'").chmod(0o755)
        monkeypatch.setattr(gpus, "_ASK_TORCH", FAKE_TORCH.format(build=build, devices=devices))
        gpus._survey.cache_clear()

    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")
    monkeypatch.setenv(gpus.VISIBLE, "")  # So that it is restored, if the test sets it.
    monkeypatch.delenv(gpus.VISIBLE)
    yield install
    gpus._survey.cache_clear()


@pytest.mark.parametrize(
    ("answers", "problem"),
    [
        (["550.54.15", CUDA_13], "needs NVIDIA driver 580 or newer, and this machine has 550.54"),
        (["580.65.06", CUDA_13, V100], "no kernels for the V100, whose compute capability is 7.0"),
        (["580.65.06", CUDA_12, B200], "for a newer torch"),
        (["580.65.06", [None, []]], "built without CUDA"),
    ],
)
def test_a_gpu_that_torch_cannot_use_is_explained(cli, machine, answers, problem):
    machine(*answers)
    assert not gpus.has_gpu()
    planned = cli("run", "lstm_baseline", "--dry-run")
    assert problem in planned.err and "Profile demo" in planned.err
    assert problem in cli("sweep", "baseline_seeds").refusal


def test_an_old_gpu_is_left_out_and_the_other_is_used(cli, machine):
    machine("580.65.06", CUDA_13, V100, L40)
    notes = cli("run", "lstm_baseline", "--dry-run").err
    assert notes.count("no kernels for the V100") == 1 and "Profile paper" in notes
    # Every library now finds the L40 first, here and in a child process.
    assert os.environ[gpus.VISIBLE] == "1"


def test_a_gpu_that_was_hidden_too_late_is_not_used(machine, monkeypatch):
    import torch

    machine("580.65.06", CUDA_13, V100, L40)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "V100")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 0))
    with pytest.raises(UserError, match=r"started with the V100.* CUDA_VISIBLE_DEVICES=1"):
        gpus.torch_device()


@pytest.mark.parametrize(
    ("script", "seconds", "problem"),
    [
        ("echo 'Driver/library version mismatch'; exit 18", 600, "Driver/library version mismatch"),
        ("exit 9", 600, "it ended with status 9"),
        ("exec sleep 1000000", 0.1, "it gave no answer in 0.1 seconds"),
    ],
)
def test_a_failing_nvidia_smi_is_reported(cli, machine, monkeypatch, script, seconds, problem):
    machine("580.65.06", CUDA_13, L40)
    write("bin/nvidia-smi", "#!/bin/sh", script)
    monkeypatch.setattr(gpus, "SECONDS_FOR_NVIDIA_SMI", seconds)
    assert f"nvidia-smi failed: {problem}." in cli("run", "lstm_baseline", "--dry-run").err
    # On a login node this is no fault.
    assert next(doctor._try_devices()).state == "note"
    on_slurm = ["--profile", "paper", "--executor", "slurm", "--dry-run"]
    planned = cli("reproduce", "embellishment", *on_slurm)
    assert planned.status == 0 and "nvidia-smi" not in planned.err


def test_the_paper_profile_trains_on_the_cpu_only_if_asked(cli, machine, monkeypatch):
    machine("580.65.06", CUDA_13, V100)
    command = ["run", "lstm_baseline", "--profile", "paper"]
    refusal = cli(*command).refusal
    assert "CUDA_VISIBLE_DEVICES=-1" in refusal and not Path("runs").exists()
    assert cli(*command, "--dry-run").status == 0
    # These two get as far as the corpus, which they cannot download.
    assert "downloads are off" in cli(*command, "--smoke").refusal
    monkeypatch.setenv(gpus.VISIBLE, "-1")
    assert "downloads are off" in cli(*command).refusal


def test_a_finished_paper_run_needs_no_gpu(in_process, monkeypatch):
    small = TINY | few_pairs() | {"masking.annotator": "none", "onmt.layers": 1}
    small |= {"onmt.hidden_size": 16, "train.steps": 1, "score.metrics": "sari"}
    monkeypatch.setenv(gpus.VISIBLE, "")
    harness.run("lstm_baseline", small, profile="paper")
    monkeypatch.delenv(gpus.VISIBLE)
    monkeypatch.setattr(gpus, "_survey", lambda _: gpus.Survey())
    again = harness.run("lstm_baseline", small | {"decode.beam_size": 1}, profile="paper")
    assert (again.stages["train"], again.stages["decode"]) == ("cached", "ran")


@pytest.mark.parametrize(
    ("found", "site", "wanted"),
    [([L40], "{}", 1), ([L40] * 3, "{}", 2), ([L40, T4], "{}", 1), ([L40] * 2, "gpus: 1", 1)],
)
def test_the_first_paper_takes_two_gpus_where_there_are_two(
    machine, monkeypatch, found, site, wanted
):
    machine("580.65.06", CUDA_13, *found)
    monkeypatch.setattr(reproducing, "usable_cores", lambda: range(8))
    planned = reproducing.plan_reproduction(
        "embellishment", None, "local", {}, write("site.yaml", site), Workspace.open()
    ).trainings()
    assert [plan.experiment.train.devices for plan in planned.plans.values()] == [wanted] * 2
    resources = planned.loaded.sweep.resources
    assert (resources.gpus, resources.cpus) == (wanted, wanted)


def test_a_local_sweep_refuses_more_gpus_than_there_are(cli, machine):
    machine("580.65.06", CUDA_13, L40)
    write("two.yaml", "base: lstm_baseline", "profile: demo", "resources: {gpus: 2}")
    assert "wants 2 GPUs, and this machine has 1" in cli("sweep", "two").refusal


def test_torch_is_asked_once_for_all_commands(machine, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,1")
    for _ in range(2):
        machine("550.54.15", CUDA_12, T4, L40, T4, V100)
        assert [(gpu.id, gpu.name) for gpu in gpus.survey().usable] == [
            ("3", "V100"),
            ("1", "L40"),
        ]
    assert Path("asked").read_text() == "."


@pytest.mark.parametrize(("gpu", "precision"), [(T4, None), (L40, "bf16")])
def test_a_local_sweep_takes_bf16_only_if_its_gpus_have_it(machine, gpu, precision):
    machine("580.65.06", CUDA_13, gpu)
    assert load_sweep("baseline_seeds", None, None, on_slurm=False).sweep.precision == precision


def test_the_real_torch_answers_the_question():
    exec(gpus._ASK_TORCH, names := {})
    assert len(names["gpus"]) == len(gpus.survey().usable)
