import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
import yaml
from torch.optim.optimizer import register_optimizer_step_post_hook

import harness
from harness.config.schema import Training
from harness.plugins import Request
from harness.runs.run import Run
from harness.support import gpus
from harness.support.gpus import has_gpu
from harness.support.machine import has_bf16
from harness.systems.training import outputs
from harness.systems.training.loop import Loop, State
from tests.fake_gpu import NAME, OnGpu, fake_gpu
from tests.support import TINY, arguments, few_pairs, processes_in, wait_until


def stock(command, configuration, cwd, *extra):
    """One of OpenNMT-py's own commands, with nothing of ours loaded."""
    subprocess.run(
        [sys.executable, "-m", f"onmt.bin.{command}", "-config", configuration, *extra],
        cwd=cwd,
        env=os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"},
        capture_output=True,
        check=True,
    )


def test_a_runs_yaml_and_checkpoint_work_under_the_stock_commands(demo):
    here, run = demo.run_dir / "onmt", Run(demo.run_dir)
    folders = run.model_folders()
    stock("build_vocab", "build_vocab.yaml", here)
    assert (here / "vocab.txt").read_bytes() == (folders.vocabulary / "vocab.txt").read_bytes()

    stock("translate", "translate_demo_test.yaml", here)
    generator = harness.load(demo)._rewriter.loaded.generator
    encoded = generator.encode([Request(source) for source in run.test_set("demo_test").sources])
    lines = (here / "demo_test.txt").read_text().splitlines()
    restored = [
        generator.chain.decode(o.split(), m) for o, (_, m) in zip(lines, encoded, strict=True)
    ]
    assert restored == run.outputs("demo_test")


@pytest.mark.parametrize("name", ["lstm_baseline", "transformer_baseline"])
def test_stock_onmt_train_accepts_the_paper_yaml(cli, demo, runs_dir, name):
    # The paper's recipe, on the data that the demo prepared.
    data = ["data.corpus=demo", "masking.annotator=rules", "subwords.size=500"]
    plan = cli(
        "run", name, "--profile", "paper", *data, "--dry-run", "--json", "--runs-dir", runs_dir
    )
    here = runs_dir / f"stock_{name}" / "onmt"
    here.mkdir(parents=True)
    (here / "train.yaml").write_text(yaml.safe_dump(plan.json["onmt"]["train.yaml"]))
    stock("train", "train.yaml", here, *"-train_steps 1 -batch_size 64 -bucket_size 64".split())
    assert (here / "checkpoints" / "model_step_1.pt").is_file()
    shutil.rmtree(here.parent)


@pytest.mark.integration
def test_a_killed_run_ends_with_the_same_weights(in_process):
    settings = {"train.steps": 130, "train.copy_steps": 30, "train.validate_every": 20}
    settings |= {
        "onmt.dropout": [0.3],
        "onmt.accum_count": [2],
        "onmt.batch_size": 64,
        "onmt.layers": 2,
    }
    settings = TINY | few_pairs() | settings | {"seed": 0, "train.average": 2}
    unbroken = harness.run("lstm_baseline", settings, profile="demo", runs_dir="unbroken")
    shutil.copytree(
        "unbroken/store", "runs/store", ignore=shutil.ignore_patterns("train-*", "decode-*")
    )

    command = [sys.executable, "-m", "harness", "run", "lstm_baseline", "--profile", "demo"]
    with subprocess.Popen([*command, *arguments(settings)], stderr=subprocess.DEVNULL) as process:
        while not list(Path("runs/store").glob("train-*.partial/checkpoints/model_step_60.pt")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    wait_until(lambda: not processes_in(Path.cwd()))
    saved = Path("runs/store").glob("train-*.partial/checkpoints/*.pt")
    newest = max(saved, key=lambda path: int(path.stem.rpartition("_")[2]))
    newest.write_bytes(newest.read_bytes()[:1000])

    resumed = harness.run("lstm_baseline", settings, profile="demo")
    log = (resumed.run_dir / "logs" / "train.log").read_text()
    assert "is damaged" in log and "Loading checkpoint" in log
    ours, theirs = Run(resumed.run_dir), Run(unbroken.run_dir)
    assert ours.provenance.training.checkpoints == theirs.provenance.training.checkpoints
    assert ours.history.validation == theirs.history.validation


@pytest.mark.filterwarnings("ignore:.*(cuDNN|CUDA)")
@pytest.mark.parametrize("kind", ["onmt", "pretrained"])
def test_a_training_from_the_cpu_resumes_on_a_gpu(in_process, fine_tune, monkeypatch, kind):
    def start():
        if kind == "pretrained":
            return fine_tune("runs", train__epochs=2, train__precision="fp32", decode__max_length=2)
        brief = {"train.steps": 2, "train.validate_every": 1, "decode.max_length": 2}
        return harness.run("lstm_baseline", TINY | few_pairs() | brief, profile="demo")

    def interrupt_after_saving(loop, save=Loop._save):
        save(loop)
        raise KeyboardInterrupt

    def look_at_state(optimiser, *_):
        is_fused = bool(optimiser.param_groups[0]["fused"])
        for state in optimiser.state.values():
            placed.add((is_fused, *(isinstance(state[key], OnGpu) for key in ("step", "exp_avg"))))

    monkeypatch.setattr(outputs, "MAX_LENGTH_RATIO", 0)  # The simulated GPU is slow.
    monkeypatch.setattr(outputs, "LENGTH_ALLOWANCE", 2)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setenv(gpus.VISIBLE, "")
        patch.setattr(Loop, "_save", interrupt_after_saving)
        # Before torch 2.4, Adam on the CPU is not fused.
        patch.setattr(torch, "__version__", torch.torch_version.TorchVersion("2.2.2"))
        start()
    placed = set()
    with fake_gpu(), register_optimizer_step_post_hook(look_at_state):
        run = Run(start().run_dir)
    # A fused Adam needs its step counts on the GPU, and OpenNMT-py's plain one keeps them off it.
    assert placed == {(kind == "pretrained", kind == "pretrained", True)}
    assert run.provenance.device == NAME
    assert [point.step for point in run.history.validation] == [1, 2]


def test_patience_stops_training_and_the_best_checkpoint_is_kept(tiny):
    # The rate grows tenfold every 5 steps, so the first checkpoint is the best.
    growth = {"onmt__learning_rate_decay": 10, "onmt__start_decay_steps": 6, "onmt__decay_steps": 5}
    result = tiny(
        train__steps=100,
        train__validate_every=5,
        train__patience=3,
        onmt__learning_rate=0.2,
        **growth,
    )
    training = Run(result.run_dir).provenance.training
    assert (training.steps, training.stopped_early) == (20, True)
    assert [training.checkpoints[name].steps for name in ("best", "last")] == [[5], [20]]
    assert (
        Run(result.run_dir).provenance.weights_sha256 == training.checkpoints["best"].weights_sha256
    )


@pytest.mark.parametrize(("criterion", "worse"), [("perplexity", 3), ("accuracy", 0.5)])
def test_a_tie_is_no_improvement_and_copying_costs_no_patience(criterion, worse):
    values = enumerate([worse, 1, 1, 1], 1)
    state = State(validation=[{"step": step, criterion: value} for step, value in values])
    assert state.steps_best_first(criterion) == [2, 3, 4, 1]
    assert state.validations_since_best(Training(steps=4, criterion=criterion)) == 2
    assert state.validations_since_best(Training(steps=1, criterion=criterion, copy_steps=3)) == 1


def test_epochs_become_steps(tiny):
    result = tiny(**few_pairs(), train__epochs=2, onmt__batch_type="sents", onmt__batch_size=50)
    assert Run(result.run_dir).provenance.training.steps == 2 * 150 / 50


def test_a_loss_that_is_no_number_fails_the_run(cli, demo, runs_dir):
    wild = ["onmt.optim=sgd", "onmt.learning_rate=1e38", "onmt.max_grad_norm=0", "name=wild"]
    outcome = cli(
        "run", "lstm_baseline", *arguments(TINY), *wild, "--profile", "demo", "--runs-dir", runs_dir
    )
    assert outcome.status == 1 and "Lower onmt.learning_rate" in outcome.err


@pytest.mark.skipif(not has_bf16() or has_gpu(), reason="The processor would not train in bf16")
def test_a_processor_that_has_bf16_trains_in_it(tiny):
    low, full = (Run(tiny(train__precision=name).run_dir) for name in ("auto", "fp32"))
    assert (low.provenance.precision, full.provenance.precision) == ("bf16", "fp32")
    ours, exact = (run.history.validation[-1].loss for run in (low, full))
    assert ours != exact and ours == pytest.approx(exact, rel=0.02)
