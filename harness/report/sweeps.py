"""Each swept setting against the score."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from harness.config.documents import setting_text
from harness.metrics.comparison import Comparison, Row
from harness.report.plots import COLOURS, new_figure

PANELS_IN_A_ROW = 3
PANEL_INCHES = 3.1
LONGEST_LEVEL_LABELS = 30


def setting_plots(comparison: Comparison) -> Figure | None:
    """The first metric, with a point for each run, and the mean at each value of a setting."""
    keys = list(dict.fromkeys(key for row in comparison.rows for key in row.swept))
    if not (keys and comparison.signatures):
        return None
    metric = next(iter(comparison.signatures))
    columns, rows = min(len(keys), PANELS_IN_A_ROW), math.ceil(len(keys) / PANELS_IN_A_ROW)
    with new_figure(height=PANEL_INCHES * rows, width=max(5, PANEL_INCHES * columns)) as figure:
        for number, key in enumerate(keys, 1):
            scores = _scores_by_value([row for row in comparison.rows if row.swept], key, metric)
            axes = figure.add_subplot(rows, columns, number)
            for position, values in enumerate(scores.values()):
                axes.plot([position] * len(values), values, ".", color=COLOURS[0], alpha=0.5)
            means = list(map(fmean, scores.values()))
            axes.plot(means, "_", color=COLOURS[1], markersize=18, markeredgewidth=2)
            slanted = sum(map(len, scores)) > LONGEST_LEVEL_LABELS
            style: dict[str, Any] = {"rotation": 30, "ha": "right"} if slanted else {}
            axes.set_xticks(range(len(scores)), list(scores), **style)
            axes.set(title=key, ylabel=metric, xlim=(-0.5, len(scores) - 0.5))
            axes.grid(axis="y", color="#eceef1")
        return figure


def _scores_by_value(rows: Sequence[Row], key: str, metric: str) -> dict[str, list[float]]:
    if all(isinstance(row.swept.get(key), int | float) for row in rows):
        rows = sorted(rows, key=lambda row: row.swept[key])
    scores: dict[str, list[float]] = {}
    for row in rows:
        label = setting_text(row.swept[key]) if key in row.swept else "not set"
        scores.setdefault(label, []).extend(run.values[metric] or 0 for run in row.runs)
    return scores
