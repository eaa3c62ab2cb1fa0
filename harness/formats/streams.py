"""Reads the sources, references or outputs of a test set, from plain lines or from records."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator

from harness.config import records as config
from harness.formats.columns import (
    ID_COLUMN,
    LEVEL_COLUMN,
    OUTPUT,
    SOURCE,
    TARGET,
    Columns,
    Role,
    listed,
)
from harness.formats.delimited import is_delimited
from harness.formats.json_files import looks_like_json
from harness.formats.layouts import fairseq_hypotheses, layout_of, starts_with_a_header
from harness.formats.lines import LINES_SAMPLED, checked_lines, in_memory, read_lines
from harness.formats.records import RECORD_SUFFIXES, Record, parse_records, read_records, suffix_of
from harness.formats.tables import HeaderRule, MissingHeaderError, find_header
from harness.support.errors import UserError
from harness.text.unicode import squeeze

# A file, or its lines.
Text = str | Path | Sequence[str]

TABLE_SUFFIXES = (".csv", ".tsv")
LONGEST_KEY = 200


class Reading(config.Record):
    """How to read the user's files. Each field is named after its flag."""

    encoding: str = "utf-8"
    source_column: str | None = None
    target_column: Annotated[tuple[str, ...], BeforeValidator(config.as_list)] = ()
    output_column: str | None = None
    # What a list in a cell holds: alternative references, or the sentences of one text.
    lists: Literal["references", "sentences"] | None = None
    allow_encoded: bool = False
    allow_misaligned: bool = False

    @classmethod
    def from_options(cls, **options: object) -> "Reading":
        """Validates the options. One that is None keeps its default."""
        given = {key: value for key, value in options.items() if value is not None}
        return config.validate(cls, given, "The options")

    @property
    def columns(self) -> Columns:
        return Columns(self.source_column, self.target_column, self.output_column)


class Stream(NamedTuple):
    """One text for each example of a test set, with whatever else its file says of each."""

    name: str
    lines: list[str]
    # From a table or a JSON file: each line's id, and the input that it belongs to.
    ids: Sequence[str] = ()
    sources: Sequence[str] = ()
    # What the lines seem to be, if they are not plain text.
    layout: str | None = None
    # Whether a blank line means that there is no reference, rather than an empty one.
    has_gaps: bool = False
    # The other columns of numbers or short texts, by which rows may be joined or grouped.
    columns: Mapping[str, Sequence[str]] = {}
    # Whether the lines come from cells that hold lists.
    is_from_lists: bool = False


def read_streams(text: Text, name: str, role: Role, reading: Reading) -> list[Stream]:
    """Gives one stream, or for targets one for each set of references.

    Messages call a file by its path, and a list of lines by `name`.
    """
    named = reading.columns.named(role)
    header = _header_rule(role, named)
    try:
        if not isinstance(text, str | os.PathLike):
            lines, suffix = in_memory(checked_lines(text, name), name), ""
        else:
            path, name, suffix = Path(text), str(text), suffix_of(Path(text))
            if suffix in RECORD_SUFFIXES:
                records = read_records(path, reading.encoding, header)
                return _from_records(records, name, role, reading)
            lines = in_memory(read_lines(path, reading.encoding), name)
        if role is OUTPUT and (hypotheses := fairseq_hypotheses(lines, name)):
            return [Stream(name, list(map(squeeze, hypotheses)))]
        if _are_records(lines, suffix, role, named):
            return _from_records(parse_records(lines, name, header), name, role, reading)
    except MissingHeaderError as error:
        raise _no_such_column(name, error.found, role, named) from None
    return [Stream(name, list(map(squeeze, lines)), layout=layout_of(lines))]


def holds_records(path: Path, encoding: str) -> bool:
    """Says whether a file of sources is a table or JSON, rather than plain lines."""
    if (suffix := suffix_of(path)) in RECORD_SUFFIXES:
        return True
    return _are_records(list(islice(read_lines(path, encoding), LINES_SAMPLED)), suffix, SOURCE, ())


def _header_rule(role: Role, named: Sequence[str]) -> HeaderRule:
    return HeaderRule(lambda row: bool(role.find(row, named)), lambda row: role.find(row, named))


def _are_records(lines: Sequence[str], suffix: str, role: Role, named: Sequence[str]) -> bool:
    if looks_like_json(lines) or starts_with_a_header(lines):
        return True
    if suffix not in TABLE_SUFFIXES:
        return False
    # Some corpora keep plain lines in a file named .csv.
    try:
        return bool(find_header(lines, "", _header_rule(role, named)))
    except MissingHeaderError:
        return bool(named) or is_delimited(lines)


def _from_records(found: Iterable[Record], name: str, role: Role, reading: Reading) -> list[Stream]:
    if not (rows := in_memory(found, name, lambda row: row.fields)):
        raise UserError(f"{name} has no rows. Check the file.")
    named, joins = reading.columns.named(role), reading.lists == "sentences"
    header = list(dict.fromkeys(key for row in rows for key in row.fields))
    columns = role.find(header, named)
    if not named and role.prefers_turns(rows[0].fields):
        rows, columns = [row.with_turns() for row in rows], [role.speaker]
    if not (columns := columns or (header if len(header) == 1 and not named else [])):
        raise _no_such_column(name, header, role, named)
    rivals = role.rivals(header) if role is SOURCE and not named else []
    if len(columns + rivals) > 1 and role is not TARGET:
        raise UserError(f"{name} has {listed(columns + rivals)}. Choose one with {role.flag}.")
    others = [other for other in header if other not in columns]
    stream = _described(name, rows, others, reading.columns.named(SOURCE))
    if role is not TARGET:
        return [stream._replace(lines=[_only_text(row, columns[0], joins) for row in rows])]
    cells = [
        [_texts(row, column, joins) for column in columns if row.fields.get(column) is not None]
        for row in rows
    ]
    texts = [[text for cell in own for text in cell] for own in cells]
    count = max(1, *map(len, texts))
    padded = (own + [""] * (count - len(own)) for own in texts)
    is_from_lists = any(len(cell) != 1 for own in cells for cell in own)
    stream = stream._replace(has_gaps=count > 1 or is_from_lists, is_from_lists=is_from_lists)
    return [stream._replace(lines=list(lines)) for lines in zip(*padded, strict=True)]


def _described(
    name: str, rows: Sequence[Record], others: Sequence[str], named_source: Sequence[str]
) -> Stream:
    """Gives a stream with no lines yet, but with the ids, inputs and keys in the other columns."""
    id_column = next(filter(ID_COLUMN.fullmatch, others), None)
    ids = [row.cell(id_column).strip() for row in rows] if id_column else []
    # Of two such columns, one with few distinct values only says where the texts come from.
    source_column = max(
        filter(SOURCE.is_usual, others),
        key=lambda column: (column in named_source, len({row.cell(column) for row in rows})),
        default=None,
    )
    sources = [row.cell(source_column) for row in rows] if source_column else []
    keys = {key: values for key in others if key != source_column and (values := _keys(rows, key))}
    if LEVEL_COLUMN in others:  # Some rows may have none.
        keys[LEVEL_COLUMN] = [row.cell(LEVEL_COLUMN).strip() for row in rows]
    return Stream(name, [], ids, sources, columns=keys)


def _texts(row: Record, column: str, joins: bool) -> list[str]:
    texts = row.texts(column)
    return [squeeze(" ".join(texts))] if joins else list(map(squeeze, texts))


def _only_text(row: Record, column: str, joins: bool) -> str:
    if len(texts := _texts(row, column, joins)) != 1:
        raise UserError(
            f"{row.place}: '{column}' holds a list of {len(texts)} texts. Keep one of them, "
            "or add --lists sentences if they are the sentences of one text."
        )
    return texts[0]


def _keys(rows: Sequence[Record], column: str) -> list[str]:
    """Gives a column's values, or none if they cannot be keys. Some may be blank."""
    if not all(isinstance(row.fields.get(column), str | int | float | None) for row in rows):
        return []
    cells = [row.cell(column).strip() for row in rows]
    return cells if max(map(len, cells)) <= LONGEST_KEY else []


def _no_such_column(name: str, found: Sequence[str], role: Role, named: Sequence[str]) -> UserError:
    problem = f"has no column {listed(named)}" if named else "has no column of a known name"
    return UserError(
        f"{name} is a table or a JSON file, and {problem}. Found {listed(found)}. "
        f"Name the right one with {role.flag}. A table needs a header."
    )
