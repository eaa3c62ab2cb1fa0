"""The schema of control tokens: which there are, and how their values are chosen."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from harness.config.filters import Level
from harness.config.records import Record
from harness.errors import suggest

# In the order of their tokens.
ATTRIBUTES = ("CEFRgrade", "DepTreeDepth", "LevSim", "NbChars", "WordRank")
MAX_RATIO = 2.0

Granularity = Literal["6", "8", "0.1"]
ParserName = Literal["stanza", "spacy", "natasha"]
Method = Literal["mean", "search", "oracle"]
# What a user asks for: a number for each control, or for CEFRgrade also a level's name.
Request = dict[str, float | Level]

GRADE_RANGES: dict[Granularity, tuple[float, float]] = {"6": (0, 5), "8": (1, 8), "0.1": (0.7, 8.5)}


def attribute_named(name: object) -> str:
    for attribute in ATTRIBUTES:
        if attribute.lower() == str(name).strip().lower():
            return attribute
    raise ValueError(f"'{name}' is no control. {suggest(str(name), ATTRIBUTES)}")


def as_request(given: Mapping[str, Any]) -> Request:
    request: Request = {}
    for key, value in given.items():
        name, text = attribute_named(key), str(value).strip().upper()
        try:
            is_level = name == "CEFRgrade" and text in get_args(Level)
            request[name] = text if is_level else float(text)  # type: ignore[assignment]
        except ValueError:
            example = "2 or B1" if name == "CEFRgrade" else "0.8"
            raise ValueError(f"{name} takes a value such as {example}, not '{value}'.") from None
    return request


def _as_choice(value: object) -> object:
    if isinstance(value, Mapping):
        return as_request(value)
    if str(value).lower() not in get_args(Method):
        raise ValueError(
            f"write mean, search, oracle or values such as {{NbChars: 0.8}}, not '{value}'."
        )
    return str(value).lower()


def _as_attributes(value: object) -> object:
    names = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(names, list | tuple):
        return value
    return sorted(set(map(attribute_named, names)), key=ATTRIBUTES.index)


Choice = Annotated[Method | Request, BeforeValidator(_as_choice)]


class Search(Record):
    trials: PositiveInt = 64
    """The budget."""
    lines: PositiveInt = 500
    """The validation lines that each trial decodes."""
    max_entities_invented: float = Field(default=0.05, ge=0, le=1)
    """A bound: trials outside any rank below all trials inside."""
    max_repetition: float = Field(default=0.02, ge=0, le=1)
    """A bound."""
    min_compression_ratio: float = Field(default=0.5, ge=0)
    """A bound."""


class Controls(Record):
    tokens: Annotated[tuple[str, ...], BeforeValidator(_as_attributes)] = ()
    """Any of the [controls](controls.md)."""
    form: Literal["reserved", "text"] = "reserved"
    """`text` lets the subword model cut them up."""
    granularity: Annotated[Granularity, BeforeValidator(str)] = "6"
    """Of `CEFRgrade`."""
    values: Choice = "mean"
    """`mean`, `search`, `oracle`, or a value for each token."""
    search: Search = Search()
    curve_lines: NonNegativeInt = 200
    """Validation lines for the response curve. 0 leaves it out."""

    @model_validator(mode="after")
    def _values_fit_the_tokens(self) -> Self:
        if isinstance(self.values, dict):
            self.check(self.values)
            if missing := [name for name in self.tokens if name not in self.values]:
                raise ValueError(f"'values' lacks {missing[0]}. Give each token its value.")
        return self

    def range_of(self, name: str) -> tuple[float, float]:
        if name == "CEFRgrade":
            return GRADE_RANGES[self.granularity]
        return 0, 1 if name == "LevSim" else MAX_RATIO

    def check(self, request: Request) -> None:
        for name, value in request.items():
            if name not in self.tokens:
                has = ", ".join(self.tokens) or "none"
                raise ValueError(
                    f"the model is not trained with {name} (its controls: {has}). "
                    "Train one with it in controls.tokens."
                )
            low, high = self.range_of(name)
            if not (isinstance(value, str) or low <= value <= high):
                raise ValueError(f"{name} runs from {low:g} to {high:g}, so {value:g} is outside.")
