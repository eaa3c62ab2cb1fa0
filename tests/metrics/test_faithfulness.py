import random
import re
from pathlib import Path

import pytest

import harness
from harness.config.scoring import ENGLISH_NLI_MODEL, MULTILINGUAL_NLI_MODEL
from harness.metrics import neural
from harness.metrics.entailment import NliModel
from harness.metrics.faithfulness import coverage_scores, faithfulness_scores
from harness.support.huggingface import Hub
from tests.fake_gpu import fake_gpu
from tests.support import write

SOURCE = "Anna beat Boris in the final. The match lasted for three hours."
FILLER = " ".join(f"Room {n} of the museum shows old coins and maps." for n in range(45))


def offline(model):
    return NliModel(model, Hub(offline=True))


def test_a_copy_and_a_blank_need_no_model():
    outputs = [SOURCE, "", "", "It rained."]
    pairs = list(zip([SOURCE, SOURCE, "", " "], outputs, strict=True))
    assert faithfulness_scores(pairs, offline("no/model"), "en") == [1, 1, 1, 0]
    assert coverage_scores(pairs, offline("no/model"), "en") == [1, 0, 1, 1]


@pytest.mark.parametrize(
    ("language", "named", "model"),
    [("en", None, ENGLISH_NLI_MODEL), ("de", None, MULTILINGUAL_NLI_MODEL), ("de", "a/b", "a/b")],
)
def test_coverage_comes_along_and_the_signature_names_the_model(language, named, model):
    scores = harness.score(
        ["Hallo"], ["Hallo"], lang=language, metrics="faithfulness", faithfulness_model=named
    )
    assert scores.metrics == {"faithfulness": 1, "coverage": 1}
    assert all(f"model:{model}|" in signature for signature in scores.signatures.values())


def test_added_and_lost_facts_are_told_apart(nli_model):
    expected = {
        "Boris lost the three-hour final to Anna.": (True, True),
        "The match was three hours long.": (True, False),
        f"{SOURCE} She won a car.": (False, True),
        "Boris beat Anna in the final. The match took three hours.": (False, False),
    }
    pairs = [(SOURCE, output) for output in expected]
    scores = (
        score(pairs, offline(nli_model), "en") for score in (faithfulness_scores, coverage_scores)
    )
    assert [(f > 0.75, c > 0.75) for f, c in zip(*scores, strict=True)] == list(expected.values())


def test_the_end_of_a_long_input_counts(nli_model):
    pairs = [(f"{FILLER} {FILLER[:400]}. {SOURCE}", "The match was three hours long.")]
    assert len(offline(nli_model).load().tokeniser(pairs[0][0]).input_ids) > 512
    assert faithfulness_scores(pairs, offline(nli_model), "en")[0] > 0.5


def tiny_classifier(*labels):
    """Saves a real model with random weights, which fails on more than 32 tokens."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefgh."]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    limits = {"vocab_size": len(words), "max_position_embeddings": 32, "num_hidden_layers": 1}
    config = BertConfig(id2label=dict(enumerate(labels)), initializer_range=1.0, **sizes, **limits)
    torch.manual_seed(1)
    BertForSequenceClassification(config).save_pretrained("nli")
    BertTokenizer({word: number for number, word in enumerate(words)}).save_pretrained("nli")
    return str(Path("nli").absolute())


@pytest.mark.slow
def test_texts_of_any_length_score_alike_alone_together_and_on_a_gpu(monkeypatch):
    monkeypatch.setattr(neural, "has_bf16", lambda: False)
    model, draw = tiny_classifier("other", "ENTAILMENT"), random.Random(1)
    words = [*"abcdefgh", "[SEP]", "\u200b"]
    texts = [" ".join(draw.choices(words, k=draw.randint(1, 60))) for _ in range(24)]
    pairs = list(zip(texts[::2], texts[1::2], strict=True))
    together = faithfulness_scores(pairs, offline(model), "en")
    assert all(0 < value < 1 for value in together) and len(set(together)) == len(pairs)
    alone = [faithfulness_scores([pair], offline(model), "en")[0] for pair in pairs]
    assert alone == pytest.approx(together, abs=1e-4)
    with fake_gpu():
        assert faithfulness_scores(pairs, offline(model), "en") == pytest.approx(together, abs=1e-4)
        assert offline(model).load().network.device.type == "cuda"


@pytest.mark.slow
def test_a_model_that_does_no_inference_is_refused_before_any_training(cli):
    model = tiny_classifier("positive", "negative")
    files = ["--output", write("out", "a"), "--source", write("src", "b")]
    scored = cli("score", *files, "--metrics", "coverage", "--faithfulness-model", model)
    assert "no label 'entailment'" in scored.refusal
    settings = ["score.metrics=faithfulness", "score.faithfulness_model=no/model"]
    assert (
        "Cannot load 'no/model'"
        in cli("run", "lstm_baseline", "--profile", "demo", *settings).refusal
    )
    assert not list(Path().glob("runs/store/train*"))


def test_batches_hold_every_text_once_and_stay_within_the_budget():
    lengths = random.Random(1).choices(range(1, 600), k=200)
    batches = list(neural.batches_by_length(lengths))
    assert sorted(position for batch in batches for position in batch) == list(range(200))
    assert max(len(b) * max(lengths[p] for p in b) for b in batches) <= neural.TOKENS_PER_BATCH


@pytest.mark.slow
def test_a_neural_metric_shows_its_progress_once(progress_lines):
    sources = [f"Room {number} is open." for number in range(150)]
    model = tiny_classifier("other", "entailment")
    harness.score(sources, sources, metrics="coverage", faithfulness_model=model)
    # The baseline of first halves doubles the lines.
    counts = [int(re.match(r"coverage (\d+)/300", line)[1]) for line in progress_lines]
    assert counts == sorted(counts) and set(counts) == {0, 256, 300}
