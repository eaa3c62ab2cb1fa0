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
    """Words and punctuation marks, on both sides."""
    min_alignment: float | None = None
    """An aligner's score, from the pairs' own column, lies strictly above it."""
    max_alignment: float | None = None
    """And strictly below this."""
    drop_copies: bool = False
    """Pairs that differ only in case, spacing and punctuation."""
    min_similarity: float = Field(default=0, ge=0, le=1)
    """Levenshtein similarity of the lower-cased sides."""
    max_similarity: float = Field(default=1, ge=0, le=1)
    """The same."""
    harder_source: bool = False
    """Turn a pair round if its target has the higher CEFR grade, to 0.1."""
    max_level: Annotated[Level | None, BeforeValidator(_upper)] = None
    """The highest CEFR level of a target. Only grades that you bring reach far beyond `C2`."""
    max_words_added: NonNegativeInt | None = None
    """How many more distinct words the target may have, the 100 commonest aside. A word put in
    another's place adds none, and a new fact adds several."""
    max_words_lost: NonNegativeInt | None = None
    """How many fewer."""
    min_fkgl_rise: float | None = None
    """The target's FKGL, less the source's."""
    drop_new_entities: bool | Literal["rules", "natasha"] = False
    """Pairs whose target has a name or number that the source lacks. `true` goes by the
    placeholders of masking; `rules` and `natasha` match word by word, in any Russian case."""

    @property
    def needs_grades(self) -> bool:
        return self.harder_source or self.max_level is not None


class Filters(Cleaning):
    """Which training pairs to keep. Validation and test sets are never filtered."""

    max_subwords: PositiveInt = 200
    """On both sides. It is also the longest input that the model is given."""
