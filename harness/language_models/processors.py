"""What transformers' `generate` lacks for prompting: a logits processor and a stopping rule."""

from typing import Any

import torch

from harness.support.huggingface import import_transformers

transformers = import_transformers()


class RepeatBlocker:
    """Forbids repeats within the answer. transformers' own would forbid quoting the prompt too."""

    def __init__(self, size: int, prompt_length: int) -> None:
        self._block = transformers.NoRepeatNGramLogitsProcessor(size)
        self._prompt_length = prompt_length

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> Any:
        return self._block(input_ids[:, self._prompt_length :], scores)


class StopAtBlankLine:
    """Stops after one paragraph. `stop_strings` would also stop at a blank line before it."""

    def __init__(self, tokeniser: Any, prompt_length: int) -> None:
        self._tokeniser = tokeniser
        self._prompt_length = prompt_length

    def __call__(self, input_ids: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
        texts = self._tokeniser.batch_decode(input_ids[:, self._prompt_length :])
        return torch.tensor([bool(first_paragraph(t)) for t in texts], device=input_ids.device)


def first_paragraph(text: str) -> str | None:
    """Gives the first paragraph, or None if no blank line has ended it yet."""
    paragraph, blank_line, _ = text.lstrip().partition("\n\n")
    return paragraph if blank_line else None
