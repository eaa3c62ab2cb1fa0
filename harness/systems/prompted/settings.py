"""The schema of prompting a language model."""

from collections.abc import Collection
from string import Formatter
from typing import Annotated, Self

from pydantic import (
    BeforeValidator,
    NonNegativeInt,
    field_validator,
    model_validator,
)

from harness.config.filters import Level
from harness.config.language_model import ModelAccess
from harness.config.records import Record
from harness.support.errors import suggest

# Each template, and the placeholders that it may have beside `level` and the controls.
TEMPLATES = {
    "prompt": ("source", "examples", "before", "after"),
    "system": (),
    "example": ("source", "target", "before", "after"),
    "revision": ("source", "answer", "reason", "prompt"),
}
# With this mark, as in {level?}, a placeholder that has no value takes its line with it.
OPTIONAL = "?"


def placeholders(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


AnyCaseLevel = Annotated[Level, BeforeValidator(lambda name: str(name).upper())]


class WrittenExample(Record):
    source: str
    target: str
    level: AnyCaseLevel | None = None
    before: str = ""
    after: str = ""
    reason: str = ""


class Prompted(ModelAccess):
    prompt: str
    """The text that the model is given. `{source}` is the input; it may also have [other
    placeholders](prompted.md#the-prompt), such as `{level}`."""
    revision: str = "{prompt}\nThe last rewrite {reason}. Do better."
    """The text that the model is given when its answer is [sent back](prompted.md#revisions)."""
    system: str = ""
    """A system message. A model with no chat template gets it as the prompt's first paragraph."""
    shots: NonNegativeInt = 0
    """The number of [examples](prompted.md#examples) in each prompt."""
    examples: tuple[WrittenExample, ...] = ()
    """Examples written in place, each with a `source` and a `target`, and optionally `level`,
    `before`, `after` and `reason`. By default, examples are drawn from `data.valid`, by `seed`."""
    example: str = "{source}\n{target}"
    """How each example is written where the prompt has `{examples}`. A blank line follows each."""
    draw_per_input: bool = False
    """Draw other examples for each input. By default, all inputs get the same ones."""
    level: AnyCaseLevel | None = None
    """The value of `{level}` for an input that has no target level of its own."""

    @field_validator(*TEMPLATES)
    @classmethod
    def _check_braces(cls, template: str) -> str:
        try:
            placeholders(template)
        except ValueError:
            raise ValueError("a brace is not matched. Write {{ and }} for plain ones.") from None
        # A block of YAML ends in a line break that nobody meant.
        return template.strip()

    @model_validator(mode="after")
    def _templates_hold_the_text(self) -> Self:
        if "source" not in placeholders(self.prompt):
            raise ValueError("the prompt lacks {source}. Add it where the input is to stand.")
        if "reason" not in placeholders(self.revision):
            raise ValueError("'revision' lacks {reason}, which says what was wrong.")
        for names in map(placeholders, self.prompt.split("\n")):
            if "source" in names and any(name.endswith(OPTIONAL) for name in names):
                raise ValueError("an optional placeholder would remove the line of {source}.")
        if not {"source", "target"} <= placeholders(self.example):
            raise ValueError("'example' must have both {source} and {target}.")
        if self.examples and self.shots > (count := sum(not e.reason for e in self.examples)):
            raise ValueError(
                f"shots is {self.shots}, and there are {count} examples. Lower it, or "
                "draw the examples from data.valid with 'prompted.examples=[]'."
            )
        return self

    def uses(self, *names: str) -> bool:
        """Says whether any template has one of these placeholders."""
        found = (name for key in TEMPLATES for name in placeholders(getattr(self, key)))
        return any(name.removesuffix(OPTIONAL) in names for name in found)

    @property
    def lists_examples(self) -> bool:
        """Whether the examples stand inside the prompt. Otherwise each is a turn before it."""
        return "examples" in placeholders(self.prompt)

    def check_placeholders(self, controls: Collection[str]) -> None:
        """Raises a ValueError for a placeholder that will have no value, or a bad format."""
        for key, own in TEMPLATES.items():
            values = dict.fromkeys([*own, "level"], "") | dict.fromkeys(controls, 1.0)
            values |= {f"{n}{OPTIONAL}": "" for n in ("level", "before", "after") if n in values}
            template = getattr(self, key)
            for _, name, spec, _ in Formatter().parse(template):
                if name is not None and name not in values:
                    raise ValueError(
                        f"prompted.{key} has the unknown placeholder {{{name}}}. "
                        f"{suggest(name, values)} A control must be in controls.tokens, and plain "
                        "braces are written {{ and }}."
                    )
                try:
                    format(values.get(name or "", ""), spec or "")
                except ValueError:
                    raise ValueError(
                        f"prompted.{key}: '{spec}' is no format for {{{name}}}. Leave it out."
                    ) from None
