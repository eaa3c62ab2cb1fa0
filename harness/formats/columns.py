"""Finds the columns of a table that hold the sources, the targets and a system's outputs."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from harness.formats.chats import ASSISTANT, USER, is_conversation
from harness.text.unicode import composed

log = logging.getLogger(__name__)

NAMES_SHOWN = 12


class Role(NamedTuple):
    """What a column holds, and the names by which it is found when no flag names it."""

    flag: str
    # In a chat conversation, the speaker whose turn has this role.
    speaker: str
    names: str
    # These count only if no column has one of `names`.
    fallback_names: str = "(?!)"

    def is_usual(self, name: str) -> bool:
        return bool(re.fullmatch(f"{self.names}|{self.fallback_names}", name))

    def find(self, header: Sequence[str], named: Sequence[str] = ()) -> list[str]:
        """Gives the `named` columns if the header has them all, or else those of a usual name."""
        if named:
            return list(named) if set(named) <= set(header) else []
        preferred = [name for name in header if re.fullmatch(self.names, name)]
        return preferred or list(filter(self.is_usual, header))

    def prefers_turns(self, fields: Mapping[str, object]) -> bool:
        """Says whether a record holds a conversation, and no column of a preferred name."""
        has_column = any(re.fullmatch(self.names, name) for name in fields)
        return not has_column and is_conversation(fields.values())

    def rivals(self, header: Sequence[str]) -> list[str]:
        """Lists the columns that have a usual name, but that a preferred name hides."""
        return [name for name in header if self.is_usual(name) and name not in self.find(header)]

    def warn_of_rivals(self, origin: object, header: Sequence[str]) -> None:
        if rivals := self.rivals(header):
            log.warning(
                "%s: reading %s, and not %s. If that is wrong, name the column with %s.",
                *(origin, listed(self.find(header)), listed(rivals), self.flag),
            )


SOURCE = Role(
    "--source-column",
    USER,
    names=r"source|src|input|input:source",
    fallback_names=r"original|(?:source|input)_(?:text|sentence)",
)
TARGET = Role(
    "--target-column",
    ASSISTANT,
    names=r"(?:target|tgt|reference|ref)s?_?[0-9]*",
    fallback_names=r"(?:output|output:output)s?_?[0-9]*",
)
OUTPUT = Role(
    "--output-column",
    ASSISTANT,
    names=r"(?:(?:model|system|sys)_)?"
    r"(?:output|prediction|pred|hyp|response|completion|generation)s?"
    r"|hypothes[ie]s|(?:generated|predicted|simplified|output)(?:_text|_sentence)?"
    r"|simplification|(?:summary|translation)_text",
)
ID_COLUMN = re.compile(
    r"(?:(?:text|item|sent|sentence|pair|example|sample|doc)_?)?id|idx|index|uid"
)
# The CEFR level that an output should have.
LEVEL_COLUMN = "target_cefr"


class Columns(NamedTuple):
    """The columns that the user named. A role with no name here is found by its usual names."""

    source: str | None = None
    targets: tuple[str, ...] = ()
    output: str | None = None
    # Whether ids and target levels are read too. A table that has them needs no targets.
    with_items: bool = False

    @classmethod
    def of(cls, source: str | None, targets: str | Sequence[str] | None) -> "Columns":
        return cls(source, (targets,) if isinstance(targets, str) else tuple(targets or ()))

    def named(self, role: Role) -> list[str]:
        given = {SOURCE: [self.source], TARGET: self.targets, OUTPUT: [self.output]}[role]
        return [column_name(name) for name in given if name]


USUAL_COLUMNS = Columns()


def column_name(cell: str) -> str:
    """Normalises a column's name for comparison: "Model Output" becomes "model_output"."""
    return re.sub(r"[\s_-]+", "_", composed(cell).strip().lower())


def is_known_column(name: str) -> bool:
    is_a_text = any(role.is_usual(name) for role in (SOURCE, TARGET, OUTPUT))
    return is_a_text or name == LEVEL_COLUMN or bool(ID_COLUMN.fullmatch(name))


def listed(names: Iterable[str]) -> str:
    """Quotes the names of columns for a message."""
    quoted = [repr(name[:40]) for name in names]
    return ", ".join([*quoted[:NAMES_SHOWN], "…"] if quoted[NAMES_SHOWN:] else quoted) or "nothing"
