"""Computes bootstrap intervals and paired tests, from the counts of each line."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from harness.metrics.metric import Array, Formula
from harness.scoring.scorer import Scored

CONFIDENCE = 0.95
WEIGHTS_AT_ONCE = 4_000_000


def resampling_weights(size: int, resamples: int, seed: int) -> Iterator[Array]:
    """Yields blocks of resamples. A row counts how often each of `size` items was drawn."""
    rng = np.random.default_rng(seed)
    rows = max(1, WEIGHTS_AT_ONCE // size)
    for start in range(0, resamples, rows):
        drawn = rng.integers(size, size=(min(rows, resamples - start), size))
        yield np.array([np.bincount(row, minlength=size) for row in drawn], dtype=float)


def resample_group(
    runs: Sequence[Scored], formulas: Mapping[str, Formula], resamples: int, seed: int, group: int
) -> dict[str, Array]:
    """Gives the mean score of some runs, which differ by their seeds, on each resample.

    Every group sees the same lines in a resample, which is what pairs the tests. Each draws its
    own runs anew each time, so that the spread between trainings counts too.
    """
    rng = np.random.default_rng([seed, group + 1])
    blocks: dict[str, list[Array]] = {name: [] for name in formulas}
    for lines in resampling_weights(len(runs[0].lines), resamples, seed):
        shares = draw_runs(rng, len(lines), len(runs))
        for name, formula in formulas.items():
            scores = np.stack([formula(lines @ run.counts[name]) for run in runs], axis=-1)
            blocks[name].append((shares * scores).sum(axis=-1))
    return {name: np.concatenate(parts) for name, parts in blocks.items()}


def draw_runs(rng: np.random.Generator, resamples: int, runs: int) -> Array:
    """Draws the runs with replacement. A row has each run's share of one resample."""
    return rng.multinomial(runs, [1 / runs] * runs, resamples) / runs


def interval(resampled: Array) -> tuple[float, float]:
    low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def paired_p_value(difference: float, resampled_differences: Array) -> float:
    """Gives how often a resampled difference, centred on zero, is as large in either direction."""
    by_chance = abs(resampled_differences - resampled_differences.mean())
    as_large = np.count_nonzero(by_chance >= abs(difference) - 1e-9)
    return float((as_large + 1) / (len(by_chance) + 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusts the p-values for multiple comparisons, by the Holm-Bonferroni method."""
    adjusted = list(p_values)
    highest = 0.0
    for rank, position in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[position]))
        adjusted[position] = highest
    return adjusted
