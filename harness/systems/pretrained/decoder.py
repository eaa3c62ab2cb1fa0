"""Decoding a fine-tuned model with transformers' own `generate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from harness.config.decoding import Decoding
from harness.language_models.sampler import Sampler
from harness.support.gpus import torch_device
from harness.systems.decoding.sampling import likeliest_first, sample_seeds
from harness.systems.pretrained import hub
from harness.systems.pretrained.segmenter import PretrainedSegmenter
from harness.systems.pretrained.tensors import output_limit, source_batch
from harness.systems.protocol import Hypothesis
from harness.systems.training.batching import by_length


class PretrainedDecoder:
    name = "stock"

    def __init__(self, folder: Path, segmenter: PretrainedSegmenter, decoding: Decoding) -> None:
        self._model = hub.load_model(folder).to(torch_device()).eval()
        self._segmenter = segmenter
        self._decoding = decoding
        self._not_text = set(segmenter.tokeniser.all_special_ids)

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        decode = self._sample if self._decoding.sample else self._search
        return by_length(decode, lines, self._decoding.batch_size)

    def _search(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        decoding = self._decoding
        options: dict[str, Any] = {}
        if decoding.beam_size > 1:
            options["length_penalty"] = decoding.alpha if decoding.length_penalty == "avg" else 0.0
        found = self._generate(
            lines, num_beams=decoding.beam_size, num_return_sequences=decoding.n_best, **options
        )
        return list(map(self._hypotheses, lines, found.split(decoding.n_best)))

    def _sample(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        decoding = self._decoding
        sampler = Sampler(sample_seeds(lines, decoding), decoding)
        found = self._generate(
            [line for line in lines for _ in range(decoding.n_best)],
            logits_processor=hub.transformers.LogitsProcessorList([sampler]),
        )
        samples = map(self._hypotheses, lines, found.split(decoding.n_best))
        return [likeliest_first(own, decoding) for own in samples]

    @torch.inference_mode()
    def _generate(self, lines: Sequence[Sequence[str]], **options: Any) -> Any:
        model, max_length = self._model, self._decoding.output_limit(max(map(len, lines)))
        return model.generate(
            **source_batch(list(map(self._segmenter.ids, lines)), self._segmenter, model),
            max_new_tokens=output_limit(model.config, max_length),
            no_repeat_ngram_size=self._decoding.block_ngram_repeat,
            **options,
        )

    @torch.inference_mode()
    def _hypotheses(self, line: Sequence[str], beam: torch.Tensor) -> list[Hypothesis]:
        """Scores one line's outputs in a second pass, since `generate` would keep all logits."""
        tokeniser, hypotheses = self._segmenter.tokeniser, []
        sources = source_batch(
            [self._segmenter.ids(line)] * len(beam), self._segmenter, self._model
        )
        logits = self._model(**sources, decoder_input_ids=beam[:, :-1], use_cache=False).logits
        # As in the other decoders, tokens that are never written take no share of the probability.
        logits[..., self._model.generation_config.suppress_tokens or []] = -torch.inf
        scores = logits.log_softmax(dim=2).gather(2, beam[:, 1:, None])[..., 0]
        for ids, own in zip(beam[:, 1:].tolist(), scores.tolist(), strict=True):
            has_ended = tokeniser.eos_token_id in ids
            length = ids.index(tokeniser.eos_token_id) + 1 if has_ended else len(ids)
            text = tokeniser.convert_ids_to_tokens([n for n in ids if n not in self._not_text])
            hypotheses.append(Hypothesis(text, not has_ended, sum(own[:length])))
        return hypotheses
