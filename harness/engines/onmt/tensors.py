"""Batches in the form that OpenNMT-py's models read."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from harness.engines.training.batching import Ids, Pair

Batch = dict[str, Tensor]
# The ids of a hypothesis, and its log-probability.
ScoredIds = tuple[list[int], float]


class Layout:
    """Converts between a padded batch and a matrix with one row for each real token in it.

    `real` is a mask of shape (sentences, positions), which is false at padding.
    """

    def __init__(self, real: Tensor, device: torch.device) -> None:
        self._shape = real.shape
        self._places = real.flatten().nonzero()[:, 0].to(device, non_blocking=True)
        # As a mask for attention.
        self.visible = real[:, None, None].to(device, non_blocking=True)

    @classmethod
    def of_lengths(cls, lengths: Tensor, device: torch.device) -> "Layout":
        return cls(torch.arange(int(lengths.max())) < lengths.cpu()[:, None], device)

    def rows(self, padded: Tensor) -> Tensor:
        return padded.reshape(self._shape.numel(), -1).index_select(0, self._places)

    def padded(self, rows: Tensor, filling: float = 0) -> Tensor:
        padded = rows.new_full((self._shape.numel(), rows.shape[1]), filling)
        return padded.index_copy_(0, self._places, rows).view(*self._shape, -1)

    def heads(self, rows: Tensor, count: int) -> Tensor:
        """Pads the rows, in the shape (sentences, heads, positions, features) of attention."""
        return self.padded(rows).view(*self._shape, count, -1).transpose(1, 2)


def source_batch(sources: Sequence[Ids], vocabulary: Any, device: torch.device) -> Batch:
    return {
        "src": _padded(sources, vocabulary, device),
        "srclen": torch.tensor([len(source) for source in sources], device=device),
    }


def pair_batch(
    pairs: Sequence[Pair],
    vocabulary: Any,
    device: torch.device,
    target_vocabulary: Any = None,
    start_token: str = "<s>",
) -> Batch:
    """Pads a batch. Only an imported model has a target vocabulary or start token of its own."""
    of_targets = target_vocabulary or vocabulary
    start, end = of_targets([start_token, "</s>"])
    targets = _padded([[start, *target, end] for _, target in pairs], of_targets, device)
    # The words to predict, the end included. It stays on the CPU, where it is read.
    lengths = torch.tensor([len(target) + 1 for _, target in pairs])
    sources = source_batch([source for source, _ in pairs], vocabulary, device)
    return sources | {"tgt": targets, "tgtlen": lengths}


def _padded(rows: Sequence[Ids], vocabulary: Any, device: torch.device) -> Tensor:
    longest, padding = max(map(len, rows)), [vocabulary["<blank>"]]
    ids = [[*row, *padding * (longest - len(row))] for row in rows]
    return torch.tensor(ids, device=device).unsqueeze(-1)
