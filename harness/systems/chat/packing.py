"""Lays a batch out as one row, which has no padding and holds the shared instruction once.

Only attention relates one token to another. So every other layer reads the row as it is, and
attention alone sees the pairs side by side, each behind its own view of the instruction.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import torch

from harness.support.huggingface import import_transformers
from harness.systems.training.batching import Ids
from harness.systems.training.families import on_device, padded

transformers = import_transformers()

ATTENTION = "harness_packed"
# Others may have a sliding window, or mix tokens outside attention.
TESTED_MODELS = ("llama", "qwen2", "qwen3")


class Layout(NamedTuple):
    # The length of the instruction, with which the row begins.
    shared: int
    # For each pair, where the rest of its tokens stand in the row. It is padded on the right.
    spread: torch.Tensor
    # For each token of the row, where it stands among the pairs.
    gathered: torch.Tensor


def can_pack(config: Any) -> bool:
    return config.model_type in TESTED_MODELS and not getattr(config, "sliding_window", None)


def pack(
    texts: Sequence[Ids], shared: int, device: torch.device
) -> tuple[dict[str, Any], list[int]]:
    """Gives the model's arguments, and for each text the position in the row after its end."""
    bounds = list(accumulate((len(text) - shared for text in texts), initial=shared))
    width = max(map(len, texts))
    # The text and the position that each token of the row comes from.
    kept = [(0, at) for at in range(shared)]
    kept += [(n, at) for n, text in enumerate(texts) for at in range(shared, len(text))]
    layout = Layout(
        shared,
        spread=padded([range(*span) for span in pairwise(bounds)], 0, device),
        gathered=on_device([n * width + at for n, at in kept], device),
    )
    inputs = {
        "input_ids": on_device([texts[n][at] for n, at in kept], device)[None],
        "position_ids": on_device([at for _, at in kept], device)[None],
        # Given a mask of four dimensions, transformers makes none. This one is never read.
        "attention_mask": torch.zeros(1, 1, 1, 1, device=device),
        "layout": layout,
    }
    return inputs, bounds[1:]


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    layout: Layout | None = None,
    **options: Any,
) -> Any:
    attend = transformers.AttentionInterface()["sdpa"]
    if layout is None:  # The model is generating.
        return attend(module, query, key, value, attention_mask, **options)
    # Causal attention never looks at padding on the right, so it needs no mask.
    found, _ = attend(module, *(_spread(x, layout) for x in (query, key, value)), None, **options)
    return found.flatten(0, 1).index_select(0, layout.gathered)[None], None


def _spread(states: torch.Tensor, layout: Layout) -> torch.Tensor:
    """Turns (1, heads, row, size) into (pairs, heads, width, size)."""
    tokens = states[0].transpose(0, 1)
    own = tokens.index_select(0, layout.spread.flatten()).unflatten(0, layout.spread.shape)
    instruction = tokens[: layout.shared].expand(len(own), -1, -1, -1)
    return torch.cat([instruction, own], dim=1).transpose(1, 2)


transformers.AttentionInterface.register(ATTENTION, _attend)
transformers.AttentionMaskInterface.register(
    ATTENTION, transformers.AttentionMaskInterface()["sdpa"]
)
