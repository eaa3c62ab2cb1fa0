"""The one training loop: the order of batches, validation, early stopping and checkpoints.

With several devices, every process runs it and reads the same batches. The first one alone
validates and writes.
"""

import math
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import torch

from harness.config.schema import Training
from harness.scoring.degenerate import MOSTLY
from harness.support.errors import RunError
from harness.support.files import read_json, stored_lines, write_json
from harness.systems.protocol import CHAIN_FILE, PROGRESS_FILE
from harness.systems.training import batching, replicas
from harness.systems.training.batching import Ids, Pair
from harness.systems.training.checkpoints import Checkpoint, Checkpoints, weights_sha256
from harness.systems.training.outputs import (
    OUTPUT_METRICS,
    SAMPLES_FILE,
    VALIDATION_FILE,
    ValidationSet,
)
from harness.systems.training.records import (
    HISTORY_FILE,
    TRAINING_FILE,
    History,
    SavedCheckpoint,
    TrainingSummary,
)
from harness.systems.training.schedule import TrainingSchedule
from harness.text.chain import Segmenter

MAX_BATCHES_OUT_OF_MEMORY = 10
SECONDS_BETWEEN_EVENTS = 0.5
# The history is written as it grows, for those who watch the run.
SECONDS_BETWEEN_HISTORIES = 10
# Validations save too, but they may be hours apart.
SECONDS_BETWEEN_SAVES = 900
LARGEST_EXPONENT = 100

Batches = Sequence[Sequence[Pair]]


@dataclass
class Statistics:
    """The loss and the correct predictions, summed over target tokens."""

    loss: float = 0
    tokens: int = 0
    correct: int = 0
    batches_out_of_memory: int = 0
    seconds: float = 0

    def add(self, other: "Statistics") -> None:
        for name, value in asdict(other).items():
            setattr(self, name, getattr(self, name) + value)

    def of_all_processes(self) -> "Statistics":
        loss, tokens, correct, out_of_memory, _ = replicas.total(*astuple(self))
        return Statistics(loss, int(tokens), int(correct), int(out_of_memory))

    def as_point(self, step: int) -> dict[str, float]:
        loss = self.loss / self.tokens
        return {
            "step": step,
            "loss": loss,
            "perplexity": math.exp(min(loss, LARGEST_EXPONENT)),
            "accuracy": self.correct / self.tokens,
        }


class TrainStep(Protocol):
    """A model with its optimiser."""

    model: Any
    # The ids that the copying phase may draw at random.
    ordinary_ids: Ids
    # The parts of a checkpoint that hold weights.
    weights: tuple[str, ...]

    def ids(self, pieces: list[str]) -> Ids: ...

    def target_ids(self, pieces: list[str]) -> Ids: ...

    def update(self, batches: Batches, step: int) -> Statistics:
        """Sums the gradients of the batches, and takes one step of the optimiser.

        The batches are this process's share of the step, and there may be none. A model that
        takes `train.devices` divides its loss by `replicas.mean` of the tokens, and then averages
        the gradients with `replicas.gradient_averager`.
        """

    def validate(self, batches: Batches, step: int) -> Statistics: ...

    def decode(self, lines: Sequence[Sequence[str]], max_length: int) -> list[list[str]]:
        """Decodes a batch greedily. It draws no random numbers, so the training is unaffected."""

    def checkpoint(self) -> Checkpoint: ...

    def save_weights(self, checkpoint: Checkpoint, name: str) -> None:
        """Writes the weights under that name, as the toolkit's own commands read them."""


@dataclass
class State:
    """What a resumed run needs beyond the weights, the optimiser and the random state."""

    step: int = 0
    batches_read: int = 0
    batches_out_of_memory: int = 0
    seconds: float = 0
    # The sums since the last point was added to `training`.
    recent: Statistics = field(default_factory=Statistics)
    training: list[dict[str, float]] = field(default_factory=list)
    validation: list[dict[str, float]] = field(default_factory=list)
    # The steps and checksum of each checkpoint that was saved under a name.
    published: dict[str, dict[str, Any]] = field(default_factory=dict)

    def steps_best_first(self, criterion: str) -> list[int]:
        def rank(point: dict[str, float]) -> tuple[float, ...]:
            if criterion not in OUTPUT_METRICS:
                return (point[criterion] if criterion == "perplexity" else -point[criterion],)
            # SARI rewards deletion, so it says nothing about a model that cannot copy yet.
            is_degenerate = point.get("degenerate", 0) > MOSTLY
            # BLEU stays at 0 for a while, so perplexity breaks ties.
            return math.inf if is_degenerate else -point[criterion], point["perplexity"]

        return [int(point["step"]) for point in sorted(self.validation, key=rank)]

    def validations_since_best(self, settings: Training) -> int:
        """Validations in the copying phase do not count, as it is not meant to improve them."""
        best = max([settings.copy_steps, *self.steps_best_first(settings.criterion)[:1]])
        return sum(point["step"] > best for point in self.validation)


class Loop:
    def __init__(
        self,
        train_step: TrainStep,
        segmenter: Segmenter | None,
        settings: Training,
        schedule: TrainingSchedule,
        prepared: Path,
        work_dir: Path,
        on_progress: Callable[[dict[str, Any]], None],
    ) -> None:
        self._train_step = train_step
        self._segmenter = segmenter
        self._settings = settings
        self._schedule = schedule
        self._prepared = prepared
        self._work_dir = work_dir
        self._on_progress = on_progress
        self._checkpoints = Checkpoints(work_dir)
        self._device = next(train_step.model.parameters()).device
        self._state = State()
        self._saved_at, self._told_at, self._history_at = time.monotonic(), 0.0, 0.0

    def resume(self, saved: dict[str, Any]) -> None:
        """Restores a checkpoint's "harness" entry. Call it last: it sets the random state."""
        self._state = State(**saved["state"] | {"recent": Statistics(**saved["state"]["recent"])})
        torch.set_rng_state(saved["cpu_random"])
        if self._device.type == "cuda" and saved["gpu_random"] is not None:
            torch.cuda.set_rng_state(saved["gpu_random"])

    def run(self, must_stop: Callable[[], bool]) -> None:
        try:
            self._run(must_stop)
        except torch.cuda.OutOfMemoryError:
            advice = f"{self._schedule.advice_on_memory}, or take a larger GPU."
            raise RunError(f"The GPU's memory ran out. {advice}") from None

    def _run(self, must_stop: Callable[[], bool]) -> None:
        state, schedule = self._state, self._schedule
        validation = batching.in_order(self._read("valid"), schedule.validation_batch)
        batches = self._training_batches()
        if not replicas.is_first():
            # A GPU is seeded only once, since cuDNN would set up its dropout again each time.
            torch.manual_seed(replicas.own_seed(schedule.seed, state.step))
        while not replicas.total(self._finished() or must_stop())[0]:
            self._take_step(list(islice(batches, schedule.batches_per_step)))
            if not replicas.is_first():
                continue
            if self._is_regular(state.step) or state.step == schedule.steps:
                self._validate(validation)
                self._save()
            elif time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
                self._save()
        if not replicas.is_first():
            return
        if self._finished():
            self._conclude()
        elif state.step and state.step not in self._checkpoints.steps():
            self._save()

    def _validate(self, batches: Batches) -> None:
        step, train_step = self._state.step, self._train_step
        self._check_health(statistics := train_step.validate(batches, step))
        point = statistics.as_point(step)
        validation_set = ValidationSet.load(self._work_dir / VALIDATION_FILE)
        outputs = validation_set.rewrite(self._segmenter, train_step.decode)
        if self._settings.scores_outputs:
            point |= validation_set.score(outputs)
        validation_set.log_samples(outputs, point, self._work_dir / SAMPLES_FILE)
        self._state.validation.append(point)

    def _take_step(self, batches: Batches) -> None:
        state, started = self._state, time.monotonic()
        if not replicas.is_first():
            # A checkpoint holds only the first process's random state, so the others need none.
            torch.default_generator.manual_seed(replicas.own_seed(self._schedule.seed, state.step))
        own = replicas.share(batches, replicas.rank(), replicas.count())
        statistics = self._train_step.update(own, state.step + 1).of_all_processes()
        statistics.seconds = time.monotonic() - started
        state.step += 1
        state.batches_out_of_memory += statistics.batches_out_of_memory
        state.seconds += statistics.seconds
        self._check_health(statistics)
        if replicas.is_first():
            self._report(statistics)

    def _report(self, statistics: Statistics) -> None:
        state, recent = self._state, self._state.recent
        recent.add(statistics)
        if recent.tokens and time.monotonic() - self._told_at >= SECONDS_BETWEEN_EVENTS:
            loss, speed = recent.loss / recent.tokens, recent.tokens / recent.seconds
            event: dict[str, Any] = {"step": state.step, "loss": loss, "speed": speed}
            if state.validation:
                criterion = self._settings.criterion
                event["validation"] = f"{criterion} {state.validation[-1][criterion]:.2f}"
            self._on_progress(event)
            self._told_at = time.monotonic()
        if recent.tokens and state.step % self._schedule.report_every == 0:
            state.training.append(recent.as_point(state.step))
            state.recent = Statistics()
            self._write_progress()
            if time.monotonic() - self._history_at > SECONDS_BETWEEN_HISTORIES:
                self._write_history()

    def _write_history(self) -> None:
        history = {"training": self._state.training, "validation": self._state.validation}
        History.model_validate(history).save(self._work_dir / HISTORY_FILE)
        self._history_at = time.monotonic()

    def _write_progress(self) -> None:
        state = self._state
        best = min((point["perplexity"] for point in state.validation), default=None)
        progress = {"step": state.step, "steps": self._schedule.steps}
        write_json(self._work_dir / PROGRESS_FILE, progress | {"best_perplexity": best})

    def _is_regular(self, step: int) -> bool:
        return step % self._schedule.validate_every == 0

    def _finished(self) -> bool:
        patience = self._settings.patience or math.inf
        waited = self._state.validations_since_best(self._settings)
        return waited >= patience or self._state.step >= self._schedule.steps

    def _read(self, name: str) -> list[Pair]:
        sides = (stored_lines(self._prepared / f"{name}.{side}") for side in ("src", "tgt"))
        source_ids, target_ids = self._train_step.ids, self._train_step.target_ids
        # An array takes an eighth of the memory of a list.
        return [
            (array("i", source_ids(source.split(" "))), array("i", target_ids(target.split(" "))))
            for source, target in zip(*sides, strict=True)
        ]

    def _training_batches(self) -> Iterator[list[Pair]]:
        state, seed, limit = self._state, self._schedule.seed, self._schedule.batch
        pairs, noise = self._read("train"), self._train_step.ordinary_ids
        prefix = self._train_step.ids(read_json(self._prepared / CHAIN_FILE)["copy_prefix"])
        while state.step < self._settings.copy_steps:
            for number in range(self._schedule.batches_per_step):
                draw = f"{seed} copy {state.step} {number}"
                yield batching.copying_batch(pairs, noise, prefix, limit, draw)
        for batch in batching.shuffled(pairs, limit, seed, skip=state.batches_read):
            state.batches_read += 1
            yield batch

    def _check_health(self, statistics: Statistics) -> None:
        if not math.isfinite(statistics.loss):
            raise RunError(
                f"The loss became {statistics.loss} at step {self._state.step}. "
                f"{self._schedule.advice_on_divergence}, or set train.precision=fp32."
            )
        if self._state.batches_out_of_memory > MAX_BATCHES_OUT_OF_MEMORY:
            raise RunError(
                f"Over {MAX_BATCHES_OUT_OF_MEMORY} batches did not fit the GPU's memory. "
                f"{self._schedule.advice_on_memory}."
            )

    def _save(self) -> None:
        state, checkpoints = self._state, self._checkpoints
        checkpoint = self._train_step.checkpoint()
        if self._settings.keep_checkpoints and self._is_regular(state.step):
            self._save_weights(checkpoint, self._name_of(state.step), [state.step])
        checkpoint["harness"] = {
            "state": asdict(state),
            "cpu_random": torch.get_rng_state(),
            "gpu_random": torch.cuda.get_rng_state() if self._device.type == "cuda" else None,
        }
        checkpoints.save(checkpoint, state.step)
        # The newest two to resume from, and the best ones both with and without this one.
        best = state.steps_best_first(self._settings.criterion)[: self._settings.average + 1]
        checkpoints.keep_only({*best, *checkpoints.steps()[-2:]})
        self._write_progress()
        self._write_history()
        self._saved_at = time.monotonic()

    def _name_of(self, step: int) -> str:
        if self._settings.validate_every == "epoch":
            return f"epoch_{step // self._schedule.validate_every}"
        return f"step_{step}"

    def _save_weights(self, checkpoint: Checkpoint, name: str, steps: list[int]) -> None:
        self._train_step.save_weights(checkpoint, name)
        checksum = weights_sha256(checkpoint, self._train_step.weights)
        self._state.published[name] = {"steps": sorted(steps), "weights_sha256": checksum}

    def _conclude(self) -> None:
        state = self._state
        ranked = state.steps_best_first(self._settings.criterion)
        best = islice(self._checkpoints.intact(ranked), self._settings.average)
        chosen = {"best": list(best), "last": [state.step]}
        for name, steps in chosen.items():
            self._save_weights(
                self._checkpoints.average(steps, self._train_step.weights), name, steps
            )
        self._write_history()
        self._summary().save(self._work_dir / TRAINING_FILE)

    def _summary(self) -> TrainingSummary:
        state, on_gpu = self._state, self._device.type == "cuda"
        return TrainingSummary(
            steps=state.step,
            stopped_early=state.step < self._schedule.steps,
            seconds=round(state.seconds, 1),
            parameters=sum(weights.numel() for weights in self._train_step.model.parameters()),
            device=torch.cuda.get_device_name() if on_gpu else "cpu",
            precision=self._settings.precision,
            devices=replicas.count(),
            threads=torch.get_num_threads(),
            torch=str(torch.__version__),
            batches_out_of_memory=state.batches_out_of_memory,
            checkpoints={name: SavedCheckpoint(**c) for name, c in state.published.items()},
        )
