"""Aligns a growing output with its input, to guess which input token it will copy next."""

from collections.abc import Sequence
from typing import NamedTuple

# The most tokens at the end of the output that are looked up in the input.
LONGEST_MATCH = 3
# An output is expected to begin by copying about this many tokens of its input.
FIRST_RUN = 6


class Alignment(NamedTuple):
    # The position of the input's token that the output is expected to copy next.
    place: int = 0
    # How many tokens it has copied since its last edit.
    copied: int = 0


def draft(
    alignment: Alignment, source: Sequence[int], is_first: bool, scale: float
) -> tuple[int, ...]:
    """Copies the input's next tokens: `scale` times as many as the output is expected to copy.

    The longer it has been copying, the longer it is expected to go on.
    """
    expected_run = FIRST_RUN if is_first else alignment.copied + 1
    return tuple(source[alignment.place : alignment.place + int(scale * expected_run)])


def follow(alignment: Alignment, source: Sequence[int], output: Sequence[int]) -> Alignment:
    """Gives the alignment after the last token of `output`, from the one before that token."""
    place, token = alignment.place, output[-1]
    if place < len(source) and source[place] == token:
        return Alignment(place + 1, alignment.copied + 1)
    if token not in source:
        # The first new token of an edit is taken to replace one of the input's.
        return Alignment(place + (alignment.copied > 0), 0)

    def fit(end: int) -> tuple[int, bool, int]:
        """Prefers the longest match, then one that lies ahead, and then the nearest."""
        matched = 1
        longest = min(LONGEST_MATCH, end, len(output))
        while matched < longest and source[end - matched - 1] == output[-matched - 1]:
            matched += 1
        return matched, end >= place, -abs(end - place)

    ends = (position + 1 for position, other in enumerate(source) if other == token)
    return Alignment(max(ends, key=fit), 1)
