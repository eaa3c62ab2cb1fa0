"""`finetune_lora`: answer tokens per second over one short epoch of LoRA, and the loss after it."""

from pathlib import Path

from benchmarks import models
from benchmarks.options import Options
from benchmarks.processes import Row
from benchmarks.rows.finetune_t5 import NO_LIMIT, race
from harness.experiments.loading import load_experiment

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The pairs in a batch, and the steps.
SIZES = {"cpu": (8, 8), "cuda": (64, 50)}
VALID_PAIRS = 16


def training_row(options: Options, folder: Path) -> Row:
    """Fine-tunes a small model with the shipped instruction."""
    batch, steps = SIZES[options.device]
    size = {"batch_sentences": batch, "batch_tokens": NO_LIMIT}
    settings = {
        "data": models.t5_experiment(batch * steps, VALID_PAIRS)["data"],
        "pretrained": {"model": MODEL, "learning_rate": 1e-3, "warmup_steps": 0, **size},
        "train": {"epochs": 1},
        "evaluations": ["test"],
    }
    experiment = load_experiment("lora_simplification", "cpu", settings)
    return race(experiment, "sft_trainer", options, folder)
