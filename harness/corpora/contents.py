"""What a split holds, and reading that from its files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from harness.config.manifest import Manifest, Part
from harness.controls.measurer import ControlMeasurer
from harness.corpora import demo, readers
from harness.corpora.examples import Example, Row, training_pairs
from harness.corpora.filters import select_pairs
from harness.corpora.published import take_listed
from harness.disk import DiskList
from harness.text import treebank
from harness.text.chain import Annotated
from harness.text.lines import squeeze


@dataclass
class Contents:
    examples: Sequence[Example[str]] = ()
    # What came in further columns: a sentence's grade, and an aligner's score for a pair.
    grades: dict[str, float] = field(default_factory=dict)
    alignments: dict[frozenset[str], float] = field(default_factory=dict)
    # The counts of each manifest's filters, in the order in which they ran.
    cleanings: list[dict[str, Any]] = field(default_factory=list)
    # In a smoke test: about how many examples there would be at full size.
    full_size: int | None = None

    def take_rows(self, rows: Iterable[Row], is_treebank: bool) -> Iterator[Example[str]]:
        """The rows' examples as ordinary text. Their other columns are kept here."""

        def plain(line: str) -> str:
            return treebank.to_plain(squeeze(line)) if is_treebank else squeeze(line)

        for row in rows:
            example = Example(plain(row.example.source), tuple(map(plain, row.example.references)))
            self.grades |= {plain(text): grade for text, grade in row.grades.items()}
            if row.alignment is not None:
                self.alignments[frozenset((example.source, example.references[0]))] = row.alignment
            yield example

    def take(self, other: "Contents", part: Part) -> Iterator[Example[str]]:
        """The examples of an included split, with its other columns and its counts kept here."""
        self.grades |= other.grades
        self.alignments |= other.alignments
        self.cleanings += other.cleanings
        return self.take_rows(_narrow(map(Row, other.examples), part), is_treebank=False)

    def clean(self, name: str, manifest: Manifest, sample: int | None) -> float:
        """Apply a manifest's filters, which leave an example for each pair.

        Gives the examples that come out for each that goes in, as far as a sample shows.
        """
        assert manifest.language
        measurer = ControlMeasurer(manifest.language)
        measurer.remember("grade", self.grades)
        texts = training_pairs(self.examples, swapped=False)
        pairs = ((Annotated(source, []), Annotated(target, [])) for source, target in texts)
        selection = select_pairs(pairs, manifest.filters, measurer, self.alignments, sample=sample)
        passing = len(selection.pairs) + selection.removed.get("not_sampled", 0)
        share = passing / len(self.examples)
        self.examples = DiskList(Example(s.text, (t.text,)) for s, t in selection.pairs)
        self.cleanings.append({"corpus": name, **selection.counts()})
        return share


def read_part(part: Part, paths: Sequence[Path], role: str, encoding: str) -> Iterator[Row]:
    """`paths` are those of the part's files."""
    rows: Iterator[Row]
    if part.generate:
        rows = map(Row, demo.generate(part.generate, role))
    elif part.pairs:
        rows = readers.READERS[part.format](paths[0], encoding)
    else:
        references = paths[1 : 1 + len(part.references)]
        rows = map(Row, readers.read_parallel(paths[0], references, encoding))
    if part.ids:
        rows = take_listed(rows, paths[-1], part.id_prefix)
    return _narrow(rows, part)


def _narrow(rows: Iterator[Row], part: Part) -> Iterator[Row]:
    rows = islice(rows, 0, part.first, part.every)
    return (swapped for row in rows for swapped in row.swapped()) if part.swap else rows
