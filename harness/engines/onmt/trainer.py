"""The loop around OpenNMT-py's training step: what to read, when to stop, what to keep."""

import json
import math
import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from harness.config.schema import Training
from harness.engines.onmt import batching, checkpoints
from harness.engines.onmt.batching import BatchSize, Pair
from harness.engines.onmt.precision import compute_in_bf16
from harness.engines.onmt.stock import onmt
from harness.engines.onmt.tensors import Batch, pair_batch
from harness.engines.protocol import HISTORY_FILE, TRAINING_FILE
from harness.errors import RunError
from harness.files import stored_lines, write_json

MAX_BATCHES_OUT_OF_MEMORY = 10
SECONDS_BETWEEN_EVENTS = 0.5
STANDARD_SPECIALS = 4


@dataclass
class State:
    """What a resumed run needs beyond the weights, the optimiser and the random state."""

    step: int = 0
    batches_read: int = 0
    batches_out_of_memory: int = 0
    seconds: float = 0
    training: list[dict[str, float]] = field(default_factory=list)
    validation: list[dict[str, float]] = field(default_factory=list)

    def steps_by_merit(self) -> list[int]:
        ranked = sorted(self.validation, key=lambda point: point["perplexity"])
        return [int(point["step"]) for point in ranked]

    def validations_since_best(self, copy_steps: int = 0) -> int:
        """Those of the copying phase do not count: it is not meant to improve them."""
        best = max([copy_steps, *self.steps_by_merit()[:1]])
        return sum(point["step"] > best for point in self.validation)


class Trainer:
    """Takes the place of the stock trainer in `onmt.train_single.main`, and drives it."""

    def __init__(
        self,
        stock: Any,
        options: Namespace,
        vocabs: dict[str, Any],
        settings: Training,
        resumed: dict[str, Any] | None,
    ) -> None:
        self.report_manager = stock.report_manager
        self._stock = stock
        self._options = options
        self._vocabs = vocabs
        self._settings = settings
        self._resumed = resumed
        self._state = State(**resumed["state"]) if resumed else State()
        self._device = next(stock.model.parameters()).device
        self._last_event = 0.0
        if settings.precision == "bf16":
            compute_in_bf16(stock.model, [stock.train_loss, stock.valid_loss], self._device)

    def train(self, *_: object, **__: object) -> None:
        """The arguments are the stock iterators and limits, which are replaced here."""
        stock, state, options = self._stock, self._state, self._options
        limit = BatchSize(options.valid_batch_size, options.batch_type)
        validation = list(map(self._batch, batching.in_order(self._read("valid"), limit)))
        steps = stock._accum_batches(self._training_batches())
        self._restore_random_state()
        total, recent = onmt.utils.Statistics(), onmt.utils.Statistics()
        stock._start_report_manager()
        started = time.monotonic() - state.seconds

        while not self._finished():
            batches, normalisation = next(steps)
            done_before = total.n_batchs
            stock._gradient_accumulation(batches, normalisation, total, recent)
            state.step += 1
            state.batches_out_of_memory += len(batches) - (total.n_batchs - done_before)
            state.seconds = time.monotonic() - started
            self._check_health(total)
            recent = self._report(recent)
            if state.step % options.valid_steps == 0 or state.step == options.train_steps:
                self._validate(validation)
                self._save()
        self._conclude()

    def _finished(self) -> bool:
        patience = self._settings.patience or math.inf
        waited = self._state.validations_since_best(self._settings.copy_steps)
        return waited >= patience or self._state.step >= self._options.train_steps

    def _read(self, name: str) -> list[Pair]:
        corpus, vocabulary = self._options.data[name], self._vocabs["src"]
        sides = (stored_lines(Path(corpus[side])) for side in ("path_src", "path_tgt"))
        return [
            (vocabulary(source.split(" ")), vocabulary(target.split(" ")))
            for source, target in zip(*sides, strict=True)
        ]

    def _batch(self, pairs: list[Pair]) -> tuple[Batch, int]:
        return pair_batch(pairs, self._vocabs["src"], self._device), 0

    def _training_batches(self) -> Iterator[tuple[Batch, int]]:
        state, seed = self._state, self._options.seed
        pairs = self._read("train")
        limit = BatchSize(self._options.batch_size, self._options.batch_type)
        pieces = range(STANDARD_SPECIALS, len(self._vocabs["src"]))
        while state.step < self._settings.copy_steps:
            for number in range(self._stock.accum_count):
                draw = f"{seed} copy {state.step} {number}"
                yield self._batch(batching.copying_batch(pairs, pieces, limit, draw))
        for batch in batching.shuffled(pairs, limit, seed, skip=state.batches_read):
            state.batches_read += 1
            yield self._batch(batch)

    def _check_health(self, total: Any) -> None:
        if not math.isfinite(total.loss):
            raise RunError(
                f"The loss became {total.loss} at step {self._state.step}. "
                "Lower onmt.learning_rate, or set train.precision=fp32."
            )
        if self._state.batches_out_of_memory > MAX_BATCHES_OUT_OF_MEMORY:
            raise RunError(
                f"Over {MAX_BATCHES_OUT_OF_MEMORY} batches did not fit the GPU's memory. "
                "Halve onmt.batch_size and double onmt.accum_count."
            )

    def _report(self, recent: Any) -> Any:
        """Tell the parent process and the logs. Gives the statistics to go on with."""
        step, options = self._state.step, self._options
        if not recent.n_words:
            return recent
        if time.monotonic() - self._last_event >= SECONDS_BETWEEN_EVENTS:
            self._last_event = time.monotonic()
            speed = recent.n_words / recent.elapsed_time()
            print(json.dumps({"step": step, "loss": recent.xent(), "speed": speed}), flush=True)
        if step % options.report_every == 0:
            self._state.training.append(_point(step, recent))
        rate = self._stock.optim.learning_rate()
        return self._stock._maybe_report_training(step, options.train_steps, rate, recent)

    def _validate(self, batches: list[tuple[Batch, int]]) -> None:
        stock, step = self._stock, self._state.step
        # Label smoothing would count against a confident model, and this is to be a perplexity.
        stock.valid_loss.criterion.label_smoothing = 0.0
        statistics = stock.validate(batches)
        self._check_health(statistics)
        stock._report_step(stock.optim.learning_rate(), step, valid_stats=statistics)
        self._state.validation.append(_point(step, statistics))

    def _save(self) -> None:
        model, state = self._stock.model, self._state
        scaler = self._stock.optim._scaler
        checkpoint = {
            "model": {k: v for k, v in model.state_dict().items() if "generator" not in k},
            "generator": model.generator.state_dict(),
            "vocab": onmt.inputters.inputter.vocabs_to_dict(self._vocabs),
            "opt": self._options,
            "optim": self._stock.optim.state_dict(),
            "harness": {
                "state": asdict(state),
                "cpu_random": torch.get_rng_state(),
                "gpu_random": torch.cuda.get_rng_state() if self._device.type == "cuda" else None,
                "loss_scaler": scaler.state_dict() if scaler else None,
            },
        }
        checkpoints.save(checkpoint, checkpoints.path_of(state.step))
        # The newest two to resume from, and the best as it stands and as it stood before this one.
        best = state.steps_by_merit()[: self._settings.average + 1]
        checkpoints.keep_only({*best, *checkpoints.saved_steps()[-2:]})

    def _restore_random_state(self) -> None:
        if not self._resumed:
            return
        torch.set_rng_state(self._resumed["cpu_random"])
        if self._device.type == "cuda" and self._resumed["gpu_random"] is not None:
            torch.cuda.set_rng_state(self._resumed["gpu_random"])
        if self._stock.optim._scaler and self._resumed["loss_scaler"]:
            self._stock.optim._scaler.load_state_dict(self._resumed["loss_scaler"])

    def _conclude(self) -> None:
        state = self._state
        chosen = {"best": state.steps_by_merit()[: self._settings.average], "last": [state.step]}
        described = {}
        for name, steps in chosen.items():
            checkpoint = checkpoints.average([checkpoints.path_of(step) for step in steps])
            checkpoints.save(checkpoint, Path(f"{name}.pt"))
            described[name] = {
                "steps": sorted(steps),
                "weights_sha256": checkpoints.weights_sha256(checkpoint),
            }
        on_gpu = self._device.type == "cuda"
        write_json(Path(HISTORY_FILE), {"training": state.training, "validation": state.validation})
        write_json(
            Path(TRAINING_FILE),
            {
                "steps": state.step,
                "stopped_early": state.step < self._options.train_steps,
                "seconds": round(state.seconds, 1),
                "parameters": sum(weights.numel() for weights in self._stock.model.parameters()),
                "device": torch.cuda.get_device_name() if on_gpu else "cpu",
                "precision": self._settings.precision,
                "threads": torch.get_num_threads(),
                "torch": torch.__version__,
                "batches_out_of_memory": state.batches_out_of_memory,
                "checkpoints": described,
            },
        )


def _point(step: int, statistics: Any) -> dict[str, float]:
    return {
        "step": step,
        "loss": statistics.xent(),
        "perplexity": statistics.ppl(),
        "accuracy": statistics.accuracy() / 100,
    }
