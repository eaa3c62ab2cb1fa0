"""Reads the files of TSAR 2025, Wiki-Auto, Med-EASi and PLABA, which have layouts of their own."""

import ast
import json
from collections.abc import Iterator
from pathlib import Path

from harness.corpora.examples import Entry, Example, Item, checked_level
from harness.formats.lines import read_lines
from harness.formats.records import read_columns
from harness.support.errors import UserError
from harness.support.memory import MemoryBudget

# Wiki-Auto's other labels mark sentences that were copied or deleted.
REWRITING_LABELS = ("rephrase", "ssplit", "dsplit")
# By the last digit of its number, the split that a question of PLABA goes to, if not to training.
PLABA_SPLITS = {"0": "test", "5": "valid"}


def read_tsar(path: Path, encoding: str) -> Iterator[Entry]:
    """Reads paragraphs, each with an id, a target CEFR level and one reference."""
    columns = ("text_id", "original", "target_cefr", "reference")
    for record in read_columns(path, columns, encoding):
        name, source, level, reference = map(record.text, columns)
        yield Entry.pair(source, reference, item=Item(name, checked_level(level, record.place)))


def read_wikiauto_sentences(path: Path, encoding: str) -> Iterator[Entry]:
    """Reads the sentences that were rewritten. The parts of a split sentence are one target."""
    for record in read_columns(path, ("complex", "label", "simple"), encoding):
        if record.cell("label") in REWRITING_LABELS:
            try:
                target = " ".join(ast.literal_eval(record.cell("simple")))
            except (SyntaxError, TypeError, ValueError):
                raise UserError(
                    f"{record.place}: 'simple' must be a list, as in ['One.']."
                ) from None
            yield Entry.pair(record.cell("complex"), target)


def read_wikiauto_documents(path: Path, encoding: str) -> Iterator[Entry]:
    """Reads whole documents, without the marks between their sentences."""
    for record in read_columns(path, ("pair_id", "complex", "simple"), encoding):
        source, target = (record.cell(side).replace(" <s> ", " ") for side in ("complex", "simple"))
        yield Entry.pair(source, target, item=Item(record.cell("pair_id")))


def read_plaba(path: Path, encoding: str, role: str) -> Iterator[Entry]:
    """Reads the sentences of one split's questions, since a question's abstracts are much alike."""
    try:
        for number, question in json.loads("\n".join(read_lines(path, encoding))).items():
            if PLABA_SPLITS.get(number[-1], "train") != role:
                continue
            for pmid in (key for key in question if not key.startswith("question")):
                adaptations = question[pmid]["adaptations"].values()
                for line, source in question[pmid]["abstract"].items():
                    # An adaptation may leave a sentence out.
                    if texts := [a[line] for a in adaptations if a.get(line, "").strip()]:
                        item = Item(f"{number}-{pmid}-{line}")
                        yield Entry(Example(source, tuple(texts)), item=item)
    except (ValueError, KeyError, AttributeError, TypeError):
        raise UserError(f"{path} does not have the layout of PLABA's data.json.") from None


def read_bless_examples(path: Path, encoding: str) -> Iterator[Entry]:
    """Reads the distinct examples in BLESS's prompts, which were drawn from a validation set."""
    pairs, budget = set(), MemoryBudget(path)
    for record in read_columns(path, ["input_prompt"], encoding):
        # The instruction comes before the examples, and the test input after them.
        for example in record.text("input_prompt").split("\n\nComplex: ")[1:-1]:
            source, label, target = example.partition("\nSimple: ")
            if not label:
                raise UserError(f"{record.place}: an example in the prompt has no 'Simple:' line.")
            pairs.add(budget.hold((source, target)))
    return (Entry.pair(source, target) for source, target in sorted(pairs))
