"""Computes each system's scores, and the inter-rater agreement, from human ratings.

Embellishment gets the five measures of the embellishment paper. Simplification gets the mean of
each question.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import krippendorff
import numpy as np

from harness.comparison import significance
from harness.human.ratings import PROPER_SOURCE, Output, Rating
from harness.human.rubrics import EMBELLISHMENT, Rubric
from harness.metrics.metric import Array, ratio
from harness.support.errors import UserError

Merge = Literal["pool", "majority"]

# These index the list that `_count` gives. "Sound" means that grammar and context both scored 2.
_ALL, _IN_CONTEXT, _SOUND, _RICHER, _SOUND_AND_RICHER, _SOUND_AND_MEANINGFUL = range(6)
# Each measure is a ratio of two of those counts, given as (numerator, denominator).
MEASURES = {
    "contextual_capacity": (_IN_CONTEXT, _ALL),
    "generative_capacity": (_SOUND, _ALL),
    "embellishment_capacity": (_RICHER, _ALL),
    "conditional_embellishment_capacity": (_SOUND_AND_RICHER, _SOUND),
    "consistency": (_SOUND_AND_MEANINGFUL, _SOUND),
}
FIGURES = {
    "figure_2": ("contextual_capacity", "generative_capacity", "consistency"),
    "figure_3": ("embellishment_capacity", "conditional_embellishment_capacity"),
}


class Measure(NamedTuple):
    value: float
    low: float
    high: float
    # The value is a share or a mean of this many ratings.
    out_of: int


class OutputRatings(NamedTuple):
    raters: int
    # By question, the raters' merged score.
    scores: dict[str, float]


def merge_by_output(
    ratings: Sequence[Rating], rubric: Rubric, merge: Merge
) -> dict[Output, OutputRatings]:
    """Gives each output's mean or commonest scores, from the ratings that the measures use."""
    groups: dict[Output, list[Rating]] = {}
    # Sorting by length first puts item 9 before item 10.
    for rating in sorted(ratings, key=lambda rating: (len(rating.item), *rating[:3])):
        if not rating.has_improper_source(rubric):
            groups.setdefault((rating.item, rating.system), []).append(rating)
    if not groups:
        raise UserError("The raters found every source improper, so no output has a rating.")
    merged = {}
    for output, group in groups.items():
        rows = [_majority(group)] if merge == "majority" else [rating.scores for rating in group]
        scores = dict(zip(rubric.questions, np.array(rows, float).mean(0).tolist(), strict=True))
        scores.pop("source_score", None)
        merged[output] = OutputRatings(len(group), scores)
    return merged


def measure_systems(
    ratings: Sequence[Rating], rubric: Rubric, merge: Merge, resamples: int, seed: int
) -> dict[str, dict[str, Measure | None]]:
    """Gives each system's measures, with 95% intervals from resampling the items.

    A measure is None if no rating counts towards its denominator.
    """
    if rubric is EMBELLISHMENT:
        count, measures = _count, MEASURES
    else:
        count = _count_for_means
        measures = {name: (n, 0) for n, name in enumerate(rubric.questions, 1)}
    by_item: dict[str, dict[str, list[Rating]]] = {}
    for rating in sorted(ratings, key=lambda rating: rating[:3]):
        by_item.setdefault(rating.system, {}).setdefault(rating.item, []).append(rating)
    results = {}
    for system in sorted(by_item):
        judgements = (
            [_majority(group)] if merge == "majority" else [rating.scores for rating in group]
            for group in by_item[system].values()
        )
        counts = np.array([np.sum(list(map(count, item)), axis=0) for item in judgements], float)
        weights = significance.resampling_weights(len(counts), resamples, seed)
        resampled = np.concatenate([block @ counts for block in weights])
        results[system] = {
            name: _measure(counts.sum(axis=0), resampled, *share)
            for name, share in measures.items()
        }
    return results


def agreement(ratings: Sequence[Rating], rubric: Rubric) -> dict[str, float | None]:
    """Gives Krippendorff's ordinal alpha per question, on the ratings that the measures use."""
    kept = [rating for rating in ratings if not rating.has_improper_source(rubric)]
    return {
        name: _alpha(
            _source_judgements(ratings)
            if name == "source_score"
            else (((rating.item, rating.system), rating.scores[position]) for rating in kept),
            rubric.scores,
        )
        for position, name in enumerate(rubric.questions)
    }


def _source_judgements(ratings: Sequence[Rating]) -> list[tuple[str, int | None]]:
    """Gives each rater's commonest score for a source, which they judge once for each system."""
    sources: dict[tuple[str, str], list[int | None]] = {}
    for rating in ratings:
        sources.setdefault((rating.item, rating.rater), []).append(rating.scores[0])
    return [(item, _commonest(scores)) for (item, _), scores in sources.items()]


def _count_for_means(scores: Sequence[int | None]) -> Sequence[int]:
    """Gives 1 and then the scores, so that a sum over ratings has their number and their totals."""
    return [1, *(score or 0 for score in scores)]


def _count(scores: Sequence[int | None]) -> Sequence[int]:
    """Says which counts an embellishment rating adds to: none, if its source is improper."""
    source, grammar, context, embellishment = scores
    sound = grammar == context == 2
    richer = embellishment == 2
    counts = [True, context == 2, sound, richer, sound and richer, sound and embellishment != 0]
    return [source == PROPER_SOURCE and count for count in counts]


def _majority(ratings: Sequence[Rating]) -> tuple[int | None, ...]:
    return tuple(map(_commonest, zip(*(rating.scores for rating in ratings), strict=True)))


def _commonest(scores: Iterable[int | None]) -> int | None:
    """Gives the most frequent score, or the lower one in a tie."""
    votes = Counter(score for score in scores if score is not None)
    return min(votes, key=lambda score: (-votes[score], score), default=None)


def _measure(totals: Array, resampled: Array, part: int, whole: int) -> Measure | None:
    if not totals[whole]:
        return None
    defined = resampled[resampled[:, whole] > 0]
    shares = ratio(part, whole)(defined if len(defined) else totals)
    value = float(totals[part] / totals[whole])
    return Measure(value, *significance.interval(shares), int(totals[whole]))


def _alpha(judgements: Iterable[tuple[object, int | None]], scale: Sequence[int]) -> float | None:
    """Gives None where alpha is undefined: no output has two raters, or all scores are equal."""
    units: dict[object, Counter[int | None]] = {}
    for unit, score in judgements:
        units.setdefault(unit, Counter())[score] += 1
    table = [[votes[score] for score in scale] for votes in units.values() if votes.total() > 1]
    if not table or np.count_nonzero(np.sum(table, axis=0)) < 2:
        return None
    return float(krippendorff.alpha(value_counts=np.array(table), level_of_measurement="ordinal"))
