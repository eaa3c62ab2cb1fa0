"""Designs a blind study: samples items, codes the outputs and assigns them to raters."""

import logging
import random
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from harness.config.schema import NAME_PATTERN
from harness.human.blinding import Style, common_style
from harness.support.errors import UserError
from harness.support.files import digest

log = logging.getLogger(__name__)

# Codes have consonants only, so that no spreadsheet reads one as a number, a date or a boolean.
CODE_LETTERS, CODE_LENGTH = "BCDFGHJKLMNPQRSTVWXZ", 6


class Task(NamedTuple):
    item: int  # The line's number in the test set.
    code: str
    source: str
    output: str
    # The CEFR level that the output was meant to have.
    level: str | None = None


class Assignment(NamedTuple):
    rater: str
    group: int
    tasks: list[Task]


class Study(NamedTuple):
    assignments: list[Assignment]
    # The key maps an item and a code to the system that wrote that output.
    key: dict[tuple[int, str], str]
    style: Style


def name_raters(given: Sequence[str] | None, count: int) -> list[str]:
    names = [name for entry in given or [] for name in entry.split(",")]
    distinct = len({name.casefold() for name in names}) == len(names)
    if not (distinct and all(re.fullmatch(NAME_PATTERN, name) for name in names)):
        raise UserError(
            "Raters' names become file names: make each a different single word, as anna_k is."
        )
    return names or [f"rater_{number:02}" for number in range(1, count + 1)]


def design_study(
    sources: Sequence[str],
    systems: Mapping[str, Sequence[str]],
    items: int,
    raters: Sequence[str],
    groups: int,
    seed: int,
    levels: Sequence[str | None] = (),
) -> Study:
    """Divides the items among the groups. Each member rates every system on those items.

    Every output has a code of its own, so that a rater cannot learn one system's habits, and so
    that scoring with another study's key fails instead of giving wrong results.
    """
    filled = [number for number, source in enumerate(sources, 1) if source]
    items = min(items, len(filled))
    if groups > min(items, len(raters)):
        raise UserError(
            f"{groups} groups need an item and a rater each, but there are {items} items and "
            f"{len(raters)} raters. Lower --groups."
        )
    # The sample depends on the seed alone, so that later systems can be rated on the same items.
    sample = random.Random(seed).sample(filled, items)
    rng = random.Random(digest([seed, [[name, list(lines)] for name, lines in systems.items()]]))
    if any(style := common_style(systems.values())):
        log.info(
            "A system's outputs are lower-cased or tokenised, which would give it away. "
            "The raters are told: %s",
            style.note,
        )
    key: dict[tuple[int, str], str] = {}
    shares: list[list[Task]] = [[] for _ in range(groups)]
    for position, item in enumerate(sample):
        for name, outputs in systems.items():
            while (item, code := "".join(rng.choices(CODE_LETTERS, k=CODE_LENGTH))) in key:
                pass
            key[item, code] = name
            source = sources[item - 1]
            shown = style.apply(outputs[item - 1], source)
            level = levels[item - 1] if levels else None
            shares[position % groups].append(Task(item, code, source, shown, level))
    assignments = []
    for position, rater in enumerate(rng.sample(raters, len(raters))):
        tasks = shares[position % groups]
        assignments.append(Assignment(rater, position % groups + 1, rng.sample(tasks, len(tasks))))
    return Study(sorted(assignments), key, style)
