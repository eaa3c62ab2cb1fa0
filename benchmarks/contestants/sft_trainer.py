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

from benchmarks.contestants.timing import serve
from benchmarks.contestants.trainer import TimedTrainer, one_epoch
from harness.support.files import stored_lines
from harness.systems.chat.chain import ChatChain
from harness.systems.kinds import build_system, parse_experiment


class Trainer(TimedTrainer, SFTTrainer):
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
    recipe = build_system(settings).settings
    model = transformers.AutoModelForCausalLM.from_pretrained(recipe.model, dtype=torch.float32)
    rank = recipe.lora.rank
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        arguments = SFTConfig(
            scratch,
            **one_epoch(settings, len(valid)),
            completion_only_loss=True,
            gradient_checkpointing=False,
            bf16=False,
            save_strategy="no",
            report_to="none",
        )
        trainer = Trainer(
            model,
            arguments,
            train_dataset=train,
            eval_dataset=valid,
            processing_class=chain.tokeniser,
            peft_config=peft.LoraConfig(
                r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM"
            ),
        )
        return trainer.measure()


if __name__ == "__main__":
    serve(main)
