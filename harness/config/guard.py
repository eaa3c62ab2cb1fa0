"""The thresholds of the guard, which rejects bad rewrites.

The metric `useful_rewrites` applies the same checks, always with these defaults.
"""

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from harness.config.records import Record
from harness.config.scoring import MEANING_LOST_BELOW, MEANING_MODEL

LANGUAGE_MODELS = {"en": "distilbert/distilgpt2", "ru": "ai-forever/rugpt3small_based_on_gpt2"}


class Guard(Record):
    min_shift: NonNegativeFloat = 0.5
    """A rewrite must move the Flesch-Kincaid grade level by at least this many grades, in the
    experiment's direction."""
    min_meaning: float = Field(default=MEANING_LOST_BELOW, ge=-1, le=1)
    """The lowest cosine similarity between the sentence embeddings of input and rewrite."""
    max_surprise: float = 3
    """The fluency check: by how many nats a language model's loss on the whole rewrite may exceed
    its loss on the input."""
    max_insertions: NonNegativeInt | None = None
    """In how many places a rewrite may insert words without removing any, which is how facts get
    invented. By default there is no limit."""
    max_words_lost: NonNegativeInt | None = None
    """How many fewer distinct content words a rewrite may have than its input. By default there is
    no limit."""
    min_entailment: float | None = Field(default=None, ge=0, le=1)
    """The lowest probability that the rewrite follows from its input, and the input from it. By
    default this is not checked."""
    meaning_model: str = MEANING_MODEL
    """The sentence encoder for `min_meaning`: a Hugging Face name or a folder."""
    language_model: str | None = None
    """The language model for `max_surprise`: a Hugging Face name or a folder. By default, [a small
    GPT of the experiment's language](guard.md#the-checks)."""
    entailment_model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    """The natural language inference model for `min_entailment`: a Hugging Face name or a folder.
    The default knows English only."""

    def language_model_for(self, language: str) -> str:
        return self.language_model or LANGUAGE_MODELS[language]
