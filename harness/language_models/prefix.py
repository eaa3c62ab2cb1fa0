"""Reads the instruction and the examples once, since they are most of every prompt."""

from collections.abc import Sequence
from copy import deepcopy
from inspect import signature
from typing import Any

import torch
from rapidfuzz.distance import Prefix

from harness.support.huggingface import import_transformers

transformers = import_transformers()

# Others may have a sliding window or a recurrent state, which cannot skip padding in a prompt.
TESTED_MODELS = ("gpt2", "llama", "qwen2", "qwen3")


class SharedPrefix:
    """Keeps a decoder-only model's keys and values for the tokens that prompts begin with."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.tokens: list[int] = []
        self._cache = transformers.DynamicCache()
        # transformers has renamed this argument.
        is_renamed = "cache" in signature(model.forward).parameters
        self._keyword = "cache" if is_renamed else "past_key_values"
        has_window = getattr(model.config, "sliding_window", None)
        self.is_usable = model.config.model_type in TESTED_MODELS and not has_window

    def update(self, prompts: Sequence[list[int]]) -> list[int]:
        """Moves to what these prompts share, and reads only the tokens that are new."""
        if not self.is_usable:
            return []
        # The last token is left for `generate` to read.
        shared = prompts[0][: min(Prefix.similarity(prompts[0], own[:-1]) for own in prompts)]
        known = Prefix.similarity(shared, self.tokens)
        if known < len(self.tokens):
            self._cache.crop(known - len(self.tokens))
        # A pass that runs out of memory leaves its cache half written, so that must not be kept.
        cache, self._cache, self.tokens = self._cache, transformers.DynamicCache(), []
        if new := shared[known:]:
            ids = torch.tensor([new], device=self._model.device)
            self._model.base_model(input_ids=ids, use_cache=True, **{self._keyword: cache})
        self._cache, self.tokens = cache, shared
        return shared

    def arguments(self, rows: int) -> dict[str, Any]:
        """Gives the model's arguments for a batch that goes on from the prefix."""
        if not self.tokens:
            return {self._keyword: transformers.DynamicCache()}
        cache = deepcopy(self._cache)
        cache.batch_repeat_interleave(rows)
        return {self._keyword: cache}
