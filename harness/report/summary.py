"""The plain sentences that open a report: which system is best, by how much, and warnings."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from harness.comparison import ranking, significance
from harness.comparison.estimates import Comparison, SystemScores
from harness.report.scores import p_text
from harness.runs.run import Run
from harness.scoring.scorer import COPY, FIRST_HALF

# SARI can stay high while a system loops or invents, so these metrics warn from this value up.
WARNING_SHARE = 0.2
FAULT_PHRASES = {
    "repetition": "of the outputs repeat a phrase",
    "entities_invented": "of the outputs' names and numbers are not in the input",
}


class Summary(NamedTuple):
    sentences: list[str]
    warnings: list[str]


def summarise(comparison: Comparison, evaluation: str, runs: Sequence[Run]) -> Summary:
    """Describes the system with the highest SARI, and lists the warnings about every system."""
    systems = [row for row in comparison.rows if not row.trivial]
    warnings = [f"{row.name}: {'; '.join(found)}." for row in systems if (found := _faults(row))]
    warnings += dict.fromkeys(_control_warnings(evaluation, runs))
    if "sari" not in comparison.signatures:
        undecided = "There are no references, so SARI cannot show whether a system beats copying."
        return Summary([undecided, *(_lines_changed(row, row.name) for row in systems)], warnings)
    best, rivals = ranking.ranked(comparison)[0], ranking.rivals(comparison)
    subject = f"{best.name}, which was chosen on validation data," if best.is_chosen else best.name
    sentences = []
    if rivals:
        sentences.append(f"Of {len(rivals) + 1} systems, {subject} has the highest SARI.")
        sentences += _against_rivals(rivals, comparison.resamples)
        subject = best.name
    if (halved := _sari(_baseline(comparison, FIRST_HALF))) >= _sari(best):
        warnings.append(
            f"Merely keeping the first half of each input scores {halved:.2f} SARI, "
            f"which {best.name} does not beat."
        )
    verdict = f"{subject} {_against_copying(best, _baseline(comparison, COPY))}"
    return Summary([*sentences, verdict, _lines_changed(best, "It")], warnings)


def _against_rivals(rivals: Sequence[ranking.Rival], resamples: int) -> Iterator[str]:
    for verb, is_tied in (("cannot be told from", True), ("beats", False)):
        names = [
            f"{rival.row.name} (p {p_text(rival.estimate, resamples, '= ')})"
            for rival in rivals
            if rival.is_tied == is_tied
        ]
        if names:
            *others, last = names
            listed = f"{', '.join(others)} {'or' if is_tied else 'and'} {last}" if others else last
            yield f"It {verb} {listed}."


def _against_copying(system: SystemScores, copying: SystemScores) -> str:
    """Gives a sentence without its subject. The interval is that of the paired difference."""
    low, high = significance.interval(system.resampled["sari"] - copying.resampled["sari"])
    if low > 0:
        verdict = "beats copying the input"
    elif high < 0:
        verdict = "does worse than copying the input"
    else:
        verdict = "is not clearly better or worse than copying the input"
    ours, theirs = _sari(system), _sari(copying)
    return (
        f"{verdict}: its SARI is {ours:.2f} against {theirs:.2f}, a difference of "
        f"{ours - theirs:+z.2f} (95% interval {low:+z.2f} to {high:+z.2f})."
    ).replace("-", "−")


def _lines_changed(system: SystemScores, subject: str) -> str:
    """A line has changed unless the metric `exact_copies` counts it as a copy."""
    total = len(system.runs[0].lines)
    share = 1 - fmean(run.values["exact_copies"] or 0 for run in system.runs)
    seeds = f", on average over {len(system.runs)} seeds" if len(system.runs) > 1 else ""
    return f"{subject} changed {round(share * total):,} of {total:,} lines ({share:.0%}){seeds}."


def _faults(system: SystemScores) -> list[str]:
    return list(system.warnings) + [
        f"{estimate.value:.0%} {phrase}"
        for metric, phrase in FAULT_PHRASES.items()
        if (estimate := system.estimates.get(metric)) and estimate.value >= WARNING_SHARE
    ]


def _control_warnings(evaluation: str, runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        if not (run.controls and evaluation in run.evaluations):
            continue
        name = run.experiment.name
        if flat := [control for control, found in run.control_responses.items() if found.warning]:
            yield f"{name} does not follow its control {' or '.join(flat)}."


def _baseline(comparison: Comparison, name: str) -> SystemScores:
    return next(row for row in comparison.rows if row.trivial and row.name == name)


def _sari(row: SystemScores) -> float:
    return row.estimates["sari"].value
