"""An experiment as a chain of stages, all of whose keys are known before anything runs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from harness.config.manifest import Direction
from harness.config.schema import Evaluation, Experiment
from harness.controls.attributes import why_unmeasurable
from harness.corpora.archive import Archive
from harness.corpora.catalogue import Corpus, Split, find_split, load_corpus
from harness.engines.onmt.engine import OnmtEngine
from harness.engines.pretrained.engine import PretrainedEngine
from harness.engines.protocol import Engine, Folders, Mode, Parent, Script
from harness.errors import UserError
from harness.files import digest
from harness.metrics import inspection, usefulness
from harness.metrics.family import only_in
from harness.pipeline.ancestry import find_parent
from harness.pipeline.data_stages import AnnotatedSplit, annotate_stage, corpus_stage
from harness.pipeline.model_stages import INPUT_FILE, Asking, decode_stage, training_stages
from harness.pipeline.obedience_stages import curve_stage, obedience_stage
from harness.pipeline.prepare_stage import prepare_stage
from harness.pipeline.score_stage import score_stage
from harness.pipeline.store import Stage, Store
from harness.pipeline.tune_stage import asking_for, tune_stage
from harness.text.annotators import check_language

STAGE_NAMES = ("corpus", "annotate", "prepare", "vocab", "train", "tune", "decode", "score")
DEFAULT_LANGUAGE = "en"
SMOKE_TRAINING_EXAMPLES, SMOKE_TEST_EXAMPLES = 400, 96


@dataclass(frozen=True)
class Splits:
    """The data that an experiment reads."""

    corpus: Corpus
    train: Split
    valid: Split
    tests: dict[str, tuple[Evaluation, Split]]
    held_out: list[Split]

    def __iter__(self) -> Iterator[Split]:
        return iter({split.name: split for split in [self.train, *self.held_out]}.values())

    def for_a_smoke_test(self) -> "Splits":
        def small(split: Split) -> Split:
            is_training = split.role == "train" or split.cut_from
            size = SMOKE_TRAINING_EXAMPLES if is_training else SMOKE_TEST_EXAMPLES
            return replace(split, smoke_size=size)

        tests = {name: (settings, small(split)) for name, (settings, split) in self.tests.items()}
        held_out = list(map(small, self.held_out))
        return Splits(self.corpus, small(self.train), small(self.valid), tests, held_out)

    def are_here(self, archive: Archive) -> bool:
        return not any(split.missing_files(archive) for split in self)


@dataclass(frozen=True)
class PlannedEvaluation:
    settings: Evaluation
    split: Split
    direction: Direction | None
    asking: Asking
    decode: Stage
    score: Stage
    obedience: Stage | None


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    language: str
    splits: Splits
    engine: Engine
    store: Store
    folders: Folders
    evaluations: dict[str, PlannedEvaluation]
    # With controls: the run's own values, and its response curve.
    tune: Stage | None
    curve: Stage | None
    parent: Parent | None

    @cached_property
    def run_id(self) -> str:
        keys = [list(self.evaluations), [stage.key for stage in self._ends()]]
        return f"{self.experiment.name}-{self.experiment.profile}-{digest(keys)[:8]}"

    @property
    def run_dir(self) -> Path:
        return self.store.root.parent / self.run_id

    def stages(self) -> list[Stage]:
        """Each stage once, by kind: all data is read, and so checked, before any training."""
        found: dict[str, Stage] = {}

        def visit(stage: Stage) -> None:
            if stage.key not in found:
                for needed in stage.inputs:
                    visit(needed)
                found[stage.key] = stage

        for end in self._ends():
            visit(end)
        return sorted(found.values(), key=lambda stage: STAGE_NAMES.index(stage.name))

    def preparatory_stages(self) -> list[Stage]:
        """Those before the training."""
        return list(takewhile(lambda stage: stage.name != "train", self.stages()))

    def _ends(self) -> list[Stage]:
        scores = (s for e in self.evaluations.values() for s in (e.score, e.obedience))
        return [stage for stage in (*scores, self.tune, self.curve) if stage]

    def scripts(self) -> dict[str, Script]:
        inputs = {
            name: (self.store.folder(planned.decode) / INPUT_FILE, planned.settings)
            for name, planned in self.evaluations.items()
        }
        return self.engine.scripts(self.folders, inputs)


def engine_for(experiment: Experiment, language: str, parent: Parent | None = None) -> Engine:
    if experiment.pretrained:
        return PretrainedEngine(experiment, experiment.pretrained, language, parent)
    return OnmtEngine(experiment, parent)


def find_splits(experiment: Experiment) -> Splits:
    corpus, seed = load_corpus(experiment.data.corpus), experiment.data.seed
    valid = corpus.split(experiment.data.valid, seed)
    tests: dict[str, tuple[Evaluation, Split]] = {}
    for evaluation in experiment.evaluations:
        split = corpus.split(evaluation.test_set, seed)
        name = evaluation.name or split.name
        if name in tests:
            raise UserError(f"Two evaluations are named '{name}'. Give one of them a 'name'.")
        tests[name] = evaluation.model_copy(update={"name": name}), split
    held_out = [
        valid,
        *(split for _, split in tests.values()),
        # Also when it is not scored today, so that scoring it tomorrow needs no new training.
        *([corpus.split("test", seed)] if "test" in corpus.manifest.splits else []),
        *(find_split(name, seed) for name in corpus.manifest.held_out),
    ]
    return Splits(corpus, corpus.split("train", seed), valid, tests, held_out)


def settle_language(experiment: Experiment, splits: Splits) -> str:
    language = experiment.language or splits.corpus.manifest.language or DEFAULT_LANGUAGE
    for split in splits:
        if split.corpus.manifest.language not in (None, language):
            raise UserError(
                f"The experiment's language is '{language}', but {split.name} is in "
                f"'{split.corpus.manifest.language}'. Change the language or the data."
            )
    check_language(experiment.masking, language)
    graded = ["CEFRgrade"] * experiment.data.filters.needs_grades
    for name in (*experiment.controls.tokens, *graded):
        if reason := why_unmeasurable(name, language):
            raise UserError(f"{name} cannot be measured: {reason}. Leave it out.")
    if experiment.is_guarded and (reason := only_in(inspection.LANGUAGES, language)):
        raise UserError(f"The guard's checks are {reason}. Set decode.guard=false.")
    return language


def make_plan(
    experiment: Experiment, store: Store, archive: Archive, smoke_test_of: Plan | None = None
) -> Plan:
    splits = find_splits(experiment)
    if smoke_test_of:
        splits = splits.for_a_smoke_test()
    runs_dir = (smoke_test_of.store if smoke_test_of else store).root.parent
    language, controls = settle_language(experiment, splits), experiment.controls
    if parent := find_parent(experiment, runs_dir):
        # An experiment's name may come to fit several runs, and the run's config.yaml must not.
        train = experiment.train.model_copy(update={"start_from": parent.run_id})
        experiment = experiment.model_copy(update={"train": train})
    engine = engine_for(experiment, language, parent)
    corpora: dict[str, Stage] = {}

    def corpus(split: Split) -> Stage:
        if split.name not in corpora:
            whole = corpus(split.cut_from) if split.cut_from else None
            corpora[split.name] = corpus_stage(store, split, archive, whole)
        return corpora[split.name]

    def annotated(split: Split) -> AnnotatedSplit:
        stage = annotate_stage(store, corpus(split), experiment.masking, language)
        turned = split.is_turned_by(experiment.direction)
        return AnnotatedSplit(store, corpus(split), stage, turned, language)

    valid, held_out = annotated(splits.valid), list(map(corpus, splits.held_out))
    prepare = prepare_stage(experiment, engine, annotated(splits.train), valid, held_out, parent)
    mode: Mode = "smoke" if smoke_test_of else "full"
    training = training_stages(store, experiment, language, engine, prepare, archive.offline, mode)
    evaluations = {}
    for name, (evaluation, split) in splits.tests.items():
        test = annotated(split)
        asking = asking_for(evaluation.controls, training, valid, test)
        decode = decode_stage(training, evaluation, test, asking)
        # A user's own pairs face no stated way, unless a metric must know which.
        is_directed = split.corpus.manifest.direction or usefulness.is_asked_for(evaluation.score)
        direction = experiment.direction if is_directed else None
        score = score_stage(decode, test, evaluation, direction, archive.offline)
        obedience = obedience_stage(training, decode, test) if controls.tokens else None
        evaluations[name] = PlannedEvaluation(
            evaluation, split, direction, asking, decode, score, obedience
        )
    tune = tune_stage(training, valid, controls.values) if controls.tokens else None
    curve = curve_stage(training, valid, tune) if tune and controls.curve_lines else None
    return Plan(
        experiment,
        language,
        splits,
        engine,
        store,
        training.folders,
        evaluations,
        tune,
        curve,
        parent,
    )
