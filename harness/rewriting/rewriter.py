"""Rewriting a batch of inputs: generating candidates, reranking them, and choosing one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.config.decoding import Decoding
from harness.rewriting.guard import Verdict
from harness.rewriting.results import Rewrite
from harness.rewriting.revising import Reviser
from harness.support.errors import UserError
from harness.support.progress import in_batches
from harness.systems.generation import Candidate, Request, Reranker
from harness.systems.system import LoadedGenerator
from harness.text.unicode import squeeze

# With these incidents the model gave no rewrite of the line, so there is nothing to rerank.
_NOT_DECODED = ("too_long", "unfamiliar", "looped", "refused", "echoed")


@dataclass(frozen=True)
class Chooser:
    """Chooses each input's output among its candidates."""

    rerankers: Mapping[str, Reranker]
    guard: Callable[[Sequence[Request], Sequence[Sequence[Candidate]]], list[Verdict]] | None

    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]]
    ) -> list[Rewrite]:
        ranked = {
            line: own
            for line, own in enumerate(candidates)
            if requests[line].source.strip() and own[0].incident not in _NOT_DECODED
        }
        for name, reranker in self.rerankers.items():
            ranked |= _rerank(reranker, name, requests, ranked)
        verdicts, rewrites = {}, []
        if self.guard:
            left = {line: own for line, own in ranked.items() if own}
            found = self.guard([requests[line] for line in left], list(left.values()))
            verdicts = dict(zip(left, found, strict=True))
        for line, request in enumerate(requests):
            own = ranked.get(line, candidates[line])
            best, fault = verdicts.get(line) or Verdict(own[0] if own else None)
            best = best or Candidate(request.source, None, "guarded" if own else "rejected")
            rewrites.append(Rewrite(best.text, best.incident, own, fault))
        return rewrites


@dataclass(frozen=True)
class Rewriter:
    loaded: LoadedGenerator
    decoding: Decoding
    choose: Chooser
    revise: Reviser

    def generate(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        """Gives at least one candidate for each request."""
        # A blank never reaches the generator, which would invent a sentence for it.
        filled = [request for request in requests if request.source.strip()]
        generated = self.loaded.generator.generate(filled, self.decoding) if filled else []
        found = iter(_checked(generated, len(filled), "The generator"))
        return [
            (next(found) or [Candidate("", None, "empty")])
            if r.source.strip()
            else [Candidate(r.source)]
            for r in requests
        ]

    def attempt(self, requests: Sequence[Request]) -> list[Rewrite]:
        return self.choose(requests, self.generate(requests))

    def choose_and_revise(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]]
    ) -> list[Rewrite]:
        return self.revise(requests, self.choose(requests, candidates), self.attempt)

    def __call__(self, requests: Sequence[Request]) -> list[Rewrite]:
        candidates = in_batches("rewrite", self.generate, requests, self.loaded.lines_at_once)
        return self.choose_and_revise(requests, list(candidates))


def _rerank(
    reranker: Reranker,
    name: str,
    requests: Sequence[Request],
    candidates: Mapping[int, Sequence[Candidate]],
) -> dict[int, list[Candidate]]:
    """Reranks the lines that still have candidates. Both mappings are by line number."""
    left = {line: list(own) for line, own in candidates.items() if own}
    reranked = reranker([requests[line] for line in left], list(left.values())) if left else []
    return dict(zip(left, _checked(reranked, len(left), name), strict=True))


def _checked(given: Any, count: int, name: str) -> list[list[Candidate]]:
    """A plug-in may give anything, and line N of the output must belong to line N of the input."""
    is_list = isinstance(given, Sequence) and len(given) == count
    if not (is_list and all(map(_are_candidates, given))):
        raise UserError(
            f"{name} must give a list with a list of Candidate(text, score) for each of its "
            f"{count} requests. It gave {str(given)[:80]}"
        )
    return [list(map(_tidy, own)) for own in given]


def _are_candidates(given: object) -> bool:
    return isinstance(given, Sequence) and all(
        isinstance(own, Candidate) and isinstance(own.text, str) for own in given
    )


def _tidy(candidate: Candidate) -> Candidate:
    text, score, incident = candidate
    if incident not in (*_NOT_DECODED, "invented_placeholder"):
        text = squeeze(text)
    return Candidate(
        text, None if score is None else float(score), incident or (None if text else "empty")
    )
