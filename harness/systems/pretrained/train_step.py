"""A transformers model with its optimiser, as the shared training loop drives it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.functional import cross_entropy
from torch.utils.tensorboard import SummaryWriter

from harness.support.gpus import has_gpu, torch_device
from harness.systems.pretrained.attention import choose_attention
from harness.systems.pretrained.weights import Weights
from harness.systems.training import replicas
from harness.systems.training.batching import Ids
from harness.systems.training.checkpoints import Checkpoint, set_fused
from harness.systems.training.families import Batch, Family
from harness.systems.training.loop import Batches, Statistics
from harness.systems.training.precision import DTYPES, loss_scaler


class Loss(torch.nn.Module):
    """The whole forward pass: gives a batch's summed loss, and its correct predictions."""

    def __init__(self, model: Any, precision: str, vocabulary: int | None) -> None:
        """Only the first `vocabulary` tokens get any probability."""
        super().__init__()
        self.model = model
        self._dtype = None if precision == "fp32" else DTYPES[precision]
        self._vocabulary = vocabulary

    def forward(self, batch: Batch, smoothing: float) -> tuple[torch.Tensor, torch.Tensor]:
        model = self.model
        with (
            torch.autocast(model.device.type, self._dtype, enabled=bool(self._dtype)),
            # The output layer is the largest, so it gets only the positions that have a loss.
            model.get_output_embeddings().register_forward_pre_hook(
                lambda _, states: states[0].flatten(0, 1).index_select(0, batch.positions)
            ),
        ):
            logits = model(**batch.inputs, use_cache=False).logits
        logits = logits[:, : self._vocabulary].float()
        loss = cross_entropy(logits, batch.labels, reduction="sum", label_smoothing=smoothing)
        return loss, (logits.argmax(dim=1) == batch.labels).sum()


class PretrainedTrainStep:
    weights: tuple[str, ...] = ("model",)

    def __init__(self, weights: Weights, steps: int, precision: str, work_dir: Path) -> None:
        self._settings = settings = weights.settings
        family: Family = weights.family
        self._family = family
        self._work_dir = work_dir
        special = {*family.tokeniser.all_special_ids, *family.control_ids}
        self.ordinary_ids: Ids = [n for n in range(len(family.tokeniser)) if n not in special]
        self.model, self._adapters = weights.to_train(weights.origin.checkpoint, precision)
        self.model.to(torch_device()).train()
        family.start_training(self.model)
        choose_attention(self.model, precision)
        if settings.gradient_checkpointing:
            _recompute_activations(self.model)
        if settings.freeze_embeddings:
            self.model.get_input_embeddings().requires_grad_(False)
            self.model.get_output_embeddings().requires_grad_(False)
        # No output has a control token.
        self._loss = Loss(self.model, precision, min(family.control_ids, default=None))
        self._trained = {n: w for n, w in self.model.named_parameters() if w.requires_grad}
        self._optimiser = torch.optim.AdamW(
            self._trained.values(),
            betas=settings.adam_betas,
            eps=settings.adam_epsilon,
            weight_decay=settings.weight_decay,
            fused=has_gpu() or torch.__version__ >= "2.4",
        )
        self._average_gradients = replicas.gradient_averager(self._trained.values())
        self._scaler = loss_scaler(precision, self.model.device)
        # The loop counts steps from 1, and asks for the rate by step, so resuming needs no state.
        (self._share_of_peak_rate,) = transformers.get_linear_schedule_with_warmup(
            self._optimiser, settings.warmup_steps, (settings.decay_steps or steps) + 1
        ).lr_lambdas
        self._events = SummaryWriter(work_dir / "tensorboard") if replicas.is_first() else None

    def ids(self, pieces: list[str]) -> Ids:
        return self._family.ids(pieces)

    def target_ids(self, pieces: list[str]) -> Ids:
        return self._family.ids(pieces)

    def update(self, batches: Batches, step: int) -> Statistics:
        """Waits for the device only once, to read the statistics at the end."""
        ready, tally = [self._family.batch(pairs, self.model) for pairs in batches], _Tally()
        tokens = replicas.mean(sum(len(batch.labels) for batch in ready))
        for batch in ready:
            try:
                loss, correct = self._loss(batch, self._settings.label_smoothing)
                self._scaler.scale(loss / tokens).backward()
                tally.add(batch, loss, correct)
            except torch.cuda.OutOfMemoryError:
                tally.batches_out_of_memory += 1
        rate = self._settings.learning_rate * self._share_of_peak_rate(step)
        if replicas.mean(tally.tokens):
            self._average_gradients()
            self._step(rate)
        self._optimiser.zero_grad()
        statistics = tally.read()
        if self._events and statistics.tokens:
            self._events.add_scalar("progress/xent", statistics.loss / statistics.tokens, step)
            self._events.add_scalar("progress/lr", rate, step)
        return statistics

    def validate(self, batches: Batches, step: int) -> Statistics:
        tally = _Tally()
        self.model.eval()
        with torch.no_grad():
            for pairs in batches:
                batch = self._family.batch(pairs, self.model)
                tally.add(batch, *self._loss(batch, 0))
        self.model.train()
        statistics = tally.read()
        if self._events:
            self._events.add_scalar("valid/ppl", statistics.as_point(step)["perplexity"], step)
            self._events.flush()
        return statistics

    def decode(self, lines: Sequence[Sequence[str]], max_length: int) -> list[list[str]]:
        found = self._family.greedy(lines, max_length, self.model.eval())
        self.model.train()
        return found

    def checkpoint(self) -> Checkpoint:
        trained = {name: weights.detach() for name, weights in self._trained.items()}
        return {
            "model": trained if self._adapters else self.model.state_dict(),
            "optim": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
        }

    def restore(self, checkpoint: Checkpoint) -> None:
        self._load_weights(checkpoint)
        self._optimiser.load_state_dict(checkpoint["optim"])
        set_fused(self._optimiser, self._optimiser.defaults["fused"])
        if scale := checkpoint.get("scaler"):  # Only a training in fp16 has one.
            self._scaler.load_state_dict(scale)

    def save_weights(self, checkpoint: Checkpoint, name: str) -> None:
        # The model itself must save them, since it knows which weights are tied.
        self._load_weights(checkpoint)
        save = self._adapters.save if self._adapters else self.model.save_pretrained
        save(self._work_dir / name)
        self._family.tokeniser.save_pretrained(self._work_dir / name)

    def close(self) -> None:
        if self._events:
            self._events.close()

    def _step(self, rate: float) -> None:
        """In fp16, a step whose gradients overflowed changes nothing, and lowers the scale."""
        if self._settings.max_grad_norm:
            self._scaler.unscale_(self._optimiser)
            torch.nn.utils.clip_grad_norm_(self._trained.values(), self._settings.max_grad_norm)
        self._optimiser.param_groups[0]["lr"] = rate
        self._scaler.step(self._optimiser)
        self._scaler.update()

    def _load_weights(self, checkpoint: Checkpoint) -> None:
        self.model.load_state_dict(checkpoint["model"], strict=not self._adapters)


class _Tally:
    """Keeps the batches' statistics on the device, since reading one waits for it."""

    def __init__(self) -> None:
        self.tokens = self.batches_out_of_memory = 0
        self._rows: list[torch.Tensor] = []

    def add(self, batch: Batch, loss: torch.Tensor, correct: torch.Tensor) -> None:
        self.tokens += len(batch.labels)
        self._rows.append(torch.stack([loss.detach(), correct.float()]))

    def read(self) -> Statistics:
        rows = torch.stack(self._rows).tolist() if self._rows else []
        loss, correct = (sum(row[column] for row in rows) for column in (0, 1))
        return Statistics(loss, self.tokens, int(correct), self.batches_out_of_memory)


def _recompute_activations(model: Any) -> None:
    # transformers has renamed this method.
    enable = getattr(model, "activation_checkpointing_enable", model.gradient_checkpointing_enable)
    enable({"use_reentrant": False})
