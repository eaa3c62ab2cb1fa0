"""Decoding and scoring a finished model on a test set. Nothing here trains."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from harness.config.documents import describe_settings, flatten
from harness.config.records import validate
from harness.config.schema import Evaluation
from harness.corpora.catalogue import OWN, STANDARD_SPLITS, Split, find_split, load_corpus
from harness.runs import writing
from harness.runs.adjusting import adjusted, check_plugins_allowed, with_ensemble
from harness.runs.claims import claiming
from harness.runs.fetching import fetch_for_plans
from harness.runs.overlap import training_overlap
from harness.runs.records import AddedEvaluation, MetricValues
from harness.runs.run import Run
from harness.runs.saved import SavedModel, model_of
from harness.runs.score_warnings import score_warnings
from harness.stages.annotate import FindMentions
from harness.stages.corpus import EXAMPLES_FILE, ReadCorpus
from harness.stages.decode import OUTPUT_FILE
from harness.stages.plan import Plan, PlannedEvaluation, plan_evaluation
from harness.stages.sample import SampleCorpus
from harness.stages.score import SCORES_FILE
from harness.stages.splits import Splits, resolve_language
from harness.stages.train import FinishedTraining
from harness.stages.tune import ControlRequest, Tune
from harness.store.workspace import Workspace
from harness.support.errors import UserError, explaining_a_full_disk
from harness.support.files import digest, read_json, stored_lines

log = logging.getLogger(__name__)

LONGEST_NAME = 100


@dataclass(frozen=True)
class EvaluationResult:
    run_dir: Path
    # The evaluation's name in that run.
    name: str
    metrics: MetricValues
    # The file of outputs, one for each input.
    output: Path
    # The share of the inputs that occur in the model's training pairs, or None if it is not known.
    overlap: float | None
    # What taints the scores.
    warnings: Sequence[str] = ()


def evaluate_run(
    run: Run,
    test_set: str | Split,
    name: str | None,
    overrides: Mapping[str, Any],
    workspace: Workspace,
    allow_plugins: bool = False,
    sample: SampleCorpus | None = None,
    is_trusted: bool = False,
) -> EvaluationResult:
    """Adds an evaluation to the run. By default it decodes and scores as the run's first does.

    With `sample`, it takes only those lines of the test set. A run `is_trusted` with its
    servers and plug-ins if the same command has made it from the user's own settings.
    """
    workspace = workspace.with_runs_in(run.folder.parent)
    split = _named_split(run, test_set) if isinstance(test_set, str) else test_set
    wanted = name or _default_name(
        split.name if isinstance(test_set, str) else split.corpus.name, overrides
    )
    # One of the run's own evaluations is repeated with its own settings.
    own = wanted if wanted in run.provenance.evaluations and not overrides else None
    model = model_of(run, own, workspace)
    model = model._replace(system=replace(model.system, is_trusted=is_trusted))
    kept = {"controls": "oracle" if own and model.evaluation.controls == "oracle" else None}
    model = adjusted(model._replace(evaluation=model.evaluation.model_copy(update=kept)), overrides)
    if "score.judge.server" in dict(flatten(dict(overrides))):
        workspace = workspace.naming(model.evaluation.score.judge_server)
    model = with_ensemble(model, run.folder.parent)
    if not (allow_plugins or is_trusted):
        check_plugins_allowed(model, run.id, overrides, scores=True)
    settings = model.evaluation.plain() | {"test_set": split.name, "name": wanted}
    model = model._replace(evaluation=validate(Evaluation, settings, "--name"))

    # A prompt's examples decide the outputs, as a trained model's weights do.
    trained = run.provenance.stages.get("train" if model.system.is_trained else "examples", [])
    plan = plan_added_evaluation(model, trained, split, workspace, sample)
    if fetch_for_plans([plan]):  # A download can change a key.
        plan = plan_added_evaluation(model, trained, split, workspace, sample)
    keys = [stage.key for stage in plan.stages()]
    with explaining_a_full_disk(), plan.store.locked(run.id), claiming(run, keys):
        for stage in plan.pending():
            stage.ensure()
        run, planned = Run(run.folder), plan.evaluations[wanted]
        found = _choose_name(run, planned, wanted, is_fixed=bool(name))
        if found not in run.provenance.evaluations:
            _add(run, found, plan, planned)
    run = Run(run.folder)
    metrics, output = run.results.metrics[found], run.outputs_file(found)
    warnings = score_warnings(run, found)
    return EvaluationResult(run.folder, found, metrics, output, run.overlap(found), warnings)


def _choose_name(run: Run, planned: PlannedEvaluation, wanted: str, is_fixed: bool) -> str:
    """Gives the first of `test`, `test_2` and so on that holds no other result."""
    names = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
    name = next(n for n in names if n not in run.evaluations or _is_repeated(run, n, planned))
    if name != wanted:
        taken = f"{run.id} has an evaluation '{wanted}' with other inputs, settings or outputs."
        if is_fixed:
            raise UserError(f"{taken} Give another --name; what has been decoded is kept.")
        log.warning("%s This one is named %s.", taken, name)
    return name


def _is_repeated(run: Run, name: str, planned: PlannedEvaluation) -> bool:
    """Says whether the run's evaluation of that name has these inputs, settings and outputs."""
    score, theirs = planned.score, run.evaluations[name]
    same = (
        run.test_set_file(name).read_bytes() == (score.folder / EXAMPLES_FILE).read_bytes()
        and run.outputs(name) == list(stored_lines(score.outputs.folder / OUTPUT_FILE))
        and (theirs.checkpoint, theirs.decode, theirs.score)
        == (score.evaluation.checkpoint, score.evaluation.decode, score.evaluation.score)
    )
    # An added evaluation gets today's scores in place. Only `harness run` redoes the others.
    if same and name in run.provenance.evaluations:
        today = read_json(score.folder / SCORES_FILE)["metrics"]
        return all(today.get(key) == value for key, value in run.results.metrics[name].items())
    return same


def _add(run: Run, name: str, plan: Plan, planned: PlannedEvaluation) -> None:
    evaluation, results = planned.score.evaluation, writing.write_evaluation(run, name, planned)
    sources = [example.source.text for example in planned.score.test.examples()]
    by_sentence = results.decoding[name].by_sentence
    AddedEvaluation(
        settings=evaluation.model_copy(update={"name": name}),
        guard=plan.experiment.guard if evaluation.decode.guard else None,
        test_set=writing.test_set_used(planned),
        stages=writing.stage_keys(plan),
        results=results,
        controls=writing.control_results(planned),
        overlap=training_overlap(run, sources, by_sentence, evaluation.decode.ensemble),
    ).save(run.added_evaluation_file(name))


def plan_added_evaluation(
    model: SavedModel,
    trained: Sequence[str],
    split: Split,
    workspace: Workspace,
    sample: SampleCorpus | None,
) -> Plan:
    """Plans the model's evaluation alone. `trained` has the keys of the stages that made it."""
    evaluation, name = model.evaluation, str(model.evaluation.name)
    only_this = {
        "evaluations": (evaluation,),
        "decode": evaluation.decode,
        "language": model.system.language,
    }
    experiment = model.system.experiment.model_copy(update=only_this)
    system = replace(model.system, experiment=experiment, hub=workspace.hub)
    splits = Splits(split.corpus, None, None, {name: (evaluation, split)}, [split])
    language = resolve_language(experiment, splits)
    swapped = split.is_swapped_for(experiment.direction)
    corpus = sample or ReadCorpus(workspace, split)
    test = FindMentions(workspace, corpus, system.masking, language, swapped)
    training = [FinishedTraining(workspace, key) for key in trained]
    controls = ControlRequest(system)
    if experiment.controls.tokens and evaluation.controls != "oracle":
        if evaluation.controls == "mean" and not system.is_trained:
            raise UserError("Only a trained model has mean control values. Give the values.")
        choice: Any = "mean" if evaluation.controls == "mean" else model.controls
        controls = ControlRequest(system, Tune(workspace, system, training, training, test, choice))
    planned = plan_evaluation(system, training, evaluation, test, controls)
    return Plan(workspace, system, splits, None, {name: planned}, None, None)


def _named_split(run: Run, name: str) -> Split:
    """Finds a test set by name. `test` and `valid` are those of the run's own corpus."""
    data, role = run.experiment.data, name.removeprefix(f"{OWN}_")
    if role in STANDARD_SPLITS and data.corpus and not run.provenance.exported_model:
        return load_corpus(data.corpus).split(role, data.seed)
    return find_split(name, data.seed)


def _default_name(test_set: str, overrides: Mapping[str, Any]) -> str:
    """Names an evaluation after its test set and settings, as in asset_test_beam_size_1."""
    settings = describe_settings(
        {key.rpartition(".")[2]: value for key, value in overrides.items()}
    )
    name = re.sub(r"[^\w.]+", "_", f"{test_set} {settings}").strip("_")
    return name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}_{digest(name)[:8]}"
