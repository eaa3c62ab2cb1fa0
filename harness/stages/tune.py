"""The `tune` stage, which chooses control values, and the values that an evaluation asks for."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from harness.config.controls import AskedValues, Choice
from harness.config.keys import key_settings
from harness.config.scoring import Scoring
from harness.controls import tokens, value_search
from harness.controls.tokens import Values, describe
from harness.corpora.examples import training_pairs
from harness.rewriting.building import build_rewriter
from harness.rewriting.paragraphs import model_inputs
from harness.scoring.scorer import Scorer, TestSet
from harness.stages.annotate import FindMentions
from harness.store.stage import Stage
from harness.support.files import read_json, write_json
from harness.support.plugin_sources import source_hash
from harness.support.progress import progress_bar
from harness.systems.system import System

log = logging.getLogger(__name__)

CHOICE_FILE = "choice.json"
# Raise it if a correction changes one of the metrics by which the search chooses.
SEARCH_SCORING = 1


@dataclass(frozen=True, eq=False)
class Tune(Stage):
    """Chooses one value for each control. With `oracle`, new text gets the mean values."""

    # A prompted model's answers stay in the folder of a stopped search.
    kind, resumes = "tune", True

    system: System
    # The stages that train the system (or draw its prompt's examples) and prepare its data.
    training: Sequence[Stage]
    preparation: Sequence[Stage]
    valid: FindMentions
    choice: Choice

    @property
    def method(self) -> str:
        if isinstance(self.choice, dict):
            return "fixed"
        return "search" if self.choice == "search" else "mean"

    @property
    def subject(self) -> str:
        return f"search on {self.valid.corpus.subject}" if self.method == "search" else self.method

    def settings(self) -> object:
        experiment, fixed = self.system.experiment, self.choice if self.method == "fixed" else None
        settings: object = {"method": self.method, "values": fixed}
        if self.method == "search":
            settings = {
                "search": key_settings(experiment.controls.search),
                "decode": self.system.identity(self.system.decoding_for_controls),
                "score": [experiment.score.sari, SEARCH_SCORING],
            }
        if self.system.is_trained:
            return settings
        # No earlier stage has these in its key.
        controls = experiment.controls
        plugins = [source_hash(name, self.system.plugin_folder) for name in controls.plugins]
        measured = [controls.tokens, controls.granularity, plugins]
        parser = key_settings(experiment.parser)
        return [settings, measured, parser, self.valid.swapped, experiment.seed]

    def inputs(self) -> Sequence[Stage]:
        return (self.training if self.method == "search" else self.preparation) or [self.valid]

    def build(self, work_dir: Path) -> None:
        vocabulary = self.system.control_vocabulary()
        if isinstance(self.choice, dict):
            found: dict[str, Any] = {"values": vocabulary.resolve(self.choice, {})}
        else:
            means = {n: vocabulary.nearest(n, mean) for n, mean in self._means().items()}
            found = self._search(means, work_dir) if self.method == "search" else {"values": means}
        write_json(work_dir / CHOICE_FILE, {"method": self.method, **found})
        log.info("%9s%s", "", describe(found["values"]))

    def chosen_values(self) -> Values:
        values: Values = read_json(self.folder / CHOICE_FILE)["values"]
        return values

    def _means(self) -> Values:
        if stored := self.system.mean_controls():
            return stored
        pairs = training_pairs(self.valid.examples(), swapped=False)
        return tokens.mean_values(self.system.measurer(), [(s.text, t.text) for s, t in pairs])

    def _search(self, start: Values, work_dir: Path) -> dict[str, Any]:
        experiment, valid = self.system.experiment, self.valid
        settings, vocabulary = experiment.controls.search, self.system.control_vocabulary()
        rewriter = build_rewriter(self.system, "best", self.system.decoding_for_controls, work_dir)
        items, references = zip(*valid.sample(settings.lines), strict=True)
        sources = [item.source for item in items]
        inputs = model_inputs(self.system, items, valid.corpus.split.has_paragraphs)
        grades = vocabulary.target_grades(item.level for item in items)
        scorer = Scorer(
            TestSet(valid.corpus.subject, valid.language, sources, references),
            Scoring(metrics=value_search.METRICS, sari=experiment.score.sari),
        )
        grid = {name: vocabulary.well_trained(name) for name in start}
        if all(item.level in grades for item in items):  # Every item sets its own CEFRgrade.
            grid["CEFRgrade"] = [start["CEFRgrade"]]
        with progress_bar("search", settings.trials) as advance:
            done = count(1)

            def score(values: Values) -> dict[str, float | None]:
                requests = [
                    r._replace(controls=values | grades.get(r.level, {})) for r in inputs.requests
                ]
                outputs = [rewrite.text for rewrite in inputs.join(rewriter(requests))]
                scores = scorer.score_one(outputs)[0].metrics
                advance(next(done), f"{describe(values)}: SARI {scores['sari']:.1f}")
                return scores

            trials = value_search.search(score, grid, start, settings, experiment.seed)
        best = value_search.best_of(trials, settings)
        if not (within_bounds := not value_search.excess(best, settings)):
            log.warning("No trial kept within the bounds of controls.search. The nearest is taken.")
        return {
            "values": best.values,
            "within_bounds": within_bounds,
            "trials": [trial._asdict() for trial in trials],
        }


@dataclass(frozen=True)
class ControlRequest:
    """The control values that an evaluation asks for."""

    system: System
    # The values that this stage chose, apart from the overrides. Without it, the oracle values.
    tune: Tune | None = None
    overrides: AskedValues = field(default_factory=dict)

    @property
    def is_oracle(self) -> bool:
        return bool(self.system.experiment.controls.tokens) and not self.tune

    def settings(self) -> object:
        if self.tune:
            return self.overrides
        controls = self.system.experiment.controls
        if self.is_oracle and not self.system.is_trained:
            return ["oracle", controls.tokens, controls.granularity]
        return "oracle" if self.is_oracle else None

    def values(self, test: FindMentions) -> list[Values]:
        """The values for each line of the test set."""
        examples, vocabulary = test.examples(), self.system.control_vocabulary()
        if self.tune:
            return [vocabulary.resolve(self.overrides, self.tune.chosen_values())] * len(examples)
        measurer = self.system.measurer()
        measurer.remember("grade", test.corpus.columns().grades)
        sources = [example.source.text for example in examples]
        targets = [next((r.text for r in e.references if r.text), "") for e in examples]
        return [
            {name: vocabulary.nearest(name, value) for name, value in values.items()}
            for values in tokens.true_values(measurer, sources, targets)
        ]
