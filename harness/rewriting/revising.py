"""Sends an answer that fails a check back to the model, with the reason."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.rewriting.levels import LevelCheck
from harness.rewriting.results import Rewrite
from harness.support.progress import in_batches
from harness.systems.generation import Rejection, Request

Attempt = Callable[[Sequence[Request]], list[Rewrite]]


@dataclass(frozen=True)
class Reviser:
    # The most revisions of one input.
    rounds: int
    levels: LevelCheck
    # How many inputs to send between two steps of a progress bar.
    lines_at_once: int

    def __call__(
        self, requests: Sequence[Request], rewrites: Sequence[Rewrite], attempt: Attempt
    ) -> list[Rewrite]:
        """`rewrites` are the first answers. `attempt` generates and checks further ones."""
        attempts = [[rewrite] for rewrite in rewrites]
        waiting = dict(enumerate(requests))
        for _ in range(self.rounds):
            waiting = {
                line: request._replace(rejected=(*request.rejected, rejection))
                for line, request in waiting.items()
                if (rejection := self._rejection(request, attempts[line][-1]))
                # A model that repeats a rejected answer is not asked again.
                and rejection not in request.rejected
            }
            revised = in_batches("revise", attempt, list(waiting.values()), self.lines_at_once)
            for line, rewrite in zip(waiting, revised, strict=True):
                attempts[line].append(rewrite)
        return list(map(self._best, requests, attempts))

    def _rejection(self, request: Request, rewrite: Rewrite) -> Rejection | None:
        if rewrite.incident:
            if not rewrite.fault or self.levels.is_met(request.source, request.level):
                return None
            return Rejection(rewrite.candidates[0].text, rewrite.fault)
        fault = self.levels.fault(rewrite.text, request.level)
        return Rejection(rewrite.text, fault, is_faithful=True) if fault else None

    def _best(self, request: Request, attempts: Sequence[Rewrite]) -> Rewrite:
        """Of the answers that passed the guard, takes the one that is nearest to the level."""
        best = min(
            (attempt for attempt in attempts if not attempt.incident),
            key=lambda attempt: self.levels.miss(attempt.text, request.level),
            default=attempts[0],
        )
        return best._replace(candidates=[c for attempt in attempts for c in attempt.candidates])
