"""Tables as people save them: with any usual separator, a title above the header, empty rows."""

import csv
import logging
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from harness.disk import DiskList
from harness.errors import UserError
from harness.text.lines import MAX_FILE_BYTES, MAX_LINE_CHARACTERS, read_chunks, read_lines
from harness.text.unicode import composed

log = logging.getLogger(__name__)

SEPARATORS = "\t,;|"
ROWS_SEARCHED_FOR_HEADER = 30
# Excel's own limit.
MAX_SHEET_ROWS = 1_048_576
NAMES_SHOWN = 12

# A cell that is quoted as a whole, or else one that does not start with a quotation mark.
_TSV_CELL = re.compile(r'(?:"((?:[^"]|"")*+)"|[^"\t\n]*+)[\t\n]')

IsHeader = Callable[[Sequence[str]], bool]


class Row(NamedTuple):
    number: int
    cells: list[str]


class Table(NamedTuple):
    columns: list[str]
    rows: Sequence[Row]


class Header(NamedTuple):
    columns: list[str]
    separator: str
    last_line: int
    is_quoted: bool


def column_name(cell: str) -> str:
    """Gives the form in which names are compared: "Model Output" is "model_output"."""
    return re.sub(r"[\s_-]+", "_", composed(cell).strip().lower())


def listed(names: Iterable[str]) -> str:
    """Quotes the names of columns for a message."""
    quoted = [repr(name[:40]) for name in names]
    return ", ".join([*quoted[:NAMES_SHOWN], "…"] if quoted[NAMES_SHOWN:] else quoted) or "nothing"


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def read_table(path: Path, is_header: IsHeader, encoding: str = "utf-8") -> Table | None:
    """Gives the rows below the first that `is_header` accepts, or None if it accepts none."""
    if is_workbook(path):
        return _read_workbook(path, is_header)
    return parse_table(DiskList(read_lines(path, encoding)), str(path), is_header)


def parse_table(lines: Sequence[str], name: str, is_header: IsHeader) -> Table | None:
    if not (header := find_header(lines, is_header)):
        return None
    columns, separator, end, is_quoted = header
    rows = split_rows(name, lines[end:], separator, len(columns), end + 1, is_quoted)
    return fit_rows(name, columns, rows)


def find_header(lines: Sequence[str], is_header: IsHeader) -> Header | None:
    for index in range(min(len(lines), ROWS_SEARCHED_FOR_HEADER)):
        for separator, cells, line_count in _readings(lines[index:]):
            if is_header(columns := list(map(column_name, cells))):
                is_quoted = lines[index].lstrip().startswith('"') and '"' not in cells[0]
                return Header(columns, separator, index + line_count, is_quoted)
    return None


def header_cells(path: Path, encoding: str = "utf-8") -> list[str]:
    """Gives the cells that are likeliest to be meant as a table's header, for a message."""
    if is_workbook(path):
        rows = [row.cells for sheet in _sheets(path) for row in sheet[:ROWS_SEARCHED_FOR_HEADER]]
        return _first_with_several(rows)
    return header_cells_in(list(islice(read_lines(path, encoding), ROWS_SEARCHED_FOR_HEADER)))


def header_cells_in(lines: Sequence[str]) -> list[str]:
    starts = range(min(len(lines), ROWS_SEARCHED_FOR_HEADER))
    return _first_with_several([cells for n in starts for _, cells, _ in _readings(lines[n:])[:1]])


def _first_with_several(rows: Sequence[Sequence[str]]) -> list[str]:
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    return next((row for row in filled if len(row) > 1), next(filter(None, filled), []))


def _readings(lines: Sequence[str]) -> list[tuple[str, list[str], int]]:
    """Parses the first row with each separator, and gives its cells and its number of lines.

    Tabs come first if there are any, and then the reading with the most cells.
    """
    readings = []
    for separator in SEPARATORS:
        with suppress(csv.Error):
            readings.append((separator, *next(_split_csv(lines, separator))))
    if not readings or readings[0][0] != "\t":
        readings.insert(0, ("\t", lines[0].split("\t"), 1))
    return sorted(readings, key=lambda r: (r[0] != "\t" or len(r[1]) < 2, -len(r[1])))


def _read_workbook(path: Path, is_header: IsHeader) -> Table | None:
    """Reads the first sheet that has such a header."""
    for rows in _sheets(path):
        for index, row in enumerate(rows[:ROWS_SEARCHED_FOR_HEADER]):
            if is_header(columns := list(map(column_name, row.cells))):
                # Cells cannot slip in a workbook: what lies beyond the header is a note, and a
                # short row ends in empty cells.
                width = len(columns)
                below = [Row(n, (cells + [""] * width)[:width]) for n, cells in rows[index + 1 :]]
                names = [name or f"column_{n}" for n, name in enumerate(columns)]
                return fit_rows(path, names, below)
    return None


def _sheets(path: Path) -> Iterator[list[Row]]:
    import openpyxl

    content = BytesIO(b"".join(read_chunks(path)))
    try:
        if sum(part.file_size for part in ZipFile(content).infolist()) > MAX_FILE_BYTES:
            raise UserError(f"{path} unpacks to over the limit of {MAX_FILE_BYTES:,} bytes.")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            yield list(_sheet_rows(path, sheet))
    except UserError:
        raise
    except Exception:  # A damaged workbook fails in zipfile, zlib, an XML parser or openpyxl.
        raise UserError(
            f"{path} is not an XLSX workbook, or is cut short or damaged. "
            "Save it as XLSX or CSV again."
        ) from None


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record too few rows.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > MAX_SHEET_ROWS:
            raise UserError(f"{path} is over the limit of {MAX_SHEET_ROWS:,} rows. Save it as CSV.")
        if any(
            cells := ["" if value is None else composed(str(value)).strip() for value in values]
        ):
            yield Row(number, cells)


def fit_rows(name: str | Path, columns: list[str], rows: Iterable[Row]) -> Table:
    """Makes every row as wide as the header, and drops any repeats of the header."""
    for column in columns:
        if column and columns.count(column) > 1:
            raise UserError(f"{name} has two columns named '{column}'. Rename or remove one.")
    width = max(index for index, column in enumerate(columns, 1) if column)
    return Table(columns[:width], DiskList(_fitted(name, columns[:width], rows)))


def _fitted(name: str | Path, columns: list[str], rows: Iterable[Row]) -> Iterator[Row]:
    width, full_count, short_count, first_short = len(columns), 0, 0, None
    for row in rows:
        if any(row.cells[width:]):
            raise UserError(
                f"{name}, row {row.number}: {len(row.cells)} cells, but the header names {width}. "
                "Put double quotes around text that holds the separator."
            )
        if len(row.cells) < width:
            short_count, first_short = short_count + 1, first_short or row
        else:
            full_count += 1
        cells = (row.cells + [""] * width)[:width]
        if any(column_name(cell) != column for cell, column in zip(cells, columns, strict=True)):
            yield Row(row.number, cells)
    # Where most rows are short, the program that wrote them leaves out empty cells at the end.
    if first_short and short_count <= full_count:
        log.warning(
            "%s, row %d: only %d of the header's %d cells (short rows in all: %d). The last cells "
            "are read as empty. Look for a lost separator, or a line break outside double quotes.",
            *(name, first_short.number, len(first_short.cells), width, short_count),
        )


def split_rows(
    name: str | Path,
    lines: Sequence[str],
    separator: str,
    width: int,
    first_number: int = 1,
    has_quoted_header: bool = False,
) -> Iterator[Row]:
    """Yields the rows that are not empty, each with the number of its first line."""
    rows = _split_csv(lines, separator)
    if separator == "\t" and not _quotes_its_cells(lines, width, has_quoted_header):
        rows = ((line.split("\t"), 1) for line in lines)
    number = first_number
    try:
        for cells, line_count in rows:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(number, stripped)
            number += line_count
    except csv.Error as error:
        raise UserError(f"{name}, row {number}: {error}. Check its double quotes.") from None


def _split_csv(lines: Sequence[str], separator: str) -> Iterator[tuple[list[str], int]]:
    # The csv module would end a row at a lone CR.
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    lines_read = 0
    for cells in reader:
        yield cells, reader.line_num - lines_read
        lines_read = reader.line_num


def _quotes_its_cells(lines: Sequence[str], width: int, has_quoted_header: bool) -> bool:
    """Spreadsheets quote the cells of a TSV file, but in a corpus a quotation mark is just text.

    A program quotes either all text, or only the cells that need it.
    """
    row, quotes = "", 0
    has_needed_quotes = has_needless_quotes = has_bare_text = False
    for line in lines:
        row, quotes = f"{row}{line}\n", quotes + line.count('"')
        # With an odd number of quotation marks, a cell goes on in the next line.
        if quotes % 2:
            if len(row) > MAX_LINE_CHARACTERS:
                return False
            continue
        cells, end = [], 0
        while cell := _TSV_CELL.match(row, end):
            cells.append(cell)
            end = cell.end()
        quoted = [cell[1] for cell in cells if cell[1] is not None]
        is_whole_unquoted = all(own.count("\t") == width - 1 for own in row[:-1].split("\n"))
        # A cell with both a tab and a line break is likelier to be two stray quotation marks.
        is_odd = len(cells) != width or any("\t" in text and "\n" in text for text in quoted)
        if end < len(row) or (quoted and is_odd and is_whole_unquoted):
            return False
        has_needed_quotes |= any(re.search(r'["\t\n\r]', text) for text in quoted)
        has_needless_quotes |= any(re.fullmatch(r"[^,;]+", text) for text in quoted)
        has_bare_text |= any(c[1] is None and any(map(str.isalpha, c[0])) for c in cells)
        row = ""
    is_text = has_needless_quotes and has_bare_text and not (has_needed_quotes or has_quoted_header)
    return not (row or is_text)
