"""Writes the scores of each line to a spreadsheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.comparison.groups import text_length
from harness.controls import grader
from harness.metrics.metric import Array, Line
from harness.report.tables import as_csv
from harness.scoring.input_validation import fits_script
from harness.scoring.scorer import TestSet
from harness.support.files import write_text
from harness.text.languages import other_language
from harness.text.unicode import without_reading_aids


def write_sentence_scores(
    path: Path, test_set: TestSet, lines: Sequence[Line], scores: Mapping[str, Array]
) -> None:
    """Writes a row for each line. A cell is blank where the test set has no id or level."""
    blank, language = [None] * len(lines), test_set.language
    outputs = [line.output for line in lines]
    columns: list[tuple[str, Sequence[object]]] = [
        ("line", range(1, len(lines) + 1)),
        ("source", [line.source for line in lines]),
        ("output", outputs),
        *((name, values.tolist()) for name, values in scores.items()),
        ("id", test_set.ids or blank),
        ("source_length", [text_length(line.source, language) for line in lines]),
        ("output_length", [text_length(output, language) for output in outputs]),
        ("target_level", test_set.levels or blank),
        ("predicted_level", _levels(outputs, language) if _can_be_graded(test_set) else blank),
    ]
    header, values = zip(*columns, strict=True)
    # Without the byte order mark, Excel garbles everything beyond ASCII.
    write_text(path, "\ufeff" + as_csv([header, *zip(*values, strict=True)]))


def _can_be_graded(test_set: TestSet) -> bool:
    """The language is English unless the user names another, so the text must bear it out."""
    language, sources = test_set.language, test_set.sources
    is_mistaken = not fits_script(sources, language) or (
        language == "en" and other_language(sources)
    )
    return language in grader.graded_languages() and not is_mistaken


def _levels(outputs: Sequence[str], language: str) -> list[str | None]:
    scores = grader.grade(list(map(without_reading_aids, outputs)), language)
    return [None if score is None else grader.LEVELS[int(grader.level(score))] for score in scores]
