"""How sure a sweep's choice is: each setting's interval, and which ones tie with the best."""

from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from harness.comparison import significance
from harness.comparison.estimates import Estimate
from harness.metrics.metric import Array
from harness.runs.selection import Ranking, Setting

RESAMPLES, SEED = 1000, 1


class Standing(NamedTuple):
    setting: Setting
    # Of the mean validation score over the seeds.
    estimate: Estimate
    is_best: bool
    # Whether the 95% interval of its paired difference from the best includes zero.
    is_tied: bool


def standings(ranking: Ranking) -> list[Standing]:
    """Lists the settings that have scores. If one is the best, they go from best to worst."""
    scored = [setting for setting in ranking.settings if setting.values]
    resampled = {setting: _resampled(setting, group) for group, setting in enumerate(scored)}
    if best := ranking.best:
        scored.sort(key=lambda setting: (not setting.can_win, -setting.merit))

    def standing(setting: Setting) -> Standing:
        values, is_tied = setting.values, False
        if best and setting is not best and setting.can_win:
            low, high = significance.interval(resampled[setting] - resampled[best])
            is_tied = low <= 0 <= high
        deviation = stdev(values) if len(values) > 1 else None
        estimate = Estimate(fmean(values), *significance.interval(resampled[setting]), deviation)
        return Standing(setting, estimate, setting is best, is_tied)

    return list(map(standing, scored))


def _resampled(setting: Setting, group: int) -> Array:
    """Each job resampled the same lines. This draws the seeds too, as `compare` does."""
    scores = np.array([own.resampled for own in setting.scores.values() if own.resampled]).T
    rng = np.random.default_rng([SEED, group + 1])
    means: Array = (significance.draw_runs(rng, *scores.shape) * scores).sum(axis=-1)
    return means
