"""The base class of the systems that are trained on pairs."""

import shutil
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from harness.config.decoding import Decoding
from harness.config.schema import Evaluation, Experiment, Masking
from harness.controls.tokens import Values
from harness.controls.vocabulary import ControlVocabulary
from harness.store.checksums import record_checksums
from harness.support.files import copy_file, read_json
from harness.systems.protocol import CHAIN_FILE, Folders, Loader, Mode, Parent, Script
from harness.systems.system import Description, LoadedGenerator, Settings, System
from harness.systems.trained_generator import TrainedGenerator
from harness.systems.training.records import TRAINING_FILE
from harness.text.chain import Segmenter

# A prepared folder also holds the corpus, which is not ours to pass on.
_NOT_EXPORTED = ("*.src", "*.tgt", "counts.json", "stage.json")


@dataclass(frozen=True)
class TrainedSystem(System[Settings]):
    is_trained = True
    # Whether it trains on the GPU if there is one, and in the precision that the user sets.
    uses_the_gpu: ClassVar[bool] = True
    # Whether its stages may share their work among forked processes, which have no threads.
    can_fork: ClassVar[bool] = True

    # The model that `train.start_from` names.
    parent: Parent | None = None
    _folders: Folders | None = None

    @property
    def folders(self) -> Folders:
        """The folders of its three stages, which are known once these have been planned."""
        assert self._folders
        return self._folders

    def stored_in(self, folders: Folders) -> Self:
        return replace(self, _folders=folders)

    def validate(self) -> None:
        data, train = self.experiment.data, self.experiment.train
        if not data.corpus:
            raise ValueError("the key 'data.corpus' is missing. Name the corpus to train on.")
        if not (train.steps or train.epochs):
            raise ValueError("train: give either 'steps' or 'epochs'.")
        super().validate()

    # Training

    @property
    def masking(self) -> Masking:
        return self.experiment.masking

    def fitted_to(self, parent: Parent) -> Experiment:
        """Gives the experiment with the changes that fine-tuning this parent requires."""
        return self.experiment

    @abstractmethod
    def segmenter_settings(self) -> dict[str, Any]:
        """Gives everything that decides the subwords, apart from the data."""

    @abstractmethod
    def training_settings(self) -> dict[str, Any]:
        """Gives everything that decides the weights, apart from the data."""

    def learn_segmenter(
        self, token_lines: Iterable[Sequence[str]], reserved: Sequence[str], folder: Path
    ) -> Segmenter | None:
        """Writes a subword model into `folder`, in which each of `reserved` is a single subword.

        A system that reads whole words has none.
        """
        return None

    def build_vocabulary(self, prepared: Path, work_dir: Path) -> None:
        """Writes the vocabulary, if the segmenter does not hold it already."""

    @abstractmethod
    def train(self, work_dir: Path, must_stop: Callable[[], bool], mode: Mode) -> None:
        """Trains in `work_dir`, resuming from whatever an interrupted attempt left there.

        When `must_stop()` becomes true, it saves and returns without writing TRAINING_FILE.
        """

    @property
    def last_step(self) -> int | None:
        """The step at which training ends at the latest, if its own section sets one."""
        return None

    def for_a_smoke_test(self) -> Self:
        """Gives the system that has its real size although it sees only a few hundred pairs."""
        return self

    def scripts(self, inputs: Mapping[str, tuple[Path, Evaluation]]) -> dict[str, Script]:
        """Gives the configurations, by file name, that repeat the run with the toolkit's commands.

        `inputs` has the segmented test set and the settings of each evaluation.
        """
        return {}

    # Writing

    @abstractmethod
    def loader(self) -> Loader:
        """Gives the object that opens the trained model's files."""

    def load(self, checkpoint: str, decoding: Decoding, work_dir: Path | None) -> LoadedGenerator:
        generator = self.generator(checkpoint)
        decoder = generator.decoder(decoding)  # A damaged model fails now, not at its first input.
        return LoadedGenerator(
            generator, decoder.name, decoding.precision, write_inputs=generator.write_inputs
        )

    def own_identity(self, decoding: Decoding) -> dict[str, Any]:
        """Its section is in the key of its training already."""
        return {}

    def generator(self, checkpoint: str) -> TrainedGenerator:
        return TrainedGenerator(
            self.experiment, self.language, self.folders, checkpoint, self.loader(), self.final_stop
        )

    @property
    def final_stop(self) -> str:
        """What is added to an input with no final punctuation, if the model depends on that."""
        return ""

    @property
    def training_data(self) -> dict[str, Any]:
        """What the `prepare` stage recorded about the pairs, such as their placeholders."""
        recorded: dict[str, Any] = read_json(self.folders.prepared / CHAIN_FILE)
        return recorded

    @property
    def reads_paragraphs(self) -> bool:
        return bool(self.training_data.get("paragraphs"))

    def control_vocabulary(self) -> ControlVocabulary:
        return ControlVocabulary(self.experiment.controls, self.training_data.get("buckets", {}))

    def mean_controls(self) -> Values:
        return dict(self.training_data["validation_mean"])

    # Storing and describing it

    def export(self, folder: Path, evaluation: Evaluation) -> Experiment:
        source, target = self.folders, Folders.of_export(folder)
        ignore = shutil.ignore_patterns(*_NOT_EXPORTED)
        shutil.copytree(source.prepared, target.prepared, ignore=ignore)
        for path in (*self.weight_files(evaluation), source.trained / TRAINING_FILE):
            copy_file(path, target.trained / path.relative_to(source.trained))
        record_checksums(target.prepared)
        record_checksums(target.trained)
        return self.experiment

    def weight_files(self, evaluation: Evaluation) -> list[Path]:
        """The files of the trained folder that an export copies."""
        return self.loader().weight_files(evaluation.checkpoint, evaluation.decode)

    def identity_as_parent(self) -> str | None:
        """Identifies a model in an export's folder, if that holds all that fine-tuning needs."""
        return None

    def describe(self, corpus: str, is_synthetic: bool) -> Description:
        notes = [f"{self.experiment.profile} profile", f"{corpus} corpus"]
        notes += filter(None, ["synthetic" if is_synthetic else None, self.stand_in])
        names = [name.rpartition("/")[2] for name in self.model_names()]
        start = f"{names[0]}, whose licence still applies" if names else "random weights"
        return Description(", ".join(notes), f"It was trained from {start}.")

    def describe_decoder(self, decoder: str, precision: str) -> str:
        return f"{decoder} decoder, {precision}"
