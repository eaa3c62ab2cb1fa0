"""An OpenNMT-py model, kept loaded in our own process."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import call
from typing import Any
from unittest.mock import patch

import torch

from harness.config.schema import Decoding
from harness.engines.batching import by_length
from harness.engines.onmt.networks import Lstm, Transformer
from harness.engines.onmt.search import BeamSearch
from harness.engines.onmt.stock import onmt, parse_options
from harness.engines.onmt.subwords import NOT_TEXT
from harness.engines.onmt.tensors import Batch, source_batch
from harness.engines.protocol import Candidate
from harness.gpus import torch_device
from harness.machine import usable_threads


class OnmtDecoder:
    """OpenNMT-py's own translator."""

    name = "stock"

    def __init__(self, configuration: dict[str, Any]) -> None:
        options = parse_options("translate", configuration)
        self._batch_size: int = options.batch_size
        self._device = torch_device()
        # Skipping the embeddings' first values imports torch's compiler, which takes far longer.
        with patch("onmt.modules.embeddings.skip_init", call):
            self._translator = onmt.translate.translator.build_translator(
                options, report_score=False, out_file=io.StringIO()
            )
        self._vocabulary = self._translator.vocabs["src"]
        self.pieces: list[str] = self._vocabulary.ids_to_tokens

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        return by_length(self._decode, lines, self._batch_size)

    def _decode(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        sources = [self._vocabulary(list(line)) for line in lines]
        beams = self._search(source_batch(sources, self._vocabulary, self._device))
        return [list(map(self._candidate, beam)) for beam in beams]

    def _search(self, batch: Batch) -> list[list[list[int]]]:
        beams = self._translator.translate_batch(batch, attn_debug=False)["predictions"]
        return [[ids.tolist() for ids in beam] for beam in beams]

    def _candidate(self, ids: list[int]) -> Candidate:
        pieces = [self.pieces[index] for index in ids]
        text = [piece for piece in pieces if piece not in NOT_TEXT]
        return Candidate(text, cut_short=pieces[-1] != "</s>")


class TunedDecoder(OnmtDecoder):
    """OpenNMT-py's model under our own search."""

    name = "tuned"

    def __init__(self, configuration: dict[str, Any], decoding: Decoding) -> None:
        super().__init__(configuration)
        model = self._translator.model
        network = Transformer if hasattr(model.decoder, "transformer_layers") else Lstm
        self._beam_search = BeamSearch(network(model), model.generator, self._vocabulary, decoding)
        # As many rows as OpenNMT-py has, since most sentences keep only one.
        self._batch_size *= decoding.beam_size if decoding.n_best == 1 else 1

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        """A batch for each core is quicker than every core on one batch."""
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

    def _search(self, batch: Batch) -> list[list[list[int]]]:
        return self._beam_search(batch)
