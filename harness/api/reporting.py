"""Writing the report of any set of runs."""

from collections.abc import Sequence
from pathlib import Path

from harness.api.comparing import scorer_for
from harness.api.systems import gather_runs
from harness.metrics.comparison import compare
from harness.metrics.scoring import ON_REQUEST
from harness.pipeline.runs import Run
from harness.report.page import Section, write_page


def write_report(runs: Sequence[Run], path: Path, offline: bool, with_text: bool = True) -> None:
    sections = {}
    for name in dict.fromkeys(name for run in runs for name in run.evaluations):
        field = gather_runs([run for run in runs if name in run.evaluations], name)
        named = [m for m in ON_REQUEST if all(m in p.metrics for p in field.protocols)]
        scorer = scorer_for(field, offline, metrics=["default", *named])
        members = [system.members for system in field.systems]
        sections[name] = Section(compare(scorer, field.systems), scorer, members)
    write_page(path, runs, sections, with_text)
