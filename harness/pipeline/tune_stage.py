"""Choosing the control values: for a run as a whole, and for each evaluation."""

import logging
from itertools import count
from pathlib import Path
from typing import Any

from harness.config.controls import Choice
from harness.config.scoring import Scoring
from harness.controls import search, tokens
from harness.controls.meter import meter_for
from harness.controls.tokens import Values, describe
from harness.engines.protocol import CHAIN_FILE
from harness.files import read_json, write_json
from harness.metrics import scoring
from harness.pipeline.data_stages import AnnotatedSplit
from harness.pipeline.model_stages import Asking, Training
from harness.pipeline.rewriter import read_repertoire
from harness.pipeline.store import Stage
from harness.progress import progress_bar

log = logging.getLogger(__name__)

CHOICE_FILE = "choice.json"


def chosen_values(training: Training, tune: Stage) -> Values:
    values: Values = read_json(training.store.folder(tune) / CHOICE_FILE)["values"]
    return values


def tune_stage(training: Training, valid: AnnotatedSplit, choice: Choice) -> Stage:
    """One set of values. An oracle has none to offer for new text, so it takes the mean."""
    experiment = training.experiment
    method = "fixed" if isinstance(choice, dict) else "search" if choice == "search" else "mean"

    def build(workspace: Path) -> None:
        repertoire = read_repertoire(experiment, training.folders)
        means = read_json(training.folders.prepared / CHAIN_FILE)["validation_mean"]
        values = {
            name: repertoire.nearest(name, means[name]) for name in experiment.controls.tokens
        }
        found: dict[str, Any] = {"values": values}
        if isinstance(choice, dict):
            found = {"values": repertoire.grant(choice, values)}
        elif choice == "search":
            found = _search(training, valid, values)
        write_json(workspace / CHOICE_FILE, {"method": method, **found})
        log.info("%9s%s", "", describe(found["values"]))

    if method != "search":
        settings = {"method": method, "values": choice if method == "fixed" else None}
        return Stage("tune", 1, settings, [training.prepare], build, method)
    decisive = {
        "search": experiment.controls.search.plain(),
        "decode": training.decisive(experiment.decode),
        "score": [experiment.score.sari, scoring.VERSION],
    }
    return Stage("tune", 1, decisive, [training.train], build, f"search on {valid.corpus.subject}")


def asking_for(
    choice: Choice | None, training: Training, valid: AnnotatedSplit, test: AnnotatedSplit
) -> Asking:
    """An evaluation's own values are laid over the run's."""
    experiment, controls = training.experiment, training.experiment.controls
    if not controls.tokens:
        return Asking(None, [], lambda lines: [{}] * lines)
    method = choice if isinstance(choice, str) else controls.values
    overrides = choice if isinstance(choice, dict) else {}

    def true_values(_lines: int) -> list[Values]:
        meter = meter_for(experiment, test.language)
        meter.remember("grade", test.grades())
        examples = test.examples()
        sources = [example.source.text for example in examples]
        # Of several references, the first.
        targets = [next((r.text for r in e.references if r.text), "") for e in examples]
        nearest = read_repertoire(experiment, training.folders).nearest
        return [
            {name: nearest(name, value) for name, value in values.items()}
            for values in tokens.true_values(controls, meter, sources, targets)
        ]

    if method == "oracle" and not overrides:
        return Asking("oracle", [], true_values)
    if overrides.keys() == set(controls.tokens):
        method, overrides = overrides, {}
    tune = tune_stage(training, valid, method)

    def same_values(lines: int) -> list[Values]:
        repertoire = read_repertoire(experiment, training.folders)
        return [repertoire.grant(overrides, chosen_values(training, tune))] * lines

    return Asking(overrides, [tune], same_values)


def _search(training: Training, valid: AnnotatedSplit, start: Values) -> dict[str, Any]:
    experiment, settings = training.experiment, training.experiment.controls.search
    rewriter = training.load("best", experiment.decode)
    examples = valid.sample(settings.lines)
    sources = [example.source.text for example in examples]
    references = [tuple(reference.text for reference in e.references) for e in examples]
    scorer = scoring.Scorer(
        scoring.TestSet(valid.corpus.subject, valid.language, sources, references),
        Scoring(metrics=search.METRICS, sari=experiment.score.sari),
    )
    grid = {name: rewriter.repertoire.well_trained(name) for name in start}
    with progress_bar("search", settings.trials) as advance:
        done = count(1)

        def score(values: Values) -> dict[str, float | None]:
            outputs = [result.text for result in rewriter([(e.source, values) for e in examples])]
            scores = scorer.score_one(outputs)[0].metrics
            advance(next(done), f"{describe(values)}: SARI {scores['sari']:.1f}")
            return scores

        trials = search.search(score, grid, start, settings, experiment.seed)
    best = search.best_of(trials, settings)
    if not (within_bounds := not search.excess(best, settings)):
        log.warning("No trial kept within the bounds of controls.search. The nearest is taken.")
    return {
        "values": best.values,
        "within_bounds": within_bounds,
        "trials": [trial._asdict() for trial in trials],
    }
