"""An OpenNMT-py model with its optimiser, as the shared training loop drives it."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from harness.config.schema import Training
from harness.support.safe_loading import load_checkpoint
from harness.systems.onmt.fast import gpu_encoders, loss, lstm_training, supported
from harness.systems.onmt.fast.dropout import use_quick_dropout
from harness.systems.onmt.precision import compute_in_bf16
from harness.systems.onmt.stock import build_trainer, onmt
from harness.systems.onmt.subwords import NOT_TEXT
from harness.systems.onmt.tensors import Batch, move_lengths, pair_batch, source_batch
from harness.systems.training import checkpoints, replicas
from harness.systems.training.batching import Ids
from harness.systems.training.checkpoints import Checkpoint
from harness.systems.training.loop import Batches, Statistics

# Every vocabulary begins with <unk>, <blank>, <s> and </s>.
STANDARD_SPECIALS = 4


class OnmtTrainStep:
    weights: tuple[str, ...] = ("model", "generator")

    def __init__(self, options: Namespace, settings: Training) -> None:
        stock, vocabs = build_trainer(options)
        self.model = stock.model
        self.ordinary_ids: Ids = range(STANDARD_SPECIALS, len(vocabs["src"]))
        self._stock = stock
        self._options = options
        self._vocabs = vocabs
        self._device = next(stock.model.parameters()).device
        self._unreported = onmt.utils.Statistics()
        # Without label smoothing, the validation loss is the cross-entropy that perplexity needs.
        stock.valid_loss.criterion.label_smoothing = 0.0
        stock._start_report_manager()
        if settings.tuned and supported.has_plain_loss(vars(options)):
            stock.train_loss.forward = partial(loss.forward, stock.train_loss)
        if settings.tuned and self._device.type == "cpu":
            _speed_up_for_the_cpu(stock.model, options)
        elif settings.tuned and options.encoder_type == "transformer":
            stock.model.encoder.forward = partial(gpu_encoders.transformer, stock.model.encoder)
        elif settings.tuned and supported.is_plain_lstm(vars(options)):
            stock.model.encoder.forward = partial(gpu_encoders.lstm, stock.model.encoder)
        else:
            stock.model.register_forward_pre_hook(move_lengths)
        if settings.precision == "bf16":
            compute_in_bf16(stock.model, [stock.train_loss, stock.valid_loss], self._device)
        _average_gradients_before_each_step(stock)

    def ids(self, pieces: list[str]) -> Ids:
        ids: Ids = self._vocabs["src"](pieces)
        return ids

    def target_ids(self, pieces: list[str]) -> Ids:
        ids: Ids = self._vocabs["tgt"](pieces)
        return ids

    def update(self, batches: Batches, step: int) -> Statistics:
        stock, done = self._stock, onmt.utils.Statistics()
        # As OpenNMT-py counts them, without the end symbols.
        by_tokens = self._options.normalization == "tokens"
        counted = sum(len(target) if by_tokens else 1 for pairs in batches for _, target in pairs)
        tensors = [batch for batch, _ in self._tensors(batches)]
        stock.optim.zero_grad()  # The trainer would not, if this process has no batch.
        stock._gradient_accumulation(tensors, replicas.mean(counted), done, onmt.utils.Statistics())
        loss.read_statistics(done)
        self._unreported.update(done, update_n_src_words=True)
        if self._unreported.n_words:
            self._unreported = stock._maybe_report_training(
                step, self._options.train_steps, stock.optim.learning_rate(), self._unreported
            )
        # OpenNMT-py skips a batch that does not fit the GPU's memory, and leaves it uncounted.
        return Statistics(done.loss, done.n_words, done.n_correct, len(batches) - done.n_batchs)

    def validate(self, batches: Batches, step: int) -> Statistics:
        stock = self._stock
        done = stock.validate(self._tensors(batches))
        stock._report_step(stock.optim.learning_rate(), step, valid_stats=done)
        return Statistics(done.loss, done.n_words, done.n_correct)

    def decode(self, lines: Sequence[Sequence[str]], max_length: int) -> list[list[str]]:
        translator = onmt.translate.Translator(
            self.model,
            self._vocabs,
            beam_size=1,
            random_sampling_topk=1,  # This is how OpenNMT-py is asked for greedy search.
            max_length=max_length,
            max_length_ratio=0,
            ban_unk_token=True,
            global_scorer=onmt.translate.GNMTGlobalScorer(0, 0, None, None),
        )
        sources = [self.ids(list(line)) for line in lines]
        batch = source_batch(sources, self._vocabs["src"], self._device)
        self.model.eval()
        found = translator.translate_batch(batch, attn_debug=False)["predictions"]
        self.model.train()
        pieces = self._vocabs["tgt"].ids_to_tokens
        return [[pieces[n] for n in ids.tolist() if pieces[n] not in NOT_TEXT] for (ids,) in found]

    def checkpoint(self) -> Checkpoint:
        """Gives a checkpoint that stock OpenNMT-py can load too."""
        optimiser = self._stock.optim
        return {
            "model": {k: v for k, v in self.model.state_dict().items() if "generator" not in k},
            "generator": self.model.generator.state_dict(),
            "vocab": onmt.inputters.inputter.vocabs_to_dict(self._vocabs),
            "opt": self._options,
            "optim": optimiser.state_dict(),
            "loss_scaler": optimiser._scaler.state_dict() if optimiser._scaler else None,
        }

    def restore_loss_scaler(self, state: dict[str, Any] | None) -> None:
        """Restores the loss scaler of fp16, which OpenNMT-py leaves out when it resumes."""
        if state and self._stock.optim._scaler:
            self._stock.optim._scaler.load_state_dict(state)

    def start_from(self, path: Path) -> None:
        checkpoint = load_checkpoint(path)
        generator = {f"generator.{name}": value for name, value in checkpoint["generator"].items()}
        # The stock method reads weights a module at a time, and would let a missing one pass.
        torch.nn.Module.load_state_dict(self.model, checkpoint["model"] | generator)

    def save_weights(self, checkpoint: Checkpoint, name: str) -> None:
        needed = {part: checkpoint[part] for part in ("vocab", "opt", *self.weights)}
        checkpoints.save(needed, Path(f"{name}.pt"))

    def close(self) -> None:
        if writer := self._stock.report_manager.tensorboard_writer:
            writer.close()

    def _tensors(self, batches: Batches) -> list[tuple[Batch, int]]:
        source, target, start = (self._vocabs[k] for k in ("src", "tgt", "decoder_start_token"))
        return [(pair_batch(pairs, source, self._device, target, start), 0) for pairs in batches]


def _average_gradients_before_each_step(stock: Any) -> None:
    average_gradients = replicas.gradient_averager(stock.model.parameters())
    take_step = stock.optim.step

    def step() -> None:
        average_gradients()
        take_step()

    stock.optim.step = step


def _speed_up_for_the_cpu(model: Any, options: Namespace) -> None:
    use_quick_dropout(model)
    # Without input feeding, torch has a fused kernel for the whole decoder.
    if options.input_feed and supported.is_plain_lstm(vars(options)):
        model.forward = partial(lstm_training.forward, model)
