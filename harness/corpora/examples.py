"""Defines the examples of a corpus, and swaps their sides to suit an experiment's direction."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, NamedTuple, TypeVar

from harness.controls.grader import LEVELS
from harness.support.errors import UserError
from harness.support.memory import MemoryBudget

# A sentence: plain text, or text with its annotations.
S = TypeVar("S")


class Example(NamedTuple, Generic[S]):
    source: S
    references: tuple[S, ...]


class Item(NamedTuple):
    """What a test set says about one of its examples, apart from the texts."""

    id: str = ""
    # The CEFR level that the output should have, as "A2".
    level: str | None = None

    def swapped(self) -> "Item":
        """Drops the level, which describes the references and not the new target."""
        return Item(self.id)


class Entry(NamedTuple):
    """An example as it is read from a file, with the file's optional columns."""

    example: Example[str]
    id: str = ""
    alignment: float | None = None
    # The CEFR grade of each of its sentences that has one.
    grades: Mapping[str, float] = {}
    item: Item | None = None

    @classmethod
    def pair(cls, source: str, target: str, id: str = "", item: Item | None = None) -> "Entry":
        return cls(Example(source, (target,)), id, item=item)

    def swapped(self) -> Iterator["Entry"]:
        """Yields an entry for each reference, with that reference as its source."""
        source, references = self.example
        item = self.item and self.item.swapped()
        return (self._replace(example=Example(text, (source,)), item=item) for text in references)


def checked_level(text: str, place: str) -> str:
    """Gives the name of a CEFR level in capitals. An error names `place`."""
    if (level := text.strip().upper()) not in LEVELS:
        raise UserError(f"{place}: the target level must be from A1 to C2, not '{text}'.")
    return level


def level_if_any(cell: str, place: str) -> str | None:
    return checked_level(cell, place) if cell.strip() else None


def training_pairs(examples: Iterable[Example[S]], swapped: bool) -> Iterator[tuple[S, S]]:
    """Yields a source and a target for each reference."""
    for source, references in examples:
        for reference in references:
            yield (reference, source) if swapped else (source, reference)


def evaluation_examples(examples: Iterable[Example[S]], swapped: bool) -> list[Example[S]]:
    """Lists the examples. If `swapped`, each first reference and its source change places."""
    held = MemoryBudget("The validation or test set", "Take a sample of it.").holding(examples)
    return [Example(e.references[0], (e.source,)) if swapped else e for e in held]
