"""Cuts a paragraph into passages: the sentence or two that a model gets as one input."""

import re
from collections.abc import Callable
from typing import NamedTuple

from harness.text.sentences import split_sentences
from harness.text.unicode import composed, squeeze

# Two neighbouring sentences of at most so many words each may go to the model together.
SHORT_SENTENCE = 12

# An indent, and a list or quotation mark that was typed as text.
_LEAD = re.compile(r"\s*(?:(?:[-*+•>]|(?:\d{1,2}|[a-z])[.)])\s+)?")


class Passage(NamedTuple):
    """A slice of a paragraph."""

    paragraph: str
    start: int
    end: int
    sentences: int = 1

    @property
    def source(self) -> str:
        """The input for the model, on one line."""
        return squeeze(composed(self.paragraph[self.start : self.end]))


def cut(paragraph: str, language: str, may_fuse: Callable[[int, int], bool]) -> list[Passage]:
    """Gives a passage for each sentence, or for two short ones if `may_fuse` their gap."""
    passages: list[Passage] = []
    end, has_room = lead.end() if (lead := _LEAD.match(paragraph)) else 0, False
    # The splitters take a line break for the end of a sentence.
    one_line = re.sub(r"\s", " ", paragraph)
    for sentence in split_sentences(one_line[end:], language):
        gap, start = end, one_line.index(sentence, end)
        end = start + len(sentence)
        is_short = len(sentence.split()) <= SHORT_SENTENCE
        if is_short and has_room and may_fuse(gap, start):
            passages[-1], has_room = passages[-1]._replace(end=end, sentences=2), False
        else:
            passages.append(Passage(paragraph, start, end))
            has_room = is_short
    return passages
