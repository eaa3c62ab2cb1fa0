"""Tables as people save them: with any usual separator, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

from harness.disk import DiskList
from harness.errors import UserError
from harness.text.lines import MAX_LINE_CHARACTERS, read_chunks, read_lines

SEPARATORS = "\t,;|"
ROWS_SEARCHED_FOR_HEADER = 30

# A quoted cell may hold tabs or line breaks. With both, it is likelier two stray quotation marks.
_QUOTED_TSV = re.compile(r'(?:(?:"(?:[^"\t]|"")*+"|"(?:[^"\n]|"")*+"|[^"\t\n]*+)[\t\n])*+')


class Row(NamedTuple):
    number: int
    cells: list[str]


class Table(NamedTuple):
    columns: list[str]
    rows: Sequence[Row]


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def read_table(
    path: Path, is_header: Callable[[Sequence[str]], bool], encoding: str = "utf-8"
) -> Table | None:
    """The rows below the first that `is_header` accepts, or None if it accepts none."""
    if path.suffix.lower() == ".xlsx":
        return _read_workbook(path, is_header)
    lines = DiskList(read_lines(path, encoding))
    for separator in SEPARATORS:
        for index, line in enumerate(islice(lines, ROWS_SEARCHED_FOR_HEADER)):
            columns = [column_name(cell.strip(' "')) for cell in line.split(separator)]
            if is_header(columns):
                rows = split_rows(path, lines[index + 1 :], separator, first_number=index + 2)
                return fit_rows(path, columns, rows)
    return None


def _read_workbook(path: Path, is_header: Callable[[Sequence[str]], bool]) -> Table | None:
    """The first sheet that has such a header."""
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(
            BytesIO(b"".join(read_chunks(path))), True, data_only=True
        )
    except (BadZipFile, KeyError, OSError):
        raise UserError(f"{path} is not an XLSX workbook. Save it as XLSX or CSV again.") from None
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # Some programs record too few rows.
        rows = [
            Row(number, ["" if value is None else str(value).strip() for value in values])
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1)
            if any(str(value).strip() for value in values if value is not None)
        ]
        for index, row in enumerate(rows[:ROWS_SEARCHED_FOR_HEADER]):
            if is_header(columns := list(map(column_name, row.cells))):
                # Cells cannot slip in a workbook, so what lies beyond the header is a note.
                below = [Row(number, cells[: len(columns)]) for number, cells in rows[index + 1 :]]
                return fit_rows(
                    path, [name or f"column_{n}" for n, name in enumerate(columns)], below
                )
    return None


def fit_rows(path: Path, columns: list[str], rows: Iterable[Row]) -> Table:
    """A table whose rows are all as wide as its header, less any repeats of that header."""
    for name in columns:
        if name and columns.count(name) > 1:
            raise UserError(f"{path} has two columns named '{name}'. Rename or remove one.")
    width = max(index for index, name in enumerate(columns, 1) if name)
    return Table(columns[:width], DiskList(_fitted(path, columns[:width], rows)))


def _fitted(path: Path, columns: list[str], rows: Iterable[Row]) -> Iterator[Row]:
    width = len(columns)
    for number, cells in rows:
        if any(cells[width:]):
            raise UserError(
                f"{path}, row {number}: {len(cells)} cells, but the header names {width}. "
                "Put double quotes around text that holds the separator."
            )
        cells = (cells + [""] * width)[:width]
        if list(map(column_name, cells)) != columns:
            yield Row(number, cells)


def split_rows(
    path: Path, lines: Sequence[str], separator: str, first_number: int = 1
) -> Iterator[Row]:
    """The rows that are not empty, each with the number of its first line."""
    rows = _split_csv(lines, separator)
    if separator == "\t" and not _quotes_its_cells(lines):
        rows = ((line.split("\t"), 1) for line in lines)
    number = first_number
    try:
        for cells, line_count in rows:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(number, stripped)
            number += line_count
    except csv.Error as error:
        raise UserError(f"{path}, row {number}: {error}. Check its double quotes.") from None


def _split_csv(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], int]]:
    # The csv module would end a row at a lone CR.
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    lines_read = 0
    for cells in reader:
        yield cells, reader.line_num - lines_read
        lines_read = reader.line_num


def _quotes_its_cells(lines: Sequence[str]) -> bool:
    """Spreadsheets quote the cells of a TSV file; in a corpus a quotation mark is just text."""
    row, quotes = "", 0
    for line in lines:
        row, quotes = f"{row}{line}\n", quotes + line.count('"')
        # With an odd number of quotation marks, a cell goes on in the next line.
        if quotes % 2 == 0:
            if not _QUOTED_TSV.fullmatch(row):
                return False
            row = ""
        elif len(row) > MAX_LINE_CHARACTERS:
            return False
    return not row
