"""Filling in a paper's tables and figures from our runs."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from harness.config.controls import ATTRIBUTES
from harness.config.paper import Count, Example, Exhibit, Score
from harness.controls.tokens import describe
from harness.corpora.catalogue import Split
from harness.corpora.examples import training_pairs
from harness.human import results
from harness.human.measures import FIGURES
from harness.papers.human_study import STUDY_FOLDER, write_sheets
from harness.papers.masked_bleu import masked_bleu_source
from harness.papers.reproducing import Reproduction, evaluation_name, kept_checkpoints
from harness.report import controls, plots
from harness.report.paper import Cell, Filled, write_page
from harness.rewriting.model import Model
from harness.rewriting.results import describe_incident
from harness.runs.run import REPORT_FILE, Run
from harness.runs.saved import model_of
from harness.stages.corpus import ReadCorpus
from harness.stages.splits import find_splits
from harness.support.errors import UserError

NO_RATINGS = (
    f"There are no ratings. Blind sheets are in {STUDY_FOLDER}/, beside this report. "
    "When they are back, give the same command with --ratings and the files."
)


@dataclass(frozen=True)
class PaperResults:
    """The finished runs of a paper, from which its tables and figures are filled in."""

    reproduction: Reproduction
    folder: Path
    # Each experiment's run that decodes the best checkpoint, and the one that decodes each.
    chosen: Mapping[str, Run]
    kept: Mapping[str, Run]

    def write_report(self, ratings: results.Results | None) -> tuple[list[Filled], Path]:
        paper, path = self.reproduction.paper, self.folder / REPORT_FILE
        filled = [self._fill(exhibit, ratings) for exhibit in paper.exhibits]
        write_page(path, paper, filled, self.chosen)
        return filled, path

    def _fill(self, exhibit: Exhibit, ratings: results.Results | None) -> Filled:
        cells = [
            *(self._score(exhibit, score) for score in exhibit.scores),
            *(self._counts(exhibit) if exhibit.counts else ()),
            *self._examples(exhibit),
        ]
        if not exhibit.plot:
            return Filled(exhibit, cells)
        runs = self.chosen.values()
        unlike = [
            "the paper prints no values",
            *(r for run in runs for r in self._why_not_comparable(run)),
        ]
        unlike = list(filter(None, dict.fromkeys([*unlike, exhibit.unlike])))
        if exhibit.plot not in FIGURES:
            return Filled(exhibit, cells, self._plot(exhibit.plot), unlike)
        if ratings:
            return Filled(exhibit, cells, results.figure(ratings, exhibit.plot), unlike)
        write_sheets(self.chosen, self.folder)
        return Filled(exhibit, cells, absent=NO_RATINGS)

    def _why_not_comparable(self, run: Run, *own: str | None) -> list[str]:
        """Lists the reasons why this run's figures cannot be compared with the published ones."""
        experiment, corpus = run.experiment, run.provenance.corpus
        reasons = [
            experiment.profile != "paper" and f"the {experiment.profile} profile",
            "data.corpus" in experiment.changes_from_paper
            and f"the {corpus.name} corpus" + (" (synthetic)" if corpus.synthetic else ""),
            run.system.stand_in,
            (changed := self.reproduction.overrides.keys() - {"seed", "train.devices"})
            and f"overrides of {', '.join(sorted(changed))}",
        ]
        return [reason for reason in (*reasons, *own) if isinstance(reason, str)]

    def _score(self, exhibit: Exhibit, score: Score) -> Cell:
        run = self.chosen[score.experiment]
        cell = Cell(
            score.label,
            score.published,
            None,
            self._why_not_comparable(run, exhibit.unlike, score.unlike),
        )
        checkpoints = kept_checkpoints(run) if exhibit.oracle or score.checkpoint else []
        values = {
            name: _value(self.kept[score.experiment], evaluation_name(score.condition, name), score)
            for name in checkpoints
        }
        if score.checkpoint:
            if score.checkpoint > len(checkpoints):
                return cell._replace(detail="training ended before it")
            name = checkpoints[score.checkpoint - 1]
            return cell._replace(ours=values[name], detail=name)
        values["best"] = _value(run, score.condition, score)
        cell, best = cell._replace(ours=values["best"]), max(values, key=values.__getitem__)
        return cell._replace(oracle=values[best], oracle_checkpoint=best) if checkpoints else cell

    def _counts(self, exhibit: Exhibit) -> Iterator[Cell]:
        run, workspace = next(iter(self.chosen.values())), self.reproduction.workspace
        splits = find_splits(run.experiment)
        seed = run.experiment.data.seed
        train, valid, test = (
            splits.corpus.split(role, seed) for role in ("train", run.experiment.data.valid, "test")
        )

        def stored(split: Split) -> ReadCorpus:
            (stage := ReadCorpus(workspace, split)).ensure()
            return stage

        # From the store, since filtering the paper's corpus again is slow.
        roles = {
            role: list(_pair_hashes(stored(split).examples()))
            for role, split in (("train", train), ("dev", valid), ("test", test))
        }

        def count(row: Count) -> list[int | None]:
            if not row.part:
                return [len(pairs) for pairs in roles.values()]
            if row.part not in train.included:
                return [None] * len(roles)
            own = set(_pair_hashes(train.included[row.part].read_unfiltered(workspace)))
            return [sum(pair in own for pair in pairs) for pairs in roles.values()]

        unlike = self._why_not_comparable(run, exhibit.unlike)
        for row in exhibit.counts:
            for role, published, ours in zip(roles, row.published, count(row), strict=True):
                detail = "not in this corpus" if ours is None else None
                yield Cell(f"{row.label}, {role}", published, ours, unlike, detail)

    def _examples(self, exhibit: Exhibit) -> Iterator[Cell]:
        workspace = self.reproduction.workspace
        used = {example.experiment for example in exhibit.examples}
        models = {name: Model(*model_of(self.chosen[name], None, workspace)) for name in used}
        for example in exhibit.examples:
            run = self.chosen[example.experiment]
            line = _whole_line(example, run)
            (ours,) = models[example.experiment].results([line], example.controls)
            published = example.published
            if line != example.input:
                published = f"{example.input} → {published}"
            unlike = self._why_not_comparable(run, exhibit.unlike)
            detail = ours.incident and describe_incident(ours.incident)
            yield Cell(example.label, published, ours.output, unlike, detail, input=line)

    def _plot(self, kind: str) -> Figure | None:
        if kind == "readability":
            firsts = {
                name: next(iter(r.results.metrics.values())) for name, r in self.chosen.items()
            }
            return plots.readability_shifts(firsts)
        return controls.level_bars(self._levels())

    def _levels(self) -> dict[str, Any]:
        return {
            describe(found["values"]): found["levels"]
            for run in self.chosen.values()
            if run.controls and "CEFRgrade" in run.experiment.controls.tokens
            for found in run.controls["evaluations"].values()
            if not found["oracle"]
        }


def _value(run: Run, evaluation: str, score: Score) -> float:
    if score.metric == "masked_bleu_source":
        return masked_bleu_source(run, evaluation)
    if run.controls and score.metric in ATTRIBUTES:
        attributes = run.controls["evaluations"][evaluation]["attributes"]
        return float(attributes[score.metric]["achieved"])
    if (value := run.results.metrics[evaluation].get(score.metric)) is None:
        raise UserError(f"{run.id} has no {score.metric}. Add it to score.metrics.")
    return value


def _pair_hashes(examples: Iterable[Any]) -> Iterator[int]:
    """Hashes each pair regardless of its order, since a corpus's filters may swap its sides."""
    return (hash(frozenset(pair)) for pair in training_pairs(examples, swapped=False))


def _whole_line(example: Example, run: Run) -> str:
    lines = (line for name in run.evaluations for line in run.test_set(name).sources)
    return next((line for line in lines if example.input in line), example.input)
