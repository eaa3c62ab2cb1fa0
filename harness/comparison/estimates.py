"""Compares systems by their means over seeds, with intervals and tests against a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, stdev
from typing import Any, NamedTuple

from harness.comparison import significance
from harness.comparison.groups import Group, group_lines
from harness.metrics.metric import Array, Formula
from harness.scoring.degenerate import describe_faults, frequent_faults
from harness.scoring.scorer import BEFORE_FINE_TUNING, COPY, UNGUARDED, Scored, Scorer, TestSet
from harness.support.errors import UserError, suggest

RESAMPLES, SEED = 1000, 1


@dataclass(frozen=True)
class SystemOutputs:
    name: str
    # The outputs of each seed.
    outputs: Sequence[Sequence[str]]
    origin: str = ""
    # The ids of its runs, or its file.
    members: tuple[str, ...] = ()
    # In a sweep, the settings that set it apart.
    swept: Mapping[str, Any] = field(default_factory=dict)
    # With a guard, what the first seed would have written without it.
    unguarded: Sequence[str] | None = None
    # If it is fine-tuned, what the model that it started from writes.
    before_fine_tuning: Sequence[str] | None = None
    # Reasons to doubt its scores that its outputs do not show, such as a leaked test set.
    warnings: Sequence[str] = ()
    # How many outputs of all seeds their decoder reported as cut.
    cut_short: int = 0
    # `swept` as tables show it, and whether its sweep chose it, if that made a choice.
    shown: Mapping[str, Any] = field(default_factory=dict)
    is_chosen: bool | None = None

    def by_label(self) -> dict[str, Sequence[str]]:
        if len(self.outputs) == 1:
            return {self.name: self.outputs[0]}
        return {f"{self.name}, run {n}": outputs for n, outputs in enumerate(self.outputs, 1)}

    def variants(self) -> dict[str, Sequence[str]]:
        """Gives the outputs without the guard and before fine-tuning, if there are any."""
        label = next(iter(self.by_label()))
        found = {UNGUARDED: self.unguarded, BEFORE_FINE_TUNING: self.before_fine_tuning}
        return {f"{label}, {kind}": outputs for kind, outputs in found.items() if outputs}


@dataclass(frozen=True)
class Estimate:
    value: float
    # The 95% interval. A group of very few lines has none.
    low: float | None = None
    high: float | None = None
    deviation: float | None = None
    p_value: float | None = None
    p_holm: float | None = None


@dataclass(frozen=True)
class SystemScores:
    name: str
    origin: str
    trivial: bool
    runs: Sequence[Scored]
    swept: Mapping[str, Any] = field(default_factory=dict)
    # The share of the outputs that have each frequent fault. Trivial baselines are exempt.
    faults: Mapping[str, float] = field(default_factory=dict)
    # Every reason to doubt its scores. Every table prints these.
    warnings: Sequence[str] = ()
    shown: Mapping[str, Any] = field(default_factory=dict)
    is_chosen: bool | None = None
    # For each metric, its estimate and its score on each resample. `compare` fills them in.
    estimates: dict[str, Estimate] = field(default_factory=dict)
    resampled: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparison:
    test_set: TestSet
    rows: list[SystemScores]
    baseline: str
    resamples: int
    signatures: dict[str, str]
    unavailable: dict[str, str]
    breakdowns: Sequence["Breakdown"] = ()
    # If it compares only one group of the test set's lines, that group's label.
    group: str | None = None


class Breakdown(NamedTuple):
    """A comparison for each group of lines, such as for each target level."""

    key: str
    title: str
    groups: list[Comparison]


def compare(
    scorer: Scorer,
    systems: Sequence[SystemOutputs],
    baseline: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = SEED,
    by: str | Sequence[str] | None = None,
) -> Comparison:
    """Scores the systems, and tests each against the baseline.

    That is the first system unless it is named. A lone system is tested against copying.
    For each key of `by`, it also compares the systems on each group of lines.
    """
    groupings = group_lines(scorer.test_set, by)
    signatures = _shared_signatures(scorer, systems)
    scored, trivial = scorer.score(
        {label: lines for system in systems for label, lines in system.by_label().items()},
        {label: lines for system in systems for label, lines in system.variants().items()},
    )
    rows = [_row(scorer, s, [scored[label] for label in s.by_label()]) for s in systems]
    rows += [SystemScores(name, "", True, [result]) for name, result in trivial.items()]
    base = _find_baseline(baseline, systems, rows)
    _add_estimates(rows, scorer.formulas, resamples, seed)
    _add_p_values(rows, base)
    whole = Comparison(scorer.test_set, rows, base.name, resamples, signatures, scorer.unavailable)

    def within(group: Group) -> Comparison:
        # The row of the references may lack some lines, and then cannot be divided by position.
        complete = [row for row in rows if len(row.runs[0].lines) == len(scorer.test_set.sources)]
        parts = {id(row): _part_of(row, group, scorer.formulas) for row in complete}
        own = list(parts.values())
        _add_estimates(own, scorer.formulas, resamples if group.can_be_resampled else 0, seed)
        _add_p_values(own, parts[id(base)])
        return replace(whole, test_set=group.test_set, rows=own, group=group.label)

    breakdowns = [Breakdown(g.key, g.title, list(map(within, g.groups))) for g in groupings]
    return replace(whole, breakdowns=breakdowns)


def estimates_within(
    group: Group, scored: Scored, formulas: Mapping[str, Formula]
) -> dict[str, Estimate]:
    """Gives one system's scores on a group of lines, as `compare` does by default."""
    row = _part_of(SystemScores("", "", False, [scored]), group, formulas)
    _add_estimates([row], formulas, RESAMPLES if group.can_be_resampled else 0, SEED)
    return row.estimates


def tested_against(
    baseline: SystemScores, rows: Sequence[SystemScores], metric: str
) -> list[Estimate]:
    """Gives each row's estimate with the p-value of its difference from the baseline's."""
    p_values = [
        significance.paired_p_value(
            row.estimates[metric].value - baseline.estimates[metric].value,
            row.resampled[metric] - baseline.resampled[metric],
        )
        for row in rows
    ]
    return [
        replace(row.estimates[metric], p_value=p, p_holm=holm)
        for row, p, holm in zip(rows, p_values, significance.holm(p_values), strict=True)
    ]


def _add_estimates(
    rows: Sequence[SystemScores], formulas: Mapping[str, Formula], resamples: int, seed: int
) -> None:
    """With no resamples, the estimates have no intervals."""
    for number, row in enumerate(rows):
        if resamples:
            samples = significance.resample_group(row.runs, formulas, resamples, seed, number)
            row.resampled.update(samples)
        for name in formulas:
            # With one reference, the human row has nothing to be scored against.
            if values := [value for run in row.runs if (value := run.values[name]) is not None]:
                low, high = significance.interval(samples[name]) if resamples else (None, None)
                deviation = stdev(values) if len(values) > 1 else None
                row.estimates[name] = Estimate(fmean(values), low, high, deviation)


def _add_p_values(rows: Sequence[SystemScores], baseline: SystemScores) -> None:
    """Tests each system against the baseline, on each of the baseline's resampled metrics."""
    systems = [row for row in rows if not row.trivial and row is not baseline]
    for name in baseline.estimates.keys() & baseline.resampled.keys():
        for row, estimate in zip(systems, tested_against(baseline, systems, name), strict=True):
            row.estimates[name] = estimate


def _part_of(row: SystemScores, group: Group, formulas: Mapping[str, Formula]) -> SystemScores:
    runs = [group.part_of(run, formulas) for run in row.runs]
    return replace(row, origin="", runs=runs, estimates={}, resampled={})


def _row(scorer: Scorer, system: SystemOutputs, runs: Sequence[Scored]) -> SystemScores:
    faults = frequent_faults((line for run in runs for line in run.lines), system.cut_short)
    warnings = [*describe_faults(faults), *scorer.metric_warnings(runs), *system.warnings]
    row = SystemScores(system.name, system.origin, False, runs, system.swept, faults, warnings)
    return replace(row, shown=system.shown, is_chosen=system.is_chosen)


def _shared_signatures(scorer: Scorer, systems: Sequence[SystemOutputs]) -> dict[str, str]:
    first = scorer.signatures(systems[0].outputs[0])
    for system in systems:
        for signatures in map(scorer.signatures, system.outputs):
            if name := next((name for name in first if signatures[name] != first[name]), None):
                raise UserError(
                    f"{systems[0].name} and {system.name} do not compare: their signatures for "
                    f"{name} are {first[name]} and {signatures[name]}. Restore ordinary text."
                )
    return first


def _find_baseline(
    name: str | None, systems: Sequence[SystemOutputs], rows: Sequence[SystemScores]
) -> SystemScores:
    name = name or (systems[0].name if len(systems) > 1 else COPY)
    # A baseline on fewer lines than the rest cannot be paired with them.
    size = len(rows[0].runs[0].lines)
    by_name = {row.name: row for row in rows if len(row.runs[0].lines) == size}
    aliases = {member: rows[n] for n, system in enumerate(systems) for member in system.members}
    if name not in (known := aliases | by_name):
        raise UserError(f"The baseline '{name}' is not among the rows. {suggest(name, by_name)}")
    return known[name]
