"""Counts what became of a user's sentences, and reports it when the last one is done."""

import logging
from collections import Counter
from collections.abc import Mapping
from typing import Any

from harness.rewriting.levels import LevelCheck
from harness.rewriting.results import REASONS, RewrittenLine, describe_incident
from harness.text.unicode import squeeze

log = logging.getLogger(__name__)


class Tally:
    def __init__(self, unit: str, levels: LevelCheck, level: str | None) -> None:
        self._unit, self._levels, self._level = unit, levels, level or levels.default
        # The keys are "changed", "kept", "blank" and the incidents.
        self._counts: Counter[str] = Counter()
        self._off_level = 0

    def add(self, line: RewrittenLine, count: int = 1) -> None:
        outcome = "kept" if squeeze(line.output) == squeeze(line.source) else "changed"
        self._counts[line.incident or (outcome if line.source.strip() else "blank")] += count
        self._off_level += count if self._levels.miss(line.output, self._level) else 0

    def report(self) -> None:
        """Logs a warning for each kind of incident, and then the closing line."""
        counts, total = self._counts, self._counts.total()
        report_incidents(counts, total, self._unit)
        changed, kept = counts["changed"], counts["kept"]
        refused = total - changed - kept - counts["blank"]
        if refused:
            log.info("`rewrite --format jsonl` shows which, each with its reason.")
        if self._off_level:
            log.warning(
                "%d of %d %s still miss level %s, by the built-in grader.",
                *(self._off_level, total, self._unit, self._level),
            )
        log.info("%s: %d changed, %d kept, %d refused.", self._unit.title(), changed, kept, refused)


def report_incidents(
    counts: Mapping[Any, int], total: int, unit: str, in_an_evaluation: bool = False
) -> None:
    for incident in filter(counts.get, REASONS):
        outcome = describe_incident(incident, in_an_evaluation)
        log.warning("%d of %d %s: %s.", counts[incident], total, unit, outcome)
