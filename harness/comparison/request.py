"""The way into a comparison: it takes the user's arguments, and finds and scores the systems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.comparison.estimates import Comparison, compare
from harness.comparison.evaluations import evaluated_on, evaluated_on_own_split
from harness.comparison.gathering import gather_each
from harness.comparison.lineups import Lineup
from harness.comparison.names import SystemArgument, resolve_name, runs_of
from harness.comparison.outside import ExternalOutputReader
from harness.config.records import validate
from harness.config.scoring import Scoring
from harness.corpora.catalogue import OWN, STANDARD_SPLITS
from harness.corpora.own_files import File, Files, as_paths
from harness.formats.streams import Reading
from harness.runs.selection import Ranking
from harness.scoring.inputs import choose_test_set, read_test_set
from harness.scoring.scorer import TestSet
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.support.files import refuse_to_overwrite


@dataclass(frozen=True)
class ComparisonRequest:
    """What a user asks of `compare`, `report` or `human export`."""

    systems: Sequence[SystemArgument]
    reading: Reading
    # The scoring settings that the user gave, which replace the runs' own.
    overrides: Mapping[str, Any]
    workspace: Workspace
    baseline: str | None = None
    # The keys by which the lines are grouped, for a breakdown of the scores.
    by: str | Sequence[str] | None = None
    evaluation: str | None = None
    source: File | None = None
    refs: Files | None = None
    test_set: str | Sequence[str] | None = None
    lang: str | None = None
    direction: str | None = None

    @classmethod
    def from_options(cls, names: Sequence[str], **options: Any) -> "ComparisonRequest":
        """Sorts options, which are named after the commands' flags, into their records."""

        def take(*keys: str) -> dict[str, Any]:
            return {key: value for key in keys if (value := options.pop(key, None)) is not None}

        workspace = Workspace.open(**take("runs_dir", "data_dir", "offline"))
        reading = Reading.from_options(**take(*Reading.model_fields))
        scoring = validate(Scoring, take(*Scoring.model_fields), "The options")
        workspace = workspace.naming(scoring.judge_server)
        systems = [resolve_name(name, workspace) for name in names]
        return cls(systems, reading, scoring.model_dump(exclude_unset=True), workspace, **options)

    @property
    def rankings(self) -> list[Ranking]:
        """Those of the named sweeps that have any validation scores."""
        found = (entry.ranking for entry in self.systems if entry.ranking and entry.ranking.scores)
        return list({ranking.sweep_id: ranking for ranking in found}.values())

    def compare(self, resamples: int, seed: int) -> list[Comparison]:
        """Gives a comparison for each test set."""
        results = []
        for lineup in self.lineups():
            scorer = lineup.scorer(self.workspace.hub, **self.overrides)
            results.append(compare(scorer, lineup.systems, self.baseline, resamples, seed, self.by))
        return results

    def lineups(self, every_evaluation: bool = False) -> list[Lineup]:
        """Gives the systems' outputs on each test set, and first decodes any that a run lacks.

        If no test set was named, `every_evaluation` takes all those that the runs have.
        """
        systems, test_sets = self.systems, []
        names = [self.test_set] if isinstance(self.test_set, str) else self.test_set
        for name in dict.fromkeys(names or [""]):
            if runs_of(systems) and name.removeprefix(f"{OWN}_") in STANDARD_SPLITS:
                if self.source or self.refs or self.lang or self.direction:
                    raise UserError(
                        f"--test-set {name} is read as the runs read it. "
                        "Leave out --source, --refs, --lang and --direction."
                    )
                systems, own = evaluated_on_own_split(systems, name, self.workspace)
                test_sets.append(own)
            elif test_set := self._read_test_set(name):
                if name and not self.evaluation:
                    systems = evaluated_on(systems, test_set, self.workspace)
                test_sets.append(test_set)
        reader = ExternalOutputReader(self.reading, self.workspace)
        return gather_each(systems, self.evaluation, test_sets, reader, every_evaluation)

    def refuse_to_overwrite(self, output: Path) -> None:
        files = [file for entry in self.systems for file in entry.every_file()]
        inputs = [*files, self.source, *as_paths(self.refs)]
        refuse_to_overwrite(output, inputs, "Name another file.")

    def _read_test_set(self, name: str) -> TestSet | None:
        """Reads a named test set in the direction of the runs, unless the user gave another."""
        of_runs = (run.experiment.direction for run in runs_of(self.systems))
        direction = self.direction or (next(of_runs, None) if name else None)
        choice = choose_test_set(name, self.lang, direction)
        return read_test_set(choice, self.source, as_paths(self.refs), self.reading, self.workspace)
