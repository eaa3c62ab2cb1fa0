"""Counts the kinds of edit that each system makes, and its commonest replacements."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from harness.comparison.estimates import SystemScores
from harness.scoring.scorer import REFERENCES, TestSet
from harness.text.edits import EDIT_KINDS, edit_kinds, replacements

REPLACEMENTS_SHOWN = 10
# A longer replacement rewrites a clause, and says nothing about a system's vocabulary.
LONGEST_REPLACEMENT_WORDS = 3


class EditProfile(NamedTuple):
    name: str
    # For each kind of edit, the share of the outputs that have it.
    shares: dict[str, float]
    # The old and the new words, with the number of lines. Each occurs in at least two.
    replacements: list[tuple[tuple[str, str], int]]


def edit_profiles(rows: Sequence[SystemScores], test_set: TestSet) -> list[EditProfile]:
    """Profiles each system, and then one reference of each line, rotating from line to line."""
    profiles = [
        _profile(row.name, [[line[:2] for line in run.lines] for run in row.runs], test_set)
        for row in rows
        if not row.trivial
    ]
    references = (list(filter(str.strip, texts)) for texts in test_set.references)
    written = [pair for pair in zip(test_set.sources, references, strict=True) if pair[1]]
    if human := [(source, texts[n % len(texts)]) for n, (source, texts) in enumerate(written)]:
        profiles.append(_profile(REFERENCES, [human], test_set))
    return profiles


def _profile(
    name: str, seeds: Sequence[Sequence[tuple[str, str]]], test_set: TestSet
) -> EditProfile:
    """The shares are over all seeds. The replacements are the first's, to count each line once."""
    pairs = [pair for seed in seeds for pair in seed]
    kinds = Counter(kind for pair in pairs for kind in edit_kinds(*pair, test_set.language))
    replaced = Counter(
        edit
        for pair in seeds[0]
        for edit in sorted(replacements(*pair))
        if max(len(side.split()) for side in edit) <= LONGEST_REPLACEMENT_WORDS
    )
    return EditProfile(
        name,
        {kind: kinds[kind] / len(pairs) for kind in EDIT_KINDS},
        [(edit, lines) for edit, lines in replaced.most_common(REPLACEMENTS_SHOWN) if lines > 1],
    )
