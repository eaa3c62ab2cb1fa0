"""The schema of a scoring protocol."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from harness.config.records import Record

SariVariant = Literal["easse", "deletion_precision", "paper", "legacy", "rsse"]
MEANING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Under that model, human raters find the meaning lost below this: see docs/metrics.md.
MEANING_LOST_BELOW = 0.92


def _names(value: object) -> object:
    """Metrics may be one name, a list of names, or names between commas."""
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list | tuple):
        return value
    return [name for entry in entries for name in str(entry).lower().replace(",", " ").split()]


class Scoring(Record):
    metrics: Annotated[tuple[str, ...], BeforeValidator(_names)] = Field(
        default=("default",), min_length=1
    )
    """Names of [metrics](metrics.md), or `default`."""
    sari: SariVariant = "easse"
    """The variant of SARI."""
    cased: bool = False
    """Whether case counts in BLEU and EASSE's features."""
    scorer: Literal["harness", "easse"] = "harness"
    """`easse` takes the real library's values."""
    meaning_model: str = MEANING_MODEL
    """The sentence encoder of `meaning` and `useful_rewrites`."""
    language_model: str | None = None
    """The reader of `useful_rewrites`. By default, [the language's](guard.md#the-checks)."""
    baselines: Annotated[
        tuple[Literal["same_length", "unrelated"], ...], BeforeValidator(_names)
    ] = ()
    """Further rows: `same_length` cuts each input to its output's length, and `unrelated` answers
    with another line's input."""
