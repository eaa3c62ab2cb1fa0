"""The schema of the guard. Its defaults are the definition of `useful_rewrites`."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from harness.config.records import Record
from harness.config.scoring import MEANING_LOST_BELOW, MEANING_MODEL

LANGUAGE_MODELS = {"en": "distilbert/distilgpt2", "ru": "ai-forever/rugpt3small_based_on_gpt2"}


class Guard(Record):
    min_shift: NonNegativeFloat = 0.5
    min_meaning: float = Field(default=MEANING_LOST_BELOW, ge=-1, le=1)
    max_surprise: float = 3
    max_words_added: NonNegativeInt | None = None
    max_words_lost: NonNegativeInt | None = None
    meaning_model: str = MEANING_MODEL
    language_model: str | None = None

    def language_model_for(self, language: str) -> str:
        return self.language_model or LANGUAGE_MODELS[language]
