"""Laying out a comparison for a paper, with columns for each test set and the best in bold."""

from collections.abc import Sequence
from functools import partial

from harness.comparison.estimates import Comparison, SystemScores
from harness.metrics.descriptions import describe_metric
from harness.report import scores
from harness.report.tables import Cell, Grid
from harness.scoring.degenerate import CUT_SHORT, EMPTY, FRAGMENTS

# The mark for a p-value below each level, the strictest first.
SIGNIFICANCE_MARKS = {0.01: "**", 0.05: "*"}
TEST_SET_LABELS = {
    "asset_test": "ASSET",
    "turkcorpus_test": "TurkCorpus",
    "medeasi_test": "Med-EASi",
    "cochrane_test": "Cochrane",
    "tsar2025_test": "TSAR 2025",
    "wikilarge_test": "WikiLarge",
    "wikismall_test": "WikiSmall",
}


def publication_grid(comparisons: Sequence[Comparison], compact: bool) -> Grid:
    """Gives one table for all test sets or groups. `compact` leaves out intervals and runs."""
    # A system may be named like a baseline, so a name alone does not identify a row.
    rows = [{(row.trivial, row.name): row for row in c.rows} for c in comparisons]
    keys = sorted(dict.fromkeys(key for own in rows for key in own), key=lambda key: key[0])
    header = ["System"] if compact else ["System", "Runs"]
    groups = [("", len(header))]
    table: list[list[str | Cell]] = []
    for key in keys:
        (is_trivial, name), found = key, [own[key] for own in rows if key in own]
        table.append([scores.flagged(name, any(row.warnings for row in found), found[0].is_chosen)])
        if not compact:
            counts = dict.fromkeys(str(len(row.runs)) for row in found)
            table[-1].append("" if is_trivial else "/".join(counts))
    for comparison, own in zip(comparisons, rows, strict=True):
        groups.append((_label(comparison), len(comparison.signatures)))
        for metric in comparison.signatures:
            header.append(describe_metric(metric, comparison.test_set.direction).heading)
            best = best_rows(comparison, metric)
            for key, cells in zip(keys, table, strict=True):
                cells.append(_cell(own.get(key), metric, best, compact))
    return Grid(
        header,
        table,
        _notes(comparisons, compact),
        footnotes=_footnotes(comparisons),
        groups=groups if len(comparisons) > 1 or comparisons[0].group else (),
        rule_before=sum(not is_trivial for is_trivial, _ in keys),
    )


def best_rows(comparison: Comparison, metric: str) -> list[str]:
    """Names the systems with the best value after rounding, or none if there is only one system.

    Readability formulas reward empty or truncated outputs, so a system with many is never named.
    """
    better = describe_metric(metric, comparison.test_set.direction).better
    systems = [row for row in comparison.rows if not row.trivial and metric in row.estimates]
    printed = partial(scores.number, metric)
    whole = [row for row in systems if row.faults.keys().isdisjoint([EMPTY, CUT_SHORT, FRAGMENTS])]
    values = {row.name: row.estimates[metric].value for row in whole}
    if not (better and values and len(systems) > 1):
        return []
    best = max(values.values()) if better == "higher" else min(values.values())
    return [name for name, value in values.items() if printed(value) == printed(best)]


def significance_mark(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return next((mark for level, mark in SIGNIFICANCE_MARKS.items() if p_value < level), "")


def _label(comparison: Comparison) -> str:
    if comparison.group:
        return comparison.group
    test_set = comparison.test_set
    label = TEST_SET_LABELS.get(test_set.name, test_set.name)
    return f"{label}, simple to complex" if test_set.direction == "embellish" else label


def _cell(row: SystemScores | None, metric: str, best: Sequence[str], compact: bool) -> str | Cell:
    if not (row and (estimate := row.estimates.get(metric))):
        return scores.MISSING
    return Cell(
        scores.mean_text(metric, estimate),
        bold=not row.trivial and row.name in best,
        mark=significance_mark(estimate.p_holm),
        detail="" if compact else scores.interval_text(metric, estimate.low, estimate.high),
    )


def _footnotes(comparisons: Sequence[Comparison]) -> list[str]:
    """Gives the notes printed under the table: significance marks and warnings."""
    levels = ", ".join(f"{m} p < {level}" for level, m in reversed(SIGNIFICANCE_MARKS.items()))
    baselines = " or ".join(dict.fromkeys(comparison.baseline for comparison in comparisons))
    footnotes = [f"{levels}: differs from {baselines} (paired bootstrap, Holm's correction)."]
    footnotes += scores.choice_notes(comparisons)
    for comparison in comparisons:
        # A warning is about the whole test set, and not about one group of its lines.
        where = f" on {_label(comparison)}" if len(comparisons) > 1 and not comparison.group else ""
        footnotes += [
            f"{scores.WARNING_MARK} {row.name}{where}: {warning}."
            for row in comparison.rows
            for warning in row.warnings
        ]
        if comparison.test_set.synthetic:
            footnotes.append(f"The test set {comparison.test_set.name} is synthetic.")
    return list(dict.fromkeys(footnotes))


def _notes(comparisons: Sequence[Comparison], compact: bool) -> list[str]:
    """Gives the method, origins and signatures, from which an author can write the caption."""
    notes = []
    for comparison in comparisons:
        notes.append(scores.method_note(comparison, with_intervals=not compact))
        notes += [f"{row.name}: {row.origin}." for row in comparison.rows if row.origin]
        notes += scores.recipe_notes(comparison.signatures, comparison.unavailable)
    return list(dict.fromkeys(notes))
