"""One contestant's training speed, in a process of its own. Prints target tokens a second.

python -m benchmarks.training SETUP.json
"""

import json
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from harness.config.loading import load_experiment
from harness.config.schema import Training
from harness.engines.onmt.configuration import for_train
from harness.engines.onmt.options import check_recipe
from harness.engines.onmt.stock import parse_options
from harness.engines.onmt.train_step import OnmtTrainStep
from harness.engines.training.batching import BatchSize, Pair, shuffled
from harness.files import read_json, stored_lines
from harness.runs.run import Run

BATCH_TOKENS = 2048
WARM_UP_STEPS = 1
CPU_STEPS = {"lstm": 10, "transformer": 3}
GPU_STEPS = {"lstm": 60, "transformer": 60}


def paper_size(model: str, data: Run, steps: int) -> dict[str, Any]:
    recipe = check_recipe(load_experiment(f"{model}_baseline", "paper").onmt)
    recipe |= {"batch_size": BATCH_TOKENS, "accum_count": [1]}
    return for_train(data.model_folders(), recipe, 1, steps, steps)


def build_train_step(configuration: dict[str, Any], settings: Training) -> OnmtTrainStep:
    return OnmtTrainStep(parse_options("train", configuration | {"tensorboard": False}), settings)


def batches(train_step: OnmtTrainStep, configuration: dict[str, Any]) -> Iterator[list[Pair]]:
    files = (Path(path) for path in configuration["data"]["train"].values())
    pairs = [
        (train_step.ids(source.split()), train_step.ids(target.split()))
        for source, target in zip(*map(stored_lines, files), strict=True)
    ]
    return shuffled(pairs, BatchSize(configuration["batch_size"]), seed=1, skip=0)


def main(setup_file: str) -> None:
    setup = read_json(Path(setup_file))
    configuration, settings = setup["configuration"], Training(**setup["settings"])
    train_step = build_train_step(configuration, settings)
    stream = batches(train_step, configuration)
    tokens, started = 0, time.perf_counter()
    for step, batch in enumerate(islice(stream, WARM_UP_STEPS + (settings.steps or 0)), 1):
        tokens += train_step.update([batch], step).tokens
        if step == WARM_UP_STEPS:
            tokens, started = 0, time.perf_counter()
    seconds = time.perf_counter() - started
    # An embedding is looked up and not multiplied, unless the generator shares it.
    layers = (m for m in train_step.model.modules() if not isinstance(m, torch.nn.Embedding))
    weights = sum(p.numel() for layer in layers for p in layer.parameters(recurse=False))
    print(json.dumps({"speed": tokens / seconds, "weights": weights}))


if __name__ == "__main__":
    main(*sys.argv[1:])
