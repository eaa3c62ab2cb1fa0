"""Noticing a system whose outputs are often empty, cut short or copies of their inputs.

Its scores mislead: SARI rewards any deletion, and BLEU and BERTScore reward copying.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from harness.metrics.metric import Line
from harness.metrics.tokens import tokens

EMPTY, CUT_SHORT, COPIES = "empty", "cut short", "copies of the input"
# A system is flagged from these shares of its outputs upwards.
FLAGGED_FROM = {EMPTY: 0.05, CUT_SHORT: 0.2, COPIES: 0.3}
# An output is cut short below this share of the length of its input and of every reference,
SHORT_RATIO = 0.4
# and below this share of its input if it also stops in the middle of a sentence.
UNFINISHED_RATIO = 0.9

_SENTENCE_END = re.compile(r"[.!?…。！？।؟]\W*$")


def frequent_faults(lines: Iterable[Line]) -> dict[str, float]:
    """Gives the share of the outputs that have each fault, where that is enough for a flag."""
    counts = Counter(_fault(line) for line in lines if line.source)
    shares = {fault: counts[fault] / counts.total() for fault in FLAGGED_FROM if counts[fault]}
    return {fault: share for fault, share in shares.items() if share >= FLAGGED_FROM[fault]}


def describe_faults(faults: Mapping[str, float]) -> list[str]:
    """Gives a phrase for each, such as '100% of the outputs are empty'."""
    return [f"{share:.0%} of the outputs are {fault}" for fault, share in faults.items()]


def warnings_about(lines: Iterable[Line]) -> list[str]:
    return describe_faults(frequent_faults(lines))


def output_warnings(
    sources: Sequence[str], outputs: Sequence[str], references: Sequence[tuple[str, ...]]
) -> list[str]:
    return warnings_about(map(Line, sources, outputs, references))


def _fault(line: Line) -> str | None:
    source, output, references = line
    if not output.strip():
        return EMPTY
    if tokens(output) == tokens(source):
        return COPIES
    is_short = len(output) < SHORT_RATIO * min(map(len, (source, *references)))
    is_unfinished = _SENTENCE_END.search(source) and not _SENTENCE_END.search(output)
    if is_short or (is_unfinished and len(output) < UNFINISHED_RATIO * len(source)):
        return CUT_SHORT
    return None
