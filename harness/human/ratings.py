"""Reading the sheets that raters send back."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from harness.errors import UserError
from harness.human.rubrics import IDENTITY_COLUMNS, RUBRICS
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
    # In the order of the rubrics. After an improper source the rest may be left out.
    scores: tuple[int | None, ...]

    @property
    def is_complete(self) -> bool:
        return None not in self.scores or self.scores[0] not in (None, PROPER_SOURCE)


class Ratings(NamedTuple):
    complete: list[Rating]
    unrated: int
    repeated: int


def read_ratings(paths: Sequence[Path], key_path: Path | None, encoding: str = "utf-8") -> Ratings:
    key = _read_key(key_path) if key_path else None
    spellings: dict[str, str] = {}
    complete: dict[tuple[str, ...], tuple[Rating, str]] = {}
    incomplete, repeated = set(), 0
    for path in paths:
        for place, cells in _rows(path, (*IDENTITY_COLUMNS, *RUBRICS), encoding):
            item, system, rater = _identity(cells, place)
            system = _unblind(item, system, key, place)
            system = spellings.setdefault(system.casefold(), system)
            rating = Rating(item, system, rater, tuple(_score(cells, c, place) for c in RUBRICS))
            if not rating.is_complete:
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
    return Ratings(ratings, len(incomplete - complete.keys()), repeated)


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
    """Spreadsheets turn 7 into 7.0, and 007 into 7."""
    number = _WHOLE_NUMBER.fullmatch(cell)
    return str(int(number[1])) if number else cell.casefold()


def _score(cells: dict[str, str], column: str, place: str) -> int | None:
    if cells[column].lower() in ("", "na", "n/a", "-"):
        return None
    if _item(cells[column]) not in ("0", "1", "2"):
        raise UserError(f"{place}: {column} is '{cells[column]}', but a score is 0, 1 or 2.")
    return int(_item(cells[column]))


def _read_key(path: Path) -> dict[tuple[str, str], str]:
    rows = _rows(path, ("item", "code", "system"), "utf-8")
    # Written into the key, a name that looks like a formula got an apostrophe in front.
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
