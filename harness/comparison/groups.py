"""Divides the lines of a test set into groups: by input length, target level or a column."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from harness.formats.columns import column_name, listed
from harness.metrics import cefr
from harness.metrics.metric import Formula
from harness.scoring.scorer import Scored, TestSet
from harness.support.errors import UserError
from harness.text.languages import UNSPACED

LENGTH, LEVEL = "length", "level"
BLANK = "(blank)"
# Numbers are divided into at most so many ranges, with about as many lines in each.
RANGES = 4
MOST_GROUPS = 20
# A bootstrap of fewer lines is far too sure of itself, so such a group gets no interval or test.
FEWEST_LINES = 10


class Group(NamedTuple):
    label: str
    # Those of its lines in the test set.
    positions: list[int]
    test_set: TestSet

    @property
    def can_be_resampled(self) -> bool:
        return len(self.positions) >= FEWEST_LINES

    def part_of(self, scored: Scored, formulas: Mapping[str, Formula]) -> Scored:
        """Scores the group as a corpus of its own, from the counts of its lines."""
        counts = {name: table[self.positions] for name, table in scored.counts.items()}
        undefined = () if any(self.test_set.levels) else cefr.NAMES
        values = {
            name: None
            if value is None or name in undefined
            else float(formulas[name](counts[name].sum(axis=0)))
            for name, value in scored.values.items()
        }
        return Scored([scored.lines[n] for n in self.positions], values, counts)


class Grouping(NamedTuple):
    key: str
    title: str
    groups: list[Group]


def text_length(text: str, language: str) -> int:
    """Counts the words, or the characters in a language that is written without spaces."""
    return len(text) if language in UNSPACED else len(text.split())


def group_lines(test_set: TestSet, keys: str | Sequence[str] | None) -> list[Grouping]:
    """Groups the lines by each key. A column of the test set comes before a key of its name."""
    names = [keys] if isinstance(keys, str) else keys or ()
    return [_grouping(test_set, key) for key in dict.fromkeys(map(column_name, names))]


def usual_keys(test_set: TestSet) -> list[str]:
    """Names the keys that a report shows unasked: those that divide this test set."""
    keys = [LENGTH, LEVEL] if test_set.levels else [LENGTH]
    found = group_lines(test_set, [key for key in keys if key not in test_set.columns])
    return [grouping.key for grouping in found if len(grouping.groups) > 1]


def _grouping(test_set: TestSet, key: str) -> Grouping:
    if key in test_set.columns:
        title, members = key, _by_value(test_set.columns[key])
    elif key == LENGTH:
        unit = " characters" if test_set.language in UNSPACED else " words"
        lengths = [text_length(source, test_set.language) for source in test_set.sources]
        title, members = "input length", _by_range(dict(enumerate(lengths)), unit)
    elif key == LEVEL and test_set.levels:
        title, members = "target level", _by_value([level or "" for level in test_set.levels])
    else:
        missing = "target levels" if key == LEVEL else f"column '{key}'"
        keys = [LENGTH, *([LEVEL] if test_set.levels else []), *test_set.columns]
        raise UserError(
            f"{test_set.name} has no {missing}. --by takes {listed(keys)}. "
            "For further keys, give --source a table that has them as columns."
        )
    if len(members) > MOST_GROUPS:
        raise UserError(
            f"The column '{key}' of {test_set.name} has {len(members):,} different values, and "
            f"--by takes at most {MOST_GROUPS}. Choose another column, or merge some values."
        )
    groups = [Group(label, own, _subset(test_set, own)) for label, own in members.items()]
    return Grouping(key, title, groups)


def _by_value(cells: Sequence[str]) -> dict[str, list[int]]:
    """Makes a group of each value, or of each range if there are too many different numbers."""
    cells = ["" if cell == BLANK else cell for cell in cells]
    members: dict[str, list[int]] = {}
    for position, cell in enumerate(cells):
        members.setdefault(cell, []).append(position)
    blank = {BLANK: members.pop("")} if "" in members else {}
    if not all(map(_is_number, members)):
        return dict(sorted(members.items())) | blank
    if len(members) + len(blank) > MOST_GROUPS:
        return _by_range({n: float(cell) for n, cell in enumerate(cells) if cell}) | blank
    return {cell: members[cell] for cell in sorted(members, key=float)} | blank


def _by_range(numbers: Mapping[int, float], unit: str = "") -> dict[str, list[int]]:
    """Divides the lines at quantiles of their numbers. Equal numbers stay in one group."""
    positions, values = np.array(list(numbers)), np.array(list(numbers.values()))
    count = min(RANGES, max(1, len(values) // FEWEST_LINES))
    limits = np.quantile(values, np.arange(1, count) / count, method="inverted_cdf")
    ranges = np.searchsorted(limits, values)
    members = {}
    for index in np.unique(ranges):
        own = values[ranges == index]
        ends = dict.fromkeys(f"{end:.12g}" for end in (own.min(), own.max()))
        members[" to ".join(ends) + unit] = positions[ranges == index].tolist()
    return members


def _is_number(cell: str) -> bool:
    try:
        return math.isfinite(float(cell))
    except ValueError:
        return False


def _subset(test_set: TestSet, positions: Sequence[int]) -> TestSet:
    return TestSet(
        test_set.name,
        test_set.language,
        [test_set.sources[n] for n in positions],
        [test_set.references[n] for n in positions],
        test_set.synthetic,
        test_set.direction,
        levels=[test_set.levels[n] for n in positions] if test_set.levels else (),
    )
