"""Ranks the systems of a comparison by SARI, and tests the best against each of the others."""

from typing import NamedTuple

from harness.comparison.estimates import Comparison, Estimate, SystemScores, tested_against

SIGNIFICANCE_LEVEL = 0.05


class Rival(NamedTuple):
    row: SystemScores
    # Its SARI, with the p-value of its difference from the best system's.
    estimate: Estimate

    @property
    def is_tied(self) -> bool:
        return (self.estimate.p_holm or 0) >= SIGNIFICANCE_LEVEL


def ranked(comparison: Comparison) -> list[SystemScores]:
    """Lists the systems that compete, from the highest SARI down. Without references, none do.

    Of a sweep only the chosen setting competes, or the ranking would choose on the test set.
    """
    systems = [row for row in comparison.rows if not row.trivial and "sari" in row.estimates]
    competing = [row for row in systems if row.is_chosen is not False] or systems
    return sorted(competing, key=lambda row: -row.estimates["sari"].value)


def rivals(comparison: Comparison) -> list[Rival]:
    """Tests each other competing system, as if the best one had been named as the baseline."""
    rows = ranked(comparison)
    return list(map(Rival, rows[1:], tested_against(rows[0], rows[1:], "sari"))) if rows else []


def in_reading_order(comparison: Comparison) -> list[SystemScores]:
    """Lists all the rows: those that are ranked, and then the others as they were given."""
    first = ranked(comparison)
    return first + [row for row in comparison.rows if not any(row is own for own in first)]
