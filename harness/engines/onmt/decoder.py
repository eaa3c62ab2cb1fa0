"""OpenNMT-py's translator, kept loaded in our own process."""

import io
from collections.abc import Sequence
from typing import Any

import torch

from harness.engines.onmt.stock import onmt, parse_options
from harness.engines.onmt.tensors import source_batch
from harness.engines.protocol import Candidate

# A model can write these, but they are not text.
_NOT_TEXT = frozenset({"<unk>", "<blank>", "<s>", "</s>"})


class OnmtDecoder:
    def __init__(self, configuration: dict[str, Any]) -> None:
        options = parse_options("translate", configuration)
        self._batch_size: int = options.batch_size
        self._device = torch.device("cuda" if options.gpu >= 0 else "cpu")
        self._translator = onmt.translate.translator.build_translator(
            options, report_score=False, out_file=io.StringIO()
        )
        self._vocabulary = self._translator.vocabs["src"]
        self.pieces: list[str] = self._vocabulary.ids_to_tokens

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        by_length = sorted(range(len(lines)), key=lambda position: len(lines[position]))
        found: list[list[Candidate]] = []
        for start in range(0, len(lines), self._batch_size):
            found += self._search([lines[p] for p in by_length[start : start + self._batch_size]])
        return [candidates for _, candidates in sorted(zip(by_length, found, strict=True))]

    def _search(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        sources = [self._vocabulary(list(line)) for line in lines]
        batch = source_batch(sources, self._vocabulary, self._device)
        results = self._translator.translate_batch(batch, attn_debug=False)
        return [
            [self._candidate(ids, score) for ids, score in zip(beam, scores, strict=True)]
            for beam, scores in zip(results["predictions"], results["scores"], strict=True)
        ]

    def _candidate(self, ids: torch.Tensor, score: float) -> Candidate:
        pieces = [self.pieces[index] for index in ids.tolist()]
        text = [piece for piece in pieces if piece not in _NOT_TEXT]
        return Candidate(text, float(score), cut_short=pieces[-1] != "</s>")
