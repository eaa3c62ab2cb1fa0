"""No model judges only the start of a text, apart from BERTScore's, which says so."""

import pytest

import harness
from harness.config.guard import Guard
from harness.guard import fluency
from harness.guard.checker import RewriteChecker
from harness.metrics import cefr
from harness.support.huggingface import Hub

START = " ".join(f"Stall {n} of the market sells apples, cheese and warm bread." for n in range(48))
TRUE, FALSE = f"{START} The bridge is safe to cross.", f"{START} The bridge is not safe to cross."


def test_meaning_reads_the_ending(judges):
    endings = [" Wolves invaded the moon and burned every piano." * times for times in (0, 1, 20)]
    same, changed, far = (
        harness.score([TRUE + ending], [TRUE], metrics="meaning").metrics["meaning"]
        for ending in endings
    )
    assert same == pytest.approx(1) and far < changed < 0.9995


def test_fluency_reads_the_ending_and_the_start(judges):
    sound, garbled = "The bridge is safe to cross.", "Cross the to is bridge safe."
    pairs = [(f"{START} {sound}", f"{START} {garbled}"), (f"{sound} {START}", f"{garbled} {START}")]
    *rises, none = fluency.loss_rises(
        [*pairs, (TRUE, TRUE)],
        fluency.LanguageModel(Guard().language_model_for("en"), Hub(offline=True)),
    )
    assert min(rises) > 10 and none == 0


@pytest.mark.parametrize("length", [1, 2, 16, 17, 18, 40, 101])
def test_every_token_is_predicted_once_and_with_context(length):
    for start in range(1, length + 1):
        windows = list(fluency._windows(0, list(range(length)), start, 16))
        predicted = sorted(token for _, tokens, first in windows for token in tokens[first:])
        assert predicted == list(range(start, length))
        assert all(len(tokens) <= 16 and first > 0 for _, tokens, first in windows)


def test_entailment_reads_the_ending(judges):
    guard = Guard(version=1, min_meaning=None, max_surprise=None, min_entailment=0.5)
    checker = RewriteChecker(guard, "en", "simplify")
    sound = f"{START} It is safe to cross the bridge."
    assert checker.faults_by_models([(TRUE, sound), (TRUE, FALSE)]) == [None, "entailment"]


def test_a_level_classifier_reads_the_ending(tiny_encoder, tmp_path):
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.BertConfig.from_pretrained(
        tiny_encoder, id2label={0: "A1", 1: "C2"}, initializer_range=1.0
    )
    transformers.BertForSequenceClassification(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    texts = ["the " * 600 + ending * 300 for ending in ("of ", "is ")]
    (one, _), (other, _) = cefr.LevelClassifier(str(tmp_path)).predict(texts)
    assert one != pytest.approx(other)


def test_bertscore_says_how_many_lines_it_cut(tiny_encoder):
    options = {"metrics": "bertscore", "bertscore_model": str(tiny_encoder), "bertscore_layer": 1}
    short, long = "It is in the box.", TRUE
    found = harness.score([short, long, short], [short] * 3, [[short, short, long]], **options)
    assert "BERTScore cut 2 of 3 lines at its model's limit of tokens" in found.warnings
    assert harness.score([short], [long], [[short]], **options).warnings == []
