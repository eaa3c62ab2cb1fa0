"""The schema of the guard. Its defaults are the definition of `useful_rewrites`."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from harness.config.records import Record
from harness.config.scoring import MEANING_LOST_BELOW, MEANING_MODEL

LANGUAGE_MODELS = {"en": "distilbert/distilgpt2", "ru": "ai-forever/rugpt3small_based_on_gpt2"}


class Guard(Record):
    min_shift: NonNegativeFloat = 0.5
    """Grades of FKGL that a rewrite must move in the experiment's direction."""
    min_meaning: float = Field(default=MEANING_LOST_BELOW, ge=-1, le=1)
    """The cosine of the two sentence embeddings."""
    max_surprise: float = 3
    """Nats by which the language model's loss on the whole line may rise."""
    max_insertions: NonNegativeInt | None = None
    """Places where words are put in and nothing is taken out, which is how facts get added."""
    max_words_lost: NonNegativeInt | None = None
    """As the filter of that name."""
    min_entailment: float | None = Field(default=None, ge=0, le=1)
    """The probability that the rewrite follows from its input, and the input from it."""
    meaning_model: str = MEANING_MODEL
    """A name or a folder."""
    language_model: str | None = None
    """A name or a folder. By default, [the language's](guard.md#the-checks)."""
    entailment_model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    """A name or a folder. This one knows English only."""

    def language_model_for(self, language: str) -> str:
        return self.language_model or LANGUAGE_MODELS[language]
