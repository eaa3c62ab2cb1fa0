"""The built-in rerankers, apart from the guard."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.controls.accuracy import control_errors
from harness.controls.measurer import ControlMeasurer
from harness.engines.generation import Candidate, Request


@dataclass(frozen=True)
class ControlReranker:
    """Puts first the candidate whose measured attributes are nearest to the requested values."""

    measurer: ControlMeasurer

    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]]
    ) -> list[list[Candidate]]:
        return list(map(self._order, requests, candidates))

    def _order(self, request: Request, candidates: Sequence[Candidate]) -> list[Candidate]:
        texts = [candidate.text for candidate in candidates]
        errors = control_errors(self.measurer, request.source, texts, dict(request.controls))
        # Candidates with equal errors stay in the model's order.
        return [candidates[n] for n in sorted(range(len(texts)), key=errors.__getitem__)]
