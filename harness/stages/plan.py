"""Turning an experiment into a graph of stages, whose keys are known before anything runs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from harness.config.manifest import Direction, Manifest
from harness.config.schema import Evaluation, Experiment
from harness.corpora.catalogue import Split
from harness.guard import usefulness
from harness.stages.annotate import FindMentions
from harness.stages.control_accuracy import DecodeResponseCurve, ScoreControls
from harness.stages.corpus import ReadCorpus
from harness.stages.decode import INPUT_FILE, DecodeTestSet, Rerank
from harness.stages.examples import DrawExamples
from harness.stages.prepare import Prepare
from harness.stages.score import Score
from harness.stages.splits import Splits, find_splits, resolve_language
from harness.stages.teach import Teach, Teacher
from harness.stages.train import BuildVocabulary, FinishedTraining, Train
from harness.stages.tune import ControlRequest, Tune
from harness.store.stage import Stage
from harness.store.store import Store
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.support.files import digest
from harness.systems.kinds import build_system
from harness.systems.protocol import UNTUNED, Mode, Parent, Script
from harness.systems.system import System
from harness.systems.trained import TrainedSystem

# In the order in which they run: all data is read, and so checked, before any training.
PREPARATORY_KINDS = ("corpus", "annotate", "examples", "teach", "prepare", "vocab")
STAGE_KINDS = (*PREPARATORY_KINDS, "train", "tune", "decode", "rerank", "score")


class PlannedEvaluation(NamedTuple):
    controls: ControlRequest
    score: Score
    control_accuracy: ScoreControls | None
    # For a fine-tuned model, the same evaluation of the model that it started from.
    parent_score: Score | None = None


@dataclass(frozen=True)
class Plan:
    workspace: Workspace
    system: System
    splits: Splits
    train: Train | None
    evaluations: dict[str, PlannedEvaluation]
    # With controls: the run's own values, and its response curve.
    tune: Tune | None
    curve: Stage | None
    teacher: Teacher | None = None

    @property
    def experiment(self) -> Experiment:
        return self.system.experiment

    @property
    def store(self) -> Store:
        return self.workspace.store

    @property
    def direction(self) -> Direction | None:
        """Which way the system rewrites. For pairs that state no direction, it is not known."""
        is_known = not self.train or self.teacher or self.splits.corpus.manifest.direction
        return self.experiment.direction if is_known else None

    @cached_property
    def run_id(self) -> str:
        experiment, corpus = self.experiment, self.experiment.data.corpus
        keys: list[object] = [list(self.evaluations), [s.lasting_key for s in self._last_stages()]]
        # A user's own pairs give the same stages whichever direction they are said to have.
        is_as_given = isinstance(corpus, Manifest) and corpus.direction == experiment.direction
        if is_as_given and "direction" in experiment.changes_from_paper:
            keys.append(experiment.direction)
        return f"{experiment.name}-{experiment.profile}-{digest(keys)[:8]}"

    @property
    def run_dir(self) -> Path:
        return self.workspace.runs_dir / self.run_id

    def stages(self) -> list[Stage]:
        """Each stage once, in an order in which they can be built."""
        return _in_order(self._goals(), lambda stage: stage.inputs())

    def pending(self) -> list[Stage]:
        """Lists the stages still to be built. A finished `Rerank` needs no `Decode`."""
        needed = _in_order(
            self._goals(),
            lambda stage: () if isinstance(stage, Rerank) and stage.is_built else stage.inputs(),
        )
        return [stage for stage in needed if not stage.is_built]

    def pending_preparation(self) -> list[Stage]:
        return [stage for stage in self.pending() if stage.kind in PREPARATORY_KINDS]

    def scripts(self) -> dict[str, Script]:
        """The toolkit's configurations that repeat this run, by file name."""
        inputs = {
            name: (planned.score.outputs.folder / INPUT_FILE, planned.score.evaluation)
            for name, planned in self.evaluations.items()
        }
        return self.train.system.scripts(inputs) if self.train else {}

    def _goals(self) -> list[Stage]:
        """The stages whose results go into the run's folder."""
        of_the_parent = (planned.parent_score for planned in self.evaluations.values())
        return [*self._last_stages(), *filter(None, [*of_the_parent, self.train])]

    def _last_stages(self) -> list[Stage]:
        """The stages that decide the run's id."""
        scores = (s for e in self.evaluations.values() for s in (e.score, e.control_accuracy))
        return [stage for stage in (*scores, self.tune, self.curve) if stage]


def make_plan(
    experiment: Experiment,
    workspace: Workspace,
    parent: Parent | None = None,
    mode: Mode = "full",
    teacher: Teacher | None = None,
) -> Plan:
    """Checks every setting, and builds nothing.

    `parent` and `teacher` are what train.start_from and data.teacher name.
    """
    splits = find_splits(experiment)
    if mode == "smoke":
        splits = splits.for_a_smoke_test(is_taught=bool(teacher))
    language, controls = resolve_language(experiment, splits), experiment.controls
    workspace = workspace.naming(*(own.score.judge_server for own in experiment.evaluations))
    system = build_system(experiment, language=language, hub=workspace.hub, is_trusted=True)
    if teacher:
        _check_teacher(teacher.system, system)
    corpora: dict[str, ReadCorpus] = {}

    def read(split: Split) -> ReadCorpus:
        if split.name not in corpora:
            corpora[split.name] = ReadCorpus(workspace, split)
        return corpora[split.name]

    def taught(split: Split) -> ReadCorpus:
        """The teacher writes all targets for training, and for validation those that it lacks."""
        is_wanted = split is splits.train or not split.has_targets
        others = [read(other) for other in splits.held_out if other.name != split.name]
        return Teach.of(read(split), teacher, others) if teacher and is_wanted else read(split)

    def annotated(corpus: ReadCorpus) -> FindMentions:
        swapped = corpus.split.is_swapped_for(experiment.direction)
        is_assumed = not (experiment.language or splits.corpus.manifest.language)
        return FindMentions(workspace, corpus, system.masking, language, swapped, is_assumed)

    valid, train, tune, curve = splits.valid and annotated(taught(splits.valid)), None, None, None
    training: Sequence[Stage] = []
    preparation: Sequence[Stage] = []
    if isinstance(system, TrainedSystem) and splits.train and valid:
        system = replace(system, parent=parent)
        held_out = [*map(read, splits.held_out)]
        pairs = annotated(taught(splits.train))
        prepare = Prepare(workspace, system, pairs, valid, held_out)
        train = Train(workspace, prepare, BuildVocabulary(workspace, prepare), mode)
        system, training, preparation = train.system, [train], [prepare]
    elif system.examples_wanted and valid:
        examples = DrawExamples(workspace, system, system.examples_wanted, valid)
        system, training = replace(system, examples_file=examples.file), [examples]
    system.check()
    if controls.tokens and valid:
        tune = Tune(workspace, system, training, preparation, valid, controls.values)
    if tune and controls.curve_lines:
        curve = DecodeResponseCurve(
            workspace, system, training, "best", system.decoding_for_controls, tune.valid, tune
        ).with_reranking()
    evaluations = {
        name: plan_evaluation(
            system, training, evaluation, annotated(read(split)), _request(system, evaluation, tune)
        )
        for name, (evaluation, split) in splits.tests.items()
    }
    if train and parent:
        evaluations = {n: _with_parent(e, train.system, parent) for n, e in evaluations.items()}
    elif train and system.scores_untuned:
        evaluations = {n: _with_untuned(e, train) for n, e in evaluations.items()}
    return Plan(workspace, system, splits, train, evaluations, tune, curve, teacher)


def plan_evaluation(
    system: System,
    training: Sequence[Stage],
    evaluation: Evaluation,
    test: FindMentions,
    controls: ControlRequest,
) -> PlannedEvaluation:
    workspace, experiment, name = test.workspace, system.experiment, str(evaluation.name)
    outputs = DecodeTestSet(
        workspace, system, training, evaluation.checkpoint, evaluation.decode, test, name, controls
    ).with_reranking()
    # A test set that states no direction gets none, unless a metric must know it.
    stated = test.corpus.split.corpus.manifest.direction
    is_directed = stated or usefulness.is_asked_for(evaluation.score)
    direction = experiment.direction if is_directed else None
    has_controls = bool(experiment.controls.tokens)
    accuracy = ScoreControls(workspace, system, outputs, test) if has_controls else None
    score = Score(workspace, outputs, test, evaluation, direction, system.hub, system.plugin_folder)
    return PlannedEvaluation(controls, score, accuracy)


def _check_teacher(teacher: System, student: System) -> None:
    theirs, ours = (f"{s.experiment.direction} '{s.language}'" for s in (teacher, student))
    if theirs != ours:
        raise UserError(
            f"data.teacher: {teacher.experiment.name} is made to {theirs}, and this experiment is "
            f"to {ours}. Change the teacher, or set direction and language."
        )


def _with_parent(
    planned: PlannedEvaluation, system: TrainedSystem, parent: Parent
) -> PlannedEvaluation:
    """Adds the same evaluation of the model that fine-tuning started from."""
    score = planned.score
    shared = {"guard": system.experiment.guard, "direction": system.experiment.direction}
    experiment = parent.experiment.model_copy(update=shared)
    before = replace(system, experiment=experiment, parent=None).stored_in(parent.folders)
    training = FinishedTraining(score.workspace, parent.weights_sha256)
    evaluation = score.evaluation.model_copy(update={"checkpoint": "best"})
    theirs = plan_evaluation(before, [training], evaluation, score.test, planned.controls)
    return planned._replace(parent_score=theirs.score)


def _with_untuned(planned: PlannedEvaluation, train: Train) -> PlannedEvaluation:
    """Adds the same evaluation of the pretrained model, with the prompt that training gives it."""
    score = planned.score
    evaluation = score.evaluation.model_copy(update={"checkpoint": UNTUNED})
    before = plan_evaluation(
        train.system, [train.prepare], evaluation, score.test, planned.controls
    )
    return planned._replace(parent_score=before.score)


def _request(system: System, evaluation: Evaluation, tune: Tune | None) -> ControlRequest:
    """An evaluation may name another method than the run's, or replace some of its values."""
    choice = evaluation.controls or system.experiment.controls.values
    if not tune or choice == "oracle":
        return ControlRequest(system)
    if isinstance(choice, dict) and choice.keys() != set(system.experiment.controls.names):
        return ControlRequest(system, tune, choice)
    return ControlRequest(system, replace(tune, choice=choice))


def _in_order(last: Iterable[Stage], inputs_of: Callable[[Stage], Iterable[Stage]]) -> list[Stage]:
    found: dict[str, Stage] = {}
    # A stage goes with its kind, or with a later one that it needs, as a teacher's pairs do.
    ranks: dict[str, int] = {}

    def visit(stage: Stage) -> None:
        if stage.key not in found and not isinstance(stage, FinishedTraining):
            for needed in inputs_of(stage):
                visit(needed)
            found[stage.key] = stage
            before = (ranks.get(needed.key, 0) for needed in inputs_of(stage))
            ranks[stage.key] = max([STAGE_KINDS.index(stage.kind), *before])

    for stage in last:
        visit(stage)
    return sorted(found.values(), key=lambda stage: ranks[stage.key])
