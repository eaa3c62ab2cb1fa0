"""Scores and comparisons, laid out as tables."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from harness.comparison.estimates import Comparison, Estimate, SystemScores
from harness.metrics.descriptions import describe_metric
from harness.report.tables import Cell, Grid
from harness.runs.run import Run
from harness.runs.score_warnings import score_warnings
from harness.scoring.catalogue import built_in_metrics
from harness.scoring.scorer import Scores

HEADLINE = ("sari", "bleu", "bleu_source", "bertscore_f1", "cefr_rmse", "fkgl", "exact_copies")
USEFULNESS = ("useful_rewrites", "commonest_edit", "sari_add")
MISSING = "–"
# This mark follows the name of a system or a control that has a warning under the table.
WARNING_MARK = "†"
CHOSEN_MARK = "‡"


def number(metric: str, value: float | None) -> str:
    return MISSING if value is None else f"{value:.{describe_metric(metric).decimals}f}"


def flagged(name: str, has_warning: object, is_chosen: object = False) -> str | Cell:
    return Cell(name, mark=WARNING_MARK * bool(has_warning) + CHOSEN_MARK * bool(is_chosen))


def choice_notes(comparisons: Sequence[Comparison]) -> list[str]:
    has_choice = any(row.is_chosen for comparison in comparisons for row in comparison.rows)
    return [f"{CHOSEN_MARK} Chosen on validation data."] if has_choice else []


def warning_notes(name: str, warnings: Sequence[str]) -> list[str]:
    return [f"{WARNING_MARK} {name}: {'; '.join(warnings)}."] if warnings else []


def score_grid(scores: Scores) -> Grid:
    """Lays out one system beside the baselines, with a row for each metric."""
    columns = {"output": scores.metrics, **scores.baselines}
    rows = [[m, *(number(m, values[m]) for values in columns.values())] for m in scores.metrics]
    header = ["metric", f"output{WARNING_MARK}" if scores.warnings else "output", *scores.baselines]
    notes = ["", *recipe_notes(scores.signatures, scores.unavailable)]
    footnotes = [f"{WARNING_MARK} {warning}." for warning in scores.warnings]
    return Grid(header, rows, notes, footnotes=footnotes)


def headline(computed: Collection[str]) -> list[str]:
    """Chooses the metrics for a short table: a few usual ones, and all of the user's own."""
    wanted = [*(USEFULNESS if USEFULNESS[0] in computed else ()), *HEADLINE]
    built_in = built_in_metrics()
    own = [name for name in computed if name not in built_in]
    return [name for name in (*wanted, *own) if name in computed]


def summary_grid(
    systems: Mapping[str, Mapping[str, float | None]],
    title: str,
    warnings: Mapping[str, Sequence[str]] = {},
) -> Grid:
    """Lays out the headline metrics, a row for each system. `warnings` are keyed by system."""
    computed = next(iter(systems.values()))
    metrics = headline([name for name, value in computed.items() if value is not None])
    metrics = metrics or list(computed)[: len(HEADLINE)]
    rows = [
        [flagged(name, warnings.get(name, ())), *(number(m, values[m]) for m in metrics)]
        for name, values in systems.items()
    ]
    footnotes = [note for name, own in warnings.items() for note in warning_notes(name, own)]
    return Grid([title, *metrics], rows, footnotes=footnotes)


def evaluation_grid(run: Run, evaluation: str) -> Grid:
    """Lays out a run's headline metrics on one evaluation, above those of the baselines."""
    name, results, warnings = run.experiment.name, run.results, score_warnings(run, evaluation)
    rows = {name: results.metrics[evaluation], **results.baselines[evaluation]}
    return summary_grid(rows, "system", {name: warnings})


def control_label(name: str) -> str:
    return "CEFRgrade (agreement with our grader)" if name == "CEFRgrade" else name


def control_accuracy_grid(accuracy: Mapping[str, Any]) -> Grid:
    rows = [
        [control_label(name), *(number(name, value) for value in found.values())]
        for name, found in accuracy["attributes"].items()
    ]
    return Grid(["control", "asked", "achieved", "mean absolute error"], rows)


def control_slope_grid(run: Run) -> Grid:
    """Lays out each control's slope, with a footnote for each that the model does not follow."""
    responses = run.control_responses
    rows: list[list[str | Cell]] = [
        [
            flagged(control_label(name), response.warning),
            MISSING if response.slope is None else f"{response.slope:z.2f}",
        ]
        for name, response in responses.items()
    ]
    notes = [
        "The slope is that of the achieved value against the asked one, on validation lines: "
        "1 if the outputs follow the control exactly, and 0 if they ignore it."
    ]
    if any(response.slope is None for response in responses.values()):
        notes.append(
            f"{MISSING} Not measured. A slope needs controls.curve_lines above 0, "
            "and two values of the control in the training pairs."
        )
    footnotes = [f"{WARNING_MARK} {r.warning}" for r in responses.values() if r.warning]
    return Grid(["control", "slope"], rows, notes, footnotes=footnotes)


def recipe_notes(signatures: Mapping[str, str], unavailable: Mapping[str, str]) -> list[str]:
    """Gives each metric's signature, or why it was not computed. Equal notes share a line."""
    sharing: dict[str, list[str]] = {}
    reasons = {name: f"not computed, {reason}" for name, reason in unavailable.items()}
    for name, note in {**signatures, **reasons}.items():
        sharing.setdefault(note, []).append(name)
    return [f"{_span(names)}: {note}" for note, names in sharing.items()]


def _span(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 4 else f"{names[0]} … {names[-1]}"


def comparison_grid(comparison: Comparison) -> Grid:
    metrics = list(comparison.signatures)
    with_origin = any(row.origin for row in comparison.rows)
    labels = ["system", "origin"] if with_origin else ["system"]
    rows = [
        [
            flagged(row.name, row.warnings, row.is_chosen),
            *([row.origin] if with_origin else []),
            "" if row.trivial else str(len(row.runs)),
            *(cell for metric in metrics for cell in _cells(comparison, row, metric)),
        ]
        for row in comparison.rows
    ]
    header = [*labels, "runs", *(label for metric in metrics for label in (metric, "p"))]
    notes = [
        "",
        method_note(comparison),
        *recipe_notes(comparison.signatures, comparison.unavailable),
    ]
    footnotes = [note for row in comparison.rows for note in warning_notes(row.name, row.warnings)]
    return Grid(header, rows, notes, len(labels), choice_notes([comparison]) + footnotes)


def method_note(comparison: Comparison, with_intervals: bool = True) -> str:
    title = ", ".join(filter(None, [comparison.test_set.title, comparison.group]))
    has_seeds = any(len(row.runs) > 1 for row in comparison.rows)
    return (
        f"{title}; {len(comparison.test_set.sources):,} lines, {comparison.resamples:,} resamples. "
        + ("In brackets: 95% intervals. " if with_intervals else "")
        + ("After ±: the standard deviation over seeds. " if has_seeds else "")
        + f"p: paired bootstrap against '{comparison.baseline}', with Holm's correction."
    )


def mean_text(metric: str, estimate: Estimate | None) -> str:
    if not estimate:
        return MISSING
    spread = "" if estimate.deviation is None else f" ± {number(metric, estimate.deviation)}"
    return number(metric, estimate.value) + spread


def interval_text(metric: str, low: float | None, high: float | None) -> str:
    return "" if low is None else f"[{number(metric, low)}, {number(metric, high)}]"


def p_text(estimate: Estimate, resamples: int, equals: str = "") -> str:
    """Prints the corrected p-value, after `equals` unless it is only an upper bound.

    It is a bound if no resample differed as much, or if it is too small for three decimals.
    """
    if estimate.p_value is None or estimate.p_holm is None:
        return ""
    if round(estimate.p_value * (resamples + 1)) == 1 or estimate.p_holm < 0.001:
        return f"≤ {math.ceil(1000 * estimate.p_holm) / 1000:.3f}"
    return f"{equals}{estimate.p_holm:.3f}"


def _cells(comparison: Comparison, row: SystemScores, metric: str) -> tuple[str, str]:
    if not (estimate := row.estimates.get(metric)):
        return MISSING, ""
    text = f"{mean_text(metric, estimate)} {interval_text(metric, estimate.low, estimate.high)}"
    return text.rstrip(), p_text(estimate, comparison.resamples)


def comparisons_document(results: Sequence[Comparison]) -> dict[str, Any]:
    documents = {result.test_set.name: comparison_document(result) for result in results}
    return {"test_sets": documents} if len(results) > 1 else documents.popitem()[1]


def comparison_document(comparison: Comparison) -> dict[str, Any]:
    return {
        "rows": _row_documents(comparison),
        "test_set": comparison.test_set.name,
        "direction": comparison.test_set.direction,
        "baseline": comparison.baseline,
        "resamples": comparison.resamples,
        "signatures": comparison.signatures,
        "unavailable": comparison.unavailable,
        "by": {
            breakdown.key: [_group(own) | {"rows": _row_documents(own)} for own in breakdown.groups]
            for breakdown in comparison.breakdowns
        },
    }


def _row_documents(comparison: Comparison) -> list[dict[str, Any]]:
    return [
        _labels(row)
        | {"overrides": row.swept, "warnings": list(row.warnings), "chosen": row.is_chosen}
        | {"metrics": {name: asdict(e) for name, e in row.estimates.items()}}
        for row in comparison.rows
    ]


def comparison_records(comparisons: Sequence[Comparison]) -> Iterator[Sequence[object]]:
    """Yields a CSV header, and then a row of unrounded values per test set, system and metric.

    With breakdowns, the rows of each group follow, and three more columns name the group.
    """
    parts = [("", whole) for whole in comparisons]
    parts += [(b.key, own) for whole in comparisons for b in whole.breakdowns for own in b.groups]
    records = [
        _labels(row)
        | {"metric": name}
        | asdict(e)
        | {"signature": comparison.signatures[name]}
        | {"test_set": comparison.test_set.name, "warnings": "; ".join(row.warnings)}
        | ({"by": key} | _group(comparison) if len(parts) > len(comparisons) else {})
        for key, comparison in parts
        for row in comparison.rows
        for name, e in row.estimates.items()
    ]
    yield from (list(record) for record in records[:1])
    yield from (list(record.values()) for record in records)


def _group(comparison: Comparison) -> dict[str, Any]:
    return {"group": comparison.group, "lines": len(comparison.test_set.sources)}


def _labels(row: SystemScores) -> dict[str, Any]:
    return {"system": row.name, "origin": row.origin, "trivial": row.trivial, "runs": len(row.runs)}
