"""Training, decoding and the guard on a simulated GPU, which refuses a misplaced tensor."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import torch

import harness
from harness.config.guard import Guard
from harness.guard.checker import RewriteChecker
from harness.metrics import neural
from harness.runs.run import Run
from harness.systems.onmt import train_step
from harness.systems.onmt.fast.dropout import QuickDropout
from harness.systems.pretrained.train_step import PretrainedTrainStep
from harness.systems.training import outputs
from harness.systems.training.loop import Loop, Statistics
from tests.fake_gpu import NAME, OnGpu, fake_gpu, traffic
from tests.support import TINY
from tests.tiny_models import save_chat_model

pytestmark = pytest.mark.filterwarnings("ignore:.*(cuDNN|CUDA)")

PAIRS = {"generate": "demo_en", "first": 20}
BRIEF = TINY | {
    "data.corpus": {"splits": {"train": PAIRS, "valid": PAIRS, "test": PAIRS | {"first": 3}}},
    "train.steps": 4,
    "train.copy_steps": 1,
    "train.validate_every": 2,
    "train.average": 2,
    "onmt.batch_size": 64,
    "decode.max_length": 4,
    "score.metrics": "sari",
    "evaluations": ["test"],
}
PAPERS_LSTM = {"onmt.encoder_type": "rnn", "onmt.input_feed": 1, "onmt.layers": 2}


@pytest.fixture
def gpu(in_process, monkeypatch):
    """OpenNMT-py must train in this process, where the stand-in is."""
    # The stand-in is slow, and an untrained model's sample outputs run to their limit.
    monkeypatch.setattr(outputs, "MAX_LENGTH_RATIO", 0)
    monkeypatch.setattr(outputs, "LENGTH_ALLOWANCE", 4)
    with fake_gpu():
        yield


@pytest.fixture
def interrupted_once(monkeypatch):
    """Gives the steps taken. The first attempt at the fourth is interrupted."""
    take_step, steps = Loop._take_step, []

    def interrupting(loop, batches):
        assert all(isinstance(weights, OnGpu) for weights in loop._train_step.model.parameters())
        assert not any(isinstance(m, QuickDropout) for m in loop._train_step.model.modules())
        steps.append(loop._state.step + 1)
        if steps == [1, 2, 3, 4]:
            raise KeyboardInterrupt
        take_step(loop, batches)

    monkeypatch.setattr(Loop, "_take_step", interrupting)
    return steps


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("lstm_baseline", PAPERS_LSTM),
        ("transformer_baseline", {"onmt.dropout": [0.1], "onmt.layers": 1}),
    ],
)
def test_opennmt_trains_resumes_averages_and_decodes(gpu, interrupted_once, name, recipe):
    with pytest.raises(KeyboardInterrupt):
        harness.run(name, BRIEF | recipe, profile="demo")
    run = Run(harness.run(name, BRIEF | recipe, profile="demo").run_dir)
    assert interrupted_once == [1, 2, 3, 4, 3, 4, 5]
    assert run.provenance.device == NAME
    assert len(run.provenance.training.checkpoints["best"].steps) == 2
    assert [how.decoder for how in run.results.decoding.values()] == ["stock"]
    sources, narrow = run.test_set("own_test").sources, {"decode.sample": True, "decode.top_k": 1}
    sampled = harness.load(run.folder, narrow | {"decode.ensemble": run.id}).rewrite(sources)
    assert sampled == harness.load(run.folder, {"decode.beam_size": 1}).rewrite(sources)


def test_a_pretrained_model_trains_resumes_averages_and_decodes(fine_tune, gpu, interrupted_once):
    settings = {"train__average": 2, "train__precision": "fp32", "decode__max_length": 4}
    with pytest.raises(KeyboardInterrupt):
        fine_tune("runs", **settings)
    run = Run(fine_tune("runs", **settings).run_dir)
    assert interrupted_once == [1, 2, 3, 4, 4]
    assert run.provenance.device == NAME
    assert len(run.provenance.training.checkpoints["best"].steps) == 2
    assert run.results.decoding["own_test"].decoder == "stock"
    assert os.environ["USE_HUB_KERNELS"] == "0" and not torch.backends.cuda.cudnn_sdp_enabled()


def test_a_chat_model_trains_adapters_resumes_and_decodes(tune_chat, gpu, interrupted_once):
    with pytest.raises(KeyboardInterrupt):
        tune_chat("runs")
    assert Run(tune_chat("runs").run_dir).provenance.device == NAME
    assert interrupted_once == [1, 2, 3, 4, 3, 4]


def test_the_simulated_gpu_counts_transfers_and_waits():
    with fake_gpu() as counted:
        values = torch.arange(4.0).to("cuda", non_blocking=True)
        values.index_select(0, torch.arange(2, device="cuda")).sum()
        assert (len(counted.transfers), counted.waits) == (1, [])
        waiting = [
            lambda: values.sum().item(),
            lambda: bool((values > 1).all()),
            lambda: values[values > 1],
            lambda: values.tolist(),
            lambda: values.cpu(),
            lambda: torch.ones(2).to("cuda"),
            lambda: torch.tensor([1], device="cuda"),
        ]
        for number, operation in enumerate(waiting, 1):
            operation()
            assert len(counted.waits) == number
        assert len(counted.transfers) == 5


@pytest.mark.parametrize(
    ("kind", "precision"), [("mbart", "fp16"), ("t5", "fp32"), ("llama", "fp16"), ("gpt2", "fp16")]
)
def test_on_a_t4_a_step_of_three_batches_waits_once(
    request, fine_tune, tune_chat, monkeypatch, kind, precision
):
    update, steps = PretrainedTrainStep.update, []

    def counting(train_step, batches, step):
        traffic.clear()
        update(train_step, batches, step)
        steps.append((len(batches), [*traffic.waits]))
        if step == 2:
            scaled = bool(train_step.checkpoint()["scaler"])
            raise KeyboardInterrupt("fp16" if scaled else "fp32")
        return Statistics()

    monkeypatch.setattr(PretrainedTrainStep, "update", counting)
    if kind in ("mbart", "t5"):
        model = request.getfixturevalue(f"tiny_{kind}")
        run = partial(fine_tune, recipe={"mbart": "mbart", "t5": "rut5"}[kind])
    else:
        run, model = tune_chat, save_chat_model(Path("model").absolute(), kind)
    recipe = {"model": str(model), "accumulate": 3, "batch_sentences": 2, "max_grad_norm": 1}
    overrides = {f"pretrained__{key}": value for key, value in recipe.items()}
    with fake_gpu(capability=(7, 5)), pytest.raises(KeyboardInterrupt, match=precision):
        run("runs", **overrides, train__precision="auto", train__validate_every=100)
    assert steps == [(3, ["tolist"])] * 2


@pytest.mark.parametrize(
    ("name", "recipe", "precision", "ours", "theirs"),
    [
        # For each batch, OpenNMT-py's loss waits four times, and its LSTM encoder three times.
        ("lstm_baseline", PAPERS_LSTM, "fp32", 1, 3 * 7),
        ("lstm_baseline", {"onmt.layers": 2, "onmt.bridge": True}, "fp32", 1, 3 * 7),
        ("transformer_baseline", {"onmt.layers": 1}, "fp32", 1, 3 * 5),
        # The loss scaler asks whether the gradients overflowed.
        ("transformer_baseline", {"onmt.layers": 1}, "fp16", 2, 3 * 5 + 1),
    ],
)
def test_an_opennmt_step_of_three_batches_waits_at_most_twice_and_changes_nothing(
    gpu, monkeypatch, name, recipe, precision, ours, theirs
):
    update, counts, results = train_step.OnmtTrainStep.update, [], []

    def counting(trainer, batches, step):
        traffic.clear()
        statistics = update(trainer, batches, step)
        counts.append(len(traffic.waits))
        weights = [tensor.tolist() for tensor in trainer.model.parameters()]
        logged = vars(trainer._unreported) | {"start_time": None}
        results.append((replace(statistics), logged, weights))
        if step == 2:
            raise KeyboardInterrupt
        return statistics

    monkeypatch.setattr(train_step.OnmtTrainStep, "update", counting)
    settings = {"onmt.accum_count": [3], "onmt.dropout": [0.1], "train.precision": precision}
    for tuned in (True, False):
        with pytest.raises(KeyboardInterrupt):
            harness.run(name, BRIEF | recipe | settings | {"train.tuned": tuned}, profile="demo")
    assert counts == [ours, ours, theirs, theirs]
    assert results[:2] == results[2:]


def test_the_guard_gives_the_same_verdicts_on_the_gpu(judges):
    checker = RewriteChecker(Guard(version=1, min_entailment=0.9), "en", "embellish")
    source = "The old town has a big market square."
    pairs = [(source, source.replace("big", word)) for word in ("substantial", "diminutive")]
    expected = checker.faults(pairs)
    try:
        with fake_gpu():
            assert checker.faults(pairs) == expected and expected[0] is None is not expected[1]
            assert [model.device.type for _, model in checker.load().values()] == ["cuda"] * 3
    finally:
        neural._load.cache_clear()


def test_a_misplaced_tensor_is_caught(gpu, monkeypatch):
    pair_batch, cpu = train_step.pair_batch, torch.device("cpu")

    def left_on_the_cpu(pairs, vocabulary, _device, *others):
        return pair_batch(pairs, vocabulary, cpu, *others)

    monkeypatch.setattr(train_step, "pair_batch", left_on_the_cpu)
    with pytest.raises(RuntimeError, match="on the same device"):
        harness.run("lstm_baseline", BRIEF, profile="demo")
    with pytest.raises(TypeError, match="to numpy"):
        torch.ones(2, device="cuda").numpy()
