"""The formulas behind the attributes that control tokens name."""

import math

import numpy as np
from rapidfuzz.distance import Indel

from harness.controls import grader
from harness.text import lexicon


def ratio(target: float, source: float) -> float:
    return target / source if source else 0.0


def lev_sim(source: str, target: str) -> float:
    """The insert-and-delete similarity of the lower-cased characters."""
    return Indel.normalized_similarity(source.lower(), target.lower())


def word_rank(line: str, language: str) -> float:
    """The upper quartile of the log ranks of the line's words."""
    ranks = lexicon.ranks(language)
    known = (ranks.get(word, 0) for word in grader.WORD.findall(line.casefold()))
    logs = [math.log1p(rank) for rank in known if rank >= lexicon.STOP_WORDS]
    return float(np.quantile(logs, 0.75)) if logs else math.log1p(len(ranks))


def why_unmeasurable(name: str, language: str) -> str | None:
    if name == "CEFRgrade" and language not in grader.graded_languages():
        return f"the grader knows {' and '.join(grader.graded_languages())} only"
    if name == "WordRank" and not lexicon.has_word_list(language):
        return f"there are no word ranks for '{language}'"
    return None
