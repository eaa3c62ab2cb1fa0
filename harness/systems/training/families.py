"""What fine-tuning needs to know of a family of models: sequence-to-sequence, or decoder-only."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch.nn.utils.rnn import pad_sequence

from harness.systems.training.batching import Ids, Pair


class Batch(NamedTuple):
    # The model's keyword arguments.
    inputs: dict[str, Any]
    # The positions that have a loss, counted through all rows, and the token that each predicts.
    positions: torch.Tensor
    labels: torch.Tensor


class Family(Protocol):
    tokeniser: Any
    # The ids of the control tokens, which come last in the vocabulary.
    control_ids: Ids

    def ids(self, pieces: Sequence[str]) -> Ids: ...

    def adapt(self, model: Any, own_tokeniser: Any) -> None:
        """Gives a model that was just loaded our control tokens and generation settings."""

    def start_training(self, model: Any) -> None:
        """Refuses prepared pairs that the model cannot read, and readies it for `batch`."""

    def batch(self, pairs: Sequence[Pair], model: Any) -> Batch: ...

    def greedy(
        self, lines: Sequence[Sequence[str]], max_length: int, model: Any
    ) -> list[list[str]]:
        """Gives the pieces of each line's greedy output."""


def on_device(values: torch.Tensor | Ids, device: torch.device) -> torch.Tensor:
    """Queues the transfer. A plain `to` would wait until the GPU has done all earlier work."""
    tensor = torch.as_tensor(values)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def padded(rows: Sequence[Ids], padding: int, device: torch.device) -> torch.Tensor:
    tensors = [torch.tensor(row) for row in rows]
    return on_device(pad_sequence(tensors, batch_first=True, padding_value=padding), device)
