"""The figures that show whether a model obeys its controls."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from harness.controls.grader import LEVELS
from harness.report.plots import COLOURS, new_figure
from harness.report.scores import control_label

PANEL_INCHES = 3.1
INPUT_COLOUR = "#c4c9d1"


def response_curves(curve: Mapping[str, Any]) -> Figure:
    """Achieved against asked, with the mean absolute error as a bar."""
    controls = curve["points"]
    with new_figure(height=PANEL_INCHES, width=PANEL_INCHES * len(controls)) as figure:
        panels = figure.subplots(1, len(controls), squeeze=False)[0]
        for axes, (name, points) in zip(panels, controls.items(), strict=True):
            asked, achieved, errors = (
                [point[key] for point in points]
                for key in ("asked", "achieved", "mean_absolute_error")
            )
            axes.plot(asked, asked, color=INPUT_COLOUR, linestyle="--", linewidth=1)
            axes.errorbar(asked, achieved, errors, marker="o", color=COLOURS[0], elinewidth=0.7)
            axes.set(title=control_label(name), xlabel="asked", ylabel="achieved", xticks=asked)
        return figure


def level_distribution(controls: Mapping[str, Any]) -> Figure | None:
    """The Russian paper's Figure 1: the outputs' levels for each level asked for.

    A model without that control has a bar for each evaluation instead.
    """
    curve = controls["curve"]
    series = {name: found["levels"] for name, found in controls["evaluations"].items()}
    if curve and "CEFRgrade" in curve["points"]:
        points = curve["points"]["CEFRgrade"]
        series = {f"CEFRgrade={point['asked']:g}": point["levels"] for point in points}
        series = {"input": curve["input_levels"], **series}
    return level_bars(series)


def level_bars(series: Mapping[str, Mapping[str, float]]) -> Figure | None:
    if not (series and all(series.values())):
        return None
    width = 0.8 / len(series)
    with new_figure(height=3.2) as figure:
        axes = figure.subplots()
        for order, (label, shares) in enumerate(series.items()):
            middles = [level - 0.4 + width * (order + 0.5) for level in range(len(LEVELS))]
            colour = INPUT_COLOUR if label == "input" else COLOURS[order % len(COLOURS)]
            axes.bar(middles, [shares[level] for level in LEVELS], width, color=colour, label=label)
        axes.set_xticks(range(len(LEVELS)), LEVELS)
        axes.set(xlabel="level, by our grader", ylabel="share of lines")
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.legend(loc="outside lower center", ncols=4)
        return figure
