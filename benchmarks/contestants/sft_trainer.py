"""The same LoRA training by TRL's `SFTTrainer`, with grouping by length and no recomputation."""

import tempfile
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from datasets import Dataset
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from benchmarks.contestants.seq2seq_trainer import Clock, GroupingTrainer
from benchmarks.contestants.timing import serve, training_speed
from harness.support.files import stored_lines
from harness.support.gpus import has_gpu
from harness.systems.chat.chain import ChatChain
from harness.systems.kinds import build_system, parse_experiment


class Trainer(GroupingTrainer, SFTTrainer):
    pass


def read_pairs(prepared: Path, split: str, end: int) -> Any:
    rows, sides = [], (stored_lines(prepared / f"{split}.{side}") for side in ("src", "tgt"))
    for source, target in zip(*sides, strict=True):
        prompt, answer = list(map(int, source.split())), [*map(int, target.split()), end]
        mask = [0] * len(prompt) + [1] * len(answer)
        rows.append({"input_ids": prompt + answer, "completion_mask": mask})
    return Dataset.from_list(rows)


def main(experiment: dict[str, Any], prepared: str) -> dict[str, Any]:
    settings = parse_experiment(experiment, "the benchmark")
    chain = ChatChain(Path(prepared), settings.controls)
    train, valid = (read_pairs(Path(prepared), s, chain.end_of_turn()) for s in ("train", "valid"))
    recipe, clock = build_system(settings).settings, Clock()
    model = transformers.AutoModelForCausalLM.from_pretrained(recipe.model, dtype=torch.float32)
    rank = recipe.lora.rank
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        arguments = SFTConfig(
            scratch,
            num_train_epochs=1,
            per_device_train_batch_size=recipe.batch_sentences,
            # In one batch, its loss is the mean over all tokens, as ours is.
            per_device_eval_batch_size=len(valid),
            prediction_loss_only=True,
            completion_only_loss=True,
            gradient_checkpointing=False,
            bf16=False,
            learning_rate=recipe.learning_rate,
            warmup_steps=recipe.warmup_steps,
            adam_beta1=recipe.adam_betas[0],
            adam_beta2=recipe.adam_betas[1],
            use_cpu=not has_gpu(),
            seed=settings.seed,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = Trainer(
            model,
            arguments,
            train_dataset=train,
            eval_dataset=valid,
            processing_class=chain.tokeniser,
            callbacks=[clock],
            peft_config=peft.LoraConfig(
                r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM"
            ),
        )
        trainer.tokens = []
        trainer.train()
        loss = trainer.evaluate()["eval_loss"]
    return {"speed": training_speed(trainer.tokens, clock.ends), "validation_loss": loss}


if __name__ == "__main__":
    serve(main)
