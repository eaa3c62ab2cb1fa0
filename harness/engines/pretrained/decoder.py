"""A fine-tuned model's search, kept loaded."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from harness.config.schema import Decoding
from harness.engines.batching import by_length
from harness.engines.pretrained import hub
from harness.engines.pretrained.pieces import Pieces
from harness.engines.pretrained.tensors import position_limit, source_batch
from harness.engines.protocol import Candidate
from harness.gpus import torch_device


class PretrainedDecoder:
    name = "stock"

    def __init__(self, folder: Path, pieces: Pieces, decoding: Decoding) -> None:
        self._model = hub.load_model(folder).to(torch_device()).eval()
        self._pieces = pieces
        self._decoding = decoding
        self._not_text = set(pieces.tokeniser.all_special_ids)

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        return by_length(self._search, lines, self._decoding.batch_size)

    def _search(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        decoding, model = self._decoding, self._model
        # The decoder's start takes one position.
        longest = min(decoding.max_length, (position_limit(model) or decoding.max_length + 1) - 1)
        options: dict[str, Any] = {}
        if decoding.beam_size > 1:
            penalty = decoding.alpha if decoding.length_penalty == "avg" else 0.0
            options = {"length_penalty": penalty}
        with torch.inference_mode():
            found = model.generate(
                **source_batch(list(map(self._pieces.ids, lines)), self._pieces, model),
                num_beams=decoding.beam_size,
                num_return_sequences=decoding.n_best,
                max_new_tokens=longest,
                no_repeat_ngram_size=decoding.block_ngram_repeat,
                **options,
            )
        beams = found.view(len(lines), decoding.n_best, -1).tolist()
        return [[self._candidate(ids[1:]) for ids in beam] for beam in beams]

    def _candidate(self, ids: list[int]) -> Candidate:
        tokeniser = self._pieces.tokeniser
        text = tokeniser.convert_ids_to_tokens([n for n in ids if n not in self._not_text])
        return Candidate(text, cut_short=tokeniser.eos_token_id not in ids)
