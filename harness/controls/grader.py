"""Estimates a sentence's CEFR level from its length and the frequency of its words.

The model is linear. `python -m tools.fit_grader` writes its weights to `grader.json`.
"""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import get_args

import numpy as np

from harness.config.controls import Granularity
from harness.config.filters import Level
from harness.support.errors import UserError
from harness.support.files import read_json
from harness.text.sentences import split_sentences
from harness.text.unicode import with_apostrophe

WEIGHTS_FILE = Path(__file__).with_name("grader.json")
LEVELS: tuple[str, ...] = get_args(Level)
# Where A1 begins and each level ends on the scale of Textometr, the Russian paper's grader.
TEXTOMETR_BOUNDS = (0.7, 1.4, 2.5, 4.5, 7.0, 7.5, 8.5)
TEXTOMETR_TOP = 10
LONG_WORD_LETTERS, VERY_LONG_WORD_LETTERS = 8, 10
# `rarest_words` lists so many words at most, each under this Zipf frequency.
RARE_WORDS, RARE_BELOW = 3, 4.5

WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


def features(line: str, language: str) -> dict[str, float]:
    """Computes the features. A Zipf frequency of 3 is once in a million words, and 4 ten times."""
    from wordfreq import zipf_frequency

    words = WORD.findall(line.replace("\u0301", ""))
    if not words:
        return {}
    # Names are left out, as they are rare but do not make a text harder.
    common = [word for n, word in enumerate(words) if n == 0 or word.islower()]
    zipfs = sorted(zipf_frequency(word, language) for word in common)
    return {
        "log_words": math.log(len(words)),
        "log_letters": math.log(sum(map(len, words))),
        "long_word_share": fmean(len(word) >= LONG_WORD_LETTERS for word in common),
        "log_very_long_words": math.log1p(sum(len(w) >= VERY_LONG_WORD_LETTERS for w in common)),
        "mean_zipf": fmean(zipfs),
        "lowest_zipf": zipfs[0],
        "lower_quartile_zipf": zipfs[len(zipfs) // 4],
        **{
            f"log_words_under_zipf_{bound}": math.log1p(sum(zipf < bound for zipf in zipfs))
            for bound in (3, 4, 5)
        },
        "name_share": 1 - len(common) / len(words),
        "log_commas": math.log1p(len(re.findall("[,;:]", line))),
    }


def rarest_words(text: str, language: str) -> list[str]:
    """Lists the words that raise a text's grade the most. Names are left out."""
    from wordfreq import zipf_frequency

    zipfs = {word: zipf_frequency(word, language) for word in WORD.findall(text) if word.islower()}
    return sorted((w for w in zipfs if zipfs[w] < RARE_BELOW), key=zipfs.__getitem__)[:RARE_WORDS]


def graded_languages() -> list[str]:
    return list(_models())


def grade(lines: Sequence[str], language: str) -> list[float | None]:
    """Returns scores that run from about 0 (A1) to 5 (C2). A line with no words has none."""
    if language not in graded_languages():
        raise UserError(
            f"The CEFR grader knows {' and '.join(graded_languages())}, not '{language}'."
        )
    return [_grade_text(line, language) for line in lines]


def _grade_text(text: str, language: str) -> float | None:
    """Averages the grades of the sentences by word count, as the model was fitted on sentences."""
    sentences = split_sentences(with_apostrophe(text), language)
    graded = [
        (score, len(WORD.findall(sentence)))
        for sentence in sentences
        if (score := apply(_models()[language], features(sentence, language))) is not None
    ]
    if len(graded) < 2:
        return graded[0][0] if graded else None
    return fmean(*zip(*graded, strict=True))


def apply(weights: dict[str, float], values: dict[str, float]) -> float | None:
    if not values:
        return None
    return weights["constant"] + sum(weights[name] * value for name, value in values.items())


def level(score: float, granularity: Granularity = "6") -> float:
    """Rounds a score to one of three scales: 0 to 5, 1 to 8, or 0.7 to 8.5 in steps of 0.1."""
    if granularity == "6":
        return min(max(math.ceil(score - 0.5), 0), len(LEVELS) - 1)
    own_bounds = np.arange(len(LEVELS) + 1) - 0.5
    fine = round(float(np.interp(score, own_bounds, TEXTOMETR_BOUNDS)), 1)
    return fine if granularity == "0.1" else max(math.floor(fine), 1)


def score_of(grade: str) -> float:
    """Converts a CEFR level's name, or a Textometr grade from 0 to 10, to this grader's score."""
    # The Cyrillic letters look the same.
    name = grade.strip().upper().translate(str.maketrans("АВС", "ABC"))
    if name in LEVELS:
        return LEVELS.index(name)
    if not 0 <= (value := float(name.replace(",", "."))) <= TEXTOMETR_TOP:
        raise ValueError(grade)
    bounds = [*TEXTOMETR_BOUNDS, TEXTOMETR_TOP]
    return float(np.interp(value, bounds, np.arange(len(bounds)) - 0.5))


@cache
def _models() -> dict[str, dict[str, float]]:
    models: dict[str, dict[str, float]] = read_json(WEIGHTS_FILE)
    return models
