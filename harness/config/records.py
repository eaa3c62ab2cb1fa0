"""Typed, frozen records, and what a user is told when a file does not fit them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from harness.support.errors import UserError, suggest
from harness.support.files import read_json, write_json
from harness.support.plugin_loading import check_reference


class Record(BaseModel):
    """Settings that a user writes. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def plain(self) -> dict[str, Any]:
        """The record as JSON or YAML would hold it, defaults included."""
        return self.model_dump(mode="json")


class StoredRecord(BaseModel):
    """A JSON file that the harness writes. A field that an earlier release lacks has a default."""

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.model_validate(read_json(path))

    def save(self, path: Path) -> None:
        write_json(path, self.model_dump(exclude_unset=True))


R = TypeVar("R", bound=Record)


def as_list(value: object) -> object:
    """Accepts a single value where a list is expected."""
    return [value] if isinstance(value, str | int) else value


Plugin = Annotated[str, AfterValidator(check_reference)]
Plugins = Annotated[tuple[Plugin, ...], BeforeValidator(as_list)]


def validate(record: type[R], raw: object, origin: str) -> R:
    """Builds the record, or raises a UserError that begins with `origin`, such as a file's name."""
    try:
        return record.model_validate(raw)
    except ValidationError as invalid:
        error = max(invalid.errors(), key=_usefulness)
        raise UserError(f"{origin}: {_explain(error, record)}") from None


def _usefulness(error: ErrorDetails) -> tuple[bool, bool, int]:
    """Ranks errors, since only one is shown.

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
    if error["type"] in ("too_short", "string_too_short") and not error["input"]:
        return f"{key} is empty. Give it at least one value, or leave the key out."
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    return f"{key or 'the file'}: {error['msg'].lower()}, not {error['input']!r}."


def _names_a_type(part: str, owner: type[Record]) -> bool:
    """Pydantic puts the members of a union into an error's location."""
    kind = part.removeprefix("constrained-")
    return "[" in part or kind in (owner.__name__, "str", "int", "float", "bool")


def records_in(annotation: Any) -> Iterator[type[Record]]:
    if isinstance(annotation, type) and issubclass(annotation, Record):
        yield annotation
    for argument in get_args(annotation):
        yield from records_in(argument)
