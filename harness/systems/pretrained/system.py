"""The kind of system that fine-tunes a pretrained model with transformers.

transformers and torch are imported only when the work begins.
"""

import gc
import logging
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

from harness.config.decoding import Decoding
from harness.config.documents import dump_yaml
from harness.config.keys import key_settings
from harness.config.schema import Evaluation, Experiment, Training
from harness.controls.tokens import Values
from harness.support.caching import caching_reads
from harness.support.errors import UserError
from harness.support.files import copy_file
from harness.support.gpus import has_gpu
from harness.support.identity import model_identity
from harness.support.machine import releasing_freed_memory
from harness.systems.pretrained.origin import Origin
from harness.systems.pretrained.settings import ADAPTERS_FILE, Pretrained
from harness.systems.pretrained.supported import check_decoding, check_family, check_precision
from harness.systems.protocol import UNTUNED, Loader, Mode
from harness.systems.system import IgnoredKeys, LoadedGenerator, Published
from harness.systems.trained import TrainedSystem
from harness.systems.trained_generator import TrainedGenerator, check_is_kept
from harness.systems.training.records import TRAINING_FILE, TrainingSummary
from harness.text.chain import Segmenter

if TYPE_CHECKING:
    from harness.systems.pretrained.weights import Weights

log = logging.getLogger(__name__)


class PretrainedSystem(TrainedSystem[Pretrained]):
    section, schema = "pretrained", (Pretrained | None, None)
    text_keys = ("instruction",)
    gigabytes = 32
    can_fork = False  # The tokeniser has threads.
    revises = True

    def check(self) -> None:
        for decoding in self.experiment.decodings:
            check_decoding(decoding)
            if (is_decoder_only := self._origin.is_decoder_only_if_known()) is not None:
                check_family(self.experiment, decoding, is_decoder_only)

    def ignored_keys(self) -> list[IgnoredKeys]:
        return [
            (True, "subwords", "a pretrained model has its own vocabulary"),
            (True, "train.tuned", "it applies to OpenNMT-py models only"),
            (self.settings.lora, "pretrained.freeze_embeddings", "LoRA always freezes them"),
        ]

    def model_names(self) -> list[str]:
        return [self.settings.model]

    def fetch(self) -> None:
        settings, origin = self.settings, self._origin
        # The runs of a sweep load a model once between them.
        loaded = origin.checkpoint, settings.model, settings.language_code, settings.lora
        caching_reads.get(
            ("fetch", *loaded, *sorted(settings.config), self.language), origin.try_loading
        )
        config = origin.config()
        check_precision(config, "train.precision", self.experiment.train.precision)
        for decoding in self.experiment.decodings:
            check_family(self.experiment, decoding, origin.is_decoder_only)
            check_precision(config, "decode.precision", decoding.precision)
        if settings.instruction and not origin.is_decoder_only:
            raise UserError(
                f"{settings.model} is a sequence-to-sequence model, and reads no instruction. "
                "Leave it out, or empty it with `pretrained.instruction=`."
            )
        if self._masks and origin.is_decoder_only:
            log.warning("masking has no effect: a decoder-only model reads the text as it is.")

    @property
    def scores_untuned(self) -> bool:
        """Before fine-tuning, only a decoder-only model can be told what to do."""
        is_instructed = self.settings.instruction or self._origin.is_decoder_only_if_known()
        return bool(is_instructed) and not self.parent

    def segmenter_settings(self) -> dict[str, Any]:
        own = {"model": self._identity, "language": [self.language, self.settings.language_code]}
        return own | ({"instruction": text} if (text := self.settings.instruction) else {})

    def training_settings(self) -> dict[str, Any]:
        settings = key_settings(self.settings) | {"model": self._identity}
        train = {k: v for k, v in key_settings(self.experiment.train).items() if k != "tuned"}
        return {"pretrained": settings, "train": train, "seed": self.experiment.seed}

    def learn_segmenter(
        self, token_lines: Iterable[Sequence[str]], reserved: Sequence[str], folder: Path
    ) -> Segmenter:
        from harness.systems.chat.chain import ChatChain
        from harness.systems.pretrained.segmenter import PretrainedSegmenter

        settings, tokeniser = self.settings, self._origin.tokeniser()
        if self._origin.is_decoder_only:
            return ChatChain.adopt(
                tokeniser, settings.instruction, self.experiment.controls, folder
            )
        return PretrainedSegmenter.adopt(token_lines, reserved, tokeniser, settings.model, folder)

    def train(self, work_dir: Path, must_stop: Callable[[], bool], mode: Mode) -> None:
        from harness.systems.pretrained.training import fine_tune

        with releasing_freed_memory():
            prepared = self.folders.prepared
            fine_tune(self.experiment, self._origin, prepared, work_dir, must_stop, mode)
            gc.collect()  # The model and its optimiser must be gone when the memory is returned.

    @property
    def last_step(self) -> int | None:
        """Beyond this step the learning rate would be zero."""
        return self.settings.decay_steps

    def loader(self) -> Loader:
        from harness.systems.pretrained.loader import PretrainedLoader

        return PretrainedLoader(self.folders)

    def load(self, checkpoint: str, decoding: Decoding, work_dir: Path | None) -> LoadedGenerator:
        check_family(self.experiment, decoding, self._origin.is_decoder_only)
        if not self._origin.is_decoder_only:
            return super().load(checkpoint, decoding, work_dir)
        from harness.systems.chat.chain import ChatChain
        from harness.systems.chat.generator import load_generator

        weights, precision = self._weights(), self._precision_to_decode(checkpoint, decoding)
        model = weights.whole(self._folder_of(checkpoint), precision)
        return load_generator(cast(ChatChain, weights.family.segmenter), model, decoding, work_dir)

    def generator(self, checkpoint: str) -> TrainedGenerator:
        """The decoders of sequence-to-sequence models read a folder with whole weights."""
        if not self._has_adapters(checkpoint):
            return super().generator(checkpoint)
        scratch = Path(tempfile.mkdtemp(prefix="harness-merged-"))
        generator = self._merged_in(scratch, checkpoint).generator(checkpoint)
        weakref.finalize(generator, shutil.rmtree, scratch, ignore_errors=True)
        return generator

    def export(self, folder: Path, evaluation: Evaluation) -> Experiment:
        """An export holds whole weights, so that it needs no other model."""
        check_family(self.experiment, evaluation.decode, self._origin.is_decoder_only)
        if not self._has_adapters(evaluation.checkpoint):
            return super().export(folder, evaluation)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            return self._merged_in(Path(scratch), evaluation.checkpoint).export(folder, evaluation)

    def weight_files(self, evaluation: Evaluation) -> list[Path]:
        if not self._origin.is_decoder_only:
            return super().weight_files(evaluation)
        return list(filter(Path.is_file, (self.folders.trained / evaluation.checkpoint).rglob("*")))

    def publish(self, folder: Path, evaluation: Evaluation, controls: Values) -> Published:
        from harness.systems.pretrained.publishing import publish

        weights = self._weights()
        model = weights.whole(self._folder_of(evaluation.checkpoint), self._trained_in)
        published = publish(model, weights.family.segmenter, evaluation.decode, controls, folder)
        if self._masks and not self._origin.is_decoder_only:
            published.left_behind.append("the masking of names and numbers, which training had")
        return published

    def dry_run_notes(self, run_dir: Path) -> str:
        return dump_yaml({self.section: self.settings.plain()})

    @cached_property
    def _origin(self) -> Origin:
        parent = self.parent.folders if self.parent else None
        return Origin(self.settings, self.hub, self.language, self._folders, parent)

    @cached_property
    def _identity(self) -> object:
        return self.parent.weights_sha256 if self.parent else model_identity(self.settings.model)

    @property
    def _masks(self) -> bool:
        return self.masking.annotator != "none" or bool(self.masking.patterns)

    def _weights(self) -> "Weights":
        from harness.systems.pretrained.weights import Weights

        return Weights(self._origin, self.folders.prepared, self.experiment.controls)

    @property
    def _trained_in(self) -> str:
        return TrainingSummary.load(self.folders.trained / TRAINING_FILE).precision

    def _precision_to_decode(self, checkpoint: str, decoding: Decoding) -> str:
        """A decoder-only model that was trained in 16 bits may not fit the GPU in 32."""
        from harness.systems.training.precision import fits_fp16, resolve_precision

        config = self._origin.config()
        check_precision(config, "decode.precision", decoding.precision)
        if decoding.precision != "fp32":
            return decoding.precision
        trained = self.experiment.train.precision if checkpoint == UNTUNED else self._trained_in
        best = resolve_precision(Training(), has_gpu(), fits_fp16(config))
        return "fp32" if trained == "fp32" else best.precision

    def _folder_of(self, checkpoint: str) -> Path | None:
        if checkpoint == UNTUNED:
            return None
        check_is_kept(self.folders, checkpoint)
        return self.folders.trained / checkpoint

    def _has_adapters(self, checkpoint: str) -> bool:
        return (self.folders.trained / checkpoint / ADAPTERS_FILE).is_file()

    def _merged_in(self, folder: Path, checkpoint: str) -> Self:
        """Gives the same system with its trained files in `folder`, and whole weights there."""
        weights = self._weights()
        model = weights.whole(self._folder_of(checkpoint), self._trained_in)
        for part in (model, weights.family.tokeniser):
            part.save_pretrained(folder / checkpoint)
        copy_file(self.folders.trained / TRAINING_FILE, folder / TRAINING_FILE)
        return self.stored_in(self.folders._replace(trained=folder))
