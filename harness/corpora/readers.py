"""Reads one part of a corpus, with the reader that its manifest's `format` names."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from pathlib import Path

from harness.config.manifest import Part
from harness.corpora import benchmarks, demo, paraphrases
from harness.corpora.examples import Entry, Example
from harness.corpora.pairs import read_grouped, read_pairs
from harness.corpora.published_splits import take_listed
from harness.documents.files import open_document
from harness.formats.columns import Columns
from harness.formats.layouts import layout_of
from harness.formats.lines import LINES_SAMPLED, read_aligned, read_lines
from harness.support.errors import UserError
from harness.text.unicode import composed

# OneStopEnglish kept only the low byte of its typographic marks and combining accents.
_LOW_BYTES = str.maketrans({"\x19": "’", "\x1d": "”", "\x13": "–"} | dict.fromkeys("\1\2\3\b"))


def read_part(part: Part, paths: Sequence[Path], role: str, encoding: str) -> Iterator[Entry]:
    """Reads the part from `paths`, which are where its `files` were found."""
    entries: Iterator[Entry]
    if part.generate:
        entries = map(Entry, demo.generate(part.generate, role))
    elif part.format == "document":
        entries = _read_document(paths[0], encoding)
    elif part.format == "plaba":
        entries = benchmarks.read_plaba(paths[0], encoding, role)
    elif columns := columns_of(part):
        entries = TABLE_READERS[part.format](paths[0], encoding, columns)
    elif part.pairs:
        entries = READERS[part.format](paths[0], encoding)
    else:
        references = paths[1 : 1 + len(part.references)]
        entries = map(Entry, read_parallel(paths[0], references, encoding))
    if part.ids:
        entries = take_listed(entries, paths[-1], part.id_prefix)
    return select_entries(entries, part)


def select_entries(entries: Iterator[Entry], part: Part) -> Iterator[Entry]:
    """Applies the part's `first`, `every` and `swap`."""
    entries = islice(entries, 0, part.first, part.every)
    return (swapped for entry in entries for swapped in entry.swapped()) if part.swap else entries


def columns_of(part: Part) -> Columns | None:
    """Gives the columns that the part names, or None if it is not a table of pairs."""
    if not (part.pairs and part.format in TABLE_READERS):
        return None
    return Columns(part.source_column, part.target_column, with_items=part.format == "test_table")


def read_parallel(
    source: Path, references: Sequence[Path], encoding: str
) -> Iterator[Example[str]]:
    """Reads plain files that match line for line."""
    files = read_aligned([source, *references], encoding)
    for path, lines in zip([source, *references], files, strict=True):
        check_plain_lines(path, lines)
    for text, *rewrites in zip(*files, strict=True):
        yield Example(text, tuple(rewrites))


def check_plain_lines(path: Path, lines: Iterable[str]) -> None:
    if layout := layout_of(list(islice(lines, LINES_SAMPLED))):
        raise UserError(
            f"{path} holds {layout}, not plain lines of text. Put one text on each line. For a "
            "table or JSON, `run` takes --pairs, and `evaluate` takes it as --source."
        )


def _read_document(path: Path, encoding: str) -> Iterator[Entry]:
    """Reads the paragraphs of prose, without their markup, as sources that have no targets."""
    for block in chain.from_iterable(open_document(path, encoding).batches()):
        if block.has_sentences:
            yield Entry(Example(composed(block.text), ()))


def _read_parlai(path: Path, encoding: str) -> Iterator[Entry]:
    for source, target in _matches(path, encoding, r"text:(.*)\tlabels:(.*)\tepisode_done:True"):
        yield Entry.pair(source, target)


def _read_wikisplit(path: Path, encoding: str) -> Iterator[Entry]:
    for fused, first, second in _matches(path, encoding, r"(.*)\t(.*) <::::> (.*)"):
        # Its tokeniser set every hyphen apart.
        yield Entry.pair(fused.replace(" - ", "-"), f"{first} {second}".replace(" - ", "-"))


def _read_onestopenglish(path: Path, encoding: str) -> Iterator[Entry]:
    lines = filter(str.strip, read_lines(path, encoding))
    for is_rule, group in groupby(lines, key=lambda line: set(line.strip()) == {"*"}):
        pair = [line.translate(_LOW_BYTES) for line in islice(group, 3)]
        if not is_rule:
            if len(pair) != 2:
                raise UserError(
                    f"{path}: expected two lines between rows of asterisks, at '{pair[0][:60]}'."
                )
            yield Entry.pair(pair[0], pair[1])


def _matches(path: Path, encoding: str, layout: str) -> Iterator[tuple[str, ...]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if match := re.fullmatch(layout, line):
            yield match.groups()
        elif line.strip():
            raise UserError(f"{path}, line {number} does not fit the manifest's 'format'.")


# The formats whose columns can be named.
TABLE_READERS = {"table": read_pairs, "grouped_table": read_grouped, "test_table": read_pairs}
READERS: dict[str, Callable[[Path, str], Iterator[Entry]]] = {
    **TABLE_READERS,
    "parlai": _read_parlai,
    "wikisplit": _read_wikisplit,
    "onestopenglish": _read_onestopenglish,
    "paraphraser": paraphrases.read_paraphraser,
    "paraphraser_plus": paraphrases.read_paraphraser_plus,
    "opusparcus": paraphrases.read_opusparcus,
    "tsar": benchmarks.read_tsar,
    "wikiauto_sentences": benchmarks.read_wikiauto_sentences,
    "wikiauto_documents": benchmarks.read_wikiauto_documents,
    "bless_examples": benchmarks.read_bless_examples,
}
