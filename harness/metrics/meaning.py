"""`meaning`: the cosine similarity between the sentence embeddings of an input and its output."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from harness.metrics.metric import OWN_NORMALISATION, Array, Line, Metric, Pairs, means
from harness.metrics.neural import MAX_TOKENS, Loaded, NeuralModel, map_by_length
from harness.support.gpus import torch_device
from harness.support.huggingface import ModelFiles, explaining, import_transformers
from harness.text.unicode import with_apostrophe


class SentenceEncoder(NeuralModel):
    """Embeds a text as the mean of its token embeddings, with sentence-transformers."""

    def load(self) -> Loaded:
        transformer = self._pipeline()[0]
        return Loaded(transformer.tokenizer, transformer.auto_model)

    def similarities(self, pairs: Pairs) -> list[float]:
        texts = sorted({text for pair in pairs for text in pair})
        vectors = dict(zip(texts, self._embed(texts), strict=True))
        # The encoder gives a vector even for an empty text, which must score 0 against any other.
        return [float(vectors[a] @ vectors[b]) if bool(a) == bool(b) else 0 for a, b in pairs]

    def _embed(self, texts: Sequence[str]) -> Array:
        """Returns a unit vector for each text. A long text gets the mean over its equal parts."""
        pipeline, model = self._pipeline(), self.load()
        limit = min(pipeline.max_seq_length, model.token_limit())
        parts = [model.split_to_fit(text, limit) for text in texts]
        inputs, device = list(chain(*parts)), str(torch_device())

        def encode(batch: Sequence[int]) -> list[Array]:
            own = [inputs[position] for position in batch]
            return list(pipeline.encode(own, batch_size=len(own), device=device))

        found = map_by_length(encode, list(map(len, model.tokeniser(inputs).input_ids)))
        vectors = np.add.reduceat(found, np.cumsum([0, *map(len, parts[:-1])]))
        return np.asarray(vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True))

    def _pipeline(self) -> Any:
        import_transformers(f"'{self.name}'", also="sentence_transformers")
        return _load_pipeline(self.hub.find(self.name))


def metric(model: SentenceEncoder) -> Metric:
    def count(lines: Sequence[Line]) -> list[list[float]]:
        pairs = [(with_apostrophe(line.source), with_apostrophe(line.output)) for line in lines]
        return [[1, value] for value in model.similarities(pairs)]

    signature = {"model": model.name, "pooling": "mean", **OWN_NORMALISATION, "reads": "whole"}
    return Metric(count, means("meaning"), signature, models=[model])


@cache
def _load_pipeline(files: ModelFiles) -> Any:
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    with explaining(files.name):
        encoder = Transformer(
            files.name,
            model_kwargs=files.weight_options,
            processor_kwargs=files.options,
            config_kwargs=files.options,
        )
    encoder.max_seq_length = min(encoder.max_seq_length, MAX_TOKENS)
    pooling = Pooling(encoder.auto_model.config.hidden_size, "mean")
    return SentenceTransformer(modules=[encoder, pooling], device="cpu")
