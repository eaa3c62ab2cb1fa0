"""transformers behind the Engine protocol. Planning imports neither it nor torch."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from harness.config.pretrained import Pretrained
from harness.config.schema import Decoding, Evaluation, Experiment
from harness.engines import converted
from harness.engines.batching import BatchSize
from harness.engines.protocol import Decoder, Folders, Mode, Parent, Script
from harness.engines.schedule import plan_schedule, show_training
from harness.errors import UserError
from harness.gpus import has_gpu
from harness.text.chain import Segmenter

REPORT_EVERY = 25


class PretrainedEngine:
    def __init__(
        self,
        experiment: Experiment,
        settings: Pretrained,
        language: str,
        parent: Parent | None = None,
    ) -> None:
        self._experiment = experiment
        self._settings = settings
        self._language = language
        self._parent = parent
        if parent:
            best = parent.folders.trained / "best"
            self._settings = settings.model_copy(update={"model": str(best)})
        if experiment.train.precision == "fp16":
            raise UserError("T5 and its kin overflow in fp16. Set train.precision to auto or bf16.")
        searches = [experiment.decode, *(e.decode for e in experiment.evaluations)]
        if any(search.length_penalty == "wu" for search in searches):
            raise UserError("transformers has no length penalty 'wu'. Set it to avg or none.")

    def segmenter_settings(self) -> dict[str, Any]:
        return {"model": self._identity, "language": [self._language, self._settings.language_code]}

    def training_settings(self) -> dict[str, Any]:
        settings, experiment = self._settings.plain() | {"model": self._identity}, self._experiment
        train = experiment.train.model_dump(exclude={"tuned"})
        return {"pretrained": settings, "train": train, "seed": experiment.seed}

    def fetch(self, offline: bool) -> None:
        from harness.engines.pretrained import hub

        hub.load_model(self._settings.model, offline, **self._settings.config)
        tokeniser = hub.load_tokeniser(self._settings.model, offline)
        hub.set_language(tokeniser, self._settings, self._language)

    def learn_segmenter(
        self, token_lines: Iterable[Sequence[str]], reserved: Sequence[str], folder: Path
    ) -> Segmenter:
        from harness.engines.pretrained.pieces import Pieces

        return Pieces.adopt(token_lines, reserved, self._settings, self._language, folder)

    def load_segmenter(self, folder: Path) -> Segmenter:
        from harness.engines.pretrained.pieces import Pieces

        return Pieces(folder)

    def build_vocabulary(self, folders: Folders, workspace: Path) -> None:
        """The tokeniser is the vocabulary."""

    def train(
        self, folders: Folders, workspace: Path, must_stop: Callable[[], bool], mode: Mode
    ) -> None:
        import torch

        from harness.engines.checkpoints import Checkpoints
        from harness.engines.loop import Regimen
        from harness.engines.precision import settle_precision
        from harness.engines.pretrained.learner import PretrainedLearner
        from harness.engines.pretrained.pieces import Pieces
        from harness.engines.pretrained.tensors import check_lengths
        from harness.engines.smoke_loops import LOOPS

        settings, seed = self._settings, self._experiment.seed
        training = settle_precision(self._experiment.train, has_gpu(), allow_fp16=False)
        limit = BatchSize(settings.batch_tokens, settings.batch_sentences)
        schedule = plan_schedule(training, folders.prepared, limit, settings.accumulate)
        # Beyond that step the learning rate would be zero.
        schedule = schedule._replace(
            steps=min(schedule.steps, settings.decay_steps or schedule.steps)
        )
        regimen = Regimen(
            schedule,
            seed,
            batch=limit,
            validation_batch=limit,
            batches_per_step=settings.accumulate,
            report_every=REPORT_EVERY,
            lower_the_rate="Lower pretrained.learning_rate",
            shrink_the_batch="Halve pretrained.batch_tokens and double pretrained.accumulate",
        )
        torch.manual_seed(seed)
        pieces = Pieces(folders.prepared)
        learner = PretrainedLearner(settings, pieces, schedule.steps, training.precision, workspace)
        with closing(learner), show_training(schedule) as show:
            check_lengths(folders.prepared, pieces, learner.model)
            loop = LOOPS[mode](learner, training, regimen, folders.prepared, workspace, show)
            if newest := Checkpoints(workspace).newest_sound():
                learner.restore(newest[1])
                loop.resume(newest[1]["harness"])
                del newest
            loop.run(must_stop)

    def load(self, folders: Folders, checkpoint: str, decoding: Decoding) -> Decoder:
        from harness.engines.pretrained import conversion
        from harness.engines.pretrained.decoder import PretrainedDecoder
        from harness.engines.pretrained.pieces import Pieces

        folder, pieces = folders.trained / checkpoint, Pieces(folders.prepared)
        pieces.check_trained_with(folder)
        if not converted.is_wanted(decoding, conversion.obstacle(folder)):
            return PretrainedDecoder(folder, pieces, decoding)
        conventions = conversion.conventions(folder, pieces)
        return converted.ConvertedDecoder(_converted(folders, checkpoint), conventions, decoding)

    def weight_files(self, folders: Folders, checkpoint: str, decoding: Decoding) -> list[Path]:
        from harness.engines.pretrained import conversion

        folder = folders.trained / checkpoint
        files, obstacle = list(folder.iterdir()), conversion.obstacle(folder)
        if decoding.decoder == converted.NAME and converted.is_wanted(decoding, obstacle):
            settings = [path for path in files if path.suffix != ".safetensors"]
            return [*settings, *_converted(folders, checkpoint).iterdir()]
        return files

    def scripts(
        self, folders: Folders, inputs: Mapping[str, tuple[Path, Evaluation]]
    ) -> dict[str, Script]:
        """There is no command to repeat. Each checkpoint is a folder that transformers loads."""
        return {}

    @cached_property
    def _identity(self) -> object:
        """A model of the hub goes by its name, and a folder by what it holds."""
        if self._parent:
            return self._parent.weights_sha256
        folder = Path(self._settings.model)
        if not folder.is_dir():
            return self._settings.model
        return {path.name: _sha256(path) for path in folder.iterdir() if path.is_file()}


def _converted(folders: Folders, checkpoint: str) -> Path:
    from harness.engines.pretrained import conversion

    convert = partial(conversion.convert, folders.trained / checkpoint)
    return converted.convert_once(converted.folder_of(folders.trained, checkpoint), convert)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
