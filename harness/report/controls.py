"""The figures that show whether a model follows its control tokens."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from harness.controls.grader import LEVELS
from harness.report.plots import COLOURS, new_figure
from harness.report.scores import control_label

PANEL_INCHES = 3.1
INPUT_COLOUR = "#a5acb8"
DEFINITIONS = {
    "CEFRgrade": "The output's CEFR level. A higher one is harder to read.",
    "DepTreeDepth": "The depth of the output's dependency tree, divided by the input's.",
    "LevSim": "How similar the output's characters are to the input's. A copy has 1.",
    "NbChars": "The output's length in characters, divided by the input's.",
    "WordRank": "How rare the output's words are, relative to the input's.",
}


def response_curves(curve: Mapping[str, Any]) -> Figure:
    """Plots each control's achieved value against the requested one, with the mean error."""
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
            axes.set(title=control_label(name), xlabel="asked", ylabel="achieved")
        return figure


def level_distribution(controls: Mapping[str, Any]) -> Figure | None:
    """Plots the outputs' CEFR levels for each level asked for, as in the Russian paper's Figure 1.

    A model without the CEFRgrade control gets a series of bars for each evaluation instead.
    """
    curve = controls["curve"]
    series = {name: found["levels"] for name, found in controls["evaluations"].items()}
    if curve and "CEFRgrade" in curve["points"]:
        points = curve["points"]["CEFRgrade"]
        series = {f"CEFRgrade={point['asked']:g}": point["levels"] for point in points}
        series = {"input": curve["input_levels"], **series}
    return level_bars(series)


def level_bars(series: Mapping[str, Mapping[str, float]]) -> Figure | None:
    """Plots each series' share of lines at each CEFR level. Gives None if one was not graded."""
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
