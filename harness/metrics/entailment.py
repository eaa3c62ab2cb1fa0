"""Whether two texts follow from each other, by a model of natural language inference."""

from collections.abc import Sequence
from typing import Any

from harness.errors import UserError
from harness.gpus import torch_device
from harness.metrics import neural

PAIRS_AT_ONCE = 8
LONGEST = 512


def load_nli_model(model: str, offline: bool) -> tuple[Any, Any]:
    tokeniser, classifier = neural.load(model, "AutoModelForSequenceClassification", offline)
    if "entailment" not in _labels(classifier):
        raise UserError(f"'{model}' has no label 'entailment'. Name a model of inference (NLI).")
    return tokeniser, classifier


def mutual(pairs: Sequence[tuple[str, str]], model: str, offline: bool) -> list[float]:
    """The lower of the two probabilities: one way shows what is added, the other what is lost."""
    tokeniser, classifier = load_nli_model(model, offline)
    import torch

    classifier.to(device := torch_device())
    ordered = sorted(pairs, key=lambda pair: (len(pair[0]), pair))
    found: dict[tuple[str, str], float] = {}
    for start in range(0, len(ordered), PAIRS_AT_ONCE):
        batch = ordered[start : start + PAIRS_AT_ONCE]
        both_ways = [*batch, *(pair[::-1] for pair in batch)]
        inputs = tokeniser(
            both_ways, padding=True, truncation=True, max_length=LONGEST, return_tensors="pt"
        ).to(device)
        with torch.inference_mode():
            follows = classifier(**inputs).logits.softmax(dim=1)[
                :, _labels(classifier)["entailment"]
            ]
        found.update(zip(batch, follows.view(2, -1).amin(dim=0).tolist(), strict=True))
    return [found[pair] for pair in pairs]


def _labels(classifier: Any) -> dict[str, int]:
    return {label.lower(): number for number, label in classifier.config.id2label.items()}
