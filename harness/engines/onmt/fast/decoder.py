"""Decoding an OpenNMT-py model with our own beam search, which finds the same outputs sooner."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from harness.config.schema import Decoding
from harness.engines.onmt.decoder import OnmtDecoder
from harness.engines.onmt.fast.networks import Lstm, Transformer
from harness.engines.onmt.fast.search import BeamSearch
from harness.engines.onmt.tensors import Batch, ScoredIds
from harness.engines.protocol import Hypothesis
from harness.engines.training.batching import by_length
from harness.machine import usable_threads


class FastDecoder(OnmtDecoder):
    name = "tuned"

    def __init__(self, model: Path, decoding: Decoding) -> None:
        super().__init__(model, decoding)
        loaded = self._translator.model
        network = Transformer if hasattr(loaded.decoder, "transformer_layers") else Lstm
        self._beam_search = BeamSearch(
            network(loaded), loaded.generator, self._vocabulary, decoding
        )
        if decoding.n_best == 1:
            # Most sentences then keep one hypothesis, so more of them fit the same memory.
            self._batch_size *= decoding.beam_size

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        """On the CPU each core takes its own batch, which is faster than all cores on one."""
        if self._device.type != "cpu":
            return super().__call__(lines)
        threads = torch.get_num_threads()
        pool = ThreadPoolExecutor(
            usable_threads(), initializer=torch.set_num_threads, initargs=(1,)
        )
        try:
            return by_length(self._decode, lines, self._batch_size, pool.map)
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    def _search(self, batch: Batch) -> list[list[ScoredIds]]:
        return self._beam_search(batch)
