"""Defines a metric: counts for each line, and formulas that turn summed counts into scores.

Confidence intervals and paired tests then only resample the counts, and a single line's score is
the formula applied to that line's counts.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.metrics.neural import NeuralModel
from harness.support.errors import UserError
from harness.support.machine import installed_version
from harness.text.sentences import splitter_for

Array = NDArray[np.float64]
# Takes counts along the last axis, and keeps any axes before it.
Formula = Callable[[Array], Array]
# Pairs of texts, usually a source and its output.
Pairs = Sequence[tuple[str, str]]
# A metric with this in its signature treats straight and curly apostrophes alike, and ignores
# stress marks and invisible characters. A metric that follows a published scorer cannot.
OWN_NORMALISATION: dict[str, object] = {"norm": "nfc+apostrophes+unmarked"}


class Line(NamedTuple):
    source: str
    output: str
    references: tuple[str, ...]


@dataclass(frozen=True)
class Metric:
    """A way of counting each line, and the named scores that are computed from those counts."""

    # Gives or yields a row of counts for each line.
    count: Callable[[Sequence[Line]], ArrayLike | Iterator[ArrayLike]]
    formulas: Mapping[str, Formula]
    signature: Mapping[str, object] = field(default_factory=dict)
    needs_references: bool = False
    # If the scores do not apply to the test set's language, the reason to tell the user.
    unavailable: str | None = None
    # Whether a line's counts depend on the system's other lines, so that systems cannot share them.
    needs_all_lines: bool = False
    # The neural models that `count` uses. A run downloads and checks them before it trains.
    # The counts of a metric that has any are cached on disk, as are those of a plug-in.
    models: Sequence[NeuralModel] = ()
    # Takes the summed counts, and returns any warnings to show beside the scores.
    warnings: Callable[[Array], Sequence[str]] | None = None

    @property
    def name(self) -> str:
        """The name of its first score."""
        return next(iter(self.formulas))

    @property
    def is_plugin(self) -> bool:
        return "plugin" in self.signature

    @property
    def recipe(self) -> dict[str, object]:
        """The signature as it is printed: with the normalisation, and without empty parts."""
        parts = {**self.signature, "norm": self.signature.get("norm", "nfc")}
        return {name: value for name, value in parts.items() if value is not None}


def splitter_version(language: str) -> dict[str, object]:
    """Names the sentence splitter and its version, for a signature."""
    return {splitter_for(language): installed_version(splitter_for(language))}


def line_metric(score: Callable[[str, str, list[str]], float]) -> Metric:
    """Decorates a function of a source, an output and its references. Its mean is reported."""

    def count(line: Line) -> list[float]:
        value = score(line.source, line.output, list(line.references))
        if not (isinstance(value, Real | np.bool_) and isfinite(value)):
            raise UserError(
                f"The metric {score.__name__} gave {value!r} for the output '{line.output[:60]}'. "
                "It must give a finite number for every line, even an empty one."
            )
        return [1, value]

    return Metric(lambda lines: map(count, lines), means(score.__name__))


def each(
    count: Callable[[Line], Sequence[float]],
) -> Callable[[Sequence[Line]], list[Sequence[float]]]:
    """Turns a function that counts one line into a metric's `count`."""
    return lambda lines: [count(line) for line in lines]


def divide(numerator: NDArray[Any], denominator: NDArray[Any], otherwise: float = 0) -> Array:
    result = np.full(np.shape(numerator), otherwise, dtype=float)
    np.divide(numerator, denominator, out=result, where=denominator != 0)
    return result


def ratio(numerator: int, denominator: int, otherwise: float = 0) -> Formula:
    """Makes a formula that divides one count by another, each given by its position."""
    return lambda counts: divide(counts[..., numerator], counts[..., denominator], otherwise)


def means(*names: str) -> dict[str, Formula]:
    """Makes formulas that average over lines. A line's counts must be 1, then each name's value."""
    return {name: ratio(position, 0) for position, name in enumerate(names, 1)}


def only_in(languages: Sequence[str], language: str) -> str | None:
    """Returns why a metric is unavailable in the language, or None if it is among `languages`."""
    return None if language in languages else f"defined for {' and '.join(languages)} only"
