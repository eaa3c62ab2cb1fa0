"""Sets each rated output's ratings beside its metrics, and shows how well they agree."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.config.scoring import Scoring
from harness.human import correlation
from harness.human.correlation import Correlations, RatedOutputs, correlation_text
from harness.human.measures import OutputRatings
from harness.human.ratings import Output
from harness.human.texts import RatedTexts
from harness.report.scores import recipe_notes
from harness.report.tables import Grid, as_csv
from harness.scoring.scorer import Scorer
from harness.support.files import write_text
from harness.support.huggingface import Hub


class MetricAgreement(NamedTuple):
    texts: RatedTexts
    rated: RatedOutputs
    # Under "item" and "system".
    correlations: dict[str, Correlations]
    signatures: dict[str, str]
    unavailable: dict[str, str]
    warnings: list[str]


def measure_agreement(
    ratings: Mapping[Output, OutputRatings],
    texts: RatedTexts,
    settings: Scoring,
    hub: Hub,
    resamples: int,
    seed: int,
) -> MetricAgreement:
    """`texts` has a line for each entry of `ratings`, in the same order."""
    scorer = Scorer(texts.test_set, settings, hub)
    scored = scorer.score_without_baselines(texts.outputs)
    items, systems = zip(*ratings, strict=True)
    questions = next(iter(ratings.values())).scores
    columns = {name: np.array([own.scores[name] for own in ratings.values()]) for name in questions}
    rated = RatedOutputs(items, systems, columns, scored.counts, scorer.formulas)
    found = {
        "item": correlation.by_item(rated, resamples, seed),
        "system": correlation.by_system(rated, resamples, seed),
    }
    signatures, warnings = scorer.signatures(texts.outputs), scorer.metric_warnings([scored])
    return MetricAgreement(texts, rated, found, signatures, scorer.unavailable, warnings)


def as_document(agreement: MetricAgreement) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(own) for key, own in value.items()}
        return value and value._asdict()

    notes = {name: getattr(agreement, name) for name in ("signatures", "unavailable", "warnings")}
    return {"correlations": plain(agreement.correlations), **notes}


def as_grid(agreement: MetricAgreement) -> Grid:
    rated, levels = agreement.rated, agreement.correlations
    rows = [
        [question, metric]
        + [correlation_text(c) for own in levels.values() for c in own[metric][question].values()]
        for question in rated.ratings
        for metric in rated.formulas
    ]
    header = [f"{name.title()} by {level}" for level in levels for name in correlation.COEFFICIENTS]
    notes = [
        "",
        f"By item: over {len(rated.items)} rated outputs. By system: over "
        f"{len(set(rated.systems))} systems; it needs at least {correlation.FEWEST_POINTS}.",
        "In brackets: 95% intervals, resampling items. They hold for these systems only.",
        *recipe_notes(agreement.signatures, agreement.unavailable),
        *(f"Warning: {warning}." for warning in agreement.warnings),
    ]
    return Grid(["rating", "metric", *header], rows, notes, text_columns=2)


def write_outputs(
    path: Path, ratings: Mapping[Output, OutputRatings], agreement: MetricAgreement | None
) -> None:
    """Writes a row for each rated output. With metrics, it also has the texts and their scores."""
    rows: list[dict[str, object]] = [
        {"item": item, "system": system, "raters": own.raters, **own.scores}
        for (item, system), own in ratings.items()
    ]
    if agreement:
        rated, (test_set, outputs) = agreement.rated, agreement.texts
        columns: dict[str, Any] = {"source": test_set.sources, "output": outputs}
        # The prefix tells the metric `meaning` from the rating of that name.
        columns |= {f"metric_{m}": f(rated.counts[m]).tolist() for m, f in rated.formulas.items()}
        rows = [row | {name: own[n] for name, own in columns.items()} for n, row in enumerate(rows)]
    # Without the byte order mark, Excel garbles everything beyond ASCII.
    write_text(path, "\ufeff" + as_csv([list(rows[0]), *(list(row.values()) for row in rows)]))
