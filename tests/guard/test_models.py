"""How the guard runs its models: in which precision, in what batches, and how often."""

import pytest
import torch

from harness.config.guard import Guard
from harness.config.scoring import Scoring
from harness.guard import fluency
from harness.guard.checker import RewriteChecker
from harness.metrics import neural
from harness.metrics.meaning import SentenceEncoder

SOURCE = "The town has a big square."
PAIRS = [(SOURCE, SOURCE.replace("big", word)) for word in ("substantial", "diminutive")]
watching = torch.nn.modules.module.register_module_forward_hook


def test_an_input_is_read_once_for_all_its_candidates(judges):
    model, rows = fluency.LanguageModel(Guard().language_model_for("en")), []
    pairs = [PAIRS[0], (SOURCE, "One town has a big square.")]
    with model.load().network.base_model.register_forward_pre_hook(lambda _, x: rows.extend(x[0])):
        in_turn = [rise for pair in pairs for rise in fluency.loss_rises([pair], model)]
    assert len(rows) == 3
    alone = fluency.loss_rises(pairs[1:], fluency.LanguageModel(model.name))
    assert in_turn[1:] == pytest.approx(alone, abs=1e-3)


def test_running_out_of_memory_changes_no_verdict(judges, caplog):
    def run_out(module, inputs, _output):
        # DeBERTa reads its inputs end to end, and these have 17 tokens each.
        if isinstance(module, torch.nn.Embedding) and inputs[0].numel() > 17:
            raise torch.cuda.OutOfMemoryError

    with watching(run_out):
        faults = RewriteChecker(Guard(max_surprise=99), "en", "embellish").faults(PAIRS)
    assert faults == [None, "faithfulness"] and caplog.text.count("Memory ran out") >= 2


def test_running_out_of_memory_changes_no_similarity(judges, caplog):
    def run_out(module, inputs, _output):
        if isinstance(module, torch.nn.Embedding) and len(inputs[0]) > 1:
            raise torch.cuda.OutOfMemoryError

    model = SentenceEncoder(Scoring().meaning_model)
    expected = model.similarities(PAIRS)
    with watching(run_out):
        assert model.similarities(PAIRS) == pytest.approx(expected, abs=1e-5)
    assert "at most 1 " in caplog.text


def test_half_precision_is_followed_and_a_close_call_is_made_in_fp32(judges, monkeypatch):
    monkeypatch.setattr(neural, "has_bf16", lambda: False)
    checker, used = RewriteChecker(Guard(), "en", "embellish"), []
    (exact,) = checker.models["faithfulness_model"].entailment(PAIRS[:1])
    classifier = checker.load()["faithfulness_model"].network.classifier
    with classifier.register_forward_hook(lambda _, __, logits: used.append(logits.dtype)):
        for least, fault in ((exact + 1e-6, "faithfulness"), (0.5, None)):
            limits = Guard(min_faithfulness=least, min_coverage=None, max_surprise=None)
            checker = RewriteChecker(limits, "en", "embellish", precision="bf16")
            assert checker.faults(PAIRS[:1]) == [fault]
    assert used == [torch.bfloat16, torch.float32, torch.bfloat16]
