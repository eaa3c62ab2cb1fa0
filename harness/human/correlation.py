"""Correlates metrics with human ratings, over single outputs and over systems."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from harness.comparison import significance
from harness.metrics.metric import Array, Formula
from harness.report.scores import MISSING

# Any two points lie on a line.
FEWEST_POINTS = 3
# Rounding keeps floating-point error from breaking a tie, or from making a constant seem to vary.
DECIMALS = 10


class Correlation(NamedTuple):
    value: float
    low: float
    high: float


# By metric, question and coefficient. It is None where a metric or a rating does not vary.
Correlations = dict[str, dict[str, dict[str, Correlation | None]]]


def ranks(values: Array) -> Array:
    """Ranks the values. Tied ones share their mean rank."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


# Each is Pearson's coefficient, after this has been done to both variables.
COEFFICIENTS: dict[str, Callable[[Array], Array]] = {"pearson": np.asarray, "spearman": ranks}


class RatedOutputs(NamedTuple):
    """The columns of a table that has a row for each rated output."""

    # The input that was rewritten. The outputs of one item are resampled together.
    items: Sequence[str]
    systems: Sequence[str]
    # By question, each output's rating.
    ratings: Mapping[str, Array]
    # By metric, each output's counts, and the formula that makes a score of them.
    counts: Mapping[str, Array]
    formulas: Mapping[str, Formula]


def by_item(rated: RatedOutputs, resamples: int = 1000, seed: int = 1) -> Correlations:
    """Correlates each output's own score with its rating, over the outputs of all systems."""
    scores = [formula(rated.counts[name]) for name, formula in rated.formulas.items()]
    columns = np.array([*scores, *rated.ratings.values()])
    return _bootstrap(rated, lambda times: columns.repeat(times.astype(int), 1), resamples, seed)


def by_system(rated: RatedOutputs, resamples: int = 1000, seed: int = 1) -> Correlations:
    """Correlates each system's corpus score on its rated outputs with their mean rating."""
    membership = np.unique(rated.systems)[:, None] == np.array(rated.systems)

    def columns(times: Array) -> Array:
        weights = membership * times
        weights = weights[weights.any(axis=1)]
        scores = [formula(weights @ rated.counts[name]) for name, formula in rated.formulas.items()]
        means = [weights @ own / weights.sum(axis=1) for own in rated.ratings.values()]
        return np.array([*scores, *means])

    return _bootstrap(rated, columns, resamples, seed)


def _bootstrap(
    rated: RatedOutputs, columns: Callable[[Array], Array], resamples: int, seed: int
) -> Correlations:
    """`columns` takes how often each output was drawn, and gives the scores and the ratings."""
    items, item_of = np.unique(rated.items, return_inverse=True)
    metrics = len(rated.formulas)
    values = _coefficients(columns(np.ones(len(item_of))), metrics)
    blocks = significance.resampling_weights(len(items), resamples, seed)
    resampled = np.array(
        [_coefficients(columns(drawn[item_of]), metrics) for block in blocks for drawn in block]
    )
    return {
        metric: {
            question: {
                name: _estimate(values[c, m, q], resampled[:, c, m, q])
                for c, name in enumerate(COEFFICIENTS)
            }
            for q, question in enumerate(rated.ratings)
        }
        for m, metric in enumerate(rated.formulas)
    }


def _coefficients(columns: Array, metrics: int) -> Array:
    """Gives an array by coefficient, metric and question, with NaN where one is undefined."""
    columns = columns.round(DECIMALS)
    varies = (np.ptp(columns, axis=1) > 0) & (columns.shape[1] >= FEWEST_POINTS)
    found = []
    for transform in COEFFICIENTS.values():
        centred = np.array([own - own.mean() for own in map(transform, columns)])
        units = centred / np.where(varies, np.linalg.norm(centred, axis=1), np.nan)[:, None]
        found.append(units[:metrics] @ units[metrics:].T)
    return np.array(found).clip(-1, 1)


def _estimate(value: float, resampled: Array) -> Correlation | None:
    defined = resampled[~np.isnan(resampled)]
    if np.isnan(value) or not len(defined):
        return None
    return Correlation(float(value), *significance.interval(defined))


def correlation_text(correlation: Correlation | None) -> str:
    return MISSING if correlation is None else "{:.2f} [{:.2f}, {:.2f}]".format(*correlation)
