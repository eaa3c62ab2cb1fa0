"""Batches for a decoder-only model, whose loss is taken on the answer alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Prefix

from harness.config.controls import Controls
from harness.support.errors import UserError
from harness.support.files import stored_lines
from harness.support.huggingface import import_transformers
from harness.systems.chat import packing
from harness.systems.chat.chain import ChatChain
from harness.systems.training.batching import Ids, Pair
from harness.systems.training.families import Batch, on_device, padded

transformers = import_transformers()


class ChatFamily:
    control_ids: Ids = ()

    def __init__(self, prepared: Path, controls: Controls) -> None:
        self.segmenter = ChatChain(prepared, controls)
        self.tokeniser = self.segmenter.tokeniser
        self._prepared = prepared
        self._end = self.segmenter.end_of_turn()
        self._instruction_length = self.segmenter.instruction_length()

    def ids(self, pieces: Sequence[str]) -> Ids:
        return list(map(int, pieces))

    def adapt(self, model: Any, own_tokeniser: Any) -> None:
        """Replaces the model's generation settings, which may sample or penalise repeats."""
        model.generation_config = transformers.GenerationConfig(
            bos_token_id=self.tokeniser.bos_token_id,
            eos_token_id=list(dict.fromkeys([self._end, self.tokeniser.eos_token_id])),
            pad_token_id=self.tokeniser.pad_token_id,
        )

    def start_training(self, model: Any) -> None:
        longest = max(self._longest_pair(split) for split in ("train", "valid"))
        if longest > (limit := _context(model) or longest):
            raise UserError(
                f"A prompt and its answer have {longest} subwords, and the model reads at most "
                f"{limit}. Lower data.filters.max_subwords, and split any such line of the "
                "validation set."
            )
        if packing.can_pack(model.config):
            model.set_attn_implementation(packing.ATTENTION)

    def batch(self, pairs: Sequence[Pair], model: Any) -> Batch:
        device, texts = model.device, [[*prompt, *answer] for prompt, answer in pairs]
        if packing.can_pack(model.config):
            shared = min(Prefix.similarity(texts[0], list(prompt[:-1])) for prompt, _ in pairs)
            inputs, ends = packing.pack(texts, min(shared, self._instruction_length), device)
        else:
            inputs = {
                "input_ids": padded(texts, self.tokeniser.pad_token_id, device),
                "attention_mask": padded([[1] * len(text) for text in texts], 0, device),
            }
            ends = [n * max(map(len, texts)) + len(text) for n, text in enumerate(texts)]
        # The prompt's last token predicts the answer's first, and the answer's last its end.
        targets = [[*answer, self._end] for _, answer in pairs]
        spans = (range(end - len(own), end) for end, own in zip(ends, targets, strict=True))
        positions = on_device([at for span in spans for at in span], device)
        return Batch(inputs, positions, on_device([n for own in targets for n in own], device))

    def greedy(
        self, lines: Sequence[Sequence[str]], max_length: int, model: Any
    ) -> list[list[str]]:
        prompts = {"input_ids": list(map(self.ids, lines))}
        inputs = self.tokeniser.pad(prompts, padding_side="left", return_tensors="pt")
        width = inputs["input_ids"].shape[1]
        limit = min(max_length, (_context(model) or width + max_length) - width)
        found = model.generate(**inputs.to(model.device), max_new_tokens=max(limit, 1))
        return [list(map(str, ids)) for ids in found[:, width:].tolist()]

    def _longest_pair(self, split: str) -> int:
        sides = (stored_lines(self._prepared / f"{split}.{side}") for side in ("src", "tgt"))
        return max(len(" ".join(pair).split()) for pair in zip(*sides, strict=True))


def _context(model: Any) -> int | None:
    return getattr(model.config, "max_position_embeddings", None)
