"""The `corpus` stage: one split of a corpus, read from its files and stored as ordinary text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from harness.corpora.catalogue import Split
from harness.corpora.contents import Contents
from harness.corpora.examples import Example, Item
from harness.store.stage import Stage
from harness.support.disk import DiskList
from harness.support.files import read_json, read_json_lines, write_json, write_json_lines

# Each row is a source followed by its references.
EXAMPLES_FILE = "examples.jsonl"
COLUMNS_FILE = "columns.json"


@dataclass(frozen=True, eq=False)
class ReadCorpus(Stage):
    kind, version = "corpus", 2

    split: Split

    @cached_property
    def whole(self) -> "ReadCorpus | None":
        """The training split's stage, if this split is drawn from it."""
        return ReadCorpus(self.workspace, self.split.cut_from) if self.split.cut_from else None

    @property
    def subject(self) -> str:
        return self.split.name

    def settings(self) -> object:
        split = self.split
        return [split.role, split.cut_seed] if split.cut_from else split.identity(self.workspace)

    def inputs(self) -> list[Stage]:
        return [self.whole] if self.whole else []

    def build(self, work_dir: Path) -> None:
        if self.whole:
            examples = DiskList(self.whole.examples())
            contents = self.split.cut(replace(self.whole.columns(), examples=examples))
        else:
            contents = self.split.read(self.workspace)
        write_contents(work_dir, contents)

    def examples(self) -> Iterator[Example[str]]:
        return read_examples(self.folder)

    def items(self, swapped: bool) -> list[Item]:
        """Gives each example's id and target level, which are blank where it has none."""
        return self.columns().evaluation_items(sum(1 for _ in self.examples()), swapped)

    def columns(self) -> Contents:
        return read_columns(self.folder)


def write_contents(folder: Path, contents: Contents) -> None:
    rows = ([source, *references] for source, references in contents.examples)
    write_json_lines(folder / EXAMPLES_FILE, rows)
    columns = {
        "grades": contents.grades,
        "alignments": [[sorted(pair), score] for pair, score in contents.alignments.items()],
        "cleanings": contents.cleanings,
        "full_size": contents.full_size,
        "items": [[position, *item] for position, item in contents.items.items()],
    }
    write_json(folder / COLUMNS_FILE, columns)


def read_examples(folder: Path) -> Iterator[Example[str]]:
    return (Example(row[0], tuple(row[1:])) for row in read_json_lines(folder / EXAMPLES_FILE))


def read_columns(folder: Path) -> Contents:
    """Reads what came with the examples, such as CEFR grades, but not the examples."""
    columns = read_json(folder / COLUMNS_FILE)
    alignments = {frozenset(pair): score for pair, score in columns["alignments"]}
    grades, cleanings = columns["grades"], columns["cleanings"]
    items = {position: Item(*item) for position, *item in columns.get("items", ())}
    return Contents((), grades, alignments, cleanings, columns.get("full_size"), items)
