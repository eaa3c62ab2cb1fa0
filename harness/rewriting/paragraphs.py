"""Gives a test set's paragraphs to a sentence model in passages, and joins what it writes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from harness.documents.passages import Passage, cut
from harness.rewriting.results import Rewrite
from harness.systems.generation import Candidate, Request
from harness.systems.system import System


@dataclass(frozen=True)
class ModelInputs:
    """What a model is given for some items: the items themselves, or their sentences."""

    requests: Sequence[Request]
    # The text and the passages of each item, if the items were split.
    paragraphs: Sequence[tuple[str, Sequence[Passage]]] | None = None

    def join(self, rewrites: Sequence[Rewrite]) -> list[Rewrite]:
        """Turns the rewrites of `requests` into one rewrite for each item."""
        if self.paragraphs is None:
            return list(rewrites)
        remaining = iter(rewrites)
        return [
            _join(text[: own[0].start] if own else text, list(islice(remaining, len(own))))
            for text, own in self.paragraphs
        ]


def fuses_sentences(system: System) -> bool:
    """Says whether the system gets two short sentences together, so that it can make them one."""
    return system.experiment.direction == "embellish"


def model_inputs(system: System, items: Sequence[Request], are_paragraphs: bool) -> ModelInputs:
    """Splits paragraphs into sentences, unless the system reads them whole."""
    if not are_paragraphs or system.reads_paragraphs:
        return ModelInputs(items)
    return split_items(items, system.language, fuses_sentences(system))


def split_items(items: Sequence[Request], language: str, may_fuse: bool) -> ModelInputs:
    """Splits as `rewrite` splits a document. A passage keeps its item's controls and level."""
    paragraphs = [
        (text, cut(text, language, lambda *_: may_fuse) if _is_prose(text) else [])
        for text in (item.source for item in items)
    ]
    requests = []
    for item, (text, passages) in zip(items, paragraphs, strict=True):
        sources = (text[passage.start : passage.end] for passage in passages)
        # The item's mentions are positions in its whole text, so a passage needs its own.
        own = [item if s == text else item._replace(source=s, mentions=None) for s in sources]
        requests += with_neighbours(own)
    return ModelInputs(requests, paragraphs)


def with_neighbours(paragraph: Sequence[Request]) -> list[Request]:
    """Gives each passage of a paragraph the one before it and the one after it, as context."""
    sources = ["", *(request.source for request in paragraph), ""]
    return [r._replace(before=sources[n], after=sources[n + 2]) for n, r in enumerate(paragraph)]


def _is_prose(item: str) -> bool:
    """A blank item, a rule, a heading, a table's row and a code fence are copied."""
    return any(map(str.isalnum, item)) and not item.lstrip().startswith(("#", "|", "```"))


def _join(lead: str, sentences: Sequence[Rewrite]) -> Rewrite:
    """The paragraph's nth candidate has each sentence's nth, or its last if it has fewer."""
    chosen = [Candidate(sentence.text, None, sentence.incident) for sentence in sentences]
    ranked = [s.candidates or [fallback] for s, fallback in zip(sentences, chosen, strict=True)]
    candidates = [
        _join_candidates(lead, [own[min(rank, len(own) - 1)] for own in ranked])
        for rank in range(max(map(len, ranked), default=1))
    ]
    text, _, incident = _join_candidates(lead, chosen)
    return Rewrite(text, incident, candidates)


def _join_candidates(lead: str, sentences: Sequence[Candidate]) -> Candidate:
    """Log-probabilities add up, and the first incident of any sentence is the paragraph's."""
    scores = [sentence.score for sentence in sentences if sentence.score is not None]
    text = " ".join(sentence.text for sentence in sentences if sentence.text)
    return Candidate(
        lead + re.sub("(?<=[。！？]) ", "", text),  # Chinese and Japanese put no space there.
        sum(scores) if scores and len(scores) == len(sentences) else None,
        next((sentence.incident for sentence in sentences if sentence.incident), None),
    )
