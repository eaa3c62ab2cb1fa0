"""The guard: a reranker that keeps the first candidate to pass every check, and no other."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from harness.engines.generation import Candidate, Request
from harness.metrics.rewrite_checks import RewriteChecker


@dataclass(frozen=True)
class GuardReranker:
    checker: RewriteChecker

    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]]
    ) -> list[list[Candidate]]:
        """The neural checks are slow, so each round tries only one more candidate of each line."""
        sources, checker = [request.source for request in requests], self.checker
        chosen: list[list[Candidate]] = [[] for _ in requests]
        waiting = {
            line: deque(c for c in own if not (c.incident or checker.broken_rule(source, c.text)))
            for line, (source, own) in enumerate(zip(sources, candidates, strict=True))
        }
        while tried := {line: queue.popleft() for line, queue in waiting.items() if queue}:
            faults = checker.faults([(sources[line], c.text) for line, c in tried.items()])
            for (line, candidate), fault in zip(tried.items(), faults, strict=True):
                if not fault:
                    chosen[line] = [candidate]
                    del waiting[line]
        return chosen
