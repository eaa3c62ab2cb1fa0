"""How a rewrite differs from its input: the attributes that control tokens name."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

import numpy as np
from rapidfuzz.distance import Indel

from harness.controls import grader
from harness.text.parsers import Parser, tree_depth

Values = list[float | None]

# In the order of their tokens.
ATTRIBUTES = ("CEFRgrade", "DepTreeDepth", "LevSim", "NbChars", "WordRank")
RANKED_WORDS = 100_000
# The commonest words stand in for a list of stop words.
STOP_WORDS = 100


def ratio(target: float, source: float) -> float:
    return target / source if source else 0.0


def lev_sim(source: str, target: str) -> float:
    """The insert-and-delete similarity of the lower-cased characters."""
    return Indel.normalized_similarity(source.lower(), target.lower())


def word_rank(line: str, language: str) -> float:
    """The upper quartile of the log ranks of the line's words."""
    ranks = _ranks(language)
    known = (ranks.get(word, 0) for word in grader.WORD.findall(line.casefold()))
    logs = [math.log1p(rank) for rank in known if rank >= STOP_WORDS]
    return float(np.quantile(logs, 0.75)) if logs else math.log1p(len(ranks))


def mean_depths(lines: Sequence[str], parser: Parser) -> list[float]:
    return [fmean(map(tree_depth, trees)) if trees else 0 for trees in parser(lines)]


def measure(
    sources: Sequence[str], targets: Sequence[str], language: str, parser: Parser | None
) -> tuple[dict[str, Values], dict[str, str]]:
    """Each attribute of each pair, unbucketed; and why any cannot be measured."""
    from wordfreq import available_languages

    def compared(property_of: Callable[[Sequence[str]], Sequence[float]]) -> Values:
        return list(map(ratio, property_of(targets), property_of(sources)))

    values: dict[str, Values] = {name: [None] * len(sources) for name in ATTRIBUTES}
    unavailable = {}
    values["LevSim"] = list(map(lev_sim, sources, targets))
    values["NbChars"] = compared(lambda lines: list(map(len, lines)))
    if language in grader.graded_languages():
        scores = grader.grade(targets, language)
        values["CEFRgrade"] = [None if score is None else grader.level(score) for score in scores]
    else:
        unavailable["CEFRgrade"] = (
            f"the grader knows {' and '.join(grader.graded_languages())} only"
        )
    if parser:
        values["DepTreeDepth"] = compared(lambda lines: mean_depths(lines, parser))
    else:
        unavailable["DepTreeDepth"] = "needs a parser: add --annotator stanza, spacy or natasha"
    # Words are told apart by the spaces between them, which these two lack.
    if language in set(available_languages()) - {"ja", "zh"}:
        values["WordRank"] = compared(lambda lines: [word_rank(line, language) for line in lines])
    else:
        unavailable["WordRank"] = f"there are no word ranks for '{language}'"
    return values, unavailable


@cache
def _ranks(language: str) -> dict[str, int]:
    from wordfreq import top_n_list

    return {word: rank for rank, word in enumerate(top_n_list(language, RANKED_WORDS))}
