"""The default guard of an English embellisher, as the harness runs it."""

from typing import Any
from unittest.mock import patch

from benchmarks.contestants.timing import serve, time_decoding
from harness.config.guard import Guard
from harness.guard.checker import RewriteChecker
from harness.rewriting.guard import CandidateGuard
from harness.store.workspace import Workspace
from harness.systems.generation import Candidate, Request


def main(**task: Any) -> dict[str, Any]:
    checker = RewriteChecker(Guard(), "en", "embellish", Workspace.open().hub)

    def guard(lines: list[tuple[str, list[str]]]) -> list[str]:
        requests = [Request(source) for source, _ in lines]
        candidates = [list(map(Candidate, own or [source])) for source, own in lines]
        verdicts = zip(CandidateGuard(checker)(requests, candidates), requests, strict=True)
        return [passed.text if passed else request.source for (passed, _), request in verdicts]

    # The peer computes in fp32, so the guard must not take the bf16 of a processor that has it.
    with patch("harness.metrics.neural.has_bf16", return_value=False):
        return time_decoding(guard, **task)


if __name__ == "__main__":
    serve(main)
