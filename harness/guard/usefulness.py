"""`useful_rewrites`, the share of outputs that pass guard version 1, and `commonest_edit`."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from harness.config.guard import Guard
from harness.config.manifest import Direction
from harness.config.scoring import Scoring
from harness.guard.checker import LANGUAGES, RewriteChecker
from harness.metrics.metric import (
    OWN_NORMALISATION,
    Array,
    Line,
    Metric,
    divide,
    only_in,
    ratio,
    splitter_version,
)
from harness.support.huggingface import Hub
from harness.text.edits import edits
from harness.text.lexicon import is_content_word

NAME = "useful_rewrites"
NAMES = (NAME, "commonest_edit")
# One edit repeated on every line can score highly, so these scores are always shown with it.
COMPANIONS = ("commonest_edit", "sari_add")
# The number of most frequent edits that get a column of counts.
EDITS_COUNTED = 500
OPENING_WORDS = {"en": "Additionally", "ru": "Действительно"}


def metric(settings: Scoring, language: str, direction: Direction | None, hub: Hub) -> Metric:
    limits = Guard(
        version=1, meaning_model=settings.meaning_model, language_model=settings.language_model
    )
    checker = RewriteChecker(limits, language, direction or "embellish", hub)
    reason = only_in(LANGUAGES, language)
    signature = {
        "direction": direction,
        "meaning": settings.meaning_model,
        "lm": None if reason else limits.language_model_for(language),
        "revision": 3,
        **OWN_NORMALISATION,
        **splitter_version(language),
    }
    return Metric(
        partial(_count, checker=checker),
        {NAME: ratio(1, 0), "commonest_edit": _commonest_share},
        signature,
        unavailable=reason or (None if direction else "needs --direction"),
        needs_all_lines=True,
        models=[] if reason else list(checker.models.values()),
    )


def is_asked_for(settings: Scoring) -> bool:
    return any(name in settings.metrics for name in NAMES)


def with_opening_word(source: str, language: str) -> str:
    """Puts a word such as "Additionally" first, which is a trivial way to raise the grade level."""
    if not (words := source.split()):
        return source
    may_be_a_name = is_content_word(words[0].lower(), language) or words[0] == "I"
    rest = source if may_be_a_name else source[0].lower() + source[1:]
    return f"{OPENING_WORDS[language]}, {rest}"


def _count(lines: Sequence[Line], checker: RewriteChecker) -> Array:
    """Columns: a count, whether the line passed, and one flag for each frequent edit."""
    faults = checker.faults([line[:2] for line in lines])
    # A change of punctuation alone is an edit too.
    made = [
        set() if fault else edits(line.source, line.output) or {("", "")}
        for line, fault in zip(lines, faults, strict=True)
    ]
    times = Counter(edit for own in made for edit in sorted(own))
    counted = [edit for edit, count in times.most_common(EDITS_COUNTED) if count > 1]
    return np.array([[1, bool(own), *(edit in own for edit in counted)] for own in made], float)


def _commonest_share(counts: Array) -> Array:
    useful = counts[..., 1]
    # An edit with no column was made only once.
    commonest = np.maximum(counts[..., 2:].max(axis=-1, initial=0), np.minimum(useful, 1))
    return divide(commonest, useful)
