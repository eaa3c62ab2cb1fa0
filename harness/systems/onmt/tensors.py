"""Batches in the form that OpenNMT-py's models read."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from harness.systems.training.batching import Ids, Pair
from harness.systems.training.families import on_device

Batch = dict[str, Tensor]


def source_batch(sources: Sequence[Ids], vocabulary: Any, device: torch.device) -> Batch:
    lengths = on_device([len(source) for source in sources], device)
    return {"src": _padded(sources, vocabulary, device), "srclen": lengths}


def pair_batch(
    pairs: Sequence[Pair],
    vocabulary: Any,
    device: torch.device,
    target_vocabulary: Any = None,
    start_token: str = "<s>",
) -> Batch:
    """Pads a batch. Only an imported model has a target vocabulary or start token of its own.

    The lengths stay on the CPU, where the trainer sums them without waiting for the device.
    """
    of_targets = target_vocabulary or vocabulary
    start, end = of_targets([start_token, "</s>"])
    return {
        "src": _padded([source for source, _ in pairs], vocabulary, device),
        "srclen": torch.tensor([len(source) for source, _ in pairs]),
        "tgt": _padded([[start, *target, end] for _, target in pairs], of_targets, device),
    }


def move_lengths(_model: torch.nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """Puts the lengths of a `pair_batch` on the device, as a hook before the model's forward."""
    sources, targets, lengths = inputs
    return sources, targets, on_device(lengths, sources.device)


def _padded(rows: Sequence[Ids], vocabulary: Any, device: torch.device) -> Tensor:
    longest, padding = max(map(len, rows)), [vocabulary["<blank>"]]
    ids = [[*row, *padding * (longest - len(row))] for row in rows]
    return on_device(torch.tensor(ids), device).unsqueeze(-1)
