"""The same fine-tuning by transformers' `Seq2SeqTrainer`, with its grouping by length."""

import tempfile
from pathlib import Path
from typing import Any

import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from benchmarks.contestants.timing import now, serve, training_speed
from harness.support.files import stored_lines
from harness.support.gpus import has_gpu
from harness.systems.kinds import build_system, parse_experiment
from harness.systems.pretrained.segmenter import PretrainedSegmenter

# The trainer sorts this many batches together in a real corpus, and would sort fewer in ours.
BATCHES_SORTED_TOGETHER = 50


class GroupingTrainer(transformers.Trainer):
    """Groups its batches by length, and counts the target tokens of each."""

    tokens: list[int]

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        lengths = [len(pair["input_ids"]) for pair in train_dataset]
        size = self.args.per_device_train_batch_size
        return get_length_grouped_indices(lengths, size, BATCHES_SORTED_TOGETHER)

    def training_step(self, model: Any, inputs: Any, *others: Any) -> Any:
        self.tokens.append(int((inputs["labels"] >= 0).sum()))
        return super().training_step(model, inputs, *others)


class Trainer(GroupingTrainer, transformers.Seq2SeqTrainer):
    pass


class Clock(transformers.TrainerCallback):
    def __init__(self) -> None:
        self.ends: list[float] = []

    def on_step_end(self, *_arguments: Any, **_options: Any) -> None:
        self.ends.append(now())


def read_pairs(prepared: Path, split: str, segmenter: PretrainedSegmenter) -> Any:
    sides = (stored_lines(prepared / f"{split}.{side}") for side in ("src", "tgt"))
    return [
        {
            "input_ids": segmenter.source_frame.around(segmenter.ids(source.split())),
            "labels": segmenter.target_frame.around(segmenter.ids(target.split())),
        }
        for source, target in zip(*sides, strict=True)
    ]


def main(experiment: dict[str, Any], prepared: str) -> dict[str, Any]:
    settings = parse_experiment(experiment, "the benchmark")
    segmenter = PretrainedSegmenter(Path(prepared))
    train, valid = (read_pairs(Path(prepared), split, segmenter) for split in ("train", "valid"))
    recipe, clock = build_system(settings).settings, Clock()
    assert recipe and recipe.batch_sentences
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(recipe.model)
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        arguments = transformers.Seq2SeqTrainingArguments(
            scratch,
            num_train_epochs=1,
            per_device_train_batch_size=recipe.batch_sentences,
            # In one batch, its loss is the mean over all tokens, as ours is.
            per_device_eval_batch_size=len(valid),
            prediction_loss_only=True,
            learning_rate=recipe.learning_rate,
            warmup_steps=recipe.warmup_steps,
            adam_beta1=recipe.adam_betas[0],
            adam_beta2=recipe.adam_betas[1],
            use_cpu=not has_gpu(),
            seed=settings.seed,
            disable_tqdm=True,
        )
        collator = transformers.DataCollatorForSeq2Seq(segmenter.tokeniser, model)
        trainer = Trainer(model, arguments, collator, train, valid, callbacks=[clock])
        trainer.tokens = []
        trainer.train()
        loss = trainer.evaluate()["eval_loss"]
    return {"speed": training_speed(trainer.tokens, clock.ends), "validation_loss": loss}


if __name__ == "__main__":
    serve(main)
