"""Laying out a sweep's choice: its validation scores, and apart from them its test scores."""

from collections.abc import Sequence
from statistics import fmean, stdev

from harness.comparison.standings import Standing
from harness.report import scores
from harness.report.tables import Cell, Grid
from harness.runs.run import Run
from harness.runs.score_warnings import score_warnings
from harness.runs.selection import Ranking, Setting
from harness.scoring.degenerate import DEGENERATE, MOSTLY


def verdict(ranking: Ranking) -> str:
    """Names the best setting and the run that the sweep's name stands for, or says why not."""
    if not (best := ranking.best):
        return f"{ranking.sweep_id} has chosen no setting. {ranking.why_undecided}"
    meaning = f"the sweep's name means {best.runs_best_first[0].id}"
    if len(ranking.settings) == 1:
        return f"Where a command takes one run, {meaning}, which is the best on validation data."
    when = " so far" if ranking.awaited else ""
    return (
        f"The best setting on validation data{when} is {best.label}. "
        f"Where a command takes one run, {meaning}."
    )


def validation_grid(ranking: Ranking, standings: Sequence[Standing]) -> Grid:
    first = ranking.scores[0]
    metric, rows, footnotes = first.metric, [], []
    for standing in standings:
        setting, estimate = standing.setting, standing.estimate
        warnings = list(dict.fromkeys(w for own in setting.scores.values() for w in own.warnings))
        if setting.degenerate > MOSTLY:
            warnings.insert(0, f"{setting.degenerate:.0%} of the outputs {DEGENERATE}")
        interval = scores.interval_text(metric, estimate.low, estimate.high)
        mean = Cell(scores.mean_text(metric, estimate), bold=standing.is_best, detail=interval)
        label, seeds = scores.flagged(setting.label, warnings), str(len(setting.values))
        rows.append([label, _outcome(standing), seeds, mean])
        footnotes += scores.warning_notes(setting.label, warnings)
    data = dict.fromkeys(f"{score.lines:,} lines of {score.data}" for score in ranking.scores)
    note = (
        f"Scored on {' or '.join(data)}; {first.better} is better. After ±: the standard deviation "
        "over seeds. In brackets: 95% intervals."
    )
    if any(standing.is_tied for standing in standings):
        note += " Tied: the 95% interval of the paired difference from the best includes zero."
    return Grid(["setting", "choice", "seeds", f"validation {metric}"], rows, [note], 2, footnotes)


def held_out_grid(ranking: Ranking, standings: Sequence[Standing]) -> Grid:
    """Lays out the test scores, with a column for each evaluation and the best setting first."""
    metric = ranking.scores[0].metric if ranking.scores else "sari"
    in_order = dict.fromkeys([*(standing.setting for standing in standings), *ranking.settings])
    finished = {s: runs for s in in_order if (runs := [run for run in s.runs if run.finished])}
    stored = [
        (name, run.results.metrics[name])
        for runs in finished.values()
        for run in runs
        for name in run.provenance.evaluations
    ]
    columns = dict.fromkeys(
        (name, shown)
        for name, values in stored
        for shown in ("sari", metric)
        if values.get(shown) is not None
    )
    rows, footnotes = [], []
    for setting, runs in finished.items():
        warnings = _test_warnings(runs)
        means = [_mean(runs, name, shown) for name, shown in columns]
        rows.append([scores.flagged(setting.label, warnings), _chosen(ranking, setting), *means])
        footnotes += scores.warning_notes(setting.label, warnings)
    header = ["setting", "choice", *(f"{shown} on {name}" for name, shown in columns)]
    return Grid(header, rows if columns else [], text_columns=2, footnotes=footnotes)


def _outcome(standing: Standing) -> str:
    if standing.is_best or standing.is_tied:
        return "best" if standing.is_best else "tied"
    if not standing.setting.is_complete:
        return "incomplete"
    return "" if standing.setting.can_win else "excluded"


def _chosen(ranking: Ranking, setting: Setting) -> str:
    return "chosen" if setting is ranking.best else ""


def _test_warnings(runs: Sequence[Run]) -> list[str]:
    found = (w for r in runs for name in r.provenance.evaluations for w in score_warnings(r, name))
    return list(dict.fromkeys(found))


def _mean(runs: Sequence[Run], evaluation: str, metric: str) -> str:
    found = (run.results.metrics.get(evaluation, {}).get(metric) for run in runs)
    if not (values := [value for value in found if value is not None]):
        return scores.MISSING
    spread = f" ± {scores.number(metric, stdev(values))}" if len(values) > 1 else ""
    return scores.number(metric, fmean(values)) + spread
