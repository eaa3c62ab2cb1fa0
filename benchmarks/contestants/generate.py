"""transformers' `generate`, on subwords, in batches that are sorted by length."""

from typing import Any

import torch
import transformers

from benchmarks.contestants.timing import serve, time_decoding
from harness.systems.training.batching import by_length


def main(
    folder: str,
    device: str,
    beam_size: int,
    n_best: int,
    batch_size: int,
    max_length: int,
    **task: Any,
) -> dict[str, Any]:
    tokeniser: Any = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).to(device)

    @torch.inference_mode()
    def generate(lines: list[Any]) -> list[list[str]]:
        ids = {"input_ids": list(map(tokeniser.convert_tokens_to_ids, lines))}
        batch = tokeniser.pad(ids, return_tensors="pt").to(device)
        found = model.generate(
            **batch, num_beams=beam_size, num_return_sequences=n_best, max_new_tokens=max_length
        )
        return list(map(tokeniser.convert_ids_to_tokens, found[::n_best].tolist()))

    return time_decoding(lambda lines: by_length(generate, lines, batch_size), **task)


if __name__ == "__main__":
    serve(main)
