import os
import subprocess
from pathlib import Path

import pytest

from harness.config.sweep import Resources
from harness.store import mounts
from harness.store.workspace import Workspace
from harness.sweeps import launching
from harness.sweeps.expansion import load_sweep
from harness.sweeps.local import Slot, share_out
from harness.sweeps.slurm import SlurmExecutor
from tests.support import modules_imported_by, write

HOSTILE = "$(touch hit); `touch hit` 'a' \"b\""


def plan(cli, *argv):
    return cli("sweep", *argv, "--dry-run", "--json", "--executor", "slurm").json


@pytest.mark.parametrize(("name", "runs"), [("baseline_seeds", 6), ("control_ablation", 21)])
@pytest.mark.parametrize("profile", ["paper", "cpu", "demo"])
def test_the_shipped_sweeps_plan(cli, name, runs, profile):
    planned = plan(cli, name, "--profile", profile)
    assert [run["state"] for run in planned["runs"]] == ["pending"] * runs
    assert ("--gpus-per-node=1" in planned["script"]) == (profile == "paper")
    assert not Path("runs").exists()


def test_a_grid_a_list_and_seeds_multiply_and_share_their_data(cli, sweep_file):
    listed = [{}, {"onmt.layers": 2, "train.steps": 6}]
    sweep_file(grid={"decode.beam_size": [1, 3]}, runs=listed, seeds=[0, 1, 2])
    planned = plan(cli, "tiny")
    assert planned["runs"][-1]["overrides"] == listed[1] | {"decode.beam_size": 3, "seed": 2}
    distinct = {name: counts["distinct"] for name, counts in planned["stages"].items()}
    assert (distinct["prepare"], distinct["train"], distinct["decode"]) == (1, 6, 12)
    assert not modules_imported_by("sweep", "tiny", "--dry-run") & {"torch", "onmt"}


def test_a_clusters_processors_all_train_in_fp32(sweep_file):
    def precisions(on_slurm):
        loaded = load_sweep(str(sweep_file()), None, None, on_slurm)
        return {variant.overrides.get("train.precision") for variant in loaded.variants}

    assert (precisions(on_slurm=True), precisions(on_slurm=False)) == ({"fp32"}, {None})


def test_a_sites_settings_lie_beneath_the_sweeps(cli, sweep_file, monkeypatch):
    site = ["partition: gpu", "time: 2d", "setup: module load cuda", "sbatch: {--qos: low}"]
    monkeypatch.setenv("HARNESS_SITE", str(write("site.yaml", *site)))
    own = {"time": "1:30:00", "memory": "16 gb", "setup": ["echo hi"], "throttle": 2}
    sweep_file(
        seeds=[1, 2, 3], resources=own | {"sbatch": {"mail_type": "FAIL", "exclusive": True}}
    )
    script = plan(cli, "tiny")["script"]
    for (
        option
    ) in "partition=gpu time=90 mem=16G qos=low mail-type=FAIL exclusive array=0-2%2".split():
        assert f"#SBATCH --{option}\n" in script
    assert "module load cuda\necho hi\n" in script


@pytest.mark.parametrize(
    ("typed", "option"),
    [
        ("time: 12:00:00", "time=720"),
        ("time: 1-12:00", "time=2160"),
        ("time: 1h30m", "time=90"),
        ("account: 0123", "account=0123"),
        ("partition: [gpu, gpu2]", "partition=gpu,gpu2"),
        ("sbatch: {begin: 18:00}", "begin=18:00"),
        ("sbatch: {exclusive: }", "exclusive"),
        ("sbatch: {exclusive: yes}", "exclusive"),
        ("sbatch: {export: NONE}", "export=NONE"),
        ("setup:", "time=720"),
        ("# Nothing yet.", "time=720"),
    ],
)
def test_a_site_as_people_type_it(cli, sweep_file, typed, option):
    script = plan(cli, sweep_file(), "--site", write("site.yaml", typed))["script"]
    assert f"#SBATCH --{option}\n" in script


def test_a_job_with_no_gpu_asks_for_none(cli, sweep_file):
    options = {"gres": "gpu:a100:1", "constraint": "fast"}
    script = plan(cli, sweep_file(resources={"sbatch": options}))["script"]
    assert "gres" not in script and "constraint=fast" in script
    script = plan(cli, sweep_file(resources={"gpus": 1, "sbatch": options}))["script"]
    assert "gres=gpu:a100:1" in script and "gpus-per-node" not in script


@pytest.mark.parametrize(
    ("options", "with_gpu", "without_gpu"),
    [
        ({"gres": "lscratch:10"}, "gpus-per-node=1 gres=lscratch:10", "gres=lscratch:10"),
        ({"gres": ["ssd:5", "gpu:a100:1"]}, "gres=ssd:5,gpu:a100:1", "gres=ssd:5"),
        ({"gres": "gpudisk:1"}, "gpus-per-node=1 gres=gpudisk:1", "gres=gpudisk:1"),
        ({"gres-flags": "enforce-binding"}, "gpus-per-node=1 gres-flags=enforce-binding", ""),
        ({"gpus-per-task": 1}, "gpus-per-task=1", ""),
    ],
)
def test_other_resources_go_with_a_gpu_or_without(cli, sweep_file, options, with_gpu, without_gpu):
    for gpus, expected in enumerate([without_gpu, with_gpu]):
        script = plan(cli, sweep_file(resources={"gpus": gpus, "sbatch": options}))["script"]
        asked = [line[10:] for line in script.splitlines() if line.startswith("#SBATCH --g")]
        assert asked == expected.split()


@pytest.fixture
def submitted(monkeypatch):
    """Puts an sbatch on the PATH that only records its environment, and gives that file."""
    recorded = Path("environment").absolute()
    programs = {
        "sbatch": f"env >'{recorded}'; echo Submitted batch job 7",
        "srun": "",
        "squeue": "",
    }
    for name, body in programs.items():
        write(f"bin/{name}", "#!/bin/sh", body).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
    return recorded


def test_the_variables_of_a_surrounding_job_are_not_passed_on(
    cli, sweep_file, submitted, monkeypatch
):
    kept = {"SLURM_CONF", "SLURM_CONF_SERVER", "SBATCH_QOS"}
    hidden = {"SLURM_JOB_ID", "SLURM_CPU_BIND", "SLURM_ARRAY_JOB_ID", "SRUN_CPUS_PER_TASK"}
    for name in kept | hidden:
        monkeypatch.setenv(name, "3")
    assert cli("sweep", sweep_file(), "--executor", "slurm").status == 0
    passed_on = {line.partition("=")[0] for line in submitted.read_text().splitlines()}
    assert passed_on & (kept | hidden) == kept
    assert kept | hidden <= os.environ.keys()


@pytest.mark.parametrize("mode", [[], ["--smoke"]])
@pytest.mark.parametrize("mount", ["nfs rw,local_lock=flock", "lustre rw,localflock"])
def test_nothing_is_submitted_where_locks_are_local(
    cli, sweep_file, submitted, monkeypatch, mount, mode
):
    monkeypatch.setattr(mounts, "MOUNTS_FILE", write("mounts", f"server / {mount} 0 0"))
    outcome = cli("sweep", sweep_file(), "--executor", "slurm", *mode)
    assert "do not reach across nodes" in outcome.refusal
    assert not submitted.exists() and not list(Path().glob("my runs/*/*"))


def test_uncertain_locks_get_a_warning(cli, sweep_file, submitted, monkeypatch):
    monkeypatch.setattr(mounts, "MOUNTS_FILE", write("mounts", "server / beegfs rw 0 0"))
    assert "may not reach" in cli("sweep", sweep_file(), "--executor", "slurm").err
    assert submitted.exists()


def test_paths_count_from_the_sweeps_file(cli):
    write("sub/c.yaml", "splits: {train: demo_train, valid: demo_valid, test: demo_test}")
    lines = ["base: lstm_baseline", "profile: Demo", "overrides: {data.corpus: c.yaml}"]
    assert len(plan(cli, write("sub/s.yaml", *lines))["runs"]) == 1


def test_users_text_stays_text_in_the_script(cli, sweep_file, monkeypatch):
    monkeypatch.setenv("HARNESS_RUNS", HOSTILE)
    sweep_file(overrides={"description": HOSTILE}, resources={"sbatch": {"comment": HOSTILE}})
    write("job.sh", 'srun() { printf "%s\\n" "$@"; }', plan(cli, "tiny")["script"])
    shown = subprocess.run(["bash", "job.sh"], capture_output=True, text=True, check=True).stdout
    assert shown.splitlines()[-1] == str(Path(HOSTILE, "sweeps/tiny-demo/slurm").absolute())
    assert not Path("hit").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"grid": {"onmt.layers": [1, 0]}}, "in the run with onmt.layers=0"),
        ({"grid": {"train.stesp": [1]}}, "Did you mean 'steps'"),
        ({"grid": {"train.steps": 5}}, "grid.train.steps: give a list of values"),
        ({"grid": {"seed": [1]}, "seeds": [2]}, "'seed' is given twice"),
        ({"grid": {"train.precision": ["fp32", "bf16"]}}, "one precision"),
        ({"grid": {key: list(range(101)) for key in "ab"}}, "over the limit of 10,000"),
        ({"partition": "gpu"}, "belongs under 'resources'"),
        ({"profile": None}, "names no 'profile'"),
        ({"precision": "fp16"}, "needs resources.gpus"),
        ({"resources": {"time": "12:00"}}, "with units"),
        ({"resources": {"memory": 16}}, "with its unit"),
        ({"resources": {"cpus": 100_000}}, "cores here"),
        ({"resources": {"account": "a\nrm -rf x"}}, "one line"),
        ({"resources": {"sbatch": {"mem": "1G"}}}, "Set 'memory'"),
        ({"resources": {"sbatch": {"x\necho": 1}}}, "long name of an option"),
    ],
)
def test_a_mistake_anywhere_starts_nothing(cli, sweep_file, keys, message):
    outcome = cli("sweep", sweep_file(**keys))
    assert outcome.status == 2 and message in outcome.err
    assert not Path("my runs").exists()


def test_sweeps_and_experiments_are_told_apart(cli):
    assert "harness sweep" in cli("run", "baseline_seeds").refusal
    assert "is not a sweep" in cli("sweep", "lstm_baseline").refusal
    assert "no sweep 'baseline_seeds'" in cli("status", "baseline_seeds").refusal
    listed = cli("list", "--json").json
    assert "baseline_seeds" in listed["sweeps"].keys() - listed["experiments"].keys()


def test_no_core_or_card_is_given_out_twice():
    cores = [0, 1, 4, 5, 6]
    assert share_out(Resources(gpus=0, cpus=2), cores, ["0"]) == [
        Slot([0, 1], ""),
        Slot([4, 5], ""),
    ]
    assert share_out(Resources(gpus=1), cores, ["3", "7"]) == [Slot([0], "3"), Slot([1], "7")]
    assert share_out(Resources(gpus=1, cpus=4), cores, ["3", "7"]) == [Slot([0, 1, 4, 5], "3")]
    assert share_out(Resources(gpus=2), cores, [*"37012"]) == [
        Slot([0], "3,7"),
        Slot([1], "0,1"),
    ]


@pytest.mark.parametrize(
    ("keys", "devices", "gpus", "cpus"),
    [
        ({"resources": {"gpus": 2}}, 2, 2, 2),
        ({"resources": {"gpus": 2, "cpus": 8}}, 2, 2, 8),
        ({"resources": {"gpus": 1}, "overrides": {"train.devices": 4}}, 4, 4, 4),
        ({"overrides": {"train.devices": 2}}, 2, None, 2),
    ],
)
def test_a_job_gets_a_gpu_and_a_core_for_each_device(sweep_file, keys, devices, gpus, cpus):
    loaded = load_sweep(str(sweep_file(**keys)), None, None, on_slurm=True)
    planned = launching.plan_sweep(loaded, Workspace.open())
    work = launching._work(planned, list(planned.plans.values()), "slurm")
    (job,) = work.waves[0].values()
    assert job.args[1]["train"]["devices"] == devices
    executor = SlurmExecutor(planned.sweep_folder, planned.loaded.sweep.resources)
    training, preparing = executor._parameters(work.code), executor._parameters(work.code, gpus=1)
    assert (training["gpus_per_node"], training["cpus_per_task"]) == (gpus, cpus)
    assert preparing["gpus_per_node"] == 1


def test_paper_jobs_ask_for_memory_unless_the_site_does(cli):
    def script(base, *lines):
        write("s.yaml", f"base: {base}", "profile: paper", *lines)
        return cli("sweep", "s", "--executor", "slurm", "--dry-run", "--json").json["script"]

    assert "--mem=32G" in script("ru_mbart") and "--mem=16G" in script("lstm_baseline")
    assert "--mem=8G" in script("ru_mbart", "resources: {memory: 8G}")
    assert "--mem=" not in script("ru_mbart", "resources: {sbatch: {mem-per-cpu: 4G}}")


@pytest.mark.parametrize(("annotator", "on_gpu"), [("stanza", True), ("rules", False)])
def test_the_preparation_gets_a_card_only_for_stanza(annotator, on_gpu):
    overrides = f"overrides: {{data.corpus: demo, masking.annotator: {annotator}}}"
    loaded = load_sweep(str(write("s.yaml", "base: lstm_baseline", overrides)), "paper", None, True)
    planned = launching.plan_sweep(loaded, Workspace.open())
    work = launching._work(planned, list(planned.plans.values()), "slurm")
    assert work.prepares_on_gpu is on_gpu
