"""Drawing figures, which are embedded in the HTML report and saved as PDF for use in papers."""

import base64
import io
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import LogFormatter, PercentFormatter

from harness.metrics.readability import SCALES
from harness.support.files import atomic
from harness.systems.training.records import History

# These are Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
SHIFT_COLOURS = {"harder": "#d55e00", "same": "#bfc5ce", "easier": "#0072b2"}
COPYING_COLOUR = "#8a919c66"
WIDTH_INCHES, PHONE_INCHES = 9.5, 3.6
# So many characters fit across a phone, and beside a plot on it.
PHONE_CHARACTERS, LABEL_CHARACTERS = 44, 20
NARROWEST_LABELLED_SHARE = 0.09

_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa1ab",
    "axes.titlesize": 10,
    "axes.prop_cycle": matplotlib.cycler(color=COLOURS),  # type: ignore[attr-defined]
    "legend.frameon": False,
    "text.parse_math": False,  # A $ in a system's name must not start a formula.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "harness",
}


class Picture(NamedTuple):
    """A figure as two data URLs: for a wide screen or paper, and for a phone."""

    wide: str
    narrow: str


class Training(NamedTuple):
    history: History
    # The training began with so many steps of learning to copy.
    copy_steps: int
    # The steps of the checkpoint that the run uses. There are several if it is an average.
    chosen_steps: Sequence[int]


@contextmanager
def new_figure(height: float, width: float = WIDTH_INCHES) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def save_pdf(figure: Figure, path: Path) -> None:
    with matplotlib.rc_context(_STYLE), atomic(path) as draft:
        figure.savefig(draft, format="pdf", metadata={"CreationDate": None})


def publish(figure: Figure, page: Path, name: str) -> Picture:
    """Saves the figure as a PDF beside the page, and gives it as a picture for the page."""
    with matplotlib.rc_context(_STYLE):
        wide = _data_url(figure)
        # The layout takes longer than the drawing, and the PDF can keep it.
        figure.set_layout_engine("none")
        save_pdf(figure, page.with_name(f"{page.stem}_plots") / f"{name}.pdf")
        _stack_panels(figure)
        return Picture(wide, _data_url(figure))


def _data_url(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _stack_panels(figure: Figure) -> None:
    """Lays a figure out for a phone: its panels one below another, each with its own labels."""
    panels = [axes for axes in figure.axes if axes.get_subplotspec()]  # A colour bar has none.
    heights = [axes.bbox.height / figure.dpi for axes in panels]
    grid = figure.add_gridspec(len(panels), height_ratios=heights)
    for row, axes in enumerate(panels):
        axes.set_subplotspec(grid[row])
        axes.tick_params(labelleft=True)
    text_lines = 4 * len(panels)
    for legend in list(figure.legends):
        labels = [textwrap.fill(text.get_text(), PHONE_CHARACTERS) for text in legend.get_texts()]
        columns = max(1, PHONE_CHARACTERS // (max(map(len, labels)) + 7))
        handles = filter(None, legend.legend_handles)
        figure.legend(list(handles), labels, loc="outside lower center", ncols=columns)
        legend.remove()
        text_lines += len(labels) // columns + 1
    if title := textwrap.wrap(figure.get_suptitle(), PHONE_CHARACTERS):
        figure.suptitle("\n".join(title), fontsize="medium")
    figure.set_size_inches(PHONE_INCHES, sum(heights) + 0.18 * (text_lines + len(title)))
    figure.set_layout_engine("constrained")


def readability_shifts(systems: Mapping[str, Mapping[str, Any]]) -> Figure:
    """Plots each system's shares of lines that became harder, stayed the same or became easier.

    This is Figure 1 of the embellishment paper. `systems` gives each system's metrics by name.
    """
    names = list(map(_wrapped, systems))
    row_inches = max(0.32, 0.15 * max(name.count("\n") + 1 for name in names) + 0.05)
    with new_figure(height=1.1 + row_inches * len(systems)) as figure:
        panels = figure.subplots(1, len(SCALES), sharey=True)
        for scale, axes in zip(SCALES, panels, strict=True):
            left = [0.0] * len(systems)
            for shift, colour in SHIFT_COLOURS.items():
                shares = [values[f"{scale}_{shift}"] for values in systems.values()]
                bars = axes.barh(range(len(systems)), shares, left=left, color=colour, label=shift)
                labels = [f"{s:.0%}" if s >= NARROWEST_LABELLED_SHARE else "" for s in shares]
                ink = "#222222" if shift == "same" else "white"
                axes.bar_label(bars, labels, label_type="center", color=ink, fontsize=8)
                left = [a + b for a, b in zip(left, shares, strict=True)]
            axes.set(title=scale.upper(), xlim=(0, 1), xticks=[0, 0.5, 1])
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        panels[0].set_yticks(range(len(systems)), names)
        panels[0].invert_yaxis()
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        return figure


def _wrapped(name: str) -> str:
    """Wraps a system's name at its spaces and after its underscores."""
    return textwrap.fill(name.replace("_", "_ "), LABEL_CHARACTERS).replace("_ ", "_")


def training_curves(trainings: Mapping[str, Training]) -> Figure:
    """Plots each run's curves, with its copying phase shaded and its chosen checkpoint starred."""
    curves = [
        ("Training loss", "training", "loss"),
        ("Validation perplexity", "validation", "perplexity"),
        ("Validation accuracy", "validation", "accuracy"),
    ]
    validations = [point for own in trainings.values() for point in own.history.validation]
    curves += [
        (f"Validation {metric.upper()}", "validation", metric)
        for metric in ("sari", "bleu")
        if any(getattr(point, metric) is not None for point in validations)
    ]
    star: dict[str, Any] = {"marker": "*", "markersize": 12, "markeredgecolor": "#222222", "ls": ""}
    lines: dict[str, Artist] = {}
    marks: dict[str, Artist] = {}
    with new_figure(height=2.9 + 0.1 * len(trainings)) as figure:
        panels = figure.subplots(1, len(curves), sharex=True)
        for axes, (title, kind, value) in zip(panels, curves, strict=True):
            for name, training in trainings.items():
                points = {p.step: getattr(p, value) for p in getattr(training.history, kind)}
                steps, marker = list(points), "." if kind == "validation" else ""
                (line,) = axes.plot(steps, list(points.values()), marker=marker, linewidth=1.3)
                lines.setdefault(name, line)
                if marker and (
                    chosen := [step for step in training.chosen_steps if step in points]
                ):
                    values = [points[step] for step in chosen]
                    (stars,) = axes.plot(chosen, values, color=line.get_color(), zorder=3, **star)
                    marks.setdefault("chosen checkpoint", stars)
            for end in {training.copy_steps for training in trainings.values()} - {0}:
                marks["copying phase"] = axes.axvspan(0, end, color=COPYING_COLOUR, zorder=0)
            axes.set(title=title, xlabel="step")
            axes.grid(axis="y", color="#eceef1")
        panels[1].set_yscale("log")
        panels[1].yaxis.set_major_formatter(LogFormatter())
        panels[1].yaxis.set_minor_formatter(LogFormatter(labelOnlyBase=False))
        panels[2].yaxis.set_major_formatter(PercentFormatter(1))
        legend = lines | marks
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=3)
        return figure


def grouped_bars(
    systems: Mapping[str, Mapping[str, tuple[float, float, float] | None]],
    measures: Sequence[str],
    limits: tuple[float, float],
) -> Figure:
    """Plots each system's measures, given as (value, low, high). A None gets no bar."""
    width = 0.8 / len(systems)
    with new_figure(height=3, width=6.3) as figure:
        axes = figure.subplots()
        for order, values in enumerate(systems.values()):
            known = {n: value for n, name in enumerate(measures) if (value := values[name])}
            middles = [n - 0.4 + width * (order + 0.5) for n in known]
            axes.bar(middles, [value for value, _, _ in known.values()], width)
            lows, highs = ([value[end] for value in known.values()] for end in (1, 2))
            axes.vlines(middles, lows, highs, color="#222222", linewidth=1)
        axes.set_xticks(range(len(measures)), [name.replace("_", " ") for name in measures])
        axes.set(ylim=(limits[0], limits[1] * 1.02), xlim=(-0.5, len(measures) - 0.5))
        swatches = [Patch(color=COLOURS[n % len(COLOURS)]) for n in range(len(systems))]
        figure.legend(swatches, list(systems), loc="outside lower center", ncols=3)
        return figure
