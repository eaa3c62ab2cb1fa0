"""What our forward passes gain: a step's time with OpenNMT-py's own, over its time with ours.

python -m benchmarks.pieces RUN
"""

import argparse
import json
import os
import time
from itertools import islice
from statistics import median
from typing import Any

from benchmarks.contestants import onmt_step
from harness.config.schema import Training
from harness.engines.onmt.fast.update import _stock_forward
from harness.engines.training.precision import resolve_precision
from harness.gpus import has_gpu
from harness.runs.finding import find_run, runs_folder
from harness.runs.run import Run


def gains(model: str, data: Run, steps: int) -> dict[str, float]:
    configuration = onmt_step.paper_size(model, data.model_folders(), steps)
    settings = resolve_precision(Training(steps=steps), has_gpu(), allow_fp16=False)
    train_step: Any = onmt_step.build_train_step(configuration, settings)
    fast, forward = train_step._step, train_step._step._forward

    def seconds(batch: Any, step: Any, forward: Any) -> float:
        train_step._step, fast._forward = step, forward
        started = time.perf_counter()
        train_step.update([batch], 1)
        return time.perf_counter() - started

    ratios: dict[str, list[float]] = {"forward pass": [], "whole step": []}
    for batch in islice(onmt_step.batches(train_step, configuration), steps):
        ours = seconds(batch, fast, forward)
        ratios["forward pass"].append(seconds(batch, fast, _stock_forward) / ours)
        ratios["whole step"].append(seconds(batch, train_step._stock_step, forward) / ours)
    return {name: round(median(found), 2) for name, found in ratios.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="a run on wiki_pairs, whose prepared data is taken")
    data = find_run(parser.parse_args().run, runs_folder())
    os.chdir(data.folder / "onmt")
    steps = onmt_step.GPU_STEPS if has_gpu() else onmt_step.CPU_STEPS
    print(json.dumps({model: gains(model, data, steps[model]) for model in steps}, indent=2))


if __name__ == "__main__":
    main()
