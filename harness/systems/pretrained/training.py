"""Running the shared training loop on a pretrained model."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import torch

from harness.config.schema import Experiment
from harness.support.gpus import has_gpu
from harness.systems.pretrained.origin import Origin
from harness.systems.pretrained.train_step import PretrainedTrainStep
from harness.systems.pretrained.weights import Weights
from harness.systems.protocol import Mode
from harness.systems.training.batching import BatchSize
from harness.systems.training.checkpoints import Checkpoints
from harness.systems.training.precision import fits_fp16, resolve_precision
from harness.systems.training.schedule import TrainingSchedule, count_steps, show_training
from harness.systems.training.smoke_loops import LOOPS


def fine_tune(
    experiment: Experiment,
    origin: Origin,
    prepared: Path,
    work_dir: Path,
    must_stop: Callable[[], bool],
    mode: Mode,
) -> None:
    settings = origin.settings
    training = resolve_precision(experiment.train, has_gpu(), fits_fp16(origin.config()))
    limit = BatchSize(settings.batch_tokens, settings.batch_sentences, sort_both_sides=True)
    steps, validate_every = count_steps(training, prepared, limit, settings.accumulate)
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
    torch.manual_seed(experiment.seed)
    weights = Weights(origin, prepared, experiment.controls)
    train_step = PretrainedTrainStep(weights, steps, training.precision, work_dir)
    with closing(train_step), show_training(steps) as show:
        segmenter = weights.family.segmenter
        loop = LOOPS[mode](train_step, segmenter, training, schedule, prepared, work_dir, show)
        if newest := Checkpoints(work_dir).newest_intact():
            train_step.restore(newest[1])
            loop.resume(newest[1]["harness"])
            del newest
        loop.run(must_stop)
