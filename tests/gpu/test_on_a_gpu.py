"""What only a real GPU can show. These tests need no network and no corpus."""

from contextlib import contextmanager

import pytest
import torch

import harness
from harness.runs.run import Run
from harness.support.gpus import survey
from harness.systems.training.loop import Loop
from tests.support import TINY

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.slow,
    pytest.mark.skipif(not survey().usable, reason="There is no GPU"),
]
BASELINES = ["lstm_baseline", "transformer_baseline"]
NO_DROPOUT = {"pretrained.config": {"dropout": 0.0, "attention_dropout": 0.0}}


@pytest.mark.parametrize("precision", ["auto", "fp16", "fp32"])
@pytest.mark.parametrize("name", BASELINES)
def test_the_demo_learns(name, precision):
    result = harness.run(name, {"train.precision": precision}, profile="demo")
    provenance = Run(result.run_dir).provenance
    if precision == "auto":
        capability = torch.cuda.get_device_capability()[0]
        precision = "bf16" if capability >= 8 else "fp16" if capability == 7 else "fp32"
    assert provenance.device == torch.cuda.get_device_name()
    assert provenance.precision == precision
    assert result.metrics["demo_test"]["bleu"] > 80


@pytest.fixture
def moved(monkeypatch):
    """Starts a training on one device, interrupts it, and gives the run that the other finishes."""

    @contextmanager
    def on(device):
        with monkeypatch.context() as patch:
            if device == "cpu":
                patch.setenv("CUDA_VISIBLE_DEVICES", "")
            yield patch

    def interrupt_after_saving(loop, save=Loop._save):
        save(loop)
        raise KeyboardInterrupt

    def train(start, first, second):
        with on(first) as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Loop, "_save", interrupt_after_saving)
            start()
        with on(second):
            run = Run(start().run_dir)
        assert run.provenance.device == ("cpu" if second == "cpu" else torch.cuda.get_device_name())
        return run

    return train


@pytest.mark.skipif(len(survey().usable) < 2, reason="There is only one GPU")
@pytest.mark.parametrize("name", [*BASELINES, "pretrained"])
def test_two_gpus_train_the_model_of_one(fine_tune, name):
    def train(devices):
        settings = {"train.devices": devices, "train.precision": "fp32"}
        if name == "pretrained":
            return Run(fine_tune(f"on_{devices}", **settings | NO_DROPOUT).run_dir)
        result = harness.run(name, TINY | settings, profile="demo", runs_dir=f"on_{devices}")
        return Run(result.run_dir)

    one, two = train(1), train(2)
    assert two.provenance.training.devices == 2
    ours, wanted = (run.history.validation[-1].perplexity for run in (two, one))
    assert ours == pytest.approx(wanted, rel=0.01)


MOVES = [("cpu", "gpu"), ("gpu", "cpu"), ("gpu", "gpu")]


@pytest.mark.parametrize(("first", "second"), MOVES)
@pytest.mark.parametrize("name", BASELINES)
def test_opennmt_resumes_on_either_device(in_process, moved, name, first, second):
    run = moved(lambda: harness.run(name, TINY, profile="demo"), first, second)
    before, after = run.history.validation
    assert (before.step, after.step) == (6, 12) and after.loss < before.loss


@pytest.mark.parametrize(("first", "second"), MOVES)
def test_fine_tuning_resumes_on_either_device(fine_tune, moved, first, second):
    run = moved(lambda: fine_tune("runs"), first, second)
    assert [point.step for point in run.history.validation] == [1, 2, 3, 4]
    assert run.history.validation[-1].loss < run.history.validation[0].loss
