"""Running the shared training loop on a pretrained model, here or in a process for each device."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import torch

from harness.config.controls import Controls
from harness.config.schema import Experiment, Training
from harness.support.gpus import has_gpu, release_memory
from harness.systems.pretrained.origin import Origin
from harness.systems.pretrained.train_step import PretrainedTrainStep
from harness.systems.pretrained.weights import Weights
from harness.systems.protocol import Mode
from harness.systems.training.batching import BatchSize
from harness.systems.training.checkpoints import Checkpoints
from harness.systems.training.children import Event, Task, run_in_children, tell_parent
from harness.systems.training.precision import fits_fp16, resolve_precision
from harness.systems.training.schedule import TrainingSchedule, count_steps, show_training
from harness.systems.training.smoke_loops import LOOPS


class _Job(NamedTuple):
    """What each process needs in order to train. Unlike an experiment, it can be pickled."""

    settings: Training
    controls: Controls
    schedule: TrainingSchedule
    origin: Origin
    prepared: Path
    work_dir: Path
    mode: Mode


def fine_tune(
    experiment: Experiment,
    origin: Origin,
    prepared: Path,
    work_dir: Path,
    must_stop: Callable[[], bool],
    mode: Mode,
) -> None:
    settings = origin.settings
    limit = BatchSize(settings.batch_tokens, settings.batch_sentences, sort_both_sides=True)
    steps, validate_every = count_steps(experiment.train, prepared, limit, settings.accumulate)
    steps = min(steps, settings.decay_steps or steps)
    schedule = TrainingSchedule(
        steps,
        validate_every,
        experiment.seed,
        batch=limit,
        validation_batch=limit,
        batches_per_step=settings.accumulate,
        advice_on_divergence="Lower pretrained.learning_rate",
        advice_on_memory="Halve pretrained.batch_tokens and double pretrained.accumulate",
    )
    job = _Job(experiment.train, experiment.controls, schedule, origin, prepared, work_dir, mode)
    with show_training(steps) as show:
        if (devices := experiment.train.devices) == 1:
            _train(must_stop, show, job)
        else:
            release_memory()
            task = Task("train", f"{__name__}:{_train.__name__}", (tell_parent, job))
            run_in_children(task, devices, work_dir, show, must_stop)


def _train(must_stop: Callable[[], bool], on_progress: Callable[[Event], None], job: _Job) -> None:
    settings, controls, schedule, origin, prepared, work_dir, mode = job
    settings = resolve_precision(settings, has_gpu(), fits_fp16(origin.config()))
    torch.manual_seed(schedule.seed)
    weights = Weights(origin, prepared, controls)
    train_step = PretrainedTrainStep(weights, schedule.steps, settings.precision, work_dir)
    with closing(train_step):
        segmenter = weights.family.segmenter
        loop = LOOPS[mode](
            train_step, segmenter, settings, schedule, prepared, work_dir, on_progress
        )
        if newest := Checkpoints(work_dir).newest_intact():
            train_step.restore(newest[1])
            loop.resume(newest[1]["harness"])
            del newest
        loop.run(must_stop)
