"""Beam search for one sentence, with two ways to save work. It calls no model itself.

Drafts. A rewrite is mostly its input. So the model reads a stretch of the input after each
hypothesis, and predicts the next token at every position of that draft in one pass. Drafts change
how many passes the search takes, and never what it finds. With a beam of one, this is the
input-guided aggressive decoding of Sun, Ge, Wei and Wang (2021).

Exact pruning. Log-probabilities only fall, so if the search stops when its likeliest hypothesis
ends, then nothing below that hypothesis's total can win. A greedy search estimates the total, and
a second search drops whatever falls below the estimate. If the second search dropped something
that lies above its own total, a third search drops nothing.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, filterfalse, islice
from operator import itemgetter
from typing import NamedTuple

from harness.language_models.drafts import Alignment, draft, follow
from harness.systems.decoding.rules import Finished, Ids, Rules

# The same hypothesis can score this much lower in another batch.
ROUNDING = 1e-3


class Prediction(NamedTuple):
    """The likeliest next tokens, the best first."""

    tokens: list[int]
    log_probabilities: list[float]


class Continuation(NamedTuple):
    """Tokens for the model to read, at the end of a sequence whose beginning it has cached."""

    tokens: Ids
    # The cache slot of each position in the whole sequence, those of `tokens` included.
    slots: Ids


@dataclass(slots=True)
class Path:
    """A live hypothesis, with what the model has predicted for it and for its draft."""

    ids: Ids
    log_probability: float
    alignment: Alignment
    slots: Ids = ()
    draft: Ids = ()
    # One after `ids`, and one after each token of the draft. Empty until the model has read them.
    predictions: Sequence[Prediction] = ()


class BeamSearch:
    """Call `ask` and `tell` in turn until `is_done`, and then `best`.

    Drafts are copied from `source`, so an empty one turns them off.
    """

    def __init__(self, source: Sequence[int], max_length: int, rules: Rules) -> None:
        self._source = source
        self._max_length = min(max_length, rules.longest_output)
        self._rules = rules
        self._start(floor=math.inf if rules.allows_exact_pruning else -math.inf)

    def _start(self, floor: float) -> None:
        """Begins a search that drops all below `floor`, except for the likeliest hypothesis."""
        self._floor = floor
        self._beam = [Path(self._rules.start, 0, Alignment())]
        self._finished: list[Finished] = []
        self._best_has_ended = False
        self._best_dropped = -math.inf

    @property
    def is_done(self) -> bool:
        return not self._beam

    def waiting(self) -> int:
        """Counts the hypotheses that need the model's predictions."""
        return sum(not path.predictions for path in self._beam)

    def ask(self, draft_scale: float) -> list[Continuation]:
        """Gives what the model must read for the search to go on.

        Each draft has `draft_scale` times as many tokens as are expected to be copied next.
        """
        taken = set[int]().union(*(path.slots for path in self._beam))
        free, continuations = filterfalse(taken.__contains__, count()), []
        for path in self._beam:
            if not path.predictions:
                room = max(0, self._max_length - len(path.ids))
                path.draft = draft(path.alignment, self._source, not path.slots, draft_scale)[:room]
                tokens = path.ids[len(path.slots) :] + path.draft
                path.slots = (*path.slots, *islice(free, len(tokens)))
                continuations.append(Continuation(tokens, path.slots))
        return continuations

    def tell(self, predictions: Iterator[list[Prediction]]) -> None:
        """Takes the predictions for each continuation, and searches as far as they reach."""
        for path in self._beam:
            if not path.predictions:
                path.predictions = next(predictions)[-1 - len(path.draft) :]
        while self._beam and all(path.predictions for path in self._beam):
            self._step()

    def best(self) -> list[Finished]:
        return self._rules.rank(self._finished)[: self._rules.decoding.n_best]

    def _step(self) -> None:
        rules, width = self._rules, self._rules.decoding.beam_size
        candidates = [
            (path.log_probability + score, token, path)
            for path in self._beam
            for token, score in zip(*path.predictions[0], strict=True)
        ]
        candidates.sort(key=itemgetter(0), reverse=True)
        best, best_token, best_path = candidates[0]
        floor = max(min(self._floor, best), best - rules.margin)
        is_last_step = len(best_path.ids) >= self._max_length
        self._beam = []
        for rank, (total, token, path) in enumerate(candidates[: rules.candidates]):
            if total < floor:
                self._best_dropped = max(self._best_dropped, total)
                break
            if token == rules.end or is_last_step:
                if rank < width:
                    self._finished.append((total, (*path.ids, token)))
            elif len(self._beam) < width:
                self._beam.append(self._extend(path, token, total))
        best_ends_now = best_token == rules.end or is_last_step
        self._best_has_ended |= best_ends_now
        if rules.is_over(len(self._finished), best_ends_now, self._best_has_ended):
            self._beam = []
            if rules.allows_exact_pruning and self._best_dropped > best:
                was_greedy = self._floor == math.inf
                self._start(floor=best - ROUNDING if was_greedy else -math.inf)

    def _extend(self, path: Path, token: int, total: float) -> Path:
        ids = (*path.ids, token)
        alignment = follow(path.alignment, self._source, ids) if self._source else path.alignment
        if path.draft[:1] == (token,):
            return Path(ids, total, alignment, path.slots, path.draft[1:], path.predictions[1:])
        return Path(ids, total, alignment, path.slots[: len(path.ids)])
