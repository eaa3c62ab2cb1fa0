"""The kind of system that simplifies Russian by editing a parse: it drops phrases and rewords."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from harness.config.keys import key_settings
from harness.config.schema import Evaluation, Experiment
from harness.support.errors import UserError
from harness.support.files import copy_file
from harness.systems.editing.editor import PLAIN_WORDS_FILE, EditingLoader, Editor, check_decoding
from harness.systems.editing.settings import Editing
from harness.systems.protocol import Mode
from harness.systems.system import IgnoredKeys
from harness.systems.trained import TrainedSystem
from harness.systems.training.batching import BatchSize
from harness.systems.training.schedule import TrainingSchedule, count_steps, show_training

BATCH = BatchSize(sentences=16)
# An export keeps a copy of the parser here, if that was a folder.
PARSER_FOLDER = "parser"


class EditingSystem(TrainedSystem[Editing]):
    section, schema = "editing", (Editing | None, None)
    uses_the_gpu = False

    def check(self) -> None:
        experiment, train = self.experiment, self.experiment.train
        follows_them = set(experiment.controls.tokens) <= {"NbChars"}
        requirements = [
            (self.language == "ru", "knows only Russian. Give it Russian pairs"),
            (experiment.direction == "simplify", "only simplifies. Set direction=simplify"),
            (self.masking.annotator == "none", "parses whole text. Set masking.annotator=none"),
            (follows_them, "follows only NbChars. Take the others out of controls.tokens"),
            (not train.start_from, "trains in a minute, from nothing. Leave out train.start_from"),
            (not train.copy_steps, "need not learn to copy. Leave out train.copy_steps"),
        ]
        for is_met, advice in requirements:
            if not is_met:
                raise UserError(f"An editing model {advice}.")
        for decoding in experiment.decodings:
            check_decoding(decoding)

    def ignored_keys(self) -> list[IgnoredKeys]:
        keys = "subwords train.tuned train.precision train.devices"
        return [(True, keys, "an editing model has no network")]

    @property
    def needs_parser(self) -> bool:
        return True

    def segmenter_settings(self) -> dict[str, Any]:
        return {"whole_words": True}

    def training_settings(self) -> dict[str, Any]:
        experiment = self.experiment
        return {
            "editing": key_settings(self.settings),
            "parser": key_settings(experiment.parser),
            "train": key_settings(experiment.train),
            "seed": experiment.seed,
        }

    def train(self, work_dir: Path, must_stop: Callable[[], bool], mode: Mode) -> None:
        from harness.systems.editing.train_step import EditingTrainStep
        from harness.systems.training.checkpoints import Checkpoints
        from harness.systems.training.smoke_loops import LOOPS

        experiment, prepared = self.experiment, self.folders.prepared
        training = experiment.train.model_copy(update={"precision": "fp32"})
        schedule = TrainingSchedule(
            *count_steps(training, prepared, BATCH, 1),
            experiment.seed,
            batch=BATCH,
            validation_batch=BATCH,
            batches_per_step=1,
            advice_on_divergence="Lower editing.learning_rate",
        )
        if self.settings.reword:
            copy_file(Path(__file__).with_name(PLAIN_WORDS_FILE), work_dir / PLAIN_WORDS_FILE)
        train_step = EditingTrainStep(self.settings, Editor(experiment.parser, work_dir), work_dir)
        with show_training(schedule.steps) as show:
            loop = LOOPS[mode](train_step, None, training, schedule, prepared, work_dir, show)
            if newest := Checkpoints(work_dir).newest_intact():
                train_step.model.load_state_dict(newest[1]["model"])
                loop.resume(newest[1]["harness"])
            loop.run(must_stop)

    def loader(self) -> EditingLoader:
        return EditingLoader(self.experiment.parser, self.folders.trained)

    def export(self, folder: Path, evaluation: Evaluation) -> Experiment:
        if (parser := self.experiment.parser.model) and Path(parser).is_dir():
            shutil.copytree(parser, folder / PARSER_FOLDER)
        return super().export(folder, evaluation)

    def opened_from(self, folder: Path) -> Self:
        system, experiment = super().opened_from(folder), self.experiment
        if not (folder / PARSER_FOLDER).is_dir():
            return system
        parsing = experiment.parsing.model_copy(update={"model": str(folder / PARSER_FOLDER)})
        return replace(system, experiment=experiment.model_copy(update={"parsing": parsing}))
