"""Scoring a sweep's run on validation data, so that the sweep can choose without the test set.

The result is an evaluation that is added to the finished run. So it is no part of the run's id.
"""

from dataclasses import dataclass, replace

from harness.comparison import significance, standings
from harness.config.sweep import Selection
from harness.corpora.catalogue import Split
from harness.metrics.descriptions import Better, describe_metric
from harness.runs.evaluating import evaluate_run, plan_added_evaluation
from harness.runs.records import ValidationScore
from harness.runs.run import Run
from harness.runs.saved import SavedModel
from harness.runs.score_warnings import system_warnings
from harness.scoring import scorer as scoring
from harness.scoring.catalogue import choose_metrics
from harness.scoring.counting import caching_counts
from harness.scoring.degenerate import degenerate_share
from harness.stages.corpus import ReadCorpus
from harness.stages.decode import Decode
from harness.stages.plan import Plan
from harness.stages.sample import SampleCorpus
from harness.support.errors import UserError
from harness.support.files import digest

STORED_DECIMALS = 6
SMOKE_TEST_LINES = 16


@dataclass(frozen=True)
class Validation:
    """How one run is to be validated. It decodes as `rewrite` and `export` would."""

    plan: Plan
    split: Split
    lines: int
    # The score's name, and the entry of score.metrics that computes it, which may be a plug-in.
    metric: str
    entry: str
    better: Better
    recipe: object
    # The stage in which a teacher writes the references, if the metric needs them.
    taught: ReadCorpus | None

    @property
    def sample(self) -> SampleCorpus:
        return SampleCorpus(self.plan.workspace, self.split, self.lines, self.taught)

    @property
    def name(self) -> str:
        """The added evaluation's name, which changes with whatever decides the score."""
        data, versions = self.sample.key, [Decode.version, scoring.VERSION]
        return f"validation_{digest([data, self.metric, self.better, self.recipe, versions])[:8]}"

    def needs(self) -> Plan:
        """Gives a plan that names the data and models to download, before the run has trained."""
        first = self.plan.experiment.evaluations[0]
        score = first.score.model_copy(update={"metrics": (self.entry,)})
        evaluation = first.model_copy(update={"name": self.name, "score": score, "controls": None})
        model = SavedModel(self.plan.system, evaluation, {})
        return plan_added_evaluation(model, [], self.split, self.plan.workspace, self.sample)

    def score(self) -> ValidationScore:
        """Decodes the validation lines with the finished run, and stores their score in it."""
        run, name, split = Run(self.plan.run_dir), self.name, self.split
        overrides, workspace = {"score.metrics": [self.entry]}, self.plan.workspace
        with caching_counts():
            evaluate_run(
                run, split, name, overrides, workspace, sample=self.sample, is_trusted=True
            )
            run = Run(run.folder)
            record = run.added_evaluations[name]
            record.validation = self._measure(run, name)
        record.save(run.added_evaluation_file(name))
        return record.validation

    def _measure(self, run: Run, name: str) -> ValidationScore:
        test_set, incidents = run.test_set(name), run.results.incidents[name]
        # Resampling needs the counts of each line, which EASSE does not give.
        settings = run.evaluations[name].score.model_copy(update={"scorer": "harness"})
        scorer = scoring.Scorer(test_set, settings, self.plan.workspace.hub)
        _, scored = scorer.score_one(run.outputs(name))
        resampled = significance.resample_group(
            [scored], scorer.formulas, standings.RESAMPLES, standings.SEED, 0
        )
        return ValidationScore(
            metric=self.metric,
            better=self.better,
            value=scored.values[self.metric],
            unavailable=scorer.unavailable.get(self.metric),
            resampled=[round(value, STORED_DECIMALS) for value in resampled.get(self.metric, ())],
            data=test_set.name,
            lines=len(test_set.sources),
            basis=digest([test_set.fingerprint, test_set.language, self.metric, self.recipe]),
            degenerate=degenerate_share(scored.lines, test_set.language, incidents),
            warnings=system_warnings(run, name),
        )


def plan_validation(plan: Plan, select: Selection | None) -> Validation | None:
    """Checks `select` against a run. Gives None if the run is not to be validated, or cannot be."""
    if not select or not (split := _validation_split(plan, select)):
        return None
    first = next(iter(plan.evaluations.values())).score
    direction, own = plan.experiment.direction, first.metrics.get(select.metric)
    entry = str(own.signature.get("plugin", select.metric)) if own else select.metric
    settings = first.evaluation.score.model_copy(update={"metrics": (entry,)})
    metrics = first.metrics if own else choose_metrics(settings, plan.system.language, direction)
    if select.metric not in metrics and len(metrics) > 1:
        raise UserError(f"select.metric must be one score. Choose from: {', '.join(metrics)}.")
    metric = select.metric if select.metric in metrics else next(iter(metrics))
    if not (better := select.better or describe_metric(metric, direction).better):
        raise UserError(
            f"It is not known whether a higher or a lower {metric} is better. "
            "Set select.better to higher or lower."
        )
    taught = _taught(plan, split) if metrics[metric].needs_references else None
    split, recipe = taught.split if taught else split, metrics[metric].recipe
    return Validation(plan, split, select.lines, metric, entry, better, recipe, taught)


def try_validation(plan: Plan, select: Selection | None) -> None:
    """Validates a smoke test's run on a few lines, and fails if the sweep could not choose so."""
    if not (validation := plan_validation(plan, select)):
        return
    score = replace(validation, lines=min(validation.lines, SMOKE_TEST_LINES)).score()
    if score.unavailable:
        raise UserError(
            f"{score.metric} cannot be computed on {score.data}: {score.unavailable}. "
            "Change select.metric or select.valid, or set 'select: false'."
        )


def _taught(plan: Plan, split: Split) -> ReadCorpus | None:
    """A teacher writes references only for a run's own validation set, and only if it has none."""
    if split.has_targets or not plan.train:
        return None
    valid = plan.train.prepare.valid.corpus
    return valid if valid.split.name == split.name else None


def _validation_split(plan: Plan, select: Selection) -> Split | None:
    data = plan.experiment.data
    try:
        split = plan.splits.corpus.split(select.valid or data.valid, data.seed)
    except UserError as error:
        # A system that is not trained may have only a test set.
        if not select.model_fields_set:
            return None
        raise UserError(f"{error} Name a validation set in select.valid.") from None
    if select.valid and split.role in ("train", "test"):
        raise UserError(
            f"select.valid: a choice on {split.name} would bias the scores. Name a validation set."
        )
    # A run that needs no validation set itself must not fail for want of a download.
    is_needed = plan.splits.valid or select.model_fields_set
    is_out_of_reach = plan.workspace.offline and split.missing_files(plan.workspace)
    return split if is_needed or not is_out_of_reach else None
