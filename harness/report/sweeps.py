"""Plots of the score against each setting that a sweep varies, and a heat map of two."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.comparison.estimates import Comparison, Estimate
from harness.comparison.standings import standings
from harness.config.documents import setting_text
from harness.metrics.descriptions import describe_metric
from harness.report.plots import COLOURS, new_figure
from harness.report.scores import number
from harness.runs.selection import Ranking

PANELS_IN_A_ROW = 3
PANEL_INCHES, CELL_INCHES = 3.1, 0.4
TITLE_CHARACTERS_IN_A_PANEL = 40
# Tick labels are wrapped at the first length, and slanted if together they exceed the second.
LONGEST_LABEL_LINE, LONGEST_LEVEL_LABELS = 20, 30
BEST, TIED, EXCLUDED = "best", "tied with the best", "cannot win"
# Each as matplotlib's marker, and as a character for the heat map.
MARKS = {BEST: ("*", "★"), TIED: ("o", "○"), EXCLUDED: ("x", "×")}


class Point(NamedTuple):
    """One setting."""

    shown: Mapping[str, Any]
    # The score of each seed.
    values: Sequence[float]
    estimate: Estimate
    mark: str | None = None


def validation_plots(ranking: Ranking) -> Figure | None:
    """Plots the validation scores, and marks the best. Gives None if there is nothing to plot."""
    if not ranking.is_comparable:
        return None
    points = {}
    for setting, estimate, is_best, is_tied in standings(ranking):
        mark = BEST if is_best else TIED if is_tied else None if setting.can_win else EXCLUDED
        points[setting] = Point(setting.shown, setting.values, estimate, mark)
    in_order = [points[setting] for setting in ranking.settings if setting in points]
    score = ranking.scores[0]
    title = f"Best on {score.data}: {ranking.best.label}" if ranking.best else ""
    label = f"validation {describe_metric(score.metric).label}"
    return _figure(in_order, score.metric, label, title, score.better == "lower")


def setting_plots(comparison: Comparison) -> Figure | None:
    """Plots a comparison's first metric, for a sweep that has no validation scores to plot."""
    if not (metric := next(iter(comparison.signatures), None)):
        return None
    points = [
        Point(row.shown, [run.values[metric] or 0 for run in row.runs], row.estimates[metric])
        for row in comparison.rows
        if row.shown
    ]
    about = describe_metric(metric, comparison.test_set.direction)
    label = f"{about.label} on {comparison.test_set.name}"
    return _figure(points, metric, label, "", about.better == "lower")


def _figure(
    points: Sequence[Point], metric: str, label: str, title: str, is_lower_better: bool
) -> Figure | None:
    if not (keys := list(dict.fromkeys(key for point in points for key in point.shown))):
        return None
    levels = {key: _levels(points, key) for key in keys}
    varied = {key: own for key, own in levels.items() if len(own) > 1}
    columns, rows = min(len(keys), PANELS_IN_A_ROW), math.ceil(len(keys) / PANELS_IN_A_ROW)
    heights = [PANEL_INCHES] * rows
    if len(varied) == 2:
        heights.append(PANEL_INCHES / 2 + CELL_INCHES * len(next(iter(varied.values()))))
    with new_figure(sum(heights) + 0.7, PANEL_INCHES * columns + 0.4) as figure:
        grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
        for place, key in enumerate(keys):
            axes = figure.add_subplot(grid[divmod(place, columns)], ylabel=label)
            _draw_panel(axes, points, key, levels[key])
        if len(varied) == 2:
            colours = "Blues_r" if is_lower_better else "Blues"
            _draw_heat_map(figure.add_subplot(grid[-1, :]), points, varied, metric, label, colours)
        if title:
            figure.suptitle(textwrap.fill(title, TITLE_CHARACTERS_IN_A_PANEL * columns))
        handles, names = figure.axes[0].get_legend_handles_labels()
        if marks := dict(sorted(zip(names, handles, strict=True), key=lambda pair: pair[0])):
            figure.legend(marks.values(), marks, loc="outside lower center", ncols=len(marks))
        return figure


def _draw_panel(axes: Axes, points: Sequence[Point], key: str, levels: Sequence[str]) -> None:
    for position, level in enumerate(levels):
        group = [point for point in points if _level(point, key) == level]
        mean = fmean(value for point in group for value in point.values)
        axes.hlines(mean, position - 0.35, position + 0.35, color=COLOURS[-1], linewidth=1)
        places = position + np.linspace(-0.4, 0.4, len(group) + 2)[1:-1]
        for x, point in zip(places, group, strict=True):
            estimate = point.estimate
            # Without the intervals, the axis would stretch a chance difference to its whole height.
            assert estimate.low is not None and estimate.high is not None
            axes.vlines(x, estimate.low, estimate.high, color=COLOURS[0], alpha=0.5)
            axes.plot([x] * len(point.values), point.values, ".", color=COLOURS[0], alpha=0.8)
            if point.mark:
                style: dict[str, Any] = {"color": COLOURS[1], "markersize": 11, "label": point.mark}
                fill = "full" if point.mark == BEST else "none"
                axes.plot(x, estimate.value, MARKS[point.mark][0], fillstyle=fill, **style)
    _label_levels(axes, levels)
    axes.set(xlabel=key, xlim=(-0.5, len(levels) - 0.5))
    axes.grid(axis="y", color="#eceef1")


def _draw_heat_map(
    axes: Axes,
    points: Sequence[Point],
    levels: Mapping[str, Sequence[str]],
    metric: str,
    label: str,
    colours: str,
) -> None:
    (row_key, rows), (column_key, columns) = levels.items()
    cells = {
        (rows.index(_level(p, row_key)), columns.index(_level(p, column_key))): p for p in points
    }
    means = np.full((len(rows), len(columns)), np.nan)
    for (row, column), point in cells.items():
        means[row, column] = point.estimate.value
        sign = f" {MARKS[point.mark][1]}" if point.mark else ""
        text, box = number(metric, point.estimate.value) + sign, {"color": "white", "alpha": 0.85}
        axes.text(column, row, text, ha="center", va="center", bbox=box)
    mesh = axes.pcolormesh(range(len(columns)), range(len(rows)), means, cmap=colours)
    axes.figure.colorbar(mesh, label=label, use_gridspec=False)
    _label_levels(axes, columns)
    axes.set_yticks(range(len(rows)), _wrapped(rows))
    axes.set(xlabel=column_key, ylabel=row_key)


def _label_levels(axes: Axes, levels: Sequence[str]) -> None:
    slanted = sum(map(len, levels)) > LONGEST_LEVEL_LABELS
    style: dict[str, Any] = {"rotation": 30, "ha": "right"} if slanted else {}
    axes.set_xticks(range(len(levels)), _wrapped(levels), **style)


def _wrapped(levels: Sequence[str]) -> list[str]:
    return [textwrap.fill(level, LONGEST_LABEL_LINE, break_long_words=False) for level in levels]


def _levels(points: Sequence[Point], key: str) -> list[str]:
    """Lists the values of a key. Numbers are sorted."""
    if all(isinstance(point.shown.get(key), int | float) for point in points):
        points = sorted(points, key=lambda point: point.shown[key])
    return list(dict.fromkeys(_level(point, key) for point in points))


def _level(point: Point, key: str) -> str:
    return setting_text(point.shown[key]) if key in point.shown else "not set"
