"""An example, and turning it to face the way that an experiment rewrites."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, NamedTuple, TypeVar

# A sentence: plain text, or text with its annotations.
S = TypeVar("S")


class Example(NamedTuple, Generic[S]):
    source: S
    references: tuple[S, ...]


class Row(NamedTuple):
    """An example as a file gives it, with what its other columns say."""

    example: Example[str]
    id: str = ""
    alignment: float | None = None
    # By sentence.
    grades: Mapping[str, float] = {}

    def swapped(self) -> Iterator["Row"]:
        source, references = self.example
        return (self._replace(example=Example(text, (source,))) for text in references)


def training_pairs(examples: Iterable[Example[S]], swapped: bool) -> Iterator[tuple[S, S]]:
    """One pair for each reference."""
    for source, references in examples:
        for reference in references:
            yield (reference, source) if swapped else (source, reference)


def evaluation_examples(examples: Iterable[Example[S]], swapped: bool) -> list[Example[S]]:
    """Turned round, an example's first reference is the input and its source the one reference."""
    return [Example(e.references[0], (e.source,)) if swapped else e for e in examples]
