"""Reads a file that has a source and its targets in each record, and perhaps an id or grades."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from harness.controls import grader
from harness.corpora.examples import Entry, Example, Item, level_if_any
from harness.formats.columns import (
    ID_COLUMN,
    LEVEL_COLUMN,
    SOURCE,
    TARGET,
    USUAL_COLUMNS,
    Columns,
    listed,
)
from harness.formats.delimited import split_rows
from harness.formats.json_files import looks_like_json
from harness.formats.lines import read_lines
from harness.formats.records import RECORD_SUFFIXES, Record, read_records, suffix_of, table_records
from harness.formats.tables import (
    HeaderRule,
    MissingHeaderError,
    find_header,
    fit_rows,
    read_sheets,
)
from harness.formats.workbooks import filled_sheets, is_one_plain_sheet, is_workbook
from harness.support.caching import cached_read
from harness.support.disk import DiskList
from harness.support.errors import UserError
from harness.support.memory import MemoryBudget, size_of

log = logging.getLogger(__name__)

# Of a longer table, a dry run checks only the header.
LINES_CHECKED = 1000

_GRADE = re.compile(r"(?:source|target)_grade|target_(?:grade_?(\d+)|(\d+)_grade)")
_ALIGNMENT = ("cos_sim", "alignment")
_MISSING = ("", "nan")


def read_pairs(path: Path, encoding: str, columns: Columns = USUAL_COLUMNS) -> Iterator[Entry]:
    """Reads a table, a JSON file or a Parquet file with one example in each record."""
    written_grades = set()
    budget = MemoryBudget(
        f"{path}, with its grades or alignment scores,", "Remove those columns, or split the file."
    )
    for number, found in enumerate(_records(path, encoding, columns)):
        record, source, targets = _with_sides(found, columns)
        if number == 0:
            _announce(path, list(record.fields), source, targets, columns)
        example = _example(record, source, targets)
        cells = {n: cell for n in record.fields if (cell := record.cell(n)).lower() not in _MISSING}
        graded = {name: match for name in cells if (match := _GRADE.fullmatch(name))}
        written_grades |= {cells[name] for name in graded}
        grades = {_graded(record, example, match): _grade(record, n) for n, match in graded.items()}
        alignment = _alignment(next(filter(None, map(cells.get, _ALIGNMENT)), None))
        if grades or alignment is not None:
            budget.spend(size_of([example.source, *example.references]))
        # pandas writes its index first, under no name.
        has_index = "id" not in record.fields and not next(iter(record.fields))
        item = _item(record) if columns.with_items else None
        yield Entry(example, cells.get("" if has_index else "id", ""), alignment, grades, item)
    if written_grades and written_grades <= set("0123456"):
        raise UserError(
            f"{path}: its grades are all whole numbers up to 6, which could be levels or "
            "Textometr's scale. Write levels by their names, as in B1, and grades as in 3.0."
        )


def read_grouped(path: Path, encoding: str, columns: Columns = USUAL_COLUMNS) -> Iterator[Entry]:
    """Reads a table with a row for each reference. Rows of one source become one example."""
    groups: dict[str, list[Entry]] = {}
    budget = MemoryBudget(path)
    for row in read_pairs(path, encoding, columns):
        budget.hold(row.example)
        groups.setdefault(row.example.source, []).append(row)
    for source, rows in groups.items():
        references = dict.fromkeys(text for row in rows for text in row.example.references)
        grades = {text: grade for row in rows for text, grade in row.grades.items()}
        yield Entry(Example(source, tuple(references)), grades=grades)


def check_header(path: Path, encoding: str, columns: Columns) -> None:
    """Raises what `read_pairs` would about the columns, without reading all of a long table."""
    if suffix_of(path) not in RECORD_SUFFIXES:
        start = list(islice(read_lines(path, encoding), LINES_CHECKED))
        if len(start) == LINES_CHECKED and not looks_like_json(start):
            try:
                find_header(start, str(path), _header_rule(columns))
            except MissingHeaderError as error:
                _check_headless(path, encoding, columns, error)
            return
    next(read_pairs(path, encoding, columns), None)


def columns_for_scoring(path: Path, encoding: str) -> Columns:
    """Names the targets where "output" is beside them, which in a test set is a system's output."""
    first = next(_records(path, encoding, Columns(with_items=True)), None)
    header = list(first.fields) if first else []
    return Columns(targets=tuple(TARGET.find(header))) if TARGET.rivals(header) else USUAL_COLUMNS


@cached_read
def count_sheets_read(path: Path, columns: Columns | None) -> int:
    """Counts the sheets from which a workbook's rows come, and raises what reading them would.

    Any other file counts as one. With no `columns`, each sheet that is not empty counts.
    """
    if not is_workbook(path) or is_one_plain_sheet(path):
        return 1
    if columns is None:
        return len(filled_sheets(path))
    try:
        tables = read_sheets(path, _header_rule(columns), quiet=True)
    except MissingHeaderError:  # Reading the pairs explains this.
        return 1
    return 1 + sum(bool(table.rows) for table in tables[1:])


def _records(path: Path, encoding: str, columns: Columns) -> Iterator[Record]:
    header, name = _header_rule(columns), str(path)
    try:
        return read_records(path, encoding, header)
    except MissingHeaderError as error:
        _check_headless(path, encoding, columns, error)
    rows = split_rows(name, DiskList(read_lines(path, encoding)), "\t", width=2)
    return table_records([fit_rows(name, ["source", "target"], rows, header)], name)


def _check_headless(path: Path, encoding: str, columns: Columns, error: MissingHeaderError) -> None:
    """Allows two columns between tabs to have no header, unless the first row could be one."""
    lines = () if is_workbook(path) else read_lines(path, encoding)
    cells = next(filter(str.strip, lines), "").strip().split("\t")
    if (
        columns.source
        or columns.targets
        or len(cells) != 2
        or all(len(cell.split()) <= 2 for cell in cells)
    ):
        raise _no_such_columns(path, error.found, columns) from None
    log.warning("%s names no 'source' and 'target', so its first row is read as a pair.", path)


def _header_rule(columns: Columns) -> HeaderRule:
    def used(header: Sequence[str]) -> list[str]:
        source, targets = _sides(header, columns) or ("", [])
        return [source, *targets, LEVEL_COLUMN, *_ALIGNMENT, *filter(_GRADE.fullmatch, header)]

    return HeaderRule(lambda header: _sides(header, columns) is not None, used)


def _sides(header: Sequence[str], columns: Columns) -> tuple[str, list[str]] | None:
    """Gives the source column and the target columns, or None if the header lacks either."""
    source, targets = columns.named(SOURCE), columns.named(TARGET)
    unnamed = [name for name in header if name not in (*source, *targets)]
    source = SOURCE.find(header if source else unnamed, source)
    # A corpus holds no system's outputs, so "output" is a target also beside "target".
    targets = TARGET.find(header, targets) if targets else list(filter(TARGET.is_usual, unnamed))
    has_items = LEVEL_COLUMN in header or all(ID_COLUMN.fullmatch(n) for n in {*header} - {*source})
    needs_none = columns.with_items and has_items and not columns.targets
    return (source[0], targets) if len(source) == 1 and (targets or needs_none) else None


def _with_sides(record: Record, columns: Columns) -> tuple[Record, str, list[str]]:
    """Finds the source and the targets among the fields, or else in a conversation."""
    sides = _sides(list(record.fields), columns)
    if not sides or (not columns.source and SOURCE.prefers_turns(record.fields)):
        found, record = record, record.with_turns()
        speakers = Columns(columns.source or SOURCE.speaker, columns.targets or (TARGET.speaker,))
        sides = _sides(list(record.fields), speakers) if record != found else None
    if not sides:
        raise _no_such_columns(record.place, list(record.fields), columns)
    return record, *sides


def _example(record: Record, source: str, targets: Sequence[str]) -> Example[str]:
    # In JSON, some records may have fewer references than others.
    filled = [name for name in targets if record.fields[name] is not None] or targets
    references = tuple(text for name in filled for text in record.texts(name))
    return Example(record.text(source), references or (("",) if targets else ()))


def _item(record: Record) -> Item:
    id_column = next(filter(ID_COLUMN.fullmatch, record.fields), None)
    name = record.cell(id_column).strip() if id_column else ""
    return Item(name, level_if_any(record.cell(LEVEL_COLUMN), record.place))


def _no_such_columns(place: str | Path, found: Sequence[str], columns: Columns) -> UserError:
    wanted = listed([columns.source or "source", *(columns.targets or ["target"])])
    return UserError(
        f"{place}: cannot tell which column is the input and which its rewrite. Looked for "
        f"{wanted}, and found {listed(found)}. Name them with --source-column and "
        "--target-column, or in a manifest with source_column and target_column."
    )


def _announce(
    path: Path, header: Sequence[str], source: str, targets: Sequence[str], columns: Columns
) -> None:
    """Logs which columns are read, and objects where their names leave room for doubt."""
    if not columns.source:
        SOURCE.warn_of_rivals(path, header)
    if not columns.targets and len(targets) > 1 and {"ref", "reference"} & set(targets):
        raise UserError(
            f"{path}: beside other targets, a column named ref or reference could as well hold "
            "ids. Name the columns that hold rewrites with --target-column."
        )
    if not columns.targets and (rivals := TARGET.rivals(header)):
        log.warning(
            "%s: %s is read as a target too. If it holds a system's outputs, name the targets "
            "with --target-column.",
            *(path, listed(rivals)),
        )
    rewrites = listed(targets) if targets else "no references"
    log.info("%9s%s: from '%s' to %s", "", path.name, source, rewrites)


def _graded(record: Record, example: Example[str], column: re.Match[str]) -> str:
    """Gives the text that a column of grades describes."""
    if not (number := column[1] or column[2]):
        return example.source if column[0] == "source_grade" else example.references[0]
    for name in (f"target_{number}", f"target{number}"):
        if record.fields.get(name) is not None:
            return record.cell(name)
    raise UserError(f"{record.place}: {column[0]} grades no target_{number}.")


def _grade(record: Record, column: str) -> float:
    try:
        return grader.score_of(record.cell(column))
    except ValueError:
        raise UserError(
            f"{record.place}: {column} must be a level from A1 to C2, or a number from "
            f"0 to 10, not '{record.cell(column)}'."
        ) from None


def _alignment(cell: str | None) -> float | None:
    """Parses an aligner's score. Other text gives NaN, which only a filter on scores refuses."""
    try:
        return float(cell.replace(",", ".")) if cell else None
    except ValueError:
        return math.nan
