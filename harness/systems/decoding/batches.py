"""Divides the lines into batches, for every decoder of a trained model."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from harness.config.decoding import Decoding
from harness.support.errors import RunError
from harness.support.out_of_memory import HalvingBatches
from harness.systems.protocol import Hypothesis
from harness.systems.training.batching import by_length

Lines = Sequence[Sequence[str]]
Beams = list[list[Hypothesis]]


def decode_in_batches(
    decode: Callable[[int, Lines], Beams],
    lines: Lines,
    decoding: Decoding,
    size: int | None = None,
    apply: Callable[..., Iterable[Beams]] = map,
) -> Beams:
    """Calls `decode` with the most subwords that an output may have, and some of the lines.

    The halves of a batch that does not fit in memory keep its limit, and so its outputs.
    """
    in_halves = HalvingBatches("Lower decode.beam_size, or set decode.precision=bf16.")

    def decode_batch(batch: Lines) -> Beams:
        beams = in_halves(partial(decode, decoding.output_limit(max(map(len, batch)))), batch)
        has_nan = any(math.isnan(one.log_probability) for beam in beams for one in beam)
        if has_nan and decoding.precision == "fp16":
            raise RunError("The model overflows in fp16. Set decode.precision to bf16 or fp32.")
        return beams

    return by_length(decode_batch, lines, size or decoding.lines_per_batch, apply)
