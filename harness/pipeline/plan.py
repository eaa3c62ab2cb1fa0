"""An experiment as a chain of stages, all of whose keys are known before anything runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness.config.schema import Evaluation, Experiment
from harness.corpora.archive import Archive
from harness.corpora.catalogue import Corpus, Split, find_split, load_corpus
from harness.engines.onmt.engine import OnmtEngine
from harness.engines.protocol import Engine, Folders, Script
from harness.errors import UserError
from harness.files import digest
from harness.pipeline.data_stages import annotate_stage, corpus_stage, prepare_stage
from harness.pipeline.model_stages import INPUT_FILE, decode_stage, training_stages
from harness.pipeline.score_stage import score_stage
from harness.pipeline.store import Stage, Store
from harness.text.annotators import check_language

STAGE_NAMES = ("corpus", "annotate", "prepare", "vocab", "train", "decode", "score")
DEFAULT_LANGUAGE = "en"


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

    def are_here(self, archive: Archive) -> bool:
        return not any(split.missing_files(archive) for split in self)


@dataclass(frozen=True)
class PlannedEvaluation:
    settings: Evaluation
    split: Split
    decode: Stage
    score: Stage


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    language: str
    splits: Splits
    engine: Engine
    store: Store
    folders: Folders
    evaluations: dict[str, PlannedEvaluation]

    @property
    def run_id(self) -> str:
        keys = [[name, planned.score.key] for name, planned in self.evaluations.items()]
        return f"{self.experiment.name}-{self.experiment.profile}-{digest(keys)[:8]}"

    def stages(self) -> list[Stage]:
        """Each stage once, by kind: all data is read, and so checked, before any training."""
        found: dict[str, Stage] = {}
        waiting = [planned.score for planned in self.evaluations.values()]
        for stage in waiting:
            if found.setdefault(stage.key, stage) is stage:
                waiting.extend(stage.inputs)
        return sorted(found.values(), key=lambda stage: STAGE_NAMES.index(stage.name))

    def scripts(self) -> dict[str, Script]:
        inputs = {
            name: (self.store.folder(planned.decode) / INPUT_FILE, planned.settings)
            for name, planned in self.evaluations.items()
        }
        return self.engine.scripts(self.folders, inputs)


def engine_for(experiment: Experiment) -> Engine:
    return OnmtEngine(experiment)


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
    return language


def make_plan(experiment: Experiment, store: Store, archive: Archive) -> Plan:
    splits = find_splits(experiment)
    language = settle_language(experiment, splits)
    engine = engine_for(experiment)
    corpora = {split.name: corpus_stage(split, archive) for split in splits}

    def annotated(split: Split) -> tuple[Stage, bool]:
        stage = annotate_stage(store, corpora[split.name], experiment.masking, language)
        return stage, split.is_turned_by(experiment.direction)

    held_out = [corpora[split.name] for split in splits.held_out]
    prepare = prepare_stage(
        store, experiment, engine, annotated(splits.train), annotated(splits.valid), held_out
    )
    _, train, folders = training_stages(store, engine, prepare)
    evaluations = {}
    for name, (evaluation, split) in splits.tests.items():
        annotate, turned = annotated(split)
        decode = decode_stage(
            store, experiment, engine, (train, folders), evaluation, (annotate, turned)
        )
        score = score_stage(
            store,
            decode,
            (corpora[split.name], turned),
            language,
            evaluation.score,
            archive.offline,
        )
        evaluations[name] = PlannedEvaluation(evaluation, split, decode, score)
    return Plan(experiment, language, splits, engine, store, folders, evaluations)
