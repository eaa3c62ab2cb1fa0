"""Writing the report, which is one HTML file that works offline, and its plots as PDF."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from harness.comparison import ranking
from harness.comparison.edit_analysis import edit_profiles
from harness.comparison.estimates import Comparison, SystemScores
from harness.comparison.standings import standings
from harness.controls.tokens import describe
from harness.metrics.descriptions import Description, describe_metric
from harness.report import controls, html, plots, scores, selection, sentences
from harness.report.breakdowns import SMALL_GROUPS
from harness.report.settings import changed_settings
from harness.report.summary import summarise
from harness.report.sweeps import setting_plots, validation_plots
from harness.rewriting.results import INCIDENTS, describe_incident
from harness.runs.run import Run
from harness.runs.selection import Ranking
from harness.runs.sweep_labels import setting_label
from harness.scoring import scorer as scoring
from harness.support.files import write_text
from harness.text.languages import UNSPACED

# Where they were computed, these follow the headline metrics in the table of scores.
SHOWN_METRICS = (
    "faithfulness",
    "coverage",
    "entities_kept",
    "entities_invented",
    "repetition",
    "meaning",
)
# What each baseline row writes. A row's name begins or ends with one of these.
BASELINES = {
    scoring.UNGUARDED: "The system's outputs before the guard has checked them.",
    scoring.BEFORE_FINE_TUNING: "The outputs of the model that the system was fine-tuned from.",
    scoring.COPY: "The input, unchanged.",
    scoring.FIRST_HALF: "The first half of the input's words. It shows what mere deletion earns.",
    scoring.SAME_LENGTH: "The input's first words, up to the length of the system's output.",
    scoring.UNRELATED: "The input of the line that is half the test set away.",
    scoring.OPENING_WORD: "The input, with the same word put before every line.",
    scoring.REFERENCES: "One reference of each line, scored against the others if there are any.",
}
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
    scorer: scoring.Scorer
    # For each system, the ids of its runs or the names of its files.
    members: Mapping[str, Sequence[str]]


def write_page(
    path: Path,
    runs: Sequence[Run],
    sections: Mapping[str, Section],
    with_text: bool,
    rankings: Sequence[Ranking] = (),
) -> None:
    def publish(figure: Figure, name: str) -> plots.Picture:
        return plots.publish(figure, path, name)

    def control_figures(run: Run, found: Mapping[str, Any]) -> dict[str, plots.Picture]:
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
    trainings = {run.id: curve for run in runs if (curve := _training(run))}
    page = html.render(
        "harness.report",
        "report.html",
        runs=runs,
        sections={n: _section(s, n, runs, with_text) for n, s in sections.items()},
        sweeps=sweeps,
        changed_settings=changed_settings,
        shifts={name: publish(f, f"readability_{name}") for name, f in shifts.items() if f},
        settings={name: publish(f, f"settings_{name}") for name, f in settings.items() if f},
        curves=trainings and publish(plots.training_curves(trainings), "training"),
        with_text=with_text,
        control_figures={r.id: control_figures(r, r.controls) for r in runs if r.controls},
        control_definitions=controls.DEFINITIONS,
        describe=describe,
        setting_label=setting_label,
        part_of=_part_of,
        small_groups=SMALL_GROUPS,
        filter_steps=FILTER_STEPS,
        incidents={name: describe_incident(name, in_an_evaluation=True) for name in INCIDENTS},
        layout=scores,
    )
    write_text(path, page)


def _section(section: Section, name: str, runs: Sequence[Run], with_text: bool) -> dict[str, Any]:
    comparison, test_set = section.comparison, section.comparison.test_set
    rows, computed = ranking.in_reading_order(comparison), comparison.signatures
    return {
        "comparison": comparison,
        "summary": summarise(comparison, name, runs),
        "rows": rows,
        "rivals": ranking.rivals(comparison),
        "members": section.members,
        "metrics": [*scores.headline(computed), *(m for m in SHOWN_METRICS if m in computed)],
        "descriptions": _descriptions(comparison),
        "baselines": {row.name: _baseline_definition(row.name) for row in rows if row.trivial},
        "edits": [] if test_set.language in UNSPACED else edit_profiles(rows, test_set),
        "sentences": with_text and sentences.sentence_data(section.scorer, rows, section.members),
    }


def _part_of(group: Comparison, row: SystemScores) -> SystemScores | None:
    """Finds a row's scores in one group of lines. A system may be named like a baseline."""
    return next((r for r in group.rows if (r.name, r.trivial) == (row.name, row.trivial)), None)


def _baseline_definition(name: str) -> str:
    found = (text for k, text in BASELINES.items() if name.startswith(k) or name.endswith(k))
    return next(found, "")


def _training(run: Run) -> plots.Training | None:
    if not (summary := run.provenance.training):
        return None
    chosen = summary.checkpoints.get(run.evaluation(None).checkpoint)
    return plots.Training(
        run.history, run.experiment.train.copy_steps, chosen.steps if chosen else []
    )


def _descriptions(comparison: Comparison) -> dict[str, Description]:
    names = [*comparison.signatures, *comparison.unavailable]
    return {name: describe_metric(name, comparison.test_set.direction) for name in names}


def _shifts(comparison: Comparison) -> Figure | None:
    systems = {
        row.name: {name: estimate.value for name, estimate in row.estimates.items()}
        for row in ranking.in_reading_order(comparison)
        if row.name != scoring.COPY
    }
    return plots.readability_shifts(systems) if "fkgl_same" in comparison.signatures else None
