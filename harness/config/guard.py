"""The limits of the guard, which rejects bad rewrites, and their defaults."""

from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, model_validator

from harness.config.manifest import Direction
from harness.config.records import Record, as_list
from harness.config.scoring import MEANING_LOST_BELOW, MEANING_MODEL, nli_model_for
from harness.support.errors import UserError

LANGUAGE_MODELS = {"en": "distilbert/distilgpt2", "ru": "ai-forever/rugpt3small_based_on_gpt2"}

Auto = Literal["auto"]
Probability = Annotated[float, Field(ge=0, le=1)]
Rule = Literal[
    "lost_entity",
    "logic",
    "doubled_word",
    "non_word",
    "reply",
    "fragment",
    "altered_name",
    "swapped_number",
    "negation",
]


class Limits(NamedTuple):
    """The keys whose best value depends on the language and the direction."""

    max_surprise: float | None
    min_faithfulness: float | None
    min_coverage: float | None
    skip_rules: tuple[Rule, ...]


# These rules stop many sound rewrites. The NLI model tells a changed fact from a reworded one.
_TOO_STRICT: tuple[Rule, ...] = ("logic", "doubled_word")
# Chosen with benchmarks/guard.py. Stored runs say `auto`, so other values need a new `version`.
AUTO: dict[tuple[str, Direction], Limits] = {
    ("en", "simplify"): Limits(-4.0, 0.98, None, (*_TOO_STRICT, "lost_entity")),
    ("en", "embellish"): Limits(-4.0, 0.9, 0.8, _TOO_STRICT),
    ("ru", "simplify"): Limits(None, 0.9, None, (*_TOO_STRICT, "lost_entity")),
    ("ru", "embellish"): Limits(None, 0.9, 0.8, _TOO_STRICT),
}
DEFAULTS_OF_VERSION_1 = {
    "min_shift": 0.5,
    "min_meaning": MEANING_LOST_BELOW,
    "surprise_per_word": 0,
    **Limits(max_surprise=3, min_faithfulness=None, min_coverage=None, skip_rules=())._asdict(),
}


class Guard(Record):
    version: Literal[1, 2] = 2
    """Which checks and defaults apply. [Version 1](guard.md#version-1) is the guard of runs and
    models whose settings lack this key."""
    min_shift: NonNegativeFloat = 0.25
    """A rewrite must move the Flesch-Kincaid grade level by at least this many grades, in the
    experiment's direction."""
    min_faithfulness: Probability | Auto | None = "auto"
    """The lowest probability that a rewrite follows from its input. `auto` goes by [the direction
    and the language](guard.md#the-checks). With `null`, this is not checked."""
    min_coverage: Probability | Auto | None = "auto"
    """The lowest probability that the input follows from its rewrite. With `auto`, only an
    embellishment is checked, and with `null`, nothing is."""
    max_surprise: float | Auto | None = "auto"
    """The fluency check: a rewrite fails if it raises a language model's total loss, in nats, by
    more than `max_surprise + surprise_per_word × words changed`. With `auto`, only English is
    checked, and with `null`, nothing is."""
    surprise_per_word: NonNegativeFloat = 6.0
    """The further loss, in nats, that the fluency check allows for each changed word."""
    skip_rules: Annotated[
        tuple[Rule, ...] | Auto, BeforeValidator(lambda v: v if v == "auto" else as_list(v))
    ] = "auto"
    """The [rules](guard.md#the-checks) that are not applied. A list replaces the rules that `auto`
    skips."""
    min_meaning: float | None = Field(default=None, ge=-1, le=1)
    """The lowest cosine similarity between the sentence embeddings of input and rewrite. By default
    this is not checked."""
    max_insertions: NonNegativeInt | None = None
    """In how many places a rewrite may insert words without removing any, which is how facts get
    invented. By default there is no limit."""
    max_words_lost: NonNegativeInt | None = None
    """How many fewer distinct content words a rewrite may have than its input. By default there is
    no limit."""
    min_entailment: Probability | None = None
    """The lowest probability, under a second and smaller model, that the rewrite follows from its
    input, and the input from it. By default this is not checked."""
    meaning_model: str = MEANING_MODEL
    """The sentence encoder for `min_meaning`: a Hugging Face name or a folder."""
    language_model: str | None = None
    """The language model for `max_surprise`: a Hugging Face name or a folder. By default, [a small
    GPT of the experiment's language](guard.md#the-checks)."""
    entailment_model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    """The natural language inference model for `min_entailment`: a Hugging Face name or a folder.
    The default knows English only."""
    faithfulness_model: str | None = None
    """The natural language inference model for `min_faithfulness` and `min_coverage`: a Hugging
    Face name or a folder. By default, the default model of the metric `faithfulness`."""

    @model_validator(mode="before")
    @classmethod
    def _with_the_defaults_of_its_version(cls, raw: Any) -> Any:
        """Also sets the version, so that a record of only the keys that were set holds it."""
        if not isinstance(raw, dict):
            return raw
        return (DEFAULTS_OF_VERSION_1 if raw.get("version") == 1 else {"version": 2}) | raw

    def limits(self, language: str, direction: Direction) -> Limits:
        """Gives the value of each key that may be `auto`."""
        if language not in LANGUAGE_MODELS:
            raise UserError(
                f"The guard's checks are defined for {' and '.join(LANGUAGE_MODELS)} only. "
                "Set decode.guard=false."
            )
        stated = {k: value for k in Limits._fields if (value := getattr(self, k)) != "auto"}
        return AUTO[language, direction]._replace(**stated)

    def resolved(self, language: str, direction: Direction) -> Self:
        return self.model_copy(update=self.limits(language, direction)._asdict())

    def models_by_key(self, language: str, direction: Direction) -> dict[str, str]:
        """Names the model of each check that is switched on, by the key that sets it."""
        names, limits = {}, self.limits(language, direction)
        if self.min_meaning is not None:
            names["meaning_model"] = self.meaning_model
        if limits.max_surprise is not None:
            names["language_model"] = self.language_model_for(language)
        if self.min_entailment:
            names["entailment_model"] = self.entailment_model
        if limits.min_faithfulness or limits.min_coverage:
            names["faithfulness_model"] = self.faithfulness_model or nli_model_for(language)
        return names

    def language_model_for(self, language: str) -> str:
        return self.language_model or LANGUAGE_MODELS[language]
