"""MeaningBERT and SLE on a tiny model, against the calls that their authors document."""

import pytest

import harness
from harness.config.scoring import Scoring
from harness.scoring.scorer import Scorer, TestSet
from tests.fake_gpu import fake_gpu

LONG = "a b c d " * 200
PAIRS = [("a b c .", "a b ."), ("a b .", "a b c ."), ("a b c .", ""), ("d c", "d c"), ("a", LONG)]


def tiny_model(folder="regressor", **settings):
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcd."]
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    settings = {"num_labels": 1, "initializer_range": 0.4, "num_hidden_layers": 1} | settings
    torch.manual_seed(1)
    network = BertForSequenceClassification(
        BertConfig(vocab_size=len(words), **sizes, **settings)
    ).eval()
    tokeniser = BertTokenizer({word: number for number, word in enumerate(words)})
    network.save_pretrained(folder), tokeniser.save_pretrained(folder)

    def predict(*texts, limit):
        encoded = tokeniser(
            *([text] for text in texts), truncation=True, max_length=limit, return_tensors="pt"
        )
        return network(**encoded).logits.item()

    return predict


def scores_by_line(metrics):
    sources, outputs = zip(*PAIRS, strict=True)
    settings = Scoring(metrics=metrics, meaningbert_model="regressor", sle_model="regressor")
    scorer = Scorer(TestSet("own", "en", sources, [()] * len(PAIRS)), settings)
    scored = scorer.score_without_baselines(outputs)
    return scorer.by_line(scored), scorer.metric_warnings([scored])


def test_meaningbert_reads_the_source_and_then_the_output_and_gives_a_copy_100(models):
    predict = tiny_model()
    found, warnings = scores_by_line("meaningbert")
    expected = [100 if a == b else predict(a, b, limit=512) for a, b in PAIRS]
    assert abs(expected[0] - expected[1]) > 1e-3
    assert found["meaningbert"] == pytest.approx(expected, abs=1e-4)
    assert warnings == ["MeaningBERT cut 1 of 5 lines at its model's limit of tokens"]


def test_sle_reads_each_text_alone_and_comes_with_its_gain_also_on_a_gpu(models):
    predict = tiny_model()
    before, after = ([predict(pair[side], limit=128) for pair in PAIRS] for side in (0, 1))
    with fake_gpu():
        found, warnings = scores_by_line("sle")
    assert found["sle"] == pytest.approx(after, abs=1e-4)
    assert found["sle"] - found["sle_delta"] == pytest.approx(before, abs=1e-4)
    assert warnings == ["SLE cut 1 of 5 lines at its model's limit of tokens"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"num_labels": 3}, "has 3 outputs"), ({"meaningbert_output_head": "sigmoid"}, "a later")],
)
def test_a_model_whose_output_is_no_score_is_refused(models, settings, message):
    tiny_model(**settings)
    with pytest.raises(harness.UserError, match=message):
        scores_by_line("meaningbert")


def test_they_are_for_english_only():
    scores = harness.score(["Кот спит."], ["Кот дремлет."], lang="ru", metrics="meaningbert sle")
    assert scores.unavailable == dict.fromkeys(
        ["meaningbert", "sle", "sle_delta"], "defined for en only"
    )
