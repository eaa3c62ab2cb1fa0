"""A study's results, as a table, a document and figures."""

from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from harness.human.measures import FIGURES, MEASURES, Measure, Merge, agreement, measure_systems
from harness.human.ratings import PROPER_SOURCE, Ratings
from harness.report import plots
from harness.report.scores import MISSING, interval_text, number
from harness.report.tables import Grid


class Results(NamedTuple):
    systems: dict[str, dict[str, Measure | None]]
    agreement: dict[str, float | None]
    counts: dict[str, int]
    merge: Merge


def evaluate(
    ratings: Ratings, merge: Merge = "pool", resamples: int = 1000, seed: int = 1
) -> Results:
    rated = ratings.complete
    counts = {
        "rated": len(rated),
        "improper_source": sum(rating.scores[0] != PROPER_SOURCE for rating in rated),
        "unrated": ratings.unrated,
        "repeated": ratings.repeated,
        "items": len({rating.item for rating in rated}),
        "raters": len({rating.rater for rating in rated}),
    }
    return Results(measure_systems(rated, merge, resamples, seed), agreement(rated), counts, merge)


def figure(results: Results, name: str) -> Figure:
    bars = {
        s: {key: m and m[:3] for key, m in found.items()} for s, found in results.systems.items()
    }
    return plots.grouped_bars(bars, FIGURES[name])


def save_figures(results: Results, folder: Path) -> None:
    for name in FIGURES:
        plots.save_pdf(figure(results, name), folder / f"{name}.pdf")


def as_document(results: Results) -> dict[str, Any]:
    systems = results.systems.items()
    return {
        "systems": {s: {name: m and m.value for name, m in found.items()} for s, found in systems},
        "intervals": {
            s: {name: m and (m.low, m.high) for name, m in found.items()} for s, found in systems
        },
        "agreement": results.agreement,
        "counts": results.counts,
        "merge": results.merge,
    }


def as_grid(results: Results) -> Grid:
    def cell(name: str, measure: Measure | None) -> str:
        if measure is None:
            return MISSING
        value, low, high, out_of = measure
        return f"{number(name, value)} {interval_text(name, low, high)} of {out_of}"

    rows = [[name, *(cell(name, s[name]) for s in results.systems.values())] for name in MEASURES]
    alphas = ", ".join(f"{name} {number(name, alpha)}" for name, alpha in results.agreement.items())
    counts = (
        "{rated} ratings of {items} items by {raters} raters; {improper_source} found the source "
        "improper. Left out: {unrated} unrated rows, {repeated} given twice."
    )
    notes = [
        "",
        f"In brackets: 95% intervals, resampling items. Merged by: {results.merge}.",
        f"Krippendorff's alpha (ordinal): {alphas}.",
        counts.format(**results.counts),
    ]
    return Grid(["measure", *results.systems], rows, notes)
