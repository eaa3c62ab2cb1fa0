"""Reading the sheets that raters send back."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from harness.errors import UserError
from harness.human.rubrics import EMBELLISHMENT, IDENTITY_COLUMNS, RUBRICS, Rubric
from harness.human.study import CODE_LENGTH, CODE_LETTERS
from harness.text.lines import squeeze
from harness.text.tables import read_table

PROPER_SOURCE = 2

_CODE = re.compile(f"[{CODE_LETTERS}]{{{CODE_LENGTH}}}", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")


class Rating(NamedTuple):
    item: str
    system: str
    rater: str
    # The scores are in the order of the rubric's questions. None is an unanswered question.
    scores: tuple[int | None, ...]

    def has_improper_source(self, rubric: Rubric) -> bool:
        """Only the embellishment rubric asks about the source, in its first question."""
        return rubric is EMBELLISHMENT and self.scores[0] not in (None, PROPER_SOURCE)

    def is_complete(self, rubric: Rubric) -> bool:
        """A rater who finds the source improper may leave the other questions unanswered."""
        return None not in self.scores or self.has_improper_source(rubric)


class Ratings(NamedTuple):
    complete: list[Rating]
    unrated: int
    repeated: int
    rubric: Rubric


def read_ratings(paths: Sequence[Path], key_path: Path | None, encoding: str = "utf-8") -> Ratings:
    """Reads the returned files. Their columns show which rubric the raters were given."""
    key, rubric = _read_key(key_path) if key_path else None, _shared_rubric(paths, encoding)
    spellings: dict[str, str] = {}
    complete: dict[tuple[str, ...], tuple[Rating, str]] = {}
    incomplete, repeated = set(), 0
    for path in paths:
        for place, cells in _rows(path, rubric.columns, encoding):
            item, system, rater = _identity(cells, place)
            system = _unblind(item, system, key, place)
            system = spellings.setdefault(system.casefold(), system)
            scores = tuple(_score(cells, column, rubric, place) for column in rubric.questions)
            rating = Rating(item, system, rater, scores)
            if not rating.is_complete(rubric):
                incomplete.add(rating[:3])
                continue
            earlier, earlier_place = complete.setdefault(rating[:3], (rating, place))
            if earlier != rating:
                raise UserError(
                    f"{place}: {rater} rated this output of item {item} differently in "
                    f"{earlier_place}. Keep one of the two."
                )
            repeated += earlier is not rating
    if not complete:
        raise UserError(f"No row is fully rated in {', '.join(map(str, paths))}.")
    ratings = [rating for rating, _ in complete.values()]
    return Ratings(ratings, len(incomplete - complete.keys()), repeated, rubric)


def _shared_rubric(paths: Sequence[Path], encoding: str) -> Rubric:
    (first, rubric), *others = ((path, _rubric_of(path, encoding)) for path in paths)
    for path, other in others:
        if other and rubric and other is not rubric:
            raise UserError(
                f"{first} rates {', '.join(rubric.questions)}, but {path} rates "
                f"{', '.join(other.questions)}. Score the two studies separately."
            )
    return rubric or EMBELLISHMENT


def _rubric_of(path: Path, encoding: str) -> Rubric | None:
    """Finds the rubric that best matches the file's header, or None if there is no such header."""

    def share_named(rubric: Rubric, columns: Sequence[str]) -> float:
        return len(rubric.questions.keys() & set(columns)) / len(rubric.questions)

    def is_header(columns: Sequence[str]) -> bool:
        return any(share_named(rubric, columns) > 0.5 for rubric in RUBRICS.values())

    table = read_table(path, is_header, encoding)
    return max(RUBRICS.values(), key=lambda r: share_named(r, table.columns)) if table else None


def _rows(
    path: Path, columns: Sequence[str], encoding: str
) -> Iterator[tuple[str, dict[str, str]]]:
    table = read_table(
        path, lambda found: 2 * len(set(found) & set(columns)) > len(columns), encoding
    )
    if missing := [name for name in columns if not table or name not in table.columns]:
        raise UserError(
            f"{path} has no column named {', '.join(missing)}. "
            f"Its header must have: {', '.join(columns)}."
        )
    assert table
    for number, cells in table.rows:
        yield f"{path}, row {number}", dict(zip(table.columns, cells, strict=True))


def _identity(cells: dict[str, str], place: str) -> tuple[str, str, str]:
    for column in IDENTITY_COLUMNS:
        if not cells[column]:
            raise UserError(f"{place}: '{column}' is empty. Fill it in, or remove the row.")
    item, system, rater = (normalize("NFKC", squeeze(cells[name])) for name in IDENTITY_COLUMNS)
    return _item(item), system, rater.casefold()


def _item(cell: str) -> str:
    """Normalises an item's number, since spreadsheets turn 7 into 7.0, and 007 into 7."""
    number = _WHOLE_NUMBER.fullmatch(cell)
    return str(int(number[1])) if number else cell.casefold()


def _score(cells: dict[str, str], column: str, rubric: Rubric, place: str) -> int | None:
    if cells[column].lower() in ("", "na", "n/a", "-"):
        return None
    if _item(cells[column]) not in map(str, rubric.scores):
        allowed = f"{', '.join(map(str, rubric.scores[:-1]))} or {rubric.scores[-1]}"
        raise UserError(f"{place}: {column} is '{cells[column]}', but a score is {allowed}.")
    return int(_item(cells[column]))


def _read_key(path: Path) -> dict[tuple[str, str], str]:
    rows = _rows(path, ("item", "code", "system"), "utf-8")
    # A name that looks like a formula was written with an apostrophe in front of it.
    return {
        (_item(cells["item"]), cells["code"].upper()): re.sub("^'(?=[-=+@])", "", cells["system"])
        for _, cells in rows
    }


def _unblind(item: str, system: str, key: dict[tuple[str, str], str] | None, place: str) -> str:
    if key is None:
        if _CODE.fullmatch(system):
            raise UserError(
                f"{place}: '{system}' is a blind code. Add --key with the study's key.csv."
            )
        return system
    if (item, system.upper()) not in key:
        raise UserError(
            f"{place}: the key has no code '{system}' for item {item}. "
            "Use the key.csv that was exported with this sheet."
        )
    return key[item, system.upper()]
