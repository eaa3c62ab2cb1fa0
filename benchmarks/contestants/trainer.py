"""What the contestants that are built on transformers' `Trainer` have in common."""

from typing import Any

import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from benchmarks.contestants.timing import now, training_speed
from harness.config.schema import Experiment
from harness.support.gpus import has_gpu
from harness.systems.kinds import build_system

# The trainer sorts this many batches together in a real corpus, and would sort fewer in ours.
BATCHES_SORTED_TOGETHER = 50


def one_epoch(experiment: Experiment, validation_pairs: int) -> dict[str, Any]:
    """Gives the training arguments that match the experiment's recipe."""
    recipe = build_system(experiment).settings
    return {
        "num_train_epochs": 1,
        "per_device_train_batch_size": recipe.batch_sentences,
        # In one batch, its loss is the mean over all tokens, as ours is.
        "per_device_eval_batch_size": validation_pairs,
        "prediction_loss_only": True,
        "learning_rate": recipe.learning_rate,
        "warmup_steps": recipe.warmup_steps,
        "adam_beta1": recipe.adam_betas[0],
        "adam_beta2": recipe.adam_betas[1],
        "use_cpu": not has_gpu(),
        "seed": experiment.seed,
        "disable_tqdm": True,
    }


class Clock(transformers.TrainerCallback):
    def __init__(self) -> None:
        self.ends: list[float] = []

    def on_step_end(self, *_arguments: Any, **_options: Any) -> None:
        self.ends.append(now())


class TimedTrainer(transformers.Trainer):
    """Groups its batches by length, and counts the target tokens of each."""

    def measure(self) -> dict[str, Any]:
        self._tokens, clock = list[int](), Clock()
        self.add_callback(clock)
        self.train()
        speed = training_speed(self._tokens, clock.ends)
        return {"speed": speed, "validation_loss": self.evaluate()["eval_loss"]}

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        lengths = [len(pair["input_ids"]) for pair in train_dataset]
        size = self.args.per_device_train_batch_size
        return get_length_grouped_indices(lengths, size, BATCHES_SORTED_TOGETHER)

    def training_step(self, model: Any, inputs: Any, *others: Any) -> Any:
        self._tokens.append(int((inputs["labels"] >= 0).sum()))
        return super().training_step(model, inputs, *others)
