"""Each speed-up against the stock computation."""

import random
from contextlib import chdir
from itertools import chain
from pathlib import Path

import pytest
import torch

from harness.config.decoding import Decoding
from harness.config.schema import Training
from harness.experiments.loading import load_experiment
from harness.support.errors import RunError
from harness.systems.onmt import configuration
from harness.systems.onmt.decoder import OnmtDecoder
from harness.systems.onmt.fast.decoder import lstm_decoder
from harness.systems.onmt.fast.dropout import QuickDropout, use_quick_dropout
from harness.systems.onmt.options import check_recipe
from harness.systems.onmt.stock import parse_options
from harness.systems.onmt.train_step import OnmtTrainStep
from harness.systems.protocol import Folders
from harness.systems.training.precision import resolve_precision
from tests.support import write

WORDS = 30
SMALL = {"layers": 2, "hidden_size": 16, "word_vec_size": 16, "dropout": [0.0]}
SMALL |= {"attention_dropout": [0.0], "accum_count": [2], "transformer_ff": 32, "heads": 2}
NETWORKS = [
    ("lstm_baseline", {"encoder_type": "rnn"}, True),
    ("lstm_baseline", {"encoder_type": "brnn", "global_attention": "dot"}, True),
    ("lstm_baseline", {"bridge": True, "word_vec_size": 8}, True),
    ("lstm_baseline", {"input_feed": 0}, False),
    ("lstm_baseline", {"rnn_type": "GRU"}, False),
    ("transformer_baseline", {}, False),
]


def train_step_of(experiment, changes, **settings):
    recipe = check_recipe(load_experiment(experiment, "paper").onmt | SMALL | changes)
    here = Path("runs/store/stage")
    write(here / "vocab.txt", *(f"{word}\t{WORDS - word}" for word in range(4, WORDS)))
    for name in ("train.src", "train.tgt", "valid.src", "valid.tgt"):
        write(here / name)
    with chdir(here):
        yaml = configuration.for_train(Folders(here, here, here), recipe, 1, 100, 100)
        options = parse_options("train", yaml | {"tensorboard": False})
        options.gpu_ranks = []
        return OnmtTrainStep(options, Training(steps=1, **settings))


def our_decoder_and_stock(decoding):
    stock = OnmtDecoder(Path("best.pt"), decoding)
    return lstm_decoder(stock.translator, decoding), stock


def sentences(count, seed):
    rng = random.Random(seed)
    return [rng.choices(range(4, WORDS), k=rng.randint(1, 9)) for _ in range(count)]


def batches(seed):
    return [list(zip(sentences(7, seed + n), sentences(7, -seed - n), strict=True)) for n in (1, 2)]


@pytest.mark.slow
@pytest.mark.parametrize(("experiment", "changes", "has_our_forward"), NETWORKS)
def test_the_tuned_step_is_the_stock_step(experiment, changes, has_our_forward):
    ours, stock = (train_step_of(experiment, changes, tuned=tuned) for tuned in (True, False))
    assert ("forward" in vars(ours.model)) == has_our_forward and "forward" not in vars(stock.model)
    for step in (1, 2, 3):
        found, wanted = (train_step.update(batches(step), step) for train_step in (ours, stock))
        assert (found.tokens, found.correct) == (wanted.tokens, wanted.correct)
        assert found.loss == pytest.approx(wanted.loss, rel=1e-5)
        for a, b in zip(ours.model.parameters(), stock.model.parameters(), strict=True):
            torch.testing.assert_close(a.grad, b.grad, atol=1e-5, rtol=1e-3)


@pytest.mark.slow
def test_a_loss_that_is_not_plain_stays_the_stock_loss():
    changes = {"coverage_attn": True, "lambda_coverage": 1.0}
    ours, stock = (train_step_of("lstm_baseline", changes, tuned=tuned) for tuned in (True, False))
    assert ours.update(batches(1), 1) == stock.update(batches(1), 1)


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["lstm_baseline", "transformer_baseline"])
def test_dropout_falls_where_the_stock_models_does(experiment):
    """Each place scales its activations, so one left out or added would change the loss."""

    def loss(is_tuned):
        rates = {"dropout": [0.3], "attention_dropout": [0.1], "layers": 1, "param_init": 0.5}
        train_step = train_step_of(experiment, rates, tuned=is_tuned)
        for module in train_step.model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.forward = lambda x, rate=module.p: x * (1 + rate)
        return train_step.update(batches(1), 1).loss

    assert loss(True) == pytest.approx(loss(False), rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["lstm_baseline", "transformer_baseline"])
def test_the_tuned_step_in_bf16_is_near_fp32(experiment):
    low, full = (train_step_of(experiment, {}, precision=name) for name in ("bf16", "fp32"))
    found, wanted = (train_step.update(batches(1), 1).loss for train_step in (low, full))
    assert found != wanted and found == pytest.approx(wanted, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes", [{}, {"input_feed": 0, "encoder_type": "brnn"}, {"global_attention": "dot"}]
)
def test_our_search_finds_what_the_stock_search_does(changes):
    train_step = train_step_of("lstm_baseline", changes | {"learning_rate": 0.02})
    for step in range(1, 30):
        train_step.update(batches(step), step)
    train_step.save_weights(train_step.checkpoint(), "best")
    lines = [list(map(str, line)) for line in sentences(30, 0)]
    for search in [
        {},
        {"beam_size": 1},
        {"n_best": 3},
        {"length_penalty": "wu"},
        {"length_penalty": "none", "alpha": 0},
    ]:
        decoding = Decoding(max_length=6, batch_size=7, **search)
        ours, stock = (decode(lines) for decode in our_decoder_and_stock(decoding))
        for found, wanted in zip(chain(*ours), chain(*stock), strict=True):
            assert found[:2] == wanted[:2], search
            assert found.log_probability == pytest.approx(wanted.log_probability, abs=1e-3), search


@pytest.mark.slow
def test_an_output_may_be_far_longer_than_its_input():
    """Left to its defaults, OpenNMT-py stops a few words past 1.25 times the input's length."""
    long_output = list(range(5, 25))
    train_step = train_step_of("lstm_baseline", {"layers": 1, "learning_rate": 0.05})
    for step in range(1, 80):
        train_step.update([[([4], long_output)]] * 2, step)
    train_step.save_weights(train_step.checkpoint(), "best")
    for decode in our_decoder_and_stock(Decoding()):
        ((found,),) = decode([["4"]])
        assert len(found[0]) > 15


def test_fp16_is_refused_on_the_cpu():
    with pytest.raises(RunError, match="fp16 needs a GPU"):
        resolve_precision(Training(steps=1, precision="fp16"), on_gpu=False)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_quick_dropout_drops_at_its_rate_and_keeps_the_mean(rate):
    torch.manual_seed(1)
    model = torch.nn.Sequential(torch.nn.Dropout(rate))
    use_quick_dropout(model)
    ones = torch.ones(333, 301)
    dropped = model(ones)
    assert isinstance(model[0], QuickDropout) and model.eval()(ones) is ones
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
