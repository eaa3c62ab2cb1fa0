"""Scoring any set of runs for their report, and writing it."""

from collections.abc import Sequence
from pathlib import Path

from harness.metrics.comparison import compare
from harness.metrics.scoring import ON_REQUEST
from harness.plugin_loading import is_plugin
from harness.report.page import Section, write_page
from harness.runs.run import Run
from harness.runs.systems import gather_runs


def write_report(
    runs: Sequence[Run],
    path: Path,
    offline: bool,
    with_text: bool = True,
    with_plugins: bool = False,
) -> None:
    """`with_text` includes the sentences, and `with_plugins` imports the runs' own metrics."""
    sections = {}
    for name in dict.fromkeys(name for run in runs for name in run.evaluations):
        lineup = gather_runs([run for run in runs if name in run.evaluations], name)
        shared = [
            m for m in lineup.protocols[0].metrics if all(m in p.metrics for p in lineup.protocols)
        ]
        named = [m for m in shared if m in ON_REQUEST or (with_plugins and is_plugin(m))]
        scorer = lineup.scorer(offline, metrics=["default", *named])
        members = [system.members for system in lineup.systems]
        sections[name] = Section(compare(scorer, lineup.systems), scorer, members)
    write_page(path, runs, sections, with_text)
