"""Fluency, measured as a language model's loss on the text."""

from collections.abc import Sequence
from typing import Any

from harness.gpus import torch_device
from harness.metrics import neural

BATCH_SIZE = 16
LONGEST = 512
IGNORED = -100
MOST_REMEMBERED = 20_000

# By model and text. The guard, the scores and the report each read the same lines.
_remembered: dict[tuple[str, str], float] = {}


def load_language_model(model: str, offline: bool) -> tuple[Any, Any]:
    return neural.load(model, "AutoModelForCausalLM", offline)


def negative_log_likelihoods(texts: Sequence[str], model: str, offline: bool) -> dict[str, float]:
    """The loss of each whole text, in nats. A mean for each word would favour padding."""
    if len(_remembered) > MOST_REMEMBERED:
        _remembered.clear()
    if new := [text for text in texts if (model, text) not in _remembered]:
        _remembered.update({(model, t): loss for t, loss in _read(new, model, offline).items()})
    return {text: _remembered[model, text] for text in texts}


def _read(texts: Sequence[str], model: str, offline: bool) -> dict[str, float]:
    tokeniser, reader = load_language_model(model, offline)
    import torch
    from torch.nn.utils.rnn import pad_sequence

    reader.to(device := torch_device())
    ordered, found = sorted(set(texts), key=lambda text: (len(text), text)), {}
    for start in range(0, len(ordered), BATCH_SIZE):
        batch = ordered[start : start + BATCH_SIZE]
        encoded = tokeniser(batch, add_special_tokens=False, split_special_tokens=True)
        rows = [torch.tensor([tokeniser.eos_token_id, *ids[:LONGEST]]) for ids in encoded.input_ids]
        ids = pad_sequence(rows, batch_first=True, padding_value=IGNORED).to(device)
        with torch.inference_mode():
            # No word sees a later one, so padding at the end needs no mask.
            scores = reader(ids[:, :-1].clamp(min=0), use_cache=False).logits
        for text, own, wanted in zip(batch, scores, ids[:, 1:], strict=True):
            found[text] = float(torch.nn.functional.cross_entropy(own, wanted, reduction="sum"))
    return found
