"""Finds the texts that were rated: in the file beside a study's key, or in the ratings' files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.config.manifest import Direction
from harness.config.records import StoredRecord
from harness.human.ratings import Output, Ratings
from harness.scoring.scorer import TestSet
from harness.support.errors import UserError
from harness.text.unicode import composed, squeeze

TEXTS_FILE = "texts.json"


class Item(StoredRecord):
    source: str
    references: tuple[str, ...] = ()
    level: str | None = None
    # By system, as it was written, before its formatting was disguised.
    outputs: dict[str, str]


class StudyTexts(StoredRecord):
    language: str
    direction: Direction | None
    # By the item's number.
    items: dict[str, Item]

    @classmethod
    def of(
        cls, test_set: TestSet, systems: Mapping[str, Sequence[str]], sampled: Sequence[int]
    ) -> "StudyTexts":
        items = {
            str(number): Item(
                source=test_set.sources[number - 1],
                references=test_set.references[number - 1],
                level=test_set.levels[number - 1] if test_set.levels else None,
                outputs={name: outputs[number - 1] for name, outputs in systems.items()},
            )
            for number in sampled
        }
        return cls(language=test_set.language, direction=test_set.direction, items=items)


class RatedTexts(NamedTuple):
    """A test set with a line for each rated output, and those outputs."""

    test_set: TestSet
    outputs: Sequence[str]


def rated_texts(
    rated: Sequence[Output], ratings: Ratings, key: Path | None, language: str | None
) -> RatedTexts:
    """Reads the study's own texts if there is a key, since its sheets show disguised ones."""
    if key:
        study = _beside(key)
        items = [study.items.get(item) for item, _ in rated]
    else:
        study = StudyTexts(language="en", direction=None, items={})
        items = [_in_sheets(ratings, output) for output in rated]
    found, outputs = [], []
    for (number, system), item in zip(rated, items, strict=True):
        if not (item and system in item.outputs):
            raise UserError(
                f"{TEXTS_FILE} has no output of {system} for item {number}. Use the one that was "
                "exported with this key."
            )
        found.append(item)
        outputs.append(item.outputs[system])
    test_set = TestSet(
        "the rated outputs",
        language or study.language,
        [item.source for item in found],
        [item.references for item in found],
        direction=study.direction or ratings.rubric.direction,
    )
    return RatedTexts(test_set.with_items(("", item.level) for item in found), outputs)


def with_references(texts: RatedTexts, given: TestSet, takes_language: bool) -> RatedTexts:
    """Takes each rated input's references from a test set that has that input."""
    known: dict[str, set[tuple[str, ...]]] = {}
    for source, own in zip(given.sources, given.references, strict=True):
        known.setdefault(squeeze(composed(source)), set()).add(own)
    references: list[tuple[str, ...]] = []
    for source in texts.test_set.sources:
        found = known.get(squeeze(composed(source)), set())
        if len(found) != 1:
            where = "has several sets of references in" if found else "is not in"
            raise UserError(
                f"The rated input '{source[:60]}' {where} {given.title}. Name a test set that has "
                "each rated input once."
            )
        references += found
    language = (given if takes_language else texts.test_set).language
    test_set = replace(texts.test_set, references=references, language=language)
    return texts._replace(test_set=test_set)


def _beside(key: Path) -> StudyTexts:
    remedy = "Give the study's `human export` again with a new folder, and use that folder's key."
    if not (path := key.with_name(TEXTS_FILE)).is_file():
        raise UserError(f"The metrics need the rated texts, and there is no {path}. {remedy}")
    try:
        return StudyTexts.load(path)
    except ValueError:
        raise UserError(f"{path} is damaged. {remedy}") from None


def _in_sheets(ratings: Ratings, rated: Output) -> Item:
    item, system = rated
    if not (shown := ratings.texts.get(rated)):
        raise UserError(
            "The metrics need the rated texts. Add the study's --key, or name the files' columns "
            "of texts, as in --column source=Original --column output=Rewrite."
        )
    if len(shown) > 1:
        raise UserError(
            f"The rows of {system} for item {item} hold different texts. Give each input an item "
            "number of its own."
        )
    ((source, output),) = shown
    return Item(source=source, outputs={system: output})
