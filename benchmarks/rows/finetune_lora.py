"""`finetune_lora`: answer tokens per second over one short epoch of LoRA, and the loss after it."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import models
from benchmarks.options import Options
from benchmarks.processes import Contestants, Measurement, Row, measure, take_turns
from harness.experiments.loading import load_experiment

# The pairs in a batch, and the steps.
SIZES = {"cpu": (8, 8), "cuda": (64, 50)}
VALID_PAIRS = 16
NO_LIMIT = 10**6


def training_row(options: Options, folder: Path) -> Row:
    """Fine-tunes SmolLM2-135M with the shipped instruction. Each round has a seed of its own."""
    batch, steps = SIZES[options.device]
    settings = {
        "data": models.t5_experiment(batch * steps, VALID_PAIRS)["data"],
        "controls.tokens": [],
        "pretrained": {"batch_sentences": batch, "batch_tokens": NO_LIMIT, "warmup_steps": 0},
        "train": {"epochs": 1},
        "evaluations": ["test"],
    }
    experiment = load_experiment("lora_simplification", "cpu", settings)
    prepared = str(models.prepare(experiment).prepared)

    def train(contestant: str, precision: str, seeds: Iterator[int]) -> Measurement:
        seeded = experiment.plain()
        seeded["seed"], seeded["train"]["precision"] = next(seeds), precision
        return measure(contestant, {"experiment": seeded, "prepared": prepared}, folder)

    contestants: Contestants = {
        "stock": partial(train, "sft_trainer", "fp32", count(1)),
        "harness": partial(train, "fine_tuning", "fp32", count(1)),
    }
    if options.has_bf16:
        contestants["harness_bf16"] = partial(train, "fine_tuning", "bf16", count(1))
    return take_turns(contestants, options.rounds)
