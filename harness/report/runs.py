"""Scoring runs and other systems for their report, and writing it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.comparison.estimates import compare
from harness.comparison.groups import usual_keys
from harness.comparison.lineups import Lineup, gather_runs
from harness.report.page import Section, write_page
from harness.runs.run import Run
from harness.runs.selection import Ranking
from harness.scoring.catalogue import ON_REQUEST
from harness.support.huggingface import Hub
from harness.support.plugin_loading import is_plugin


def write_report(runs: Sequence[Run], path: Path, hub: Hub, with_plugins: bool = False) -> None:
    """Writes a section for each evaluation. `with_plugins` imports the runs' own metrics."""
    lineups = [
        gather_runs({run: name for run in runs if name in run.evaluations})
        for name in dict.fromkeys(name for run in runs for name in run.reported_evaluations)
    ]
    write_report_on(lineups, path, hub, with_plugins=with_plugins)


def write_report_on(
    lineups: Sequence[Lineup],
    path: Path,
    hub: Hub,
    with_text: bool = True,
    with_plugins: bool = False,
    baseline: str | None = None,
    rankings: Sequence[Ranking] = (),
    metrics: Sequence[str] = (),
    by: str | Sequence[str] | None = None,
    **settings: Any,
) -> None:
    """Writes a section for each lineup. `metrics` and the scoring `settings` replace the runs'.

    The scores are broken down by each key of `by`, and by input length and target level.
    """
    sections = {}
    for lineup in lineups:
        asked = metrics or _costly_metrics(lineup, with_plugins)
        scorer = lineup.scorer(hub, metrics=["default", *asked], **settings)
        # A file goes by the name of its row, so that a shared page shows no path.
        ids = {run.id for run in lineup.runs}
        members = {
            s.name: s.members if s.members[0].partition("@")[0] in ids else [*s.by_label()]
            for s in lineup.systems
        }
        keys = [*([by] if isinstance(by, str) else by or ()), *usual_keys(lineup.test_set)]
        comparison = compare(scorer, lineup.systems, baseline, by=keys)
        name = lineup.evaluation or Path(lineup.test_set.name).name
        sections[name] = Section(comparison, scorer, members)
    runs = list(dict.fromkeys(run for lineup in lineups for run in lineup.runs))
    write_page(path, runs, sections, with_text, rankings)


def _costly_metrics(lineup: Lineup, with_plugins: bool) -> list[str]:
    """Names the metrics that are not computed by default, but that every run was scored with."""
    named = dict.fromkeys(name for protocol in lineup.protocols for name in protocol.metrics)
    shared = [name for name in named if all(name in p.metrics for p in lineup.protocols)]
    return [name for name in shared if name in ON_REQUEST or (with_plugins and is_plugin(name))]
