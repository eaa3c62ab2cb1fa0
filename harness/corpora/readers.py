"""The layouts in which corpora come."""

import json
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from harness.corpora import benchmarks, paraphrases
from harness.corpora.columns import Cells, with_columns
from harness.corpora.examples import Example, Row
from harness.disk import DiskList
from harness.errors import UserError
from harness.text.lines import read_aligned, read_lines
from harness.text.tables import Table, column_name, fit_rows, read_table, split_rows

log = logging.getLogger(__name__)

Examples = Iterator[Example[str]]

_SOURCE_COLUMN = re.compile(r"source|src|input|input:source")
_TARGET_COLUMN = re.compile(r"(target|tgt|output|output:output|reference|ref)s?_?[0-9]*")
# OneStopEnglish kept only the low byte of its typographic marks and combining accents.
_LOW_BYTES = str.maketrans({"\x19": "’", "\x1d": "”", "\x13": "–"} | dict.fromkeys("\1\2\3\b"))


def read_parallel(source: Path, references: Sequence[Path], encoding: str) -> Examples:
    for text, *rewrites in zip(*read_aligned([source, *references], encoding), strict=True):
        yield Example(text, tuple(rewrites))


def read_pairs(path: Path, encoding: str) -> Iterator[Row]:
    """A TSV, CSV, XLSX or JSON Lines file with a source and one or more targets in each row."""
    is_json = path.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson", ".json"))
    return with_columns((_read_json_lines if is_json else _read_table)(path, encoding), path)


def _read_table(path: Path, encoding: str) -> Iterator[Cells]:
    table = read_table(path, _names_both_sides, encoding) or _headless(path, encoding)
    source, targets = _sides(table.columns)
    _announce(path, [table.columns[column] for column in (*source, *targets)])
    # pandas writes its index under no name.
    columns = [table.columns[0] or "id", *table.columns[1:]]
    for number, cells in table.rows:
        example = Example(cells[source[0]], tuple(cells[target] for target in targets))
        yield Cells(number, example, dict(zip(columns, cells, strict=True)))


def _sides(columns: Sequence[str]) -> tuple[list[int], list[int]]:
    return (
        [index for index, name in enumerate(columns) if _SOURCE_COLUMN.fullmatch(name)],
        [index for index, name in enumerate(columns) if _TARGET_COLUMN.fullmatch(name)],
    )


def _announce(path: Path, names: Sequence[str]) -> None:
    source, *targets = names
    if len(targets) > 1 and {"ref", "reference"} & set(targets):
        raise UserError(
            f"{path}: beside other targets, a column named ref or reference could as well hold "
            "ids. Number it if it holds rewrites, as in ref_1, or else rename it."
        )
    log.info("%9s%s: from '%s' to '%s'", "", path.name, source, "', '".join(targets))


def _names_both_sides(columns: Sequence[str]) -> bool:
    source, targets = _sides(columns)
    return len(source) == 1 and bool(targets)


def _headless(path: Path, encoding: str) -> Table:
    """Two columns between tabs need no header, unless the first row could be one."""
    lines = DiskList(() if path.suffix.lower() == ".xlsx" else read_lines(path, encoding))
    first_line = next(filter(str.strip, lines), "")
    cells = first_line.strip().split("\t")
    if len(cells) != 2 or all(len(cell.split()) <= 2 for cell in cells):
        raise UserError(
            f"{path}: cannot tell which column is the input from '{first_line[:80]}'. "
            "Start the file with a header that names one 'source' column and a 'target' column."
        )
    log.warning("%s names no 'source' and 'target', so its first row is read as a pair.", path)
    rows = split_rows(path, lines, "\t")
    return fit_rows(path, ["source", "target"], rows)


def _read_json_lines(path: Path, encoding: str) -> Iterator[Cells]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            row = {key: value for key, value in json.loads(line).items() if value is not None}
            values = list(row.values())
            (source,), targets = _sides([key.strip().lower() for key in row])
            listed = [values[t] if isinstance(values[t], list) else [values[t]] for t in targets]
            texts = [values[source], *(text for texts in listed for text in texts)]
            # Encoding refuses what is not text, and half of a surrogate pair.
            text, first, *others = (text.encode().decode() for text in texts)
        except (ValueError, AttributeError):
            raise UserError(
                f"{path}, line {number}: each line must be one JSON object with a text under "
                "'source', and a text or a list of texts under 'target'."
            ) from None
        cells = {column_name(key): str(value) for key, value in row.items()}
        yield Cells(number, Example(text, (first, *others)), cells)


def _read_grouped(path: Path, encoding: str) -> Iterator[Row]:
    """A table with a row for each reference: rows with one source become one example."""
    groups: dict[str, list[Row]] = {}
    for row in read_pairs(path, encoding):
        groups.setdefault(row.example.source, []).append(row)
    for source, rows in groups.items():
        references = dict.fromkeys(text for row in rows for text in row.example.references)
        grades = {text: grade for row in rows for text, grade in row.grades.items()}
        yield Row(Example(source, tuple(references)), grades=grades)


def _read_parlai(path: Path, encoding: str) -> Examples:
    for source, target in _matches(path, encoding, r"text:(.*)\tlabels:(.*)\tepisode_done:True"):
        yield Example(source, (target,))


def _read_wikisplit(path: Path, encoding: str) -> Examples:
    for fused, first, second in _matches(path, encoding, r"(.*)\t(.*) <::::> (.*)"):
        # Its tokeniser set every hyphen apart.
        yield Example(fused.replace(" - ", "-"), (f"{first} {second}".replace(" - ", "-"),))


def _read_onestopenglish(path: Path, encoding: str) -> Examples:
    lines = filter(str.strip, read_lines(path, encoding))
    for is_rule, group in groupby(lines, key=lambda line: set(line.strip()) == {"*"}):
        pair = [line.translate(_LOW_BYTES) for line in group]
        if not is_rule:
            if len(pair) != 2:
                raise UserError(f"{path}: expected two lines between rules, at '{pair[0][:60]}'.")
            yield Example(pair[0], (pair[1],))


def _matches(path: Path, encoding: str, layout: str) -> Iterator[tuple[str, ...]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if match := re.fullmatch(layout, line):
            yield match.groups()
        elif line.strip():
            raise UserError(f"{path}, line {number} does not fit the manifest's 'format'.")


def _bare(read: Callable[[Path, str], Examples]) -> Callable[[Path, str], Iterator[Row]]:
    return lambda path, encoding: map(Row, read(path, encoding))


READERS: dict[str, Callable[[Path, str], Iterator[Row]]] = {
    "table": read_pairs,
    "grouped_table": _read_grouped,
    "parlai": _bare(_read_parlai),
    "wikisplit": _bare(_read_wikisplit),
    "onestopenglish": _bare(_read_onestopenglish),
    "paraphraser": paraphrases.read_paraphraser,
    "paraphraser_plus": paraphrases.read_paraphraser_plus,
    "opusparcus": paraphrases.read_opusparcus,
    "tsar": benchmarks.read_tsar,
    "wikiauto_sentences": benchmarks.read_wikiauto_sentences,
    "wikiauto_documents": benchmarks.read_wikiauto_documents,
    "bless_examples": benchmarks.read_bless_examples,
}
