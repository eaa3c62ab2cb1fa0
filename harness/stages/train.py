"""The `vocab` and `train` stages, whose work the system does."""

import logging
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.config.schema import Experiment
from harness.controls.tokens import as_tokens
from harness.stages.prepare import Prepare
from harness.store.stage import Stage
from harness.support import signals
from harness.support.errors import RunError, UserError
from harness.support.gpus import are_alike, has_gpu, survey
from harness.support.machine import has_bf16, usable_cores
from harness.systems.protocol import CHECKPOINTS_FOLDER, Folders, Mode
from harness.systems.trained import TrainedSystem
from harness.systems.training.outputs import SAMPLES, VALIDATION_FILE, ValidationLine, ValidationSet
from harness.systems.training.records import TRAINING_FILE, TrainingSummary

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class BuildVocabulary(Stage):
    kind = "vocab"

    prepare: Prepare

    def settings(self) -> object:
        return {}

    def inputs(self) -> list[Stage]:
        return [self.prepare]

    def build(self, work_dir: Path) -> None:
        self.prepare.system.build_vocabulary(self.prepare.folder, work_dir)


@dataclass(frozen=True, eq=False)
class Train(Stage):
    kind, resumes = "train", True

    prepare: Prepare
    vocabulary: BuildVocabulary
    mode: Mode

    @property
    def folders(self) -> Folders:
        return Folders(self.prepare.folder, self.vocabulary.folder, self.folder)

    @cached_property
    def system(self) -> TrainedSystem:
        """The system with the folders that these stages make."""
        return self.prepare.system.stored_in(self.folders)

    def settings(self) -> object:
        return self.prepare.system.training_settings()

    def inputs(self) -> list[Stage]:
        return [self.prepare, self.vocabulary]

    def build(self, work_dir: Path) -> None:
        check_precision(self.prepare.experiment)
        check_devices(self.system)
        # If the summary exists, the training had finished and only its clean-up was interrupted.
        if not (work_dir / TRAINING_FILE).is_file():
            self.validation_set().save(work_dir / VALIDATION_FILE)
            with signals.postponed() as must_stop:
                self.system.train(work_dir, must_stop, self.mode)
                if must_stop():
                    log.warning("Stopped. The same command goes on from here.")
        if not (work_dir / TRAINING_FILE).is_file():
            raise RunError("The training process was told to stop. Give the same command again.")
        shutil.rmtree(work_dir / CHECKPOINTS_FOLDER, ignore_errors=True)
        (work_dir / VALIDATION_FILE).unlink(missing_ok=True)

    def summary(self) -> TrainingSummary:
        return TrainingSummary.load(self.folder / TRAINING_FILE)

    def validation_set(self) -> ValidationSet:
        """The lines that each validation decodes, with the mean control values of the whole set."""
        experiment, valid = self.prepare.experiment, self.prepare.valid
        train = experiment.train
        sample = valid.sample(train.criterion_lines if train.scores_outputs else SAMPLES)
        vocabulary = self.system.control_vocabulary()
        means = {n: vocabulary.nearest(n, mean) for n, mean in self.system.mean_controls().items()}
        grades = vocabulary.target_grades(request.level for request, _ in sample)
        lines = [
            ValidationLine(
                request.source,
                list(request.mentions or ()),
                as_tokens(means | grades.get(request.level, {})),
                references,
            )
            for request, references in sample
        ]
        return ValidationSet(
            lines=lines,
            language=valid.language,
            controls_as_text=experiment.controls.form == "text",
            max_subwords=experiment.data.filters.max_subwords,
        )


def check_precision(experiment: Experiment) -> None:
    precision = experiment.train.precision
    on_the_processor = precision in ("auto", "fp32") or (precision == "bf16" and has_bf16())
    if not (on_the_processor or has_gpu()):
        raise UserError(f"train.precision: this machine has no {precision}. Set it to auto.")


def check_devices(system: TrainedSystem) -> None:
    precision, devices = system.experiment.train.precision, system.experiment.train.devices
    if not system.uses_the_gpu:
        return
    gpus = survey().usable
    if devices > (most := len(gpus or usable_cores())):
        raise UserError(
            f"train.devices is {devices}, but the number of usable {'GPUs' if gpus else 'cores'} "
            f"here is {most}. Lower it, which trains nothing again."
        )
    if precision == "auto" and not are_alike(gpus[:devices]):
        raise UserError(
            f"The {' and the '.join(gpu.name for gpu in gpus[:devices])} would train in different "
            "precisions. Set train.precision, or choose GPUs of one kind with CUDA_VISIBLE_DEVICES."
        )


@dataclass(frozen=True, eq=False)
class FinishedTraining(Stage):
    """Represents a model that exists already, so that the keys of later stages can depend on it."""

    kind = "train"

    # The key of the stage that trained it, or anything else that identifies its weights.
    identity: str

    @cached_property
    def key(self) -> str:
        return self.identity

    @cached_property
    def lasting_key(self) -> str:
        return self.identity

    def settings(self) -> object:
        return None

    def inputs(self) -> list[Stage]:
        return []

    def build(self, work_dir: Path) -> None:
        raise RunError("A finished model is never trained again.")
