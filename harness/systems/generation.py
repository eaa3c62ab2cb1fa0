"""What a system is: a generator that turns text into scored candidates, and rerankers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from harness.config.decoding import Decoding
from harness.text.masking import Mention


class Rejection(NamedTuple):
    """An earlier answer to a request."""

    text: str
    # What was wrong with it, in words that complete "The rewrite …".
    reason: str
    # Whether it passed the guard and only missed its level, so that a revision can build on it.
    is_faithful: bool = False


class Request(NamedTuple):
    """One input to rewrite. Later releases may add fields."""

    source: str
    # The requested value of each control, as in {"NbChars": 0.8}.
    controls: Mapping[str, float] = {}
    # The names and numbers in the source, if they have been found already.
    mentions: Sequence[Mention] | None = None
    # The CEFR level that the output should have, as "A2".
    level: str | None = None
    # The neighbouring sentences, if the source is a part of a paragraph.
    before: str = ""
    after: str = ""
    # With `decode.revisions`, the answers so far.
    rejected: Sequence[Rejection] = ()


class Candidate(NamedTuple):
    """One possible output, as ordinary text."""

    text: str
    # The model's log-probability of the whole output, where it has one.
    score: float | None = None
    # What went wrong with it, if anything: a key of `rewriting.results.INCIDENTS`.
    incident: str | None = None


class Generator(Protocol):
    def generate(self, requests: Sequence[Request], decoding: Decoding) -> list[list[Candidate]]:
        """Gives the candidates for each request, the best first. No source is blank."""


class Reranker(Protocol):
    def __call__(
        self, requests: Sequence[Request], candidates: Sequence[Sequence[Candidate]], /
    ) -> list[list[Candidate]]:
        """Orders the candidates of each request, the best first, and leaves out any it rejects."""
