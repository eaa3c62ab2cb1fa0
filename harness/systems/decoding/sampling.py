"""Seeding and ordering the samples of a trained model."""

from collections.abc import Iterable, Sequence

from harness.config.decoding import Decoding
from harness.systems.protocol import Hypothesis


def sample_seeds(lines: Sequence[Sequence[str]], decoding: Decoding) -> list[str]:
    """Gives a seed for each of the `n_best` samples of each line, line by line."""
    numbers = range(decoding.n_best)
    return [f"{decoding.seed} {number} {' '.join(line)}" for line in lines for number in numbers]


def likeliest_first(samples: Iterable[Hypothesis], decoding: Decoding) -> list[Hypothesis]:
    """Orders one line's samples as beam search would, with the length penalty."""

    def score(sample: Hypothesis) -> float:
        length = len(sample.pieces) + (not sample.cut_short)
        return sample.log_probability / decoding.length_normaliser(length)

    return sorted(samples, key=score, reverse=True)
