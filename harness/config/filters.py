"""The schema of the filters, which serve a corpus's manifest and an experiment alike."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from harness.config.records import Record

Level = Literal["A1", "A2", "B1", "B2", "C1", "C2"]


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


class Cleaning(Record):
    """The steps that need no model's subwords, in the order in which they run."""

    min_tokens: PositiveInt = 1
    min_alignment: float | None = None
    max_alignment: float | None = None
    drop_copies: bool = False
    min_similarity: float = Field(default=0, ge=0, le=1)
    max_similarity: float = Field(default=1, ge=0, le=1)
    harder_source: bool = False
    max_level: Annotated[Level | None, BeforeValidator(_upper)] = None
    max_words_added: NonNegativeInt | None = None
    max_words_lost: NonNegativeInt | None = None
    min_fkgl_rise: float | None = None
    # True goes by the mentions that masking found.
    drop_new_entities: bool | Literal["rules", "natasha"] = False

    @property
    def needs_grades(self) -> bool:
        return self.harder_source or self.max_level is not None


class Filters(Cleaning):
    """Which training pairs to keep. Validation and test sets are never filtered."""

    max_subwords: PositiveInt = 200
