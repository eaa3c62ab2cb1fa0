"""Reads the sheets that raters send back."""

import logging
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from harness.formats.columns import column_name, listed
from harness.formats.lines import in_memory
from harness.formats.records import Record, read_columns, read_records
from harness.formats.tables import HeaderRule, MissingHeaderError
from harness.human.rubrics import EMBELLISHMENT, IDENTITY_COLUMNS, RUBRICS, Rubric
from harness.human.study import CODE_LENGTH, CODE_LETTERS
from harness.support.errors import UserError, suggest
from harness.text.unicode import squeeze

log = logging.getLogger(__name__)

PROPER_SOURCE = 2
QUESTIONS = [question for rubric in RUBRICS.values() for question in rubric.questions]
COLUMNS = [*IDENTITY_COLUMNS, *QUESTIONS]
# Files of ratings may also hold the texts that were rated.
TEXT_COLUMNS = ("source", "output")
KEY_COLUMNS = ("item", "code", "system")

_CODE = re.compile(f"[{CODE_LETTERS}]{{{CODE_LENGTH}}}", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")

# A rated output is named by its item and its system.
Output = tuple[str, str]


class Rating(NamedTuple):
    item: str
    system: str
    rater: str
    # The scores are in the order of the rubric's questions. None is an unanswered question.
    scores: tuple[int | None, ...]

    def has_improper_source(self, rubric: Rubric) -> bool:
        """Says whether the rater rejected the source, which only embellishment asks about."""
        return rubric is EMBELLISHMENT and self.scores[0] not in (None, PROPER_SOURCE)

    def is_complete(self, rubric: Rubric) -> bool:
        """Says whether all is answered. An improper source needs no further answers."""
        return None not in self.scores or self.has_improper_source(rubric)


class Ratings(NamedTuple):
    complete: list[Rating]
    unrated: int
    repeated: int
    rubric: Rubric
    # For each output, the distinct pairs of a source and an output that its rows hold.
    texts: Mapping[Output, set[tuple[str, str]]]


def read_ratings(
    paths: Sequence[Path], key_path: Path | None, encoding: str = "utf-8", named: Sequence[str] = ()
) -> Ratings:
    """Reads the returned files. Their columns show which rubric the raters were given.

    `named` says which columns go by other names, as in "rater=WorkerId".
    """
    key, names = _read_key(key_path) if key_path else None, _column_names(named)
    records = [record for path in paths for record in _read_sheet(path, names, encoding)]
    none_rated = UserError(f"No row is fully rated in {', '.join(map(str, paths))}.")
    if not records:
        raise none_rated
    rubric = _shared_rubric(records, names)
    spellings: dict[str, str] = {}
    complete: dict[tuple[str, ...], tuple[Rating, str]] = {}
    incomplete, repeated = set(), 0
    texts: dict[Output, set[tuple[str, str]]] = {}
    for record in records:
        place, cells = record.place, {name: record.cell(names[name]) for name in rubric.columns}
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
        source, output = (record.cell(names[name]) for name in TEXT_COLUMNS)
        if source and names["output"] in record.fields:
            texts.setdefault((item, system), set()).add((source, output))
    if not complete:
        raise none_rated
    ratings = [rating for rating, _ in complete.values()]
    return Ratings(ratings, len(incomplete - complete.keys()), repeated, rubric, texts)


def _column_names(named: Sequence[str]) -> dict[str, str]:
    """Maps each of our columns to its name in the files."""
    names = {name: name for name in (*COLUMNS, *TEXT_COLUMNS)}
    for entry in named:
        ours, _, theirs = map(column_name, entry.partition("="))
        if ours not in names or not theirs:
            raise UserError(
                f"--column takes one of our names and the file's, as in rater=WorkerId, not "
                f"'{entry}'. {suggest(ours, names) if ours not in names else ''}".strip()
            )
        names[ours] = theirs
    return names


def _read_sheet(path: Path, names: Mapping[str, str], encoding: str) -> list[Record]:
    def is_header(columns: Sequence[str]) -> bool:
        """Rejects a sheet of results, which names the systems but no item or rater."""
        found = {ours for ours in COLUMNS if names[ours] in columns}
        return len(found) > 2 and len(found.intersection(IDENTITY_COLUMNS)) > 1

    wanted = [names[ours] for ours in COLUMNS]
    try:
        found = read_records(path, encoding, HeaderRule(is_header, lambda _: wanted))
    except MissingHeaderError as error:
        raise _missing_columns(str(path), error.found, names) from None
    records = in_memory(found, str(path), lambda record: record.fields)
    # Mechanical Turk's export also holds the work that its requester rejected.
    kept = [record for record in records if record.cell("assignmentstatus") != "Rejected"]
    if rejected := len(records) - len(kept):
        log.warning("%s: rows of rejected assignments, which are left out: %d.", path, rejected)
    return kept


def _shared_rubric(records: Sequence[Record], names: Mapping[str, str]) -> Rubric:
    found = []
    for origin, header in dict.fromkeys((r.origin, tuple(r.fields)) for r in records):
        rubric = _rubric_of(header, names)
        if not (rubric and all(names[name] in header for name in rubric.columns)):
            raise _missing_columns(origin, header, names)
        found.append((origin, rubric))
    (first, rubric), *others = found
    for place, other in others:
        if other is not rubric:
            raise UserError(
                f"{first} rates {', '.join(rubric.questions)}, but {place} rates "
                f"{', '.join(other.questions)}. Score the two studies separately."
            )
    return rubric


def _rubric_of(columns: Sequence[str], names: Mapping[str, str]) -> Rubric | None:
    """Finds the rubric that has the largest share of its questions among the columns, if any."""

    def share_named(rubric: Rubric) -> float:
        return sum(names[name] in columns for name in rubric.questions) / len(rubric.questions)

    return max(filter(share_named, RUBRICS.values()), key=share_named, default=None)


def _missing_columns(place: str, header: Sequence[str], names: Mapping[str, str]) -> UserError:
    """Proposes flags for the columns whose names end in ours, as Answer.fluency does."""
    columns = list(map(column_name, header))
    missing = [ours for ours in COLUMNS if names[ours] not in columns]
    endings = {re.sub(r".*[._:]", "", column_name(cell)): cell for cell in header}
    likely = {ours: endings[ours] for ours in missing if ours in endings}
    rubric = _rubric_of([*columns, *(names[ours] for ours in likely)], names)
    wanted = [ours for ours in (rubric.columns if rubric else IDENTITY_COLUMNS) if ours in missing]
    lacking = [names[ours] for ours in wanted]
    if not rubric:
        wanted.append("QUESTION")
        lacking.append(" or ".join("/".join(own.questions) for own in RUBRICS.values()))
    flags = [part for ours in wanted for part in ("--column", f"{ours}={likely.get(ours, 'NAME')}")]
    return UserError(
        f"{place} has no column named {', '.join(lacking)}. Found {listed(header)}. "
        f"Correct the header, or tell `human score` their names: {shlex.join(flags)}"
    )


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
    """Maps each item and blind code to the system's name."""
    key = {}
    for record in read_columns(path, KEY_COLUMNS):
        item, code, system = map(record.cell, KEY_COLUMNS)
        # A name that looks like a formula was written with an apostrophe in front of it.
        key[_item(item), code.upper()] = re.sub("^'(?=[-=+@])", "", system)
    return key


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
