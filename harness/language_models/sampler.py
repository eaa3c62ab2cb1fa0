"""Seeded sampling with a temperature, top-k and top-p, for every model that runs in torch.

Each sample has a random generator of its own. So it does not depend on the other inputs or on the
batch size, as it would with a library's global generator.
"""

import random
from collections.abc import Iterable

import torch
from torch import Tensor

from harness.config.decoding import Decoding


class Sampler:
    """Draws the tokens of one sample for each seed."""

    def __init__(self, seeds: Iterable[int | str], decoding: Decoding) -> None:
        self._decoding = decoding
        self._generators = list(map(random.Random, seeds))

    def __call__(self, _input_ids: Tensor, logits: Tensor) -> Tensor:
        """Acts as a logits processor for transformers, which forbids all but the drawn token."""
        drawn = self.draw(logits, range(len(logits)))
        return torch.full_like(logits, -torch.inf).scatter(1, drawn, 0)

    def draw(self, logits: Tensor, samples: Iterable[int]) -> Tensor:
        """Gives a column of token ids. `samples` has the number of the sample in each row."""
        decoding, ids = self._decoding, None
        if decoding.top_k or decoding.top_p < 1:
            size = logits.shape[1]
            logits, ids = logits.topk(min(decoding.top_k or size, size))
        probabilities = (logits.double() / decoding.temperature).softmax(dim=1)
        if decoding.top_p < 1:
            likelier = probabilities.cumsum(dim=1) - probabilities
            probabilities = probabilities.masked_fill(likelier >= decoding.top_p, 0)
        cumulative = probabilities.cumsum(dim=1)
        # These lie above 0, so a token of probability 0 is never drawn.
        shares = [[1 - self._generators[sample].random()] for sample in samples]
        thresholds = torch.tensor(shares, dtype=cumulative.dtype, device=cumulative.device)
        places = (cumulative < thresholds * cumulative[:, -1:]).sum(dim=1, keepdim=True)
        return places if ids is None else ids.gather(1, places)
