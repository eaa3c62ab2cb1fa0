"""The base class of every kind of system. `kinds.py` lists the kinds.

A system is whatever an experiment rewrites text with. A kind must name its section of the
experiment file, and load a generator. All else has a default that suits a system which learns
nothing and keeps no files. `TrainedSystem` has the defaults for one that is trained.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Self

from typing_extensions import TypeVar

from harness.config.decoding import Decoding
from harness.config.keys import key_settings
from harness.config.schema import Evaluation, Experiment, Masking
from harness.controls.measurer import ControlMeasurer, measurer_for
from harness.controls.tokens import Values, every_bucket
from harness.controls.vocabulary import ControlVocabulary
from harness.support.errors import UserError
from harness.support.huggingface import Hub
from harness.support.identity import folder_identities
from harness.support.plugin_sources import PLUGINS_FOLDER, source_hash
from harness.systems.examples import ExampleCount
from harness.systems.generation import Generator, Request
from harness.systems.protocol import Parent
from harness.text.toolkits import model_contents

Settings = TypeVar("Settings", default=Any)

# A condition, the dotted keys or sections that have no effect if it holds, and the reason.
IgnoredKeys = tuple[object, str, str]
LINES_AT_ONCE = 4096


class LoadedGenerator(NamedTuple):
    """A generator that is ready to work, with what its caller needs to know about it."""

    generator: Generator
    # The decoder and its number format, which the run's scores name.
    decoder: str
    precision: str = "fp32"
    # How many inputs to give it between two steps of a progress bar.
    lines_at_once: int = LINES_AT_ONCE
    # Called once the outputs have reached the user, so that it can drop what it kept to resume.
    finish: Callable[[], None] = lambda: None
    # Writes a test set to a file as the model reads it, and gives the requests to generate for.
    write_inputs: Callable[[Sequence[Request], Path], Sequence[Request]] | None = None


class Description(NamedTuple):
    # A few words that stand beside every score.
    summary: str
    # Sentences for the model card, on what the system is made from and whose terms apply.
    terms: str = ""


class Published(NamedTuple):
    """What the card says of a folder that was written for the Hugging Face hub."""

    # Python code that rewrites a sentence with transformers alone.
    example: str
    # The parts of this kind of system that the folder lacks.
    left_behind: list[str]


@dataclass(frozen=True)
class System(ABC, Generic[Settings]):
    """Creating one loads nothing, so a plan can hold a system that is not trained yet."""

    # The key of the experiment file that selects this kind, and its type and default for pydantic.
    section: ClassVar[str]
    schema: ClassVar[tuple[Any, Any]]
    # The keys of that section whose values are free text, and so are not read as YAML.
    text_keys: ClassVar[Sequence[str]] = ()
    # The keys of that section that `rewrite` and `evaluate` may change.
    adjustable_keys: ClassVar[Sequence[str]] = ()
    # The memory that a job of the paper profile asks Slurm for, whose own default is too little.
    gigabytes: ClassVar[int] = 16
    is_trained: ClassVar[bool] = False
    # Whether its outputs are made by our code, and so are redone when we correct a decoder.
    is_built_in: ClassVar[bool] = True
    # Whether it reads a request's `rejected` answers, which `decode.revisions` needs.
    revises: ClassVar[bool] = False

    experiment: Experiment
    language: str = "en"
    hub: Hub = field(default_factory=Hub)
    # Where a run or an exported model keeps its copies of the plug-ins.
    plugin_folder: Path | None = None
    # The file of the examples that `examples_wanted` asks for.
    examples_file: Path | None = None
    # Whether the user gave these settings, and did not just open a folder that holds them.
    is_trusted: bool = False

    @property
    def settings(self) -> Settings:
        """This kind's section of the experiment."""
        settings: Settings = getattr(self.experiment, self.section)
        return settings

    def with_settings(self, settings: Settings) -> Self:
        return replace(self, experiment=self.experiment.model_copy(update={self.section: settings}))

    # Checking the settings

    def validate(self) -> None:
        """Raises a ValueError if the sections of the experiment contradict each other."""
        if self.needs_parser and not self.experiment.parser.annotator:
            raise ValueError(
                "DepTreeDepth, data.augment.pruned and editing need a parser. "
                "Set parsing.annotator to stanza, spacy or natasha."
            )
        if not self.revises and any(decoding.revisions for decoding in self.experiment.decodings):
            raise ValueError(
                "decode.revisions needs a prompted model or a decoder-only one. Leave it out."
            )

    def check(self) -> None:
        """Refuses what cannot work, before any download or training."""

    def ignored_keys(self) -> list[IgnoredKeys]:
        return []

    def with_precision(self, precision: str) -> Self:
        """Applies a sweep's `precision`, if this kind has a setting for it outside `train`."""
        return self

    def with_overrides(self, overrides: Mapping[str, Any]) -> Self:
        """Takes note that the user has set these `adjustable_keys` of a finished system."""
        return self

    # What it needs before it can write

    @property
    def masking(self) -> Masking:
        return Masking(annotator="none")

    @property
    def needs_parser(self) -> bool:
        experiment = self.experiment
        return "DepTreeDepth" in experiment.controls.tokens or bool(experiment.data.augment.pruned)

    @property
    def examples_wanted(self) -> ExampleCount | None:
        """How many examples to draw for it from the validation set."""
        return None

    @property
    def needs_validation_set(self) -> bool:
        return self.is_trained or bool(self.experiment.controls.tokens or self.examples_wanted)

    def model_names(self) -> list[str]:
        """Names the pretrained models that it is made from."""
        return []

    def fetch(self) -> None:
        """Downloads those models, so that an offline job finds them."""

    @property
    def scores_untuned(self) -> bool:
        """Whether each evaluation also scores the checkpoint UNTUNED. `fetch` may change this."""
        return False

    def verify(self) -> None:
        """Checks what no key can hash, before a stored result is reused."""

    def plugins(self, decoding: Decoding) -> list[str]:
        """Names the user's code that is imported to rewrite text with these settings."""
        measured = self.experiment.controls.plugins if decoding.choose == "obedient" else []
        return [*measured, *decoding.rerankers]

    # Writing

    @abstractmethod
    def load(self, checkpoint: str, decoding: Decoding, work_dir: Path | None) -> LoadedGenerator:
        """Loads the generator. It may keep files in `work_dir`, to resume after an interruption."""

    @property
    def decoding_for_controls(self) -> Decoding:
        """How the search for control values and the response curve decode.

        They measure the model alone: the guard would hide its response, and check every trial.
        """
        decoding, is_first = self.experiment.decode, self.experiment.guard.version == 1
        return decoding if is_first else decoding.model_copy(update={"guard": False})

    def identity(self, decoding: Decoding) -> dict[str, Any]:
        """Gives all that decides the outputs, apart from the inputs and any trained weights."""
        settings, guard_models = key_settings(decoding), []
        if decoding.guard:
            direction = self.experiment.direction
            guard = self.experiment.guard.resolved(self.language, direction)
            settings["guard"] = key_settings(guard) | {"direction": direction}
            guard_models = list(guard.models_by_key(self.language, direction).values())
        if folders := [*folder_identities(guard_models), *self.parser_identity()]:
            settings["models"] = folders
        if plugins := self.plugins(decoding):
            settings["plugins"] = [[n, source_hash(n, self.plugin_folder)] for n in plugins]
        return settings | self.own_identity(decoding)

    def own_identity(self, decoding: Decoding) -> dict[str, Any]:
        """Gives what this kind adds to `identity`. By default that is its whole section."""
        return self.experiment.model_dump(mode="json", include={self.section})

    def parser_identity(self) -> list[object]:
        """Identifies the parser by its files, if it is a folder of the user's."""
        parser = self.experiment.parser
        model = parser.model if self.needs_parser else None
        return model_contents(parser.annotator, self.language, model)

    @property
    def reads_paragraphs(self) -> bool:
        """Whether it takes a paragraph whole. Otherwise it is given one sentence at a time."""
        return True

    @property
    def takes_levels(self) -> bool:
        """Whether a request's target CEFR level has any effect."""
        return "CEFRgrade" in self.experiment.controls.names

    @property
    def default_level(self) -> str | None:
        """The level that it writes for when a request names none."""
        return None

    @property
    def avoids_loops(self) -> bool:
        """Whether a candidate that loops is to lose to one that does not."""
        return self.is_built_in

    def with_ensemble(self, members: Sequence[Parent]) -> Self:
        raise UserError(
            "decode.ensemble takes only runs of OpenNMT-py and imported models, and this model is "
            "neither."
        )

    # Controls

    def measurer(self) -> ControlMeasurer:
        return measurer_for(self.experiment, self.language, self.plugin_folder)

    def control_vocabulary(self) -> ControlVocabulary:
        """Gives the control values that it knows. A system that is not trained takes any."""
        controls, measurer = self.experiment.controls, self.measurer()
        counts = {name: [(v, 1) for v in every_bucket(name, measurer)] for name in controls.names}
        return ControlVocabulary(controls, counts)

    def mean_controls(self) -> Values | None:
        """Gives the mean control values of the validation set, if it has stored them."""
        return None

    # Storing and describing it

    def export(self, folder: Path, evaluation: Evaluation) -> Experiment:
        """Writes its files into an export's folder, and gives the settings to store with them."""
        return self.experiment

    def publish(self, folder: Path, evaluation: Evaluation, controls: Values) -> Published:
        """Writes a folder that transformers loads from its root, with these default controls."""
        raise UserError(
            "Only a fine-tuned model of transformers can be exported as huggingface, and this "
            f"is a system of the kind '{self.section}'. Leave out --format."
        )

    def opened_from(self, folder: Path) -> Self:
        """Gives the system that reads its files from the folder of a run or an export."""
        return replace(self, plugin_folder=folder / PLUGINS_FOLDER)

    def describe(self, corpus: str, is_synthetic: bool) -> Description:
        return Description(f"not trained: {self.section}")

    def describe_decoder(self, decoder: str, precision: str) -> str:
        """Puts what a `LoadedGenerator` said of itself into a few words, for tables."""
        return ""

    @property
    def stand_in(self) -> str | None:
        """Says what a small profile trains in place of the paper's model, if they differ."""
        return None

    def dry_run_notes(self, run_dir: Path) -> str:
        """Gives what `--dry-run` prints below the stages."""
        return ""
