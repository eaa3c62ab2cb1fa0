"""Finds faults of form: a reply to the input, a broken sentence, or a lost placeholder."""

import re

from harness.documents.pieces import PLACEHOLDER

_QUESTION = re.compile(r"\?(?!\w)")
# How a chat model opens an answer, or introduces its rewrite.
_PREAMBLE = re.compile(
    r"""^(?:sure|certainly|of\ course|okay|sorry|конечно|извините)[,.!]
    | \b(?:rewrit|simplif|simpler|version|перепис|упрощ|вариант)[^.:!?]{0,40}:""",
    re.IGNORECASE | re.VERBOSE,
)
# A full stop before a small letter. A word of up to three letters may be an abbreviation.
_FALSE_STOP = re.compile(r"[^\W\d_]{4}\.\s+[a-zа-яё]")
_OPEN_END = re.compile(r"(?:[,;:–—…-]|\.\.\.|\b(?:an?|the|and|or|but|и|или|но|а)\.?)\s*$")


def is_a_reply(source: str, output: str) -> bool:
    """Says whether a question became a statement, or the model spoke to its user."""
    return _gains(_PREAMBLE, source, output) or bool(
        _QUESTION.search(source) and not _QUESTION.search(output)
    )


def has_a_fragment(source: str, output: str) -> bool:
    """Says whether the rewrite stops in the middle of a sentence, where its input does not."""
    is_cased = not source.islower()
    return _gains(_OPEN_END, source, output) or (is_cased and _gains(_FALSE_STOP, source, output))


def changes_placeholders(source: str, output: str) -> bool:
    """Says whether a document's inline code or formula would be lost or doubled."""
    return sorted(PLACEHOLDER.findall(source)) != sorted(PLACEHOLDER.findall(output))


def _gains(pattern: re.Pattern[str], source: str, output: str) -> bool:
    return len(pattern.findall(output)) > len(pattern.findall(source))
