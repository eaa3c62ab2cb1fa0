"""The kind of system that fine-tunes a pretrained model with transformers.

transformers and torch are imported only when the work begins. Only a model's own files say whether
it is sequence-to-sequence or decoder-only, so no key of a stage depends on that.
"""

import gc
import logging
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from harness.config.decoding import Decoding
from harness.config.documents import dump_yaml
from harness.config.keys import key_settings
from harness.config.schema import Evaluation, Experiment, Training
from harness.controls.tokens import Values, as_tokens
from harness.support.caching import caching_reads
from harness.support.errors import UserError
from harness.support.files import copy_file
from harness.support.gpus import has_gpu
from harness.support.identity import model_identity
from harness.support.machine import releasing_freed_memory
from harness.systems.chat.conversation import CONVERSATION_FILE
from harness.systems.pretrained.settings import ADAPTERS_FILE, Pretrained
from harness.systems.pretrained.supported import (
    check_decoding,
    check_family,
    is_decoder_only_on_disk,
)
from harness.systems.protocol import UNTUNED, Loader, Mode
from harness.systems.system import IgnoredKeys, LoadedGenerator, Published
from harness.systems.trained import TrainedSystem
from harness.systems.trained_generator import TrainedGenerator, check_is_kept
from harness.systems.training.batching import BatchSize
from harness.systems.training.records import TRAINING_FILE, TrainingSummary
from harness.systems.training.schedule import TrainingSchedule, count_steps, show_training
from harness.text.chain import Segmenter

if TYPE_CHECKING:
    from harness.systems.chat.family import ChatFamily
    from harness.systems.pretrained.family import Seq2SeqFamily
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
            if (is_decoder_only := self._family_on_disk()) is not None:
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
        # The runs of a sweep load a model once between them.
        settings = self.settings.model_dump(include={"model", "language_code", "lora"})
        key = ("fetch", repr(settings), self._start, *sorted(self.settings.config), self.language)
        caching_reads.get(key, self._try_loading)
        for decoding in self.experiment.decodings:
            check_family(self.experiment, decoding, self._is_decoder_only)
        if self.experiment.train.precision == "fp16" and not self._fits_fp16:
            raise UserError(
                f"{self.settings.model} would overflow in fp16. Set train.precision to auto."
            )
        masks = self.masking.annotator != "none" or self.masking.patterns
        if self._is_decoder_only and masks:
            log.warning("masking has no effect: a decoder-only model reads the text as it is.")
        if not self._is_decoder_only and self.settings.instruction:
            raise UserError(
                f"{self.settings.model} is a sequence-to-sequence model, and reads no instruction. "
                "Leave it out, or empty it with `pretrained.instruction=`."
            )

    @property
    def scores_untuned(self) -> bool:
        """Before fine-tuning, only a decoder-only model can be told what to do."""
        return not self.parent and bool(self.settings.instruction or self._family_on_disk())

    def segmenter_settings(self) -> dict[str, Any]:
        own = {"model": self._identity, "language": [self.language, self.settings.language_code]}
        return own | ({"instruction": text} if (text := self.settings.instruction) else {})

    def training_settings(self) -> dict[str, Any]:
        settings = key_settings(self.settings) | {"model": self._identity}
        settings.pop("gradient_checkpointing", None)
        train = {k: v for k, v in key_settings(self.experiment.train).items() if k != "tuned"}
        return {"pretrained": settings, "train": train, "seed": self.experiment.seed}

    def learn_segmenter(
        self, token_lines: Iterable[Sequence[str]], reserved: Sequence[str], folder: Path
    ) -> Segmenter:
        from harness.systems.chat.chain import ChatChain
        from harness.systems.pretrained.segmenter import PretrainedSegmenter

        settings, tokeniser = self.settings, self._tokeniser()
        if self._is_decoder_only:
            return ChatChain.adopt(
                tokeniser, settings.instruction, self.experiment.controls, folder
            )
        return PretrainedSegmenter.adopt(token_lines, reserved, tokeniser, settings.model, folder)

    def train(self, work_dir: Path, must_stop: Callable[[], bool], mode: Mode) -> None:
        with releasing_freed_memory():
            self._train(work_dir, must_stop, mode)
            gc.collect()  # The model and its optimiser must be gone when the memory is returned.

    @property
    def last_step(self) -> int | None:
        """Beyond this step the learning rate would be zero."""
        return self.settings.decay_steps

    def loader(self) -> Loader:
        from harness.systems.pretrained.loader import PretrainedLoader

        return PretrainedLoader(self.folders)

    def load(self, checkpoint: str, decoding: Decoding, work_dir: Path | None) -> LoadedGenerator:
        check_family(self.experiment, decoding, self._is_decoder_only)
        if not self._is_decoder_only:
            return super().load(checkpoint, decoding, work_dir)
        from harness.systems.chat.generator import load_generator

        family = self._chat_family()
        precision = self._precision_to_decode(checkpoint, decoding)
        model = self._weights(family).whole(self._folder_of(checkpoint), precision)
        return load_generator(family.segmenter, model, decoding, work_dir)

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
        check_family(self.experiment, evaluation.decode, self._is_decoder_only)
        if not self._has_adapters(evaluation.checkpoint):
            return super().export(folder, evaluation)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            return self._merged_in(Path(scratch), evaluation.checkpoint).export(folder, evaluation)

    def weight_files(self, evaluation: Evaluation) -> list[Path]:
        if not self._is_decoder_only:
            return super().weight_files(evaluation)
        return list(filter(Path.is_file, (self.folders.trained / evaluation.checkpoint).rglob("*")))

    def publish(self, folder: Path, evaluation: Evaluation, controls: Values) -> Published:
        from harness.systems.pretrained.publishing import publish

        family = self._family()
        model = self._weights(family).whole(
            self._folder_of(evaluation.checkpoint), self._trained_in
        )
        published = publish(model, family.segmenter, evaluation.decode, controls, folder)
        if not self._is_decoder_only and (
            self.masking.annotator != "none" or self.masking.patterns
        ):
            published.left_behind.append("the masking of names and numbers, which training had")
        return published

    def dry_run_notes(self, run_dir: Path) -> str:
        return dump_yaml({self.section: self.settings.plain()})

    # Which model it is

    def _family_on_disk(self) -> bool | None:
        """Says whether the model is decoder-only, if the files on this machine show that."""
        for folders in filter(None, [self._folders, self.parent and self.parent.folders]):
            if folders.prepared.is_dir():
                return (folders.prepared / CONVERSATION_FILE).is_file()
        return is_decoder_only_on_disk(self.settings.model, self.hub)

    @cached_property
    def _is_decoder_only(self) -> bool:
        is_prepared = self.parent or (self._folders and self.folders.prepared.is_dir())
        return (
            bool(self._family_on_disk()) if is_prepared else not self._config().is_encoder_decoder
        )

    @property
    def _start(self) -> Path | None:
        """The checkpoint from which training starts, if not from the pretrained model."""
        return self.parent.folders.trained / "best" if self.parent else None

    @property
    def _base(self) -> str | Path:
        """The model whose whole weights training loads."""
        return (not self.settings.lora and self._start) or self.settings.model

    @cached_property
    def _identity(self) -> object:
        return self.parent.weights_sha256 if self.parent else model_identity(self.settings.model)

    def _config(self) -> Any:
        """An export has only its own weights, which may be under any checkpoint's name."""
        own = self.folders.trained.glob("*/config.json") if self._folders else iter(())
        return self.hub.find(next((path.parent for path in own), self._base)).config()

    @property
    def _fits_fp16(self) -> bool:
        from harness.systems.training.precision import fits_fp16

        return fits_fp16(self._config())

    def _resolved(self, training: Training) -> Training:
        from harness.systems.training.precision import resolve_precision

        return resolve_precision(training, has_gpu(), allow_fp16=self._fits_fp16)

    # Loading it

    def _try_loading(self) -> None:
        from harness.systems.pretrained.adapters import Adapters
        from harness.systems.pretrained.hub import load_any_model

        model = load_any_model(self._base, self.hub, self.settings.config, precision=None)
        if self.settings.lora:
            Adapters(model, self.settings.lora, self.hub.find(self._base))
        self._tokeniser()

    def _tokeniser(self) -> Any:
        from harness.systems.pretrained.hub import load_tokeniser, set_language

        tokeniser = load_tokeniser(self._start or self.settings.model, self.hub)
        set_language(tokeniser, self.settings, self.language)
        return tokeniser

    def _chat_family(self) -> "ChatFamily":
        from harness.systems.chat.family import ChatFamily

        return ChatFamily(self.folders.prepared, self.experiment.controls)

    def _family(self) -> "ChatFamily | Seq2SeqFamily":
        from harness.systems.pretrained.family import Seq2SeqFamily

        if self._is_decoder_only:
            return self._chat_family()
        return Seq2SeqFamily(self.folders.prepared, self._control_counts())

    def _weights(self, family: "ChatFamily | Seq2SeqFamily") -> "Weights":
        from harness.systems.pretrained.weights import Weights

        return Weights(self.settings, self.hub, family)

    @property
    def _trained_in(self) -> str:
        return TrainingSummary.load(self.folders.trained / TRAINING_FILE).precision

    def _precision_to_decode(self, checkpoint: str, decoding: Decoding) -> str:
        """A decoder-only model that was trained in 16 bits may not fit the GPU in 32."""
        if decoding.precision != "fp32":
            return decoding.precision
        trained = self.experiment.train.precision if checkpoint == UNTUNED else self._trained_in
        return "fp32" if trained == "fp32" else self._resolved(Training()).precision

    def _folder_of(self, checkpoint: str) -> Path | None:
        if checkpoint == UNTUNED:
            return None
        check_is_kept(self.folders, checkpoint)
        return self.folders.trained / checkpoint

    def _has_adapters(self, checkpoint: str) -> bool:
        return (self.folders.trained / checkpoint / ADAPTERS_FILE).is_file()

    def _merged_in(self, folder: Path, checkpoint: str) -> Self:
        """Gives the same system with its trained files in `folder`, and whole weights there."""
        family = self._family()
        model = self._weights(family).whole(self._folder_of(checkpoint), self._trained_in)
        for part in (model, family.tokeniser):
            part.save_pretrained(folder / checkpoint)
        copy_file(self.folders.trained / TRAINING_FILE, folder / TRAINING_FILE)
        return self.stored_in(self.folders._replace(trained=folder))

    # Training it

    def _train(self, work_dir: Path, must_stop: Callable[[], bool], mode: Mode) -> None:
        import torch

        from harness.systems.pretrained.train_step import PretrainedTrainStep
        from harness.systems.training.checkpoints import Checkpoints
        from harness.systems.training.smoke_loops import LOOPS

        settings, seed, prepared = self.settings, self.experiment.seed, self.folders.prepared
        training = self._resolved(self.experiment.train)
        limit = BatchSize(settings.batch_tokens, settings.batch_sentences, sort_both_sides=True)
        steps, validate_every = count_steps(training, prepared, limit, settings.accumulate)
        steps = min(steps, self.last_step or steps)
        schedule = TrainingSchedule(
            steps,
            validate_every,
            seed,
            batch=limit,
            validation_batch=limit,
            batches_per_step=settings.accumulate,
            advice_on_divergence="Lower pretrained.learning_rate",
            advice_on_memory="Halve pretrained.batch_tokens and double pretrained.accumulate",
        )
        torch.manual_seed(seed)
        family = self._family()
        segmenter, weights = family.segmenter, self._weights(family)
        train_step = PretrainedTrainStep(weights, self._start, steps, training.precision, work_dir)
        with closing(train_step), show_training(steps) as show:
            loop = LOOPS[mode](train_step, segmenter, training, schedule, prepared, work_dir, show)
            if newest := Checkpoints(work_dir).newest_intact():
                train_step.restore(newest[1])
                loop.resume(newest[1]["harness"])
                del newest
            loop.run(must_stop)

    def _control_counts(self) -> dict[str, int]:
        """Counts the training pairs that have each control token."""
        return {
            token: count
            for name, buckets in self.training_data["buckets"].items()
            for value, count in buckets
            for token in as_tokens({name: value})
        }
