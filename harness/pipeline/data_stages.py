"""The stages that read and annotate a split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import starmap
from pathlib import Path

from harness.config.schema import Masking, Parsing
from harness.controls.meter import FROM_A_PARSER, Meter, Property
from harness.corpora.archive import Archive
from harness.corpora.catalogue import Split
from harness.corpora.contents import Contents
from harness.corpora.examples import Example, evaluation_examples
from harness.files import (
    json_line,
    read_json,
    read_json_lines,
    write_json,
    write_json_lines,
    write_lines,
)
from harness.pipeline.store import Stage, Store
from harness.progress import in_batches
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
        shared = cache(Mention)  # A large corpus has millions, and few that differ.
        for row in read_json_lines(self.store.folder(self.annotate) / EXAMPLES_FILE):
            source, *others = (
                Annotated(text, tuple(starmap(shared, found))) for text, found in row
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
        return read_contents(self.store.folder(self.corpus)).grades


def read_examples(folder: Path) -> list[Example[str]]:
    return [Example(row[0], tuple(row[1:])) for row in read_json_lines(folder / EXAMPLES_FILE)]


def read_contents(folder: Path) -> Contents:
    columns = read_json(folder / COLUMNS_FILE)
    alignments = {frozenset(pair): score for pair, score in columns["alignments"]}
    return Contents(read_examples(folder), columns["grades"], alignments, columns["cleanings"])


def corpus_stage(store: Store, split: Split, archive: Archive, whole: Stage | None) -> Stage:
    """`whole` is the stage of the split that this one is cut from, if it is."""

    def build(workspace: Path) -> None:
        contents = split.cut(read_contents(store.folder(whole))) if whole else split.read(archive)
        rows = ([source, *references] for source, references in contents.examples)
        write_json_lines(workspace / EXAMPLES_FILE, rows)
        columns = {
            "grades": contents.grades,
            "alignments": [[sorted(pair), score] for pair, score in contents.alignments.items()],
            "cleanings": contents.cleanings,
        }
        write_json(workspace / COLUMNS_FILE, columns)

    if whole:
        return Stage("corpus", 2, [split.role, split.cut_seed], [whole], build, split.name)
    return Stage("corpus", 2, split.identity(archive), [], build, split.name)


def annotate_stage(store: Store, corpus: Stage, masking: Masking, language: str) -> Stage:
    def build(workspace: Path) -> None:
        find_mentions = MentionFinder(masking, language)

        def annotate(batch: Sequence[Example[str]]) -> list[str]:
            texts = _sentences(batch)
            found = dict(zip(texts, find_mentions(texts), strict=True))
            rows = ([(text, found[text]) for text in (e.source, *e.references)] for e in batch)
            return list(map(json_line, rows))

        examples = read_examples(store.folder(corpus))
        # The other annotators have threads of their own.
        is_plain = masking.annotator in ("rules", "none")
        rows = in_batches("annotate", annotate, examples, 500, on_every_core=is_plain)
        write_lines(workspace / EXAMPLES_FILE, rows)

    # Where patterns overlap their order matters, and a key ignores the order of a mapping.
    settings = masking.plain() | {"patterns": list(masking.patterns.items()), "language": language}
    return Stage("annotate", 1, settings, [corpus], build, f"{corpus.subject}, {masking.annotator}")


def property_stage(
    store: Store, corpus: Stage, name: Property, parsing: Parsing, language: str
) -> Stage:
    """One property of every sentence, apart from the others so that experiments share it."""

    def build(workspace: Path) -> None:
        sentences = _sentences(read_examples(store.folder(corpus)))
        values = in_batches(name, partial(Meter(language, parsing).look_up, name), sentences)
        write_json_lines(workspace / VALUES_FILE, zip(sentences, values, strict=True))

    parser = parsing.plain() if name in FROM_A_PARSER else None
    settings = {"property": name, "parser": parser, "language": language}
    return Stage("annotate", 1, settings, [corpus], build, f"{corpus.subject}, {name}")


def _sentences(examples: Sequence[Example[str]]) -> list[str]:
    return list(dict.fromkeys(text for e in examples for text in (e.source, *e.references)))
