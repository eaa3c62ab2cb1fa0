"""CTranslate2 called directly, on subwords, with its own rules of search."""

from typing import Any

import ctranslate2

from benchmarks.contestants.timing import serve, time_decoding
from harness.support.machine import usable_threads


def main(
    folder: str,
    start: list[str],
    device: str,
    beam_size: int,
    n_best: int,
    batch_size: int,
    max_length: int,
    **task: Any,
) -> dict[str, Any]:
    # The cores share a single line, and otherwise each takes a batch.
    threads = (1, usable_threads()) if task["singly"] else (usable_threads(), 1)
    translator = ctranslate2.Translator(
        folder, device, inter_threads=threads[0], intra_threads=threads[1]
    )

    def translate(lines: list[Any]) -> list[list[str]]:
        results = translator.translate_batch(
            lines,
            [start] * len(lines),
            max_batch_size=batch_size,
            beam_size=beam_size,
            num_hypotheses=n_best,
            max_decoding_length=max_length,
        )
        return [result.hypotheses[0] for result in results]

    return time_decoding(translate, **task)


if __name__ == "__main__":
    serve(main)
