"""People's judgements of whether a simplification keeps its meaning, read from HARNESS_DATA.

Each set is split in two by source sentence: one half to choose on, and one to report.
"""

import random
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from harness.corpora.data_files import find_file
from harness.formats.records import read_columns
from harness.store.workspace import Workspace

Pair = tuple[str, str]
# Whether each output is sound.
Labels = dict[Pair, bool]

# The kinds of error in Wu and Arase (2025) that change the meaning.
ERRORS_OF_MEANING = ("Altered Meaning-L", "Altered Meaning-S", "Coreference", "Hallucination")
# Raters of meaning punish omissions too. An output of this share of its source's length has few.
FULL_LENGTH = 0.85
# An AUC does not depend on how many outputs are sound, so a sample of them is enough.
MOST_OF_A_KIND = 110


def marked_errors() -> Labels:
    rows = _rows("llm_judgements/simpa_errors.jsonl", ("source", "simple", "label"))
    labels: Labels = defaultdict(lambda: True)
    for row in rows:
        is_sound = not any(mark["annotation"] in ERRORS_OF_MEANING for mark in row["label"])
        labels[row["source"], row["simple"]] &= is_sound
    return labels


def simpeval() -> Labels:
    """Its systems are so good that hardly any output is rated under 50 of 100."""
    columns = ("input.original", "input.simplified", "answer.adequacy")
    rated = _mean_ratings("simpeval/simpDA_2022.csv", *columns)
    return {pair: rating >= 75 for pair, rating in rated.items()}


def simplicity_da() -> Labels:
    rated = _mean_ratings("simplicity_da/simplicity_DA.csv", "orig_sent", "simp_sent", "meaning")
    return {pair: rating >= 50 for pair, rating in rated.items()}


SETS: dict[str, Callable[[], Labels]] = {
    "SimPA errors": marked_errors,
    "SimpEval": simpeval,
    "Simplicity-DA": simplicity_da,
}


def judged(name: str, tuning: bool) -> Labels:
    """Draws from one half of a set. Of rated outputs, it takes only those that leave little out."""
    labels = {
        (source, output): is_sound
        for (source, output), is_sound in SETS[name]().items()
        if _is_for_tuning(source) == tuning
        and (name == "SimPA errors" or len(output) >= FULL_LENGTH * len(source))
    }
    shuffled = random.Random(1).sample(sorted(labels), len(labels))
    kinds = ([pair for pair in shuffled if labels[pair] == kind] for kind in (True, False))
    return {pair: labels[pair] for own in kinds for pair in own[:MOST_OF_A_KIND]}


def _is_for_tuning(source: str) -> bool:
    """Goes by the first letters, so a source is in the same half however a set tokenises it."""
    return zlib.crc32(re.sub(r"[^a-z]", "", source.lower())[:40].encode()) % 2 == 0


def _mean_ratings(file: str, source: str, output: str, rating: str) -> dict[Pair, float]:
    found = defaultdict(list)
    for row in _rows(file, (source, output, rating)):
        found[row[source], row[output]].append(float(row[rating]))
    return {pair: fmean(own) for pair, own in found.items()}


def _rows(file: str, columns: Sequence[str]) -> Iterator[Mapping[str, Any]]:
    if not (path := find_file(file, Workspace.open())):
        raise SystemExit(f"Set HARNESS_DATA to a folder with {file}.")
    return (record.fields for record in read_columns(path, columns))
