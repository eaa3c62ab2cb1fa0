"""How much of the input's meaning an output keeps: the cosine of their sentence embeddings."""

import importlib.util
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from harness.errors import UserError
from harness.metrics.family import Array, Family, Line, means

# Under the default model, human raters find the meaning lost below this: see docs/metrics.md.
MEANING_LOST_BELOW = 0.92
BATCH_SIZE = 64
LINES_AT_ONCE = 4096


def family(model: str, offline: bool) -> Family:
    count = partial(_count, model=model, offline=offline)
    return Family(count, means("meaning"), {"model": model, "pooling": "mean"})


@cache
def load_encoder(model: str, offline: bool) -> tuple[Any, Any]:
    if importlib.util.find_spec("transformers") is None:
        raise UserError("The metric 'meaning' needs transformers. Run `pip install transformers`.")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokeniser = transformers.AutoTokenizer.from_pretrained(model, local_files_only=offline)
        return tokeniser, transformers.AutoModel.from_pretrained(model, local_files_only=offline)
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load '{model}' for the metric 'meaning': {str(error).splitlines()[0]} "
            "Check the name, or load it once on a machine with internet."
        ) from None


def _count(lines: Sequence[Line], model: str, offline: bool) -> list[list[float]]:
    counts = []
    for start in range(0, len(lines), LINES_AT_ONCE):
        chunk = lines[start : start + LINES_AT_ONCE]
        texts = sorted({text for line in chunk for text in line[:2]}, key=lambda t: (len(t), t))
        vectors = dict(zip(texts, _embed(texts, model, offline), strict=True))
        for source, output, _ in chunk:
            # A model gives even no text a direction.
            one_is_blank = bool(source) != bool(output)
            counts.append([1, 0 if one_is_blank else float(vectors[source] @ vectors[output])])
    return counts


def _embed(texts: Sequence[str], model: str, offline: bool) -> Array:
    tokeniser, encoder = load_encoder(model, offline)
    import torch

    longest = min(tokeniser.model_max_length, 512)
    vectors = []
    for start in range(0, len(texts), BATCH_SIZE):
        batch = list(texts[start : start + BATCH_SIZE])
        inputs = tokeniser(
            batch, padding=True, truncation=True, max_length=longest, return_tensors="pt"
        )
        with torch.inference_mode():
            states = encoder(**inputs).last_hidden_state * inputs["attention_mask"].unsqueeze(-1)
        vectors.append(torch.nn.functional.normalize(states.sum(dim=1).double()).numpy())
    return np.concatenate(vectors)
