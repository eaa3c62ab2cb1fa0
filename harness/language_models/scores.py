"""Takes the scores of `generate`'s outputs from the search itself, with no further pass."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

Processor = Callable[[Tensor, Tensor], Tensor]


class ScoreRecorder:
    """A logits processor that notes the log-probability of each token that the search may choose.

    transformers gives scores only if it keeps the logits of every step, which takes gigabytes.
    `processors` forbid tokens after the scores are noted, so that they change no score.
    """

    def __init__(
        self, processors: Sequence[Processor], beams: int, prompt_length: int, end_tokens: int = 1
    ) -> None:
        self._processors = processors
        self._beams = beams
        # The prompt's last token is kept in front of each hypothesis, so that none is empty.
        self._first = prompt_length - 1
        # transformers considers so many continuations of an input at each step.
        self._width = (1 + max(1, end_tokens)) * beams
        self._steps: list[tuple[Tensor, Tensor, Tensor]] = []

    def __call__(self, input_ids: Tensor, logits: Tensor) -> Tensor:
        log_probabilities = logits.float().log_softmax(dim=1)
        for process in self._processors:
            logits = process(input_ids, logits)
        tokens = logits.topk(min(self._width, logits.shape[1])).indices
        hypotheses = input_ids[:, self._first :].clone()
        self._steps.append((hypotheses, tokens, log_probabilities.gather(1, tokens)))
        return logits

    def log_probabilities(self, found: Tensor) -> list[list[float]]:
        """Scores each token after the prompt, in `generate`'s result. Padding gets any value."""
        inputs = len(self._steps[0][0]) // self._beams
        outputs = found[:, self._first :].unflatten(0, (inputs, -1))
        first_rows = torch.arange(inputs, device=found.device)[:, None] * self._beams
        columns = []
        for hypotheses, tokens, scores in self._steps[: outputs.shape[2] - 1]:
            length = hypotheses.shape[1]
            beams = hypotheses.unflatten(0, (inputs, 1, -1))
            is_parent = (outputs[:, :, None, :length] == beams).all(dim=3)
            rows = (first_rows + is_parent.int().argmax(dim=2)).flatten()
            is_written = tokens[rows] == outputs[:, :, length].reshape(-1, 1)
            # A token that was not noted must have tied with the last one that was.
            is_written[:, -1] = True
            columns.append(scores[rows].gather(1, is_written.int().argmax(dim=1, keepdim=True)))
        scored: list[list[float]] = torch.cat(columns, dim=1).tolist()
        return scored
