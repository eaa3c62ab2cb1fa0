"""OpenNMT-py's cross-entropy, with statistics that stay on the device until the step ends.

OpenNMT-py's own loss reads them after each batch, and so waits for a GPU four times a batch.
"""

from typing import Any

import torch
from torch import Tensor

from harness.systems.onmt.stock import onmt
from harness.systems.onmt.tensors import Batch


def forward(stock: Any, batch: Batch, output: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Any]:
    """Stands in for `LossCompute.forward`, where `supported.has_plain_loss`."""
    targets = batch["tgt"][:, 1:].flatten()
    scores = stock.generator(output.flatten(end_dim=1))
    loss = stock.criterion(scores.float(), targets)
    is_token = targets != stock.padding_idx
    return loss, onmt.utils.Statistics(
        loss=loss.detach().double(),  # A copy, since the trainer divides the loss in place.
        n_batchs=1,
        n_sents=len(output),
        n_words=is_token.sum(),
        n_correct=((scores.max(dim=1).indices == targets) & is_token).sum(),
    )


def read_statistics(statistics: Any) -> None:
    """Replaces the sums that are still tensors by numbers, in one transfer."""
    if isinstance(statistics.loss, Tensor):
        sums = torch.stack([statistics.loss, statistics.n_words, statistics.n_correct])
        statistics.loss, *counts = sums.tolist()
        statistics.n_words, statistics.n_correct = map(int, counts)
