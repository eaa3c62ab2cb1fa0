"""Sampling from an OpenNMT-py model, through its translator and with our sampler."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from harness.language_models.sampler import Sampler
from harness.systems.decoding.sampling import likeliest_first, sample_seeds
from harness.systems.onmt.decoder import OnmtDecoder
from harness.systems.onmt.stock import onmt
from harness.systems.onmt.tensors import source_batch
from harness.systems.protocol import Hypothesis


class _SamplingSearch(onmt.translate.GreedySearch):  # type: ignore[misc]
    """Draws with our sampler, scores without the temperature, and blocks repeated n-grams.

    OpenNMT-py's own class does none of the three.
    """

    def __init__(self, translator: Any, sampler: Sampler, samples: int) -> None:
        vocabulary = translator.vocabs["tgt"]
        symbols = ["<blank>", "<s>", "</s>", "<unk>", translator.vocabs["decoder_start_token"]]
        super().__init__(
            *vocabulary(symbols),
            n_best=1,
            batch_size=samples,
            global_scorer=onmt.translate.GNMTGlobalScorer(0, 0, None, None),
            min_length=0,
            block_ngram_repeat=translator.block_ngram_repeat,
            exclusion_tokens=set(),
            return_attention=False,
            max_length=translator.max_length,
            sampling_temp=1,
            keep_topk=0,
            keep_topp=0,
            beam_size=1,
            ban_unk_token=translator.ban_unk_token,
        )
        self._sampler = sampler

    def _pick(self, log_probs: Tensor) -> tuple[Tensor, Tensor]:
        ids = self._sampler.draw(log_probs, self.original_batch_idx.tolist())
        return ids, log_probs.gather(1, ids)

    def block_ngram_repeats(self, log_probs: Tensor) -> None:
        if not (size := self.block_ngram_repeat):
            return
        for row, ids in enumerate(self.alive_seq[:, 1:].tolist()):
            ngrams = [ids[start : start + size] for start in range(len(ids) - size + 1)]
            repeats = [ngram[-1] for ngram in ngrams if ngram[:-1] == ids[len(ngrams) :]]
            log_probs[row, repeats] = -torch.inf


class SamplingDecoder(OnmtDecoder):
    @torch.no_grad()
    def _decode(self, limit: int, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        decoding, count = self._decoding, self._decoding.n_best
        sources = [self._vocabulary(list(line)) for line in lines for _ in range(count)]
        self.translator.max_length = limit
        sampler = Sampler(sample_seeds(lines, decoding), decoding)
        found = self.translator._translate_batch_with_strategy(
            source_batch(sources, self._vocabulary, self._device),
            _SamplingSearch(self.translator, sampler, len(sources)),
        )
        samples = [
            self._hypothesis(ids.tolist(), float(score))
            for (ids,), (score,) in zip(found["predictions"], found["scores"], strict=True)
        ]
        starts = range(0, len(samples), count)
        return [likeliest_first(samples[start : start + count], decoding) for start in starts]
