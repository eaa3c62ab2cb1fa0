"""Decoding with OpenNMT-py's own translator, which stays loaded in our process."""

import io
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch

from harness.config.decoding import HALF_DTYPES, Decoding
from harness.support.gpus import torch_device
from harness.support.safe_loading import loading_safely
from harness.support.workarounds import without_skip_init
from harness.systems.decoding.batches import decode_in_batches
from harness.systems.onmt.configuration import for_translate
from harness.systems.onmt.precision import keep_recurrence_in_fp32
from harness.systems.onmt.stock import onmt, parse_options
from harness.systems.onmt.subwords import NOT_TEXT
from harness.systems.onmt.tensors import source_batch
from harness.systems.protocol import Hypothesis


class OnmtDecoder:
    name = "stock"

    def __init__(
        self,
        model: Path,
        decoding: Decoding,
        is_imported: bool = False,
        ensemble: Sequence[Path] = (),
    ) -> None:
        configuration = for_translate(str(model), "-", "-", decoding, is_imported)
        options = parse_options("translate", configuration)
        options.models += map(str, ensemble)
        # An imported model's <unk> is kept, as onmt_translate keeps it.
        self._not_text = {"</s>"} if is_imported else NOT_TEXT
        self._decoding = decoding
        self._device = torch_device()
        with without_skip_init(), loading_safely():
            self.translator = onmt.translate.translator.build_translator(
                options, report_score=False, out_file=io.StringIO()
            )
        self._vocabulary = self.translator.vocabs["src"]
        self.pieces: list[str] = self.translator.vocabs["tgt"].ids_to_tokens
        self._precision: AbstractContextManager[Any] = nullcontext()
        if half := HALF_DTYPES.get(decoding.precision):
            self._precision = torch.autocast(self._device.type, getattr(torch, half))
            keep_recurrence_in_fp32(self.translator.model, self._device)
            # The search adds up the scores, which 16 bits would round too coarsely.
            self.translator.model.generator.register_forward_hook(lambda _, __, out: out.float())

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        with self._precision:
            return decode_in_batches(self._decode, lines, self._decoding)

    def _decode(self, limit: int, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        sources = [self._vocabulary(list(line)) for line in lines]
        self.translator.max_length = limit
        batch = source_batch(sources, self._vocabulary, self._device)
        found = self.translator.translate_batch(batch, attn_debug=False)
        # OpenNMT-py divides its scores by the length penalty, which is undone here.
        return [
            [
                self._hypothesis(
                    ids.tolist(), float(score) * self._decoding.length_normaliser(len(ids))
                )
                for ids, score in zip(*beam, strict=True)
            ]
            for beam in zip(found["predictions"], found["scores"], strict=True)
        ]

    def _hypothesis(self, ids: list[int], log_probability: float) -> Hypothesis:
        pieces = [self.pieces[index] for index in ids]
        text = [piece for piece in pieces if piece not in self._not_text]
        return Hypothesis(text, pieces[-1] != "</s>", log_probability)
