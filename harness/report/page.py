"""Writing the report, which is one HTML file that works offline, and its plots as PDF."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from harness.comparison.estimates import Comparison
from harness.comparison.standings import standings
from harness.controls.tokens import describe
from harness.metrics.descriptions import Description, describe_metric
from harness.metrics.tokens import tokens
from harness.report import controls, html, plots, scores, selection, sentences
from harness.report.settings import changed_settings
from harness.report.summary import summarise
from harness.report.sweeps import setting_plots, validation_plots
from harness.rewriting.results import INCIDENTS, describe_incident
from harness.runs.run import Run
from harness.runs.selection import Ranking
from harness.runs.sweep_labels import setting_label
from harness.scoring.scorer import COPY, Scored, Scorer
from harness.support.files import write_text

# Where they were computed, these follow the headline metrics in the table of scores.
SHOWN_METRICS = (
    "faithfulness",
    "coverage",
    "entities_kept",
    "entities_invented",
    "repetition",
    "meaning",
)
# These are shown for each sentence. SARI must be first, since the views Best and Worst sort by it.
SENTENCE_METRICS = ("sari", "bleu_source", "fkgl", "compression_ratio", "meaning", "faithfulness")
FILTER_STEPS = {
    "empty": "with an empty side",
    "duplicate": "duplicates",
    "held_out": "sharing a sentence with a validation or test set",
    "too_short": "too short",
    "alignment": "outside the range of the aligner's score",
    "copy": "copies",
    "similarity": "outside the range of similarity",
    "level": "with a target above the highest level",
    "words_added": "adding content words",
    "words_lost": "losing content words",
    "fkgl": "with too small a rise in FKGL",
    "new_entity": "adding a name or number",
    "not_sampled": "left out of the sample",
    "unfamiliar": "with more names or numbers than the parent run has placeholders for",
    "too_long": "too long",
}


class Section(NamedTuple):
    """The part of a report about one test set or evaluation."""

    comparison: Comparison
    scorer: Scorer
    # For each row that is not a baseline, this has the ids of its runs or the names of its files.
    members: Sequence[Sequence[str]]


def write_page(
    path: Path,
    runs: Sequence[Run],
    sections: Mapping[str, Section],
    with_text: bool,
    rankings: Sequence[Ranking] = (),
) -> None:
    def publish(figure: Figure, name: str) -> str:
        return plots.publish(figure, path, name)

    def control_figures(run: Run, found: Mapping[str, Any]) -> dict[str, str]:
        reported = {name: found["evaluations"][name] for name in run.reported_evaluations}
        figures = {
            "response": found["curve"] and controls.response_curves(found["curve"]),
            "levels": controls.level_distribution({**found, "evaluations": reported}),
        }
        return {name: publish(f, f"{name}_{run.id}") for name, f in figures.items() if f}

    def sweep(ranking: Ranking) -> dict[str, Any]:
        figure = validation_plots(ranking)
        return {
            "id": ranking.sweep_id,
            "verdict": selection.verdict(ranking),
            "grid": selection.validation_grid(ranking, standings(ranking)),
            "plot": figure and publish(figure, f"validation_{ranking.sweep_id}"),
        }

    sweeps = list(map(sweep, rankings))
    shifts = {name: _shifts(section.comparison) for name, section in sections.items()}
    # A plot of test scores invites choosing by them, so it is drawn only if there is no other.
    unplotted = {} if any(own["plot"] for own in sweeps) else sections
    settings = {name: setting_plots(section.comparison) for name, section in unplotted.items()}
    histories = {run.id: run.history for run in runs if run.provenance.training}
    page = html.render(
        "harness.report",
        "report.html",
        runs=runs,
        sections=sections,
        sweeps=sweeps,
        summaries={n: summarise(s.comparison, n, runs) for n, s in sections.items()},
        descriptions={name: _descriptions(s.comparison) for name, s in sections.items()},
        changed_settings=changed_settings,
        shifts={name: publish(f, f"readability_{name}") for name, f in shifts.items() if f},
        settings={name: publish(f, f"settings_{name}") for name, f in settings.items() if f},
        curves=histories and publish(plots.training_curves(histories), "training"),
        sentences={name: _sentences(s) for name, s in sections.items()} if with_text else None,
        control_figures={r.id: control_figures(r, r.controls) for r in runs if r.controls},
        control_definitions=controls.DEFINITIONS,
        describe=describe,
        setting_label=setting_label,
        shown_metrics=SHOWN_METRICS,
        sentence_metrics=SENTENCE_METRICS,
        filter_steps=FILTER_STEPS,
        incidents={name: describe_incident(name, in_an_evaluation=True) for name in INCIDENTS},
        layout=scores,
    )
    write_text(path, page)


def _descriptions(comparison: Comparison) -> dict[str, Description]:
    names = [*comparison.signatures, *comparison.unavailable]
    return {name: describe_metric(name, comparison.test_set.direction) for name in names}


def _shifts(comparison: Comparison) -> Figure | None:
    systems = {
        row.name: {name: estimate.value for name, estimate in row.estimates.items()}
        for row in comparison.rows
        if row.name != COPY
    }
    return plots.readability_shifts(systems) if "fkgl_same" in comparison.signatures else None


def _sentences(section: Section) -> dict[str, Any]:
    rows = [row for row in section.comparison.rows if not row.trivial]
    metrics = [name for name in SENTENCE_METRICS if name in section.scorer.formulas]
    test_set = section.comparison.test_set
    return {
        "language": test_set.language,
        "metrics": [describe_metric(name, test_set.direction).heading for name in metrics],
        "sources": list(test_set.sources),
        "references": list(test_set.references),
        "systems": [
            {
                "name": run_id,
                "label": f"{row.name} ({run_id})" if row.swept else run_id,
                "lines": _lines(section.scorer, scored, metrics),
            }
            for row, ids in zip(rows, section.members, strict=True)
            for run_id, scored in zip(ids, row.runs, strict=True)
        ],
    }


def _lines(scorer: Scorer, scored: Scored, metrics: Sequence[str]) -> list[dict[str, Any]]:
    by_line = scorer.by_line(scored)
    described = []
    for position, line in enumerate(scored.lines):
        own = {name: float(values[position]) for name, values in by_line.items()}
        described.append(
            {
                "diff": sentences.spaced_differences(line.source, line.output),
                "changed": not own["exact_copies"],
                "equalsReference": tokens(line.output) in map(tokens, line.references),
                "flags": sentences.suspicions(
                    line, own, scorer.settings.meaning_model, scorer.test_set.language
                ),
                "scores": [round(own[name], 3) for name in metrics],
            }
        )
    return described
