"""Greedy decoding of a decoder-only model on the CPU, with each input as a draft of its answer.

A CPU spends most of a pass on fetching the weights, so a few more tokens cost little. transformers
has this as prompt lookup, but only for one prompt at a time. Here the tokens of all prompts stand
in one sequence, and a mask shows each token only its own prompt and answer. So the shared prefix
is stored once, nothing is padded, and a finished answer costs nothing more.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from harness.language_models.drafts import Alignment, draft, follow
from harness.language_models.prefix import SharedPrefix

# Attention over one sequence grows with the square of its length. Prompts that have more tokens
# than this between them, apart from their shared prefix, are left to `generate`.
MOST_PROMPT_TOKENS = 1536
# The fixed cost of a pass. Reading one token costs 1.
COST_OF_A_PASS = 18
# The owner of a cached token is the number of its answer, or one of these.
SHARED, REJECTED = -1, -2


@dataclass
class Writing:
    """An answer in progress."""

    source: Sequence[int]
    # The tokens that the model has yet to read, and the position of the first.
    unread: list[int]
    position: int
    tokens: list[int] = field(default_factory=list)
    log_probabilities: list[float] = field(default_factory=list)
    alignment: Alignment = field(default_factory=Alignment)
    draft: Sequence[int] = ()

    def accept(self, predictions: Sequence[tuple[int, float]], ends: Collection[int]) -> int:
        """Takes the predictions up to the first that leaves the draft, and counts them."""
        before = len(self.tokens)
        for (token, score), drafted in zip(predictions, [*self.draft, None], strict=True):
            self.tokens.append(token)
            self.log_probabilities.append(score)
            self.alignment = follow(self.alignment, self.source, self.tokens)
            if token != drafted or token in ends:
                break
        count = len(self.tokens) - before
        self.position += len(self.unread) + count - 1
        self.unread = self.tokens[-1:]
        return count


def write_with_drafts(
    model: Any,
    prefix: SharedPrefix,
    rests: Sequence[list[int]],
    sources: Sequence[Sequence[int]],
    ends: Collection[int],
    max_length: int,
) -> list[Writing]:
    """`rests` are the prompts after the prefix, and the drafts are copied from `sources`."""
    start, cache = len(prefix.tokens), prefix.arguments(1)
    answers = [Writing(source, rest, start) for source, rest in zip(sources, rests, strict=True)]
    running, owners = dict(enumerate(answers)), [SHARED] * start
    while running:
        scale = math.log1p(COST_OF_A_PASS / len(running))
        tokens, positions, asked, draft_ends = list[int](), list[int](), list[int](), []
        for number, answer in running.items():
            room = max_length - len(answer.tokens) - 1
            answer.draft = draft(answer.alignment, answer.source, not answer.tokens, scale)[:room]
            read = [*answer.unread, *answer.draft]
            tokens += read
            positions += range(answer.position, answer.position + len(read))
            asked += range(len(tokens) - len(answer.draft) - 1, len(tokens))
            owners += [number] * len(read)
            draft_ends.append(len(owners))
        logits = model(
            input_ids=torch.tensor([tokens]),
            position_ids=torch.tensor([positions]),
            attention_mask=_mask(torch.tensor(owners), len(tokens), model.dtype),
            logits_to_keep=torch.tensor(asked),
            use_cache=True,
            **cache,
        ).logits[0]
        best = logits.argmax(dim=1, keepdim=True)
        scores = logits.float().log_softmax(dim=1).gather(1, best)
        predictions = list(zip(best[:, 0].tolist(), scores[:, 0].tolist(), strict=True))
        for (number, answer), end in zip(list(running.items()), draft_ends, strict=True):
            count = len(answer.draft) + 1
            rejected = count - answer.accept(predictions[:count], ends)
            owners[end - rejected : end] = [REJECTED] * rejected
            del predictions[:count]
            if answer.tokens[-1] in ends or len(answer.tokens) >= max_length:
                del running[number]
    return answers


def _mask(owners: Tensor, new_tokens: int, dtype: torch.dtype) -> Tensor:
    """Gives the additive mask of attention for the last tokens of the sequence."""
    is_own = (owners == owners[-new_tokens:, None]) | (owners == SHARED)
    is_visible = is_own.tril(len(owners) - new_tokens)
    mask = torch.zeros(is_visible.shape, dtype=dtype)
    return mask.masked_fill_(~is_visible, torch.finfo(dtype).min)[None, None]
