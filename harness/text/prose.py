"""From running text to passages that a model can rewrite, and back."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# Two neighbours of at most so many words each go to the model together.
SHORT_SENTENCE = 12
# A shorter line with no full stop is a heading, and not the start of a wrapped sentence.
NARROWEST_WRAP = 50

# An indent, and the mark of a list, a quotation or a heading.
_LEAD = re.compile(r"\s*(?:(?:[-*+•>]|#+|\d{1,2}[.)])\s+)?")
_SENTENCE_END = re.compile(r"""[.!?…:][)\]"'”’»]*\s*$""")
# After these, razdel's Russian rules see the end of an English sentence.
_ABBREVIATION = re.compile(
    r"\b(?:Mrs?|Ms|Dr|Prof|St|Mt|No|Gen|Col|Lt|Rev|vs|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|e\.g|i\.e)\.$"
)


class Paragraph(NamedTuple):
    lead: str
    passages: list[str]

    def with_passages(self, passages: Iterable[str]) -> str:
        return self.lead + " ".join(passages)


def unwrap(lines: Iterable[str]) -> Iterator[str]:
    """Joins the lines that break inside a sentence. Every other break is kept."""
    held: list[str] = []
    for line in lines:
        if held and not _runs_on(held[-1], line):
            yield _joined(held)
            held = []
        held.append(line)
    if held:
        yield _joined(held)


def _joined(lines: list[str]) -> str:
    return " ".join([lines[0].rstrip(), *map(str.strip, lines[1:])])


def _runs_on(line: str, following: str) -> bool:
    if not (line.strip() and following.strip()) or _lead(following).strip():
        return False
    is_open = not _SENTENCE_END.search(line[-20:]) and len(line) >= NARROWEST_WRAP
    return following.lstrip()[0].islower() or (is_open and not line.startswith("#"))


def _lead(line: str) -> str:
    return match[0] if (match := _LEAD.match(line)) else ""


def cut(line: str, may_fuse: bool) -> Paragraph:
    lead = _lead(line)
    passages: list[str] = []
    has_room = False
    for sentence in _sentences(line[len(lead) :]):
        is_short = may_fuse and len(sentence.split()) <= SHORT_SENTENCE
        if is_short and has_room:
            passages[-1] += f" {sentence}"
        else:
            passages.append(sentence)
        has_room = is_short and not has_room
    return Paragraph(lead, passages)


def _sentences(text: str) -> list[str]:
    from razdel import sentenize

    spans: list[tuple[int, int]] = []
    for found in sentenize(text) if text else ():
        # It also cuts where there is no space, and joining would put one in.
        goes_on = spans and (
            spans[-1][1] == found.start or _ABBREVIATION.search(text[: spans[-1][1]][-8:])
        )
        spans.append((spans.pop()[0] if goes_on else found.start, found.stop))
    return [text[start:stop] for start, stop in spans]
