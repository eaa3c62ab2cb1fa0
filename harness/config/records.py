"""Typed, frozen records, and what a user is told when a file does not fit them."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from harness.errors import UserError, suggest


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def plain(self) -> dict[str, Any]:
        """The record as JSON or YAML would hold it, defaults included."""
        return self.model_dump(mode="json")


R = TypeVar("R", bound=Record)


def as_list(value: object) -> object:
    """Lets one value stand for a list of it."""
    return [value] if isinstance(value, str | int) else value


def validate(record: type[R], raw: object, origin: str) -> R:
    try:
        return record.model_validate(raw)
    except ValidationError as invalid:
        error = max(invalid.errors(), key=_telling)
        raise UserError(f"{origin}: {_explain(error, record)}") from None


def _telling(error: ErrorDetails) -> tuple[bool, bool, int]:
    """Of several errors, the one to show.

    A misspelt key also goes missing, a bad `decode` is inherited by each evaluation, and a value
    that fits no member of a union fails once for each, where the deepest says the most.
    """
    location = error["loc"]
    return error["type"] == "extra_forbidden", "evaluations" not in location, len(location)


def _explain(error: ErrorDetails, record: type[Record]) -> str:
    keys, owner = [], record
    holder = record
    for part in map(str, error["loc"]):
        if part in owner.model_fields:
            holder = owner
            owner = next(records_in(owner.model_fields[part].annotation), Record)
        elif _names_a_type(part, owner):
            continue
        keys.append(part)
    key = ".".join(keys)
    if error["type"] == "extra_forbidden":
        known = (owner if owner is not Record else holder).model_fields
        return f"unknown key '{key}'. {suggest(keys[-1], known)}"
    if error["type"] == "missing":
        return f"the key '{key}' is missing. Add it."
    if error["type"] == "value_error":
        return f"{key}{': ' * bool(key)}{error['ctx']['error']}"
    return f"{key or 'the file'}: {error['msg'].lower()}, not {error['input']!r}."


def _names_a_type(part: str, owner: type[Record]) -> bool:
    """Pydantic puts the members of a union into an error's location."""
    return "[" in part or part in (owner.__name__, "str", "int", "bool", "constrained-int")


def records_in(annotation: Any) -> Iterator[type[Record]]:
    if isinstance(annotation, type) and issubclass(annotation, Record):
        yield annotation
    for argument in get_args(annotation):
        yield from records_in(argument)
