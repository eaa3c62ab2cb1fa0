"""What each piece of the tuned training step gains: the step's time without it, over that with it.

python -m benchmarks.pieces RUN
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from statistics import median
from typing import Any
from unittest.mock import patch

import torch

from benchmarks import training
from harness.config.schema import Training
from harness.engines.onmt import lstm_step, lstm_training, tuned
from harness.engines.precision import settle_precision
from harness.gpus import has_gpu
from harness.pipeline.runs import Run, find_run, runs_folder

Undo = Callable[[Any], AbstractContextManager[Any]]

# Each takes the tuned step, and switches one piece off for a while.
PIECES: dict[str, Undo] = {
    "forward pass": lambda step: patch.object(step, "_forward", tuned._stock_forward),
    "deferral": lambda _: patch.object(lstm_training, "deferred_product", lstm_step.plain_product),
    "dropout": lambda _: patch(
        "harness.engines.onmt.dropout.QuickDropout.forward", torch.nn.Dropout.forward
    ),
    "fused Adam": lambda step: patch.dict(step._optimiser._optimizer.param_groups[0], fused=False),
}


def gains(model: str, data: Run, steps: int) -> dict[str, float]:
    configuration = training.paper_size(model, data, steps)
    settings = settle_precision(Training(steps=steps), has_gpu(), allow_fp16=False)
    learner = training.build_learner(configuration, settings)
    undone = {name: undo for name, undo in PIECES.items() if model == "lstm" or name != "deferral"}
    ratios: dict[str, list[float]] = {name: [] for name in undone}

    def seconds(batch: Any, without: AbstractContextManager[Any]) -> float:
        with without:
            started = time.perf_counter()
            learner.learn([batch], 1)
            return time.perf_counter() - started

    for batch in islice(training.batches(learner, configuration), steps):
        for name, undo in undone.items():
            ratios[name].append(seconds(batch, undo(learner._step)) / seconds(batch, nullcontext()))
    return {name: round(median(found), 2) for name, found in ratios.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="a run on wiki_pairs, whose prepared data is taken")
    data = find_run(parser.parse_args().run, runs_folder())
    os.chdir(data.folder / "onmt")
    steps = training.GPU_STEPS if has_gpu() else training.CPU_STEPS
    print(json.dumps({model: gains(model, data, steps[model]) for model in steps}, indent=2))


if __name__ == "__main__":
    main()
