"""The stages that read and annotate a split."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

from harness.config.schema import Masking, Parsing
from harness.controls.meter import FROM_A_PARSER, Meter, Property
from harness.corpora.archive import Archive
from harness.corpora.catalogue import Split
from harness.corpora.contents import Contents
from harness.corpora.examples import Example, evaluation_examples
from harness.disk import DiskList, distinct
from harness.files import (
    read_json,
    read_json_lines,
    write_json,
    write_json_lines,
)
from harness.pipeline.chunks import Annotate, annotate_file
from harness.pipeline.store import Stage, Store
from harness.text.chain import Annotated, MentionFinder
from harness.text.masking import Mention

EXAMPLES_FILE = "examples.jsonl"
COLUMNS_FILE = "columns.json"
VALUES_FILE = "values.jsonl"


@dataclass(frozen=True)
class AnnotatedSplit:
    """A split's stages, and whether the experiment turns it round."""

    store: Store
    corpus: Stage
    annotate: Stage
    turned: bool
    language: str

    def annotated(self) -> Iterator[Example[Annotated]]:
        """Facing the way that the corpus does."""
        for row in read_json_lines(self.store.folder(self.annotate) / EXAMPLES_FILE):
            source, *others = (
                Annotated(text, tuple(starmap(Mention, found))) for text, found in row
            )
            yield Example(source, tuple(others))

    def examples(self) -> list[Example[Annotated]]:
        return evaluation_examples(self.annotated(), self.turned)

    def sample(self, size: int) -> list[Example[Annotated]]:
        """Evenly spaced, since test sets are often sorted."""
        examples = [example for example in self.examples() if example.source.text]
        size = min(size, len(examples))
        return [examples[number * len(examples) // size] for number in range(size)]

    def grades(self) -> dict[str, float]:
        """Those that came with the corpus, which take the place of our grader's."""
        return read_columns(self.store.folder(self.corpus)).grades


def read_examples(folder: Path) -> Iterator[Example[str]]:
    return (Example(row[0], tuple(row[1:])) for row in read_json_lines(folder / EXAMPLES_FILE))


def read_columns(folder: Path) -> Contents:
    """All but the examples."""
    columns = read_json(folder / COLUMNS_FILE)
    alignments = {frozenset(pair): score for pair, score in columns["alignments"]}
    grades, cleanings = columns["grades"], columns["cleanings"]
    return Contents((), grades, alignments, cleanings, columns.get("full_size"))


def corpus_stage(store: Store, split: Split, archive: Archive, whole: Stage | None) -> Stage:
    """`whole` is the stage of the split that this one is cut from, if it is."""

    def build(workspace: Path) -> None:
        if whole:
            examples = DiskList(read_examples(store.folder(whole)))
            contents = split.cut(replace(read_columns(store.folder(whole)), examples=examples))
        else:
            contents = split.read(archive)
        rows = ([source, *references] for source, references in contents.examples)
        write_json_lines(workspace / EXAMPLES_FILE, rows)
        columns = {
            "grades": contents.grades,
            "alignments": [[sorted(pair), score] for pair, score in contents.alignments.items()],
            "cleanings": contents.cleanings,
            "full_size": contents.full_size,
        }
        write_json(workspace / COLUMNS_FILE, columns)

    if whole:
        return Stage("corpus", 2, [split.role, split.cut_seed], [whole], build, split.name)
    return Stage("corpus", 2, split.identity(archive), [], build, split.name)


def annotate_stage(store: Store, corpus: Stage, masking: Masking, language: str) -> Stage:
    def build(workspace: Path) -> None:
        source, load = store.folder(corpus) / EXAMPLES_FILE, partial(_masker, masking, language)
        toolkit = None if masking.annotator in ("rules", "none") else masking.annotator
        annotate_file(source, workspace / EXAMPLES_FILE, load, toolkit)

    # Where patterns overlap their order matters, and a key ignores the order of a mapping.
    settings = masking.plain() | {"patterns": list(masking.patterns.items()), "language": language}
    subject = f"{corpus.subject}, {masking.annotator}"
    return Stage("annotate", 1, settings, [corpus], build, subject, resumes=True)


def _masker(masking: Masking, language: str) -> Annotate:
    find_mentions = MentionFinder(masking, language, on_gpu=True)

    def annotate(rows: list[list[str]]) -> list[Any]:
        texts = list(dict.fromkeys(text for row in rows for text in row))
        found = dict(zip(texts, find_mentions(texts), strict=True))
        return [[(text, found[text]) for text in row] for row in rows]

    return annotate


def property_stage(
    store: Store, corpus: Stage, name: Property, parsing: Parsing, language: str
) -> Stage:
    """One property of every sentence, apart from the others so that experiments share it."""
    toolkit = parsing.annotator if name in FROM_A_PARSER else None

    def build(workspace: Path) -> None:
        rows = read_json_lines(store.folder(corpus) / EXAMPLES_FILE)
        texts = (text for row in rows for text in row)
        write_json_lines(sentences := workspace / "sentences.jsonl", distinct(texts))
        load = partial(_measurer, name, parsing, language)
        annotate_file(sentences, workspace / VALUES_FILE, load, toolkit)
        sentences.unlink()

    parser = parsing.plain() if name in FROM_A_PARSER else None
    settings = {"property": name, "parser": parser, "language": language}
    subject = f"{corpus.subject}, {name}"
    return Stage("annotate", 1, settings, [corpus], build, subject, resumes=True)


def _measurer(name: Property, parsing: Parsing, language: str) -> Annotate:
    meter = Meter(language, parsing, on_gpu=True)
    return lambda lines: list(zip(lines, meter.look_up(name, lines), strict=True))
