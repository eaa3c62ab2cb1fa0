"""The scores of each group of lines, laid out as tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.comparison.estimates import Breakdown
from harness.comparison.groups import FEWEST_LINES
from harness.report import scores
from harness.report.tables import Cell, Grid

SMALL_GROUPS = f"A group of under {FEWEST_LINES} lines has no interval or p-value."


def breakdown_grid(breakdown: Breakdown) -> Grid:
    """Lays out the groups' comparisons, one below another."""
    rows: list[list[str | Cell]] = []
    for group in breakdown.groups:
        grid = scores.comparison_grid(group)
        label = f"{group.group} ({len(group.test_set.sources):,} lines)"
        rows += [[label, *row] for row in grid.rows]
    note = f"Holm's correction is over the systems of each group. {SMALL_GROUPS}"
    return Grid([breakdown.title, *grid.header], rows, ["", note], 2, grid.footnotes)


def score_breakdown_grid(key: str, groups: Sequence[Mapping[str, Any]]) -> Grid:
    """Lays out one system's scores, as `score --json` has them, with a column for each group."""

    def cell(metric: str, estimate: Mapping[str, float] | None) -> str | Cell:
        if not estimate:
            return scores.MISSING
        interval = scores.interval_text(metric, estimate["low"], estimate["high"])
        return Cell(scores.number(metric, estimate["value"]), detail=interval)

    metrics = dict.fromkeys(metric for group in groups for metric in group["metrics"])
    rows: list[Sequence[str | Cell]] = [["lines", *(f"{group['lines']:,}" for group in groups)]]
    rows += [[m, *(cell(m, group["metrics"].get(m)) for group in groups)] for m in metrics]
    note = f"In brackets: 95% intervals. A group of under {FEWEST_LINES} lines has none."
    return Grid([f"by {key}", *(group["group"] for group in groups)], rows, ["", note])
