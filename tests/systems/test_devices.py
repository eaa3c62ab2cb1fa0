"""`train.devices`, with real processes that train together on the CPU."""

import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest
import torch

import harness
from harness.runs.run import Run
from harness.support import gpus
from harness.support.machine import usable_cores
from harness.systems.onmt import child
from harness.systems.training import replicas
from harness.systems.training.children import Task, run_in_children, tell_parent
from tests.support import TINY, arguments, few_pairs, opennmt_in_process, processes_in, wait_until

pytestmark = pytest.mark.skipif(len(usable_cores()) < 2, reason="There is only one core")

# The longer pairs fill a batch alone, so that the second process has none at some steps.
LSTM = TINY | few_pairs() | {"onmt.batch_size": 40, "score.metrics": "sari"}
WITH_DROPOUT = LSTM | {"onmt.dropout": [0.3], "train.steps": 150, "train.validate_every": 30}
TWO = {"train.devices": 2}


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv(gpus.VISIBLE, "")


def lstm(settings, runs_dir="runs"):
    return Run(harness.run("lstm_baseline", settings, profile="demo", runs_dir=runs_dir).run_dir)


def perplexities(run):
    return [point.perplexity for point in (*run.history.training, *run.history.validation)]


def test_each_pair_goes_to_one_process_and_whole_batches_stay_whole():
    rng = random.Random(0)
    for _ in range(200):
        count, sizes = rng.randint(1, 5), rng.choices(range(1, 8), k=rng.randint(1, 6))
        batches = [[(number, n) for n in range(size)] for number, size in enumerate(sizes)]
        parts = [part for rank in range(count) for part in replicas.share(batches, rank, count)]
        assert all(parts)
        assert sorted(pair for part in parts for pair in part) == [p for b in batches for p in b]
        assert len(batches) % count or sorted(parts) == batches


def test_the_number_of_devices_is_in_no_key(cli):
    for name in ("lstm_baseline", "ru_mbart"):
        one, two = (
            cli("run", name, "--profile", "paper", "--dry-run", "--json", f"train.devices={n}").json
            for n in (1, 2)
        )
        assert one == two


def test_more_devices_than_the_machine_has_are_refused(cli, monkeypatch):
    command = ["run", "lstm_baseline", "--profile", "demo"]
    assert "number of usable cores" in cli(*command, "train.devices=10000").refusal
    mixed = (gpus.Gpu("0", "L40", (8, 9)), gpus.Gpu("1", "T4", (7, 5)))
    monkeypatch.setattr(gpus, "_survey", lambda _: gpus.Survey(mixed))
    assert "usable GPUs here is 2" in cli(*command, "train.devices=3").refusal
    refusal = cli(*command, "train.devices=2", "train.precision=auto").refusal
    assert "L40 and the T4 would train in different precisions" in refusal


def test_each_process_has_its_own_gpu_first(monkeypatch):
    three = tuple(gpus.Gpu(number, "L40", (8, 9)) for number in "570")
    monkeypatch.setattr(gpus, "_survey", lambda _: gpus.Survey(three))
    monkeypatch.setenv("OMP_NUM_THREADS", "6")
    task = Task("look", f"{__name__}:tell_environment", ())
    told = []
    run_in_children(task, 2, Path(), told.append, lambda: False)
    assert sorted(event["seen"] for event in told) == [[0, "5,7", "3"], [1, "7,5", "3"]]


def tell_environment(_must_stop):
    variables = (os.environ[name] for name in (gpus.VISIBLE, "MKL_NUM_THREADS"))
    tell_parent({"seen": [replicas.rank(), *variables]})


def test_two_processes_train_the_lstm_of_one(models):
    # Unlike Adam, plain descent shows a gradient of the wrong size.
    settings = LSTM | {"onmt.optim": "sgd", "onmt.learning_rate": 1, "onmt.max_grad_norm": 0}
    settings |= {"onmt.report_every": 1}
    with opennmt_in_process():
        one = lstm(settings, "one")
    copy_the_data("one")
    two = lstm(settings | TWO)
    assert perplexities(two) == pytest.approx(perplexities(one), rel=1e-4)
    assert (one.provenance.training.devices, two.provenance.training.devices) == (1, 2)
    assert two.id == one.id and "devices" not in (two.folder / "config.yaml").read_text()
    assert len(list((two.folder / "tensorboard").iterdir())) == 1


# Twelve pairs in batches of 11, so that every other step has fewer pairs than processes.
UNEVEN = {"pretrained.batch_sentences": 11, "pretrained.batch_tokens": 10**4}
UNEVEN |= {"train.precision": "fp32", "decode.max_length": 4, "score.metrics": "sari"}


def test_two_processes_fine_tune_the_model_of_one(fine_tune):
    settings = UNEVEN | {"pretrained.config": {"dropout": 0.0, "attention_dropout": 0.0}}
    # With so large an epsilon, Adam too shows a gradient of the wrong size.
    settings |= {"pretrained.adam_epsilon": 1, "pretrained.learning_rate": 0.5}
    one, two = (Run(fine_tune(f"on_{n}", **settings, train__devices=n).run_dir) for n in (1, 2))
    assert two.provenance.training.devices == 2
    assert perplexities(two) == pytest.approx(perplexities(one), rel=1e-4)
    assert perplexities(two)[-1] < 0.9 * perplexities(two)[0]


@pytest.mark.integration
def test_adapters_resume_on_one_device_after_either_process_was_killed(tune_chat):
    settings = UNEVEN | {"train.steps": 40, "train.validate_every": 4, "pretrained.accumulate": 2}
    unbroken = Run(tune_chat("unbroken", **settings).run_dir)
    kill_each_process_once(unbroken.folder / "config.yaml", "train.devices=2")
    assert list(Path().glob("runs/store/train-*.partial/checkpoints/*.pt"))
    resumed = Run(tune_chat("runs", **settings).run_dir)
    assert perplexities(resumed) == pytest.approx(perplexities(unbroken), rel=0.01)


def copy_the_data(runs_dir):
    trained = shutil.ignore_patterns("train-*", "decode-*", "rerank-*", "score-*")
    shutil.copytree(Path(runs_dir, "store"), "runs/store", ignore=trained)


@pytest.mark.integration
def test_a_batch_that_overflows_one_device_is_skipped(monkeypatch):
    def replaced(name, function, *others):
        return Task(name, f"{__name__}:overflowing" if name == "train" else function, *others)

    monkeypatch.setattr(child, "Task", replaced)
    run = lstm(LSTM | TWO | {"onmt.batch_size": 200})
    assert run.provenance.training.batches_out_of_memory == 1
    assert run.history.validation[1].loss < run.history.validation[0].loss


def overflowing(*arguments):
    """Trains, with the memory of the second process running out late in its third backward pass."""
    from harness.systems.onmt import launcher

    build, passes = launcher.OnmtTrainStep, []

    def overflow(gradient):
        passes.append(bool(gradient.any()))
        if passes[-1] and sum(passes) == 3 and replicas.rank() == 1:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")

    def watched(*settings):
        train_step = build(*settings)
        next(train_step.model.encoder.parameters()).register_hook(overflow)
        return train_step

    launcher.OnmtTrainStep = watched
    launcher.main(*arguments)


@contextmanager
def training(*argv):
    """Starts a command, and gives it once it has saved a checkpoint that was not there before."""

    def saved():
        return set(Path().glob("runs/store/train-*.partial/checkpoints/*.pt"))

    before, command = saved(), [sys.executable, "-m", "harness", "run", *argv]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until(lambda: saved() - before or process.poll() is not None, seconds=600)
            yield process
        finally:
            process.kill()
    wait_until(lambda: not processes_in(Path.cwd()))


def writer_of(log):
    for pid in processes_in(Path.cwd()):
        with suppress(OSError):
            if Path(f"/proc/{pid}/fd/2").readlink().name == log:
                return pid
    raise LookupError(log)


def kill_each_process_once(*argv):
    for number, log in [(2, "train.2.log"), (1, "train.log")]:
        with training(*argv) as run:
            os.kill(writer_of(log), signal.SIGKILL)
            assert f"Process {number} of 2 of `train` was killed" in run.communicate()[1]
            assert run.returncode == 1


@pytest.mark.integration
def test_killing_either_process_ends_both_and_the_run_resumes_exactly():
    unbroken = lstm(WITH_DROPOUT | TWO, "unbroken")
    copy_the_data("unbroken")
    kill_each_process_once("lstm_baseline", "--profile", "demo", *arguments(WITH_DROPOUT | TWO))
    resumed = lstm(WITH_DROPOUT | TWO)
    assert (resumed.folder / "logs/train.2.log").read_text().count("Loading checkpoint") == 2
    assert resumed.provenance.training.checkpoints == unbroken.provenance.training.checkpoints


@pytest.mark.integration
def test_a_signal_to_any_process_saves_and_another_number_of_them_goes_on():
    settings = LSTM | {"train.steps": 300, "train.validate_every": 30}
    start = partial(training, "lstm_baseline", "--profile", "demo", *arguments(settings))
    with start() as run:
        run.send_signal(signal.SIGTERM)
        assert "Stopped" in run.communicate()[1]
    with start("train.devices=2") as run:
        os.kill(writer_of("train.2.log"), signal.SIGUSR2)
        assert "told to stop" in run.communicate()[1]
    with start("train.devices=2") as run:
        run.send_signal(signal.SIGTERM)
        assert "Stopped" in run.communicate()[1]
    with opennmt_in_process():
        moved, unbroken = lstm(settings), lstm(settings, "unbroken")
    assert moved.provenance.training.devices == 1
    assert perplexities(moved) == pytest.approx(perplexities(unbroken), rel=0.01)
