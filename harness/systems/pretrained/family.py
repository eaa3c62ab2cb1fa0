"""Batches for a sequence-to-sequence model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.controls.tokens import as_tokens
from harness.support.files import read_json
from harness.systems.pretrained.embeddings import add_controls
from harness.systems.pretrained.hub import transformers
from harness.systems.pretrained.segmenter import PretrainedSegmenter
from harness.systems.pretrained.tensors import check_lengths, output_limit, source_batch
from harness.systems.protocol import CHAIN_FILE
from harness.systems.training.batching import Ids, Pair
from harness.systems.training.families import Batch, on_device, padded


class Seq2SeqFamily:
    def __init__(self, prepared: Path) -> None:
        self.segmenter = PretrainedSegmenter(prepared)
        self.tokeniser = self.segmenter.tokeniser
        self.control_ids: Ids = self.segmenter.ids(self.segmenter.controls)
        self._prepared = prepared

    def ids(self, pieces: Sequence[str]) -> Ids:
        return self.segmenter.ids(pieces)

    def adapt(self, model: Any, own_tokeniser: Any) -> None:
        controls = self.segmenter.controls
        # A model that was fine-tuned with these controls before has learned to read them.
        if not set(controls) <= own_tokeniser.get_vocab().keys():
            add_controls(model, controls, self.control_ids, self._control_counts())
        model.generation_config = self._generation_config(model)

    def start_training(self, model: Any) -> None:
        check_lengths(self._prepared, self.segmenter, model)

    def batch(self, pairs: Sequence[Pair], model: Any) -> Batch:
        targets = [self.segmenter.target_frame.around(target) for _, target in pairs]
        start, width = model.generation_config.decoder_start_token_id, max(map(len, targets))
        shifted = [[start, *target[:-1]] for target in targets]
        inputs = source_batch([source for source, _ in pairs], self.segmenter, model)
        inputs["decoder_input_ids"] = padded(shifted, self.tokeniser.pad_token_id, model.device)
        positions = [n * width + at for n, own in enumerate(targets) for at in range(len(own))]
        labels = [token for target in targets for token in target]
        return Batch(inputs, on_device(positions, model.device), on_device(labels, model.device))

    def greedy(
        self, lines: Sequence[Sequence[str]], max_length: int, model: Any
    ) -> list[list[str]]:
        sources = source_batch(list(map(self.ids, lines)), self.segmenter, model)
        found = model.generate(**sources, max_new_tokens=output_limit(model.config, max_length))
        not_text = set(self.tokeniser.all_special_ids)
        return [
            self.tokeniser.convert_ids_to_tokens([n for n in ids if n not in not_text])
            for ids in found[:, 1:].tolist()
        ]

    def _control_counts(self) -> dict[str, int]:
        """Counts the training pairs that have each control token."""
        return {
            token: count
            for name, buckets in read_json(self._prepared / CHAIN_FILE)["buckets"].items()
            for value, count in buckets
            for token in as_tokens({name: value})
        }

    def _generation_config(self, model: Any) -> Any:
        """Replaces the model's settings, which may set a minimum length or ban repeats."""
        tokeniser, frame = self.tokeniser, self.segmenter.target_frame
        # mBART ends a text with its language, and starts the decoder from that.
        ends_in_language = frame.after[-1:] != [tokeniser.eos_token_id]
        start = frame.after[-1] if ends_in_language else model.config.decoder_start_token_id
        rows = len(model.get_output_embeddings().weight)
        unused = range(min(self.control_ids, default=len(tokeniser)), rows)
        return transformers.GenerationConfig(
            decoder_start_token_id=start,
            forced_bos_token_id=frame.before[0] if frame.before else None,
            eos_token_id=tokeniser.eos_token_id,
            pad_token_id=tokeniser.pad_token_id,
            suppress_tokens=[n for n in (tokeniser.unk_token_id, *unused) if n is not None],
        )
