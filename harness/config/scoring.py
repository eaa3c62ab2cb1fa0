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
    sari: SariVariant = "easse"
    cased: bool = False
    scorer: Literal["harness", "easse"] = "harness"
    meaning_model: str = MEANING_MODEL
    language_model: str | None = None
    # Beside copying, the first half and the references, which are always there.
    baselines: Annotated[
        tuple[Literal["same_length", "unrelated"], ...], BeforeValidator(_names)
    ] = ()
