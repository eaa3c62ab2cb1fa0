"""`finetune_t5`: target tokens per second over one short epoch, and the loss after it."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import models
from benchmarks.options import Options
from benchmarks.processes import Contestants, Measurement, Row, measure, take_turns
from harness.config.schema import Experiment
from harness.experiments.loading import load_experiment

# The pairs in a batch, and the steps.
SIZES = {"cpu": (16, 12), "cuda": (128, 50)}
VALID_PAIRS = 32
NO_LIMIT = 10**6


def training_row(options: Options, folder: Path) -> Row:
    batch, steps = SIZES[options.device]
    settings = models.t5_experiment(batch * steps, VALID_PAIRS) | {
        "pretrained": {"batch_sentences": batch, "batch_tokens": NO_LIMIT, "warmup_steps": 0},
        "train": {"epochs": 1},
    }
    experiment = load_experiment("controlled_simplification", "paper", settings)
    return race(experiment, "seq2seq_trainer", options, folder)


def race(experiment: Experiment, peer: str, options: Options, folder: Path) -> Row:
    """Each round has a seed of its own, the same for all contestants."""
    prepared = str(models.prepare(experiment).prepared)

    def train(contestant: str, precision: str, seeds: Iterator[int]) -> Measurement:
        seeded = experiment.plain()
        seeded["seed"], seeded["train"]["precision"] = next(seeds), precision
        return measure(contestant, {"experiment": seeded, "prepared": prepared}, folder)

    contestants: Contestants = {
        "stock": partial(train, peer, "fp32", count(1)),
        "harness": partial(train, "fine_tuning", "fp32", count(1)),
    }
    if options.has_bf16:
        contestants["harness_bf16"] = partial(train, "fine_tuning", "bf16", count(1))
    return take_turns(contestants, options.rounds)
