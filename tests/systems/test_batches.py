"""Batches, memory and precision in every decoder, and the passes that scoring takes."""

from contextlib import contextmanager

import pytest
import torch

from harness import UserError
from harness.config.decoding import Decoding
from harness.support import gpus, machine
from harness.support.errors import RunError
from harness.support.out_of_memory import HalvingBatches
from harness.systems.decoding.batches import decode_in_batches
from harness.systems.decoding.choice import choose_decoder
from harness.systems.protocol import Hypothesis
from tests.fake_gpu import fake_gpu
from tests.systems.test_guided import assert_same, pretrained  # noqa: F401
from tests.tiny_models import stored_transformer

pytestmark = pytest.mark.filterwarnings("ignore:.*(cuDNN|CUDA)")


@pytest.fixture
def load(request, models):
    """Gives a decoder and some lines, for a kind of pretrained model or for `onmt`."""

    def decoder_and_lines(kind, **settings):
        is_ours = kind == "onmt"
        if kind not in found:
            found[kind] = (
                stored_transformer() if is_ours else request.getfixturevalue("pretrained")[kind]
            )
        loader, lines = found[kind]
        return loader.decoder("best", Decoding(**{"max_length": 8} | settings)), lines[:4]

    found = {}
    return decoder_and_lines


@contextmanager
def watching(hook):
    """Calls `hook` with the module, its inputs and its output after every module's pass."""
    with torch.nn.modules.module.register_module_forward_hook(hook):
        yield


@pytest.mark.parametrize(
    "error",
    [
        torch.cuda.OutOfMemoryError(),
        MemoryError(),
        RuntimeError("CUDA failed with error out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ],
)
def test_a_batch_is_halved_until_it_fits_and_stays_that_small(error):
    sizes, in_halves = [], HalvingBatches("")

    def work(part):
        sizes.append(len(part))
        if len(part) > 3:
            raise error
        return [-number for number in part]

    assert in_halves(work, range(9)) == [-number for number in range(9)]
    assert in_halves(work, range(4)) == [0, -1, -2, -3]
    assert sizes == [9, 5, 3, 3, 3, 3, 1]


def test_one_input_that_does_not_fit_ends_with_advice_and_other_errors_pass():
    with pytest.raises(RunError, match=r"single input.*Lower it"):
        HalvingBatches("Lower it.")(lambda _: torch.empty(2**60, dtype=torch.uint8), [1, 2])
    with pytest.raises(RuntimeError, match="negative dimension"):
        HalvingBatches("")(lambda _: torch.empty(-1), [1, 2])


def test_the_halves_of_a_batch_keep_its_limit():
    def decode(limit, lines):
        if len(lines) > 1:
            raise MemoryError
        return [[Hypothesis([], False, -limit)]]

    found = decode_in_batches(decode, [["a"] * 200, ["a"] * 300], Decoding())
    assert [one.log_probability for (one,) in found] == [-600, -600]


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        ({"beam_size": 1}, 32),
        ({}, 32),
        ({"beam_size": 16}, 10),
        ({"beam_size": 16, "batch_size": 64}, 20),
        ({"beam_size": 16, "sample": True, "n_best": 40}, 4),
        ({"beam_size": 200}, 1),
    ],
)
def test_a_wide_beam_has_fewer_lines_in_a_batch(settings, lines):
    assert Decoding(**settings).lines_per_batch == lines


@pytest.mark.parametrize("kind", ["bart", "onmt"])
def test_the_model_reads_a_bounded_number_of_rows(load, kind):
    (decode, lines), rows = load(kind, decoder="stock", beam_size=10, batch_size=4), []
    with watching(lambda m, _, out: rows.append(len(out)) if type(m) is torch.nn.Linear else None):
        decode(lines)
    assert max(rows) == 20


@pytest.mark.parametrize("kind", ["bart", "onmt"])
@pytest.mark.parametrize("search", [{"beam_size": 2}, {"sample": True}])
def test_running_out_of_memory_within_a_search_changes_no_output(load, kind, search, caplog):
    decode, lines = load(kind, decoder="stock", n_best=2, **search)
    expected, calls = decode(lines), []

    def run_out(module, _inputs, output):
        if type(module) is torch.nn.Linear and output.dim() == 3 and output.shape[1] == 1:
            calls.append(len(output))
            if len(calls) > 20 and len(output) > 2:
                raise torch.cuda.OutOfMemoryError

    with watching(run_out):
        assert_same(decode(lines), expected)
    assert "at most 1 " in caplog.text


@pytest.mark.parametrize(("kind", "name"), [("bart", "guided"), ("onmt", "ctranslate2")])
def test_the_other_decoders_halve_their_batches_too(load, kind, name, monkeypatch, caplog):
    decode, lines = load(kind, decoder=name)
    expected, whole = decode(lines), decode._decode

    def run_out(limit, part):
        if len(part) > 2:
            raise MemoryError
        return whole(limit, part)

    monkeypatch.setattr(decode, "_decode", run_out)
    assert_same(decode(lines), expected)
    assert "at most 2 " in caplog.text


@pytest.mark.parametrize("search", [{"beam_size": 3}, {"sample": True}])
def test_scoring_takes_no_pass_beyond_the_search(load, search):
    passes = []
    with fake_gpu():
        decode, lines = load("bart", n_best=3, max_length=3, **search)
        with watching(lambda module, *_: passes.append(type(module).__name__)):
            assert list(map(len, decode(lines))) == [3] * 4
    assert (passes.count("BartEncoder"), passes.count("BartDecoder")) == (1, 3)


@pytest.mark.parametrize("search", [{"beam_size": 3}, {"sample": True, "temperature": 3}])
def test_the_scores_are_the_models_whatever_the_search_forbids(load, search):
    decode, lines = load("bart", decoder="stock", n_best=3, block_ngram_repeat=1, **search)
    model, segmenter = decode._model, decode._segmenter
    tokeniser = segmenter.tokeniser
    unwritten = sorted(set(tokeniser.all_special_ids) - {tokeniser.eos_token_id})
    model.generation_config.suppress_tokens = unwritten
    for line, beam in zip(lines, decode(lines), strict=True):
        source = torch.tensor([segmenter.source_frame.around(segmenter.ids(line))])
        for pieces, cut_short, score in beam:
            ids = [*segmenter.ids(pieces), *([] if cut_short else [tokeniser.eos_token_id])]
            given = torch.tensor([[tokeniser.pad_token_id, *ids[:-1]]])
            logits = model(source, decoder_input_ids=given).logits[0].detach()
            logits[:, unwritten] = -torch.inf
            expected = logits.log_softmax(dim=1)[range(len(ids)), ids].sum()
            assert len(set(ids)) == len(ids) and score == pytest.approx(float(expected), abs=1e-3)


@pytest.mark.parametrize("kind", ["bart", "onmt"])
@pytest.mark.parametrize(("precision", "dtype"), [("bf16", torch.bfloat16), ("fp16", torch.half)])
def test_half_precision_computes_in_16_bits_and_gives_nearly_the_same(load, kind, precision, dtype):
    exact, lines = load(kind, decoder="stock", beam_size=2, max_length=3)
    (decode, _), used = load(kind, precision=precision, beam_size=2, max_length=3), set()
    with watching(lambda m, _, out: used.add(out.dtype) if type(m) is torch.nn.Linear else None):
        found = decode(lines)
    assert decode.name == "stock" and used == {dtype}
    assert [one.log_probability for (one,) in found] == pytest.approx(
        [one.log_probability for (one,) in exact(lines)], abs=0.3
    )


def test_a_precision_that_cannot_work_is_refused(load):
    with pytest.raises(UserError, match="t5 would overflow in fp16"):
        load("t5", precision="fp16")
    with pytest.raises(UserError, match=r"does not support decode\.precision"):
        load("bart", precision="bf16", decoder="guided")
    with pytest.raises(UserError, match="CTranslate2 has no fp16 on this CPU"):
        load("onmt", precision="fp16", decoder="ctranslate2")


def test_an_overflow_in_fp16_is_reported(load):
    decode, lines = load("bart", precision="fp16", beam_size=1)
    decode._model.model.decoder.layers[0].fc1.bias.data.fill_(65_000)
    with pytest.raises(RunError, match="overflows in fp16"):
        decode(lines)


def test_fp16_is_refused_on_the_cpu_under_an_old_torch(monkeypatch):
    monkeypatch.setattr(machine, "torch_version", lambda: (2, 2))
    with pytest.raises(UserError, match="fp16 only on a GPU"):
        choose_decoder(Decoding(precision="fp16"), None, None)


def test_bf16_is_refused_on_a_gpu_that_lacks_it(monkeypatch):
    monkeypatch.setattr(gpus, "_survey", lambda _: gpus.Survey((gpus.Gpu("0", "T4", (7, 5)),)))
    assert choose_decoder(Decoding(precision="fp16"), None, None) == "stock"
    with pytest.raises(UserError, match="The T4 has no bf16"):
        choose_decoder(Decoding(precision="bf16"), None, None)
