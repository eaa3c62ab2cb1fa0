"""Writes a study: a rating page and a spreadsheet for each rater, and the secret key."""

from pathlib import Path

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from harness.human.blinding import Style
from harness.human.rubrics import EMBELLISHMENT, IDENTITY_COLUMNS, Rubric
from harness.human.study import Assignment, Study
from harness.human.texts import TEXTS_FILE, StudyTexts
from harness.report import html
from harness.report.tables import as_csv
from harness.support.files import digest, new_folder, write_text

KEY_FILE = "key.csv"
RATERS_FOLDER = "raters"


def write_study(
    study: Study,
    folder: Path,
    language: str,
    rubric: Rubric = EMBELLISHMENT,
    texts: StudyTexts | None = None,
) -> None:
    """Writes the whole folder or nothing, and never overwrites an earlier study's key."""
    key = [[item, code, system] for (item, code), system in sorted(study.key.items())]
    with new_folder(folder) as draft:
        write_text(draft / KEY_FILE, "\ufeff" + as_csv([["item", "code", "system"], *key]))
        if texts:
            texts.save(draft / TEXTS_FILE)
        for assignment in study.assignments:
            stem = draft / RATERS_FOLDER / f"group_{assignment.group}" / assignment.rater
            page = _rating_page(assignment, rubric, study.style, language)
            write_text(Path(f"{stem}.html"), page)
            _write_workbook(assignment, rubric, study.style.note, Path(f"{stem}.xlsx"))


def _rating_page(assignment: Assignment, rubric: Rubric, style: Style, language: str) -> str:
    sheet = {
        "storageKeys": _storage_keys(assignment, rubric),
        "rater": assignment.rater,
        "columns": rubric.columns,
        "scores": rubric.scores,
        "tasks": [
            task._asdict() | {"isCopy": task.output == style.apply(task.source, task.source)}
            for task in assignment.tasks
        ],
    }
    return html.render(
        "harness.human", "rate.html", sheet=sheet, rubric=rubric, note=style.note, language=language
    )


def _storage_keys(assignment: Assignment, rubric: Rubric) -> list[str]:
    """Names the rater's progress in the browser's storage. The page writes under the first name.

    The names must never change, or a study that is exported again would lose its raters' progress.
    """
    tasks = [[task.item, task.code, task.source, task.output] for task in assignment.tasks]
    work = [assignment.rater, assignment.group, tasks]
    digests = [digest([work, rubric.direction])]
    if rubric is EMBELLISHMENT:
        digests.append(digest(work))  # The first release had no other rubric.
    return [f"harness-ratings-{name[:16]}" for name in digests]


def _write_workbook(assignment: Assignment, rubric: Rubric, note: str, path: Path) -> None:
    workbook = openpyxl.Workbook()
    ratings, guide = workbook.worksheets[0], workbook.create_sheet("rubrics")
    ratings.title = "ratings"
    widths = {"source": 60, "output": 60}
    widths |= {"level": 8} if any(task.level for task in assignment.tasks) else {}
    ratings.append([*IDENTITY_COLUMNS, *widths, *rubric.questions])
    for task in assignment.tasks:
        shown = (ILLEGAL_CHARACTERS_RE.sub("\ufffd", getattr(task, key) or "") for key in widths)
        ratings.append([task.item, task.code, assignment.rater, *shown])
    guide.append(["column", "question", *map(str, rubric.scores)])
    for column, question in rubric.questions.items():
        guide.append([column, question.text, *question.levels])
    guide.append(["source", "The original."])
    guide.append(["output", f"The rewrite, which was meant {rubric.aim}. {note}".strip()])
    guide.append(["output", rubric.advice_on_copies])
    if "level" in widths:
        guide.append(["level", "The CEFR level of the reader whom the rewrite was meant for."])

    for sheet, own_widths in (
        (ratings, [7, 10, 12, *widths.values(), 15, 15, 15, 15]),
        (guide, [16, 50, 32, 32, 32, 32, 32]),
    ):
        sheet.freeze_panes = "A2"
        for letter, width in zip("ABCDEFGHIJ", own_widths, strict=False):
            sheet.column_dimensions[letter].width = width
        for row in sheet.iter_rows():
            for cell in row:
                cell.alignment = Alignment(wrap_text=True, vertical="top")
                cell.font = Font(bold=cell.row == 1)
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # openpyxl would store =1+1 as a formula.
    scores = ",".join(map(str, rubric.scores))
    choices = DataValidation(
        type="list", formula1=f'"{scores}"', allow_blank=True, showErrorMessage=True
    )
    first = get_column_letter(len(IDENTITY_COLUMNS) + len(widths) + 1)
    choices.add(f"{first}2:{get_column_letter(ratings.max_column)}{ratings.max_row}")
    ratings.add_data_validation(choices)
    workbook.save(path)
