"""Which splits of which corpora an experiment reads, and in which language."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from harness.config.schema import Evaluation, Experiment
from harness.controls.attributes import why_unmeasurable
from harness.corpora.catalogue import Corpus, Split, find_split, load_corpus
from harness.guard import checker as rewrite_checks
from harness.metrics.metric import only_in
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.systems.kinds import build_system
from harness.text.annotators import check_language

DEFAULT_LANGUAGE = "en"
SMOKE_TRAINING_EXAMPLES, SMOKE_TEST_EXAMPLES = 400, 96
# A teacher is slow, and may charge for its answers.
SMOKE_TAUGHT_EXAMPLES = 40


@dataclass(frozen=True)
class Splits:
    corpus: Corpus
    # A system that is not trained reads no training split, and a validation set only if it must.
    train: Split | None
    valid: Split | None
    # By the name of the evaluation.
    tests: dict[str, tuple[Evaluation, Split]]
    # The sentences of these are kept out of training.
    held_out: list[Split]

    def __iter__(self) -> Iterator[Split]:
        splits = filter(None, [self.train, *self.held_out])
        return iter({split.name: split for split in splits}.values())

    def for_a_smoke_test(self, is_taught: bool) -> "Splits":
        def small(split: Split) -> Split:
            is_training = split.role == "train" or split.cut_from
            size = SMOKE_TRAINING_EXAMPLES if is_training else SMOKE_TEST_EXAMPLES
            return replace(split, smoke_size=SMOKE_TAUGHT_EXAMPLES if is_taught else size)

        tests = {name: (settings, small(split)) for name, (settings, split) in self.tests.items()}
        train, valid = (split and small(split) for split in (self.train, self.valid))
        return Splits(self.corpus, train, valid, tests, list(map(small, self.held_out)))

    def are_on_disk(self, workspace: Workspace) -> bool:
        return not any(split.missing_files(workspace) for split in self)


def find_splits(experiment: Experiment) -> Splits:
    data, seed = experiment.data, experiment.data.seed
    system = build_system(experiment)
    first = experiment.evaluations[0].test_set
    corpus = load_corpus(data.corpus) if data.corpus else find_split(first, seed).corpus
    valid = corpus.split(data.valid, seed) if system.needs_validation_set else None
    tests: dict[str, tuple[Evaluation, Split]] = {}
    for evaluation in experiment.evaluations:
        split = corpus.split(evaluation.test_set, seed)
        name = evaluation.name or split.name
        if name in tests:
            raise UserError(f"Two evaluations are named '{name}'. Give one of them a 'name'.")
        tests[name] = evaluation.model_copy(update={"name": name}), split
    held_out = [*filter(None, [valid]), *(split for _, split in tests.values())]
    train = corpus.split("train", seed) if system.is_trained else None
    for split in filter(None, [train, valid]):
        if not (split.has_targets or (train and data.teacher)):
            raise UserError(
                f"{split.name} has no targets. Give them with --target, or as 'references' in the "
                "manifest, or have a model write them with data.teacher=NAME."
            )
    if not train:
        return Splits(corpus, None, valid, tests, held_out)
    # Also when it is not scored today, so that scoring it tomorrow needs no new training.
    held_out += [corpus.split("test", seed)] if "test" in corpus.manifest.splits else []
    held_out += [find_split(name, seed) for name in corpus.manifest.held_out]
    return Splits(corpus, train, valid, tests, held_out)


def resolve_language(experiment: Experiment, splits: Splits) -> str:
    """Gives the experiment's language, after checking that its data and settings suit it."""
    language = experiment.language or splits.corpus.manifest.language or DEFAULT_LANGUAGE
    for split in splits:
        if split.corpus.manifest.language not in (None, language):
            remedy = "Change the language or the data."
            if split.corpus != splits.corpus and any(split is t for _, t in splits.tests.values()):
                remedy = "Score on your own test set instead, with evaluations=test."
            raise UserError(
                f"The experiment's language is '{language}', but {split.name} is in "
                f"'{split.corpus.manifest.language}'. {remedy}"
            )
    check_language(build_system(experiment).masking, language)
    graded = ["CEFRgrade"] if experiment.data.filters.needs_grades else []
    for name in (*experiment.controls.tokens, *graded):
        if reason := why_unmeasurable(name, language):
            raise UserError(f"{name} cannot be measured: {reason}. Leave it out.")
    if experiment.is_guarded and (reason := only_in(rewrite_checks.LANGUAGES, language)):
        raise UserError(f"The guard's checks are {reason}. Set decode.guard=false.")
    return language
