"""The guard: it finds each input's first candidate that passes every check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.guard.checker import RewriteChecker
from harness.guard.faults import describe_fault
from harness.support.progress import progress_bar
from harness.systems.generation import Candidate, Request


class Verdict(NamedTuple):
    passed: Candidate | None
    # If none passed, what was wrong with the first, in words that complete "The rewrite …".
    fault: str | None = None


@dataclass(frozen=True)
class CandidateGuard:
    checker: RewriteChecker

    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]]
    ) -> list[Verdict]:
        """Tries one more candidate of each line in each round, since the neural checks are slow."""
        sources = [request.source for request in requests]
        passed: dict[int, Candidate] = {}
        faults: list[dict[str, str | None]] = [{} for _ in requests]
        waiting = dict(enumerate(map(self._passing_the_rules, sources, candidates, faults)))
        with progress_bar("guard", len(requests)) as advance:
            while tried := {line: c for line, rest in waiting.items() if (c := next(rest, None))}:
                advance(len(requests) - len(tried))
                pairs = [(sources[line], candidate.text) for line, candidate in tried.items()]
                for line, fault in zip(tried, self.checker.faults_by_models(pairs), strict=True):
                    faults[line][tried[line].text] = fault
                    if not fault:
                        passed[line] = tried[line]
                        del waiting[line]
        verdicts = []
        for line, own in enumerate(candidates):
            fault = None if line in passed else faults[line].get(own[0].text)
            described = fault and describe_fault(fault, self.checker.direction)
            verdicts.append(Verdict(passed.get(line), described))
        return verdicts

    def _passing_the_rules(
        self, source: str, candidates: Sequence[Candidate], faults: dict[str, str | None]
    ) -> Iterator[Candidate]:
        """Yields each distinct candidate that breaks no rule, and notes the others in `faults`."""
        for candidate in candidates:
            if not (candidate.incident or candidate.text in faults):
                faults[candidate.text] = self.checker.broken_rule(source, candidate.text)
                if not faults[candidate.text]:
                    yield candidate
