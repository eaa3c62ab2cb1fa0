"""What every metric is made of: counts for each line, and a score from summed counts.

Intervals and paired tests then only resample the counts, and a line's own score is the score of
its counts alone.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
# Takes counts along the last axis, and keeps any axes before it.
Formula = Callable[[Array], Array]


class Line(NamedTuple):
    source: str
    output: str
    references: tuple[str, ...]


@dataclass(frozen=True)
class Family:
    """Metrics that share their counts."""

    count: Callable[[Sequence[Line]], ArrayLike]
    formulas: Mapping[str, Formula]
    signature: Mapping[str, object] = field(default_factory=dict)
    needs_references: bool = False
    # Why these metrics mean nothing in the language at hand.
    unavailable: str | None = None


def each(
    count: Callable[[Line], Sequence[float]],
) -> Callable[[Sequence[Line]], list[Sequence[float]]]:
    return lambda lines: [count(line) for line in lines]


def divide(numerator: NDArray[Any], denominator: NDArray[Any], otherwise: float = 0) -> Array:
    result = np.full(np.shape(numerator), otherwise, dtype=float)
    np.divide(numerator, denominator, out=result, where=denominator != 0)
    return result


def ratio(numerator: int, denominator: int, otherwise: float = 0) -> Formula:
    """The formula that divides one count by another, each given by its position."""
    return lambda counts: divide(counts[..., numerator], counts[..., denominator], otherwise)


def means(*names: str) -> dict[str, Formula]:
    """Formulas for counts that are 1 and then a value for each name."""
    return {name: ratio(position, 0) for position, name in enumerate(names, 1)}


def only_in(languages: Sequence[str], language: str) -> str | None:
    return None if language in languages else f"defined for {' and '.join(languages)} only"
