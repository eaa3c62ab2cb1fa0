"""How much of the input's meaning an output keeps: the cosine of their sentence embeddings."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from harness.gpus import torch_device
from harness.metrics import neural
from harness.metrics.family import Array, Family, Line, means

BATCH_SIZE = 64
LINES_AT_ONCE = 4096


def family(model: str, offline: bool) -> Family:
    count = partial(_count, model=model, offline=offline)
    return Family(count, means("meaning"), {"model": model, "pooling": "mean"})


def load_encoder(model: str, offline: bool) -> tuple[Any, Any]:
    return neural.load(model, "AutoModel", offline)


def _count(lines: Sequence[Line], model: str, offline: bool) -> list[list[float]]:
    return [[1, value] for value in similarities([line[:2] for line in lines], model, offline)]


def similarities(pairs: Sequence[tuple[str, str]], model: str, offline: bool) -> list[float]:
    found = []
    for start in range(0, len(pairs), LINES_AT_ONCE):
        chunk = pairs[start : start + LINES_AT_ONCE]
        texts = sorted({text for pair in chunk for text in pair}, key=lambda t: (len(t), t))
        vectors = dict(zip(texts, _embed(texts, model, offline), strict=True))
        for source, output in chunk:
            # A model gives even no text a direction.
            one_is_blank = bool(source) != bool(output)
            found.append(0 if one_is_blank else float(vectors[source] @ vectors[output]))
    return found


def _embed(texts: Sequence[str], model: str, offline: bool) -> Array:
    tokeniser, encoder = load_encoder(model, offline)
    import torch

    encoder.to(device := torch_device())
    longest = min(tokeniser.model_max_length, 512)
    vectors = []
    for start in range(0, len(texts), BATCH_SIZE):
        batch = list(texts[start : start + BATCH_SIZE])
        inputs = tokeniser(
            batch, padding=True, truncation=True, max_length=longest, return_tensors="pt"
        ).to(device)
        with torch.inference_mode():
            states = encoder(**inputs).last_hidden_state * inputs["attention_mask"].unsqueeze(-1)
        vectors.append(torch.nn.functional.normalize(states.sum(dim=1).cpu().double()).numpy())
    return np.concatenate(vectors)
