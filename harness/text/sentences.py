"""Splitting text into sentences: English with pySBD, and other languages with razdel."""

import re
from collections.abc import Iterator
from itertools import pairwise

# Abbreviations that pySBD takes for the end of a sentence.
_ABBREVIATION = re.compile(r"\b(?:approx|ca|resp|excl|incl)\.\s+$")


def split_sentences(text: str, language: str) -> list[str]:
    """Cuts only at spaces, and loses nothing but those."""
    found = _english(text) if language == "en" else _razdel(text)
    cuts = [
        at
        for at in found
        if text[at - 1 : at].isspace() and not _ABBREVIATION.search(text[max(0, at - 20) : at])
    ]
    return list(filter(None, (text[a:b].strip() for a, b in pairwise([0, *cuts, len(text)]))))


def _english(text: str) -> Iterator[int]:
    """Yields where each sentence starts. pySBD's own sentences can leave out parts of the text."""
    from pysbd import Segmenter

    return (span.start for span in Segmenter("en", char_span=True).segment(text))


def _razdel(text: str) -> Iterator[int]:
    from razdel import sentenize

    return (sentence.start for sentence in sentenize(text))
