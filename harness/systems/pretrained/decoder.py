"""Decoding a fine-tuned model with transformers' own `generate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from harness.config.decoding import HALF_DTYPES, Decoding
from harness.language_models.processors import RepeatBlocker
from harness.language_models.sampler import Sampler
from harness.language_models.scores import Processor, ScoreRecorder
from harness.support.gpus import torch_device
from harness.systems.decoding.batches import decode_in_batches
from harness.systems.decoding.sampling import likeliest_first, sample_seeds
from harness.systems.pretrained import hub
from harness.systems.pretrained.segmenter import PretrainedSegmenter
from harness.systems.pretrained.supported import check_precision
from harness.systems.pretrained.tensors import output_limit, source_batch
from harness.systems.protocol import Hypothesis


class PretrainedDecoder:
    name = "stock"

    def __init__(self, folder: Path, segmenter: PretrainedSegmenter, decoding: Decoding) -> None:
        model = hub.load_model(folder)
        check_precision(model.config, "decode.precision", decoding.precision)
        dtype = getattr(torch, HALF_DTYPES.get(decoding.precision, "float32"))
        self._model = model.to(dtype).to(torch_device()).eval()
        self._segmenter = segmenter
        self._decoding = decoding
        self._not_text = set(segmenter.tokeniser.all_special_ids)

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        return decode_in_batches(self._decode, lines, self._decoding)

    @torch.inference_mode()
    def _decode(self, limit: int, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        model, decoding, count = self._model, self._decoding, self._decoding.n_best
        processors: list[Processor] = []
        options: dict[str, Any] = {}
        if decoding.block_ngram_repeat:
            processors.append(RepeatBlocker(decoding.block_ngram_repeat, 0))
        if decoding.sample:
            processors.append(Sampler(sample_seeds(lines, decoding), decoding))
            lines = [line for line in lines for _ in range(count)]
        elif decoding.beam_size > 1:
            options = {"num_beams": decoding.beam_size, "num_return_sequences": count}
            options["length_penalty"] = decoding.alpha if decoding.length_penalty == "avg" else 0.0
        # It runs after the model's suppressed tokens are forbidden. So, as in the other decoders,
        # tokens that are never written take no share of the probability.
        recorder = ScoreRecorder(processors, options.get("num_beams", 1), prompt_length=1)
        found = model.generate(
            **source_batch(list(map(self._segmenter.ids, lines)), self._segmenter, model),
            max_new_tokens=output_limit(model.config, limit),
            logits_processor=hub.transformers.LogitsProcessorList([recorder]),
            **options,
        )
        scored = list(
            map(self._hypothesis, found[:, 1:].tolist(), recorder.log_probabilities(found))
        )
        beams = [scored[start : start + count] for start in range(0, len(scored), count)]
        return [likeliest_first(own, decoding) for own in beams] if decoding.sample else beams

    def _hypothesis(self, ids: list[int], scores: list[float]) -> Hypothesis:
        tokeniser = self._segmenter.tokeniser
        has_ended = tokeniser.eos_token_id in ids
        length = ids.index(tokeniser.eos_token_id) + 1 if has_ended else len(ids)
        text = tokeniser.convert_ids_to_tokens([n for n in ids if n not in self._not_text])
        return Hypothesis(text, not has_ended, sum(scores[:length]))
