"""Runs a DeBERTa-v3 classifier on the CPU, with its own layers and less arithmetic.

transformers projects all 512 relative positions anew in each layer and batch, which costs as much
as reading 85 tokens. Here they are projected once. Padding is left out, and the last layer computes
only the first token, which is all that the classifier reads.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import torch
from torch import Tensor

# An attention score has three terms: content to content, content to position, and the reverse.
TERMS = 3


def is_deberta_v3(network: Any) -> bool:
    config = network.config
    if config.model_type != "deberta-v2":
        return False
    embeddings, encoder = network.deberta.embeddings, network.deberta.encoder
    attention = encoder.layer[0].attention.self
    extras = embeddings.position_embeddings, embeddings.token_type_embeddings, embeddings.embed_proj
    return (
        all(part is None for part in (*extras, encoder.conv))
        and attention.relative_attention
        and attention.share_att_key
        and set(attention.pos_att_type) == {"c2p", "p2c"}
    )


@torch.no_grad()
def deberta_logits(network: Any, inputs: Sequence[Sequence[int]]) -> Tensor:
    embeddings, encoder = network.deberta.embeddings, network.deberta.encoder
    lengths = list(map(len, inputs))
    rows = embeddings.LayerNorm(embeddings.word_embeddings(torch.tensor(list(chain(*inputs)))))
    # The bucket of the distance from each query to each key.
    buckets = encoder.get_rel_pos(rows[: max(lengths)])[0]
    for layer, positions in zip(encoder.layer, _projected_positions(network), strict=True):
        attention, asking = layer.attention.self, lengths
        keys = _heads(attention.key_proj(rows), network).split(lengths, dim=1)
        values = _heads(attention.value_proj(rows), network).split(lengths, dim=1)
        if layer is encoder.layer[-1]:
            rows, asking = torch.stack([own[0] for own in rows.split(lengths)]), [1] * len(inputs)
        queries = _heads(attention.query_proj(rows), network).split(asking, dim=1)
        each = zip(queries, keys, values, strict=True)
        attended = torch.cat([_attend(*own, positions, buckets) for own in each])
        rows = layer.attention.output(attended, rows)
        rows = layer.output(layer.intermediate(rows), rows)
    logits: Tensor = network.classifier(network.pooler(rows[:, None]))
    return logits


def _attend(
    queries: Tensor, keys: Tensor, values: Tensor, positions: Tensor, buckets: Tensor
) -> Tensor:
    """Attends within one input. The first three have the shape (heads, tokens, features)."""
    heads, count, width = queries.shape
    size = positions.shape[2]
    places = (buckets[:count, : keys.shape[1]] + size // 2).clamp(0, size - 1)
    first, last = int(places.min()), int(places.max())
    as_queries, as_keys = positions[:, :, first : last + 1]
    places = (places - first).expand(heads, -1, -1)
    scores = queries @ keys.mT + (queries @ as_keys.mT).gather(2, places)
    scores += (keys @ as_queries.mT).gather(2, places.mT).mT
    weights: Tensor = (scores * (TERMS * width) ** -0.5).softmax(dim=2)
    return (weights @ values).transpose(0, 1).flatten(1)


@cache
def _projected_positions(network: Any) -> list[Tensor]:
    """Gives each layer's relative positions as queries and as keys."""
    encoder, projected = network.deberta.encoder, []
    with torch.autocast("cpu", enabled=False):
        table = encoder.get_rel_embedding()
        for layer in encoder.layer:
            projections = layer.attention.self.query_proj, layer.attention.self.key_proj
            projected.append(torch.stack([_heads(own(table), network) for own in projections]))
    return projected


def _heads(rows: Tensor, network: Any) -> Tensor:
    return rows.view(len(rows), network.config.num_attention_heads, -1).transpose(0, 1)
