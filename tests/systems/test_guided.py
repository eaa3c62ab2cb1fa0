"""The guided decoder against transformers' `generate`, and the choice of a decoder."""

import pytest
import torch
import transformers

from harness import UserError
from harness.config.decoding import Decoding
from harness.support import machine
from harness.systems.decoding.choice import choose_decoder
from harness.systems.pretrained.loader import PretrainedLoader
from harness.systems.pretrained.segmenter import PretrainedSegmenter
from harness.systems.protocol import Folders
from tests.fake_gpu import fake_gpu
from tests.tiny_models import FEW, stored_transformer

pytestmark = pytest.mark.filterwarnings("ignore:.*(cuDNN|CUDA)")
T5_SIZES = {"d_model": 24, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
SHORT_SIGHT = {"relative_attention_num_buckets": 8, "relative_attention_max_distance": 10}


def random_model(kind, tokeniser):
    """Large weights make every part of a random model matter to its outputs."""
    torch.manual_seed(1)
    if kind in ("bart", "mbart"):
        sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 32}
        sides = {f"{s}_{key}": n for s in ("encoder", "decoder") for key, n in sizes.items()}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(tokeniser), d_model=24, max_position_embeddings=64, **sides
        )
        config.scale_embedding = True
    else:
        flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        own = T5_SIZES | SHORT_SIGHT | (flan if kind == "flan" else {})
        config = transformers.T5Config(vocab_size=len(tokeniser), **own)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).requires_grad_(False)
    for tensor in model.state_dict().values():
        tensor.add_(torch.randn_like(tensor) * 0.3)
    if kind == "flan":
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.generation_config = transformers.GenerationConfig(
        decoder_start_token_id=tokeniser.pad_token_id,
        eos_token_id=tokeniser.eos_token_id,
        pad_token_id=tokeniser.pad_token_id,
    )
    return model


@pytest.fixture(scope="module")
def pretrained(tiny_t5, tiny_mbart, tmp_path_factory):
    """Gives a loader and some segmented lines for each kind of model."""
    found = {}
    bases = {"t5": tiny_t5, "flan": tiny_t5, "bart": tiny_mbart, "mbart": tiny_mbart}
    for kind, base in bases.items():
        folder = tmp_path_factory.mktemp(kind)
        tokeniser = transformers.AutoTokenizer.from_pretrained(base)
        if base == tiny_mbart:  # transformers 4 has no default.
            tokeniser.tgt_lang = tokeniser.src_lang
        segmenter = PretrainedSegmenter.adopt([], [], tokeniser, str(base), folder)
        random_model(kind, segmenter.tokeniser).save_pretrained(folder / "best")
        segmenter.tokeniser.save_pretrained(folder / "best")
        lines = [segmenter.segment(e.source.split()[: 2 + 3 * n]) for n, e in enumerate(FEW[:4])]
        found[kind] = PretrainedLoader(Folders(folder, folder, folder)), lines
    return found


def assert_same(ours, theirs):
    assert [[one[:2] for one in beam] for beam in ours] == [
        [one[:2] for one in beam] for beam in theirs
    ]
    assert [one.log_probability for beam in ours for one in beam] == pytest.approx(
        [one.log_probability for beam in theirs for one in beam], rel=0.005, abs=0.02
    )


def beside_stock(loader, lines, **settings):
    stock = loader.decoder("best", Decoding(decoder="stock", **settings))(lines)
    decoder = loader.decoder("best", Decoding(decoder="guided", **settings))
    assert decoder.name == "guided"
    return decoder(lines), stock


@pytest.mark.parametrize("kind", ["t5", "flan", "bart", "mbart"])
@pytest.mark.parametrize("beam", [1, 3])
def test_it_finds_what_generate_does(pretrained, kind, beam):
    settings = {"beam_size": beam, "n_best": beam, "max_length": 14, "batch_size": 3}
    assert_same(*beside_stock(*pretrained[kind], **settings))


def test_under_an_old_torch_ctranslate2_decodes_bart_as_generate_does(pretrained, monkeypatch):
    monkeypatch.setattr(machine, "torch_version", lambda: (2, 2))
    loader, lines = pretrained["bart"]
    auto, stock = (
        loader.decoder("best", Decoding(decoder=name, beam_size=1, max_length=14))
        for name in ("auto", "stock")
    )
    assert auto.name == "ctranslate2"
    assert_same(auto(lines), stock(lines))


def test_it_needs_no_private_function_of_an_untested_torch(pretrained, monkeypatch):
    monkeypatch.setattr(machine, "torch_version", lambda: (2, 2))
    monkeypatch.setattr(torch.ops, "mkldnn", None)
    monkeypatch.setattr(torch.ops, "onednn", None)
    assert_same(*beside_stock(*pretrained["t5"], beam_size=1, max_length=14))


def test_on_a_gpu_generate_decodes_in_its_place(pretrained, caplog):
    loader, lines = pretrained["t5"]
    decoding = Decoding(decoder="guided", beam_size=1, max_length=3)
    on_the_cpu = loader.decoder("best", decoding)(lines)
    with fake_gpu():
        decoder = loader.decoder("best", decoding)
        assert_same(decoder(lines), on_the_cpu)
    assert decoder.name == "stock" and "only on the CPU" in caplog.text


@pytest.mark.slow
def test_an_opennmt_transformer_is_decoded_by_ctranslate2_in_its_place(caplog):
    loader, lines = stored_transformer()
    asked, stock = (
        loader.decoder("best", Decoding(decoder=name, beam_size=1, max_length=60))
        for name in ("guided", "stock")
    )
    assert asked.name == "ctranslate2" and "takes only T5, BART and mBART" in caplog.text
    assert [one.pieces for (one,) in asked(lines)] == [one.pieces for (one,) in stock(lines)]


def test_a_line_is_the_same_alone_and_in_batches_on_two_cores(pretrained, monkeypatch):
    loader, lines = pretrained["t5"]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    decode = loader.decoder("best", Decoding(decoder="guided", batch_size=3, max_length=14))
    assert_same(decode(lines), [decode([line])[0] for line in lines])
    assert decode([]) == []


def test_a_line_beyond_mbarts_positions_is_refused(pretrained):
    loader, (line, *_) = pretrained["mbart"]
    decode = loader.decoder("best", Decoding(decoder="guided", beam_size=1))
    with pytest.raises(UserError, match="reads at most 64"):
        decode([line * 64])
    ((endless,),) = decode([line])
    assert endless.cut_short and len(endless.pieces) <= 63


@pytest.fixture
def tested_machine(monkeypatch):
    monkeypatch.setattr(machine.platform, "machine", lambda: "x86_64")
    monkeypatch.setattr(machine, "torch_version", lambda: (2, 13))


@pytest.mark.parametrize(
    ("settings", "why_not_guided", "why_not_ctranslate2", "expected"),
    [
        ({}, None, None, "guided"),
        ({}, "a reason", None, "ctranslate2"),
        ({}, "a reason", "a reason", "stock"),
        ({"precision": "int8"}, None, None, "ctranslate2"),
        ({"block_ngram_repeat": 3}, None, None, "ctranslate2"),
        ({"sample": True}, None, None, "stock"),
        ({"ensemble": "other"}, None, None, "stock"),
        ({"decoder": "stock"}, None, None, "stock"),
    ],
)
def test_the_fastest_decoder_that_fits_is_chosen(
    tested_machine, settings, why_not_guided, why_not_ctranslate2, expected
):
    assert choose_decoder(Decoding(**settings), why_not_guided, why_not_ctranslate2) == expected


def test_auto_takes_it_only_where_it_was_measured(tested_machine, pretrained, monkeypatch):
    loader, _ = pretrained["t5"]
    assert loader.decoder("best", Decoding()).name == "guided"
    with fake_gpu():
        assert choose_decoder(Decoding(), None, None) == "stock"
    monkeypatch.setattr(machine, "torch_version", lambda: (2, 2))
    assert choose_decoder(Decoding(), None, None) == "ctranslate2"


@pytest.mark.parametrize(
    ("decoder", "message"),
    [("guided", r"does not support decode\.sample"), ("ctranslate2", "not used for sampling")],
)
def test_a_decoder_that_cannot_sample_is_refused(decoder, message):
    with pytest.raises(UserError, match=message):
        choose_decoder(Decoding(decoder=decoder, sample=True), None, None)
