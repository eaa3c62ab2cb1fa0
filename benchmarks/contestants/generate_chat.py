"""transformers' `generate` on whole conversations, in batches that are sorted by length."""

from typing import Any

import torch

from benchmarks.contestants.timing import serve, time_decoding
from harness.store.workspace import Workspace
from harness.systems.training.batching import by_length


def main(name: str, device: str, batch_size: int, max_length: int, **task: Any) -> dict[str, Any]:
    files = Workspace.open().hub.find(name)
    tokeniser = files.tokeniser()
    model = files.model("AutoModelForCausalLM", dtype=torch.float32).to(device)

    @torch.inference_mode()
    def generate(prompts: list[Any]) -> list[tuple[str, bool]]:
        batch = tokeniser.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
        found = model.generate(**batch.to(device), do_sample=False, max_new_tokens=max_length)
        return [
            (tokeniser.decode(ids, skip_special_tokens=True), tokeniser.eos_token_id not in ids)
            for ids in found[:, batch.input_ids.shape[1] :].tolist()
        ]

    def answer(conversations: list[Any]) -> list[tuple[str, bool]]:
        """Gives each answer, and whether it was cut short."""
        texts = tokeniser.apply_chat_template(
            conversations, tokenize=False, add_generation_prompt=True
        )
        return by_length(generate, tokeniser(texts, add_special_tokens=False).input_ids, batch_size)

    return time_decoding(answer, **task)


if __name__ == "__main__":
    serve(main)
