"""A paper's human evaluation: the blind sheets that go out, and the ratings that come back."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.config.paper import Paper
from harness.human import results, sheets, study
from harness.human.measures import FIGURES
from harness.human.ratings import read_ratings
from harness.human.rubrics import EMBELLISHMENT
from harness.human.texts import StudyTexts
from harness.runs.run import Run
from harness.support.errors import UserError

STUDY_FOLDER = "human_study"
# As in the embellishment paper.
GROUPS, RATERS, ITEMS = 3, 12, 90


def write_sheets(chosen: Mapping[str, Run], report_folder: Path) -> None:
    """Writes blind rating sheets for the runs, unless they exist: raters may have them already."""
    if (folder := report_folder / STUDY_FOLDER).exists():
        return
    runs = {name: (run, next(iter(run.evaluations))) for name, run in chosen.items()}
    outputs = {name: run.outputs(evaluation) for name, (run, evaluation) in runs.items()}
    test_set = Run.test_set(*next(iter(runs.values())))
    raters = study.name_raters(None, RATERS)
    design = study.design_study(test_set.sources, outputs, ITEMS, raters, GROUPS, seed=1)
    texts = StudyTexts.of(test_set, outputs, sorted({item for item, _ in design.key}))
    sheets.write_study(design, folder, test_set.language, texts=texts)


def read_returned(
    paper: Paper, report_folder: Path, rated: Sequence[Path], key: Path | None, encoding: str
) -> results.Results:
    """Reads the filled-in sheets in `rated`, and gives the paper's measures."""
    if not any(exhibit.plot in FIGURES for exhibit in paper.exhibits):
        raise UserError("This paper has no human evaluation. Leave out --ratings.")
    own_key = report_folder / STUDY_FOLDER / sheets.KEY_FILE
    key = key or (own_key if own_key.is_file() else None)
    ratings = read_ratings(rated, key, encoding)
    if ratings.rubric is not EMBELLISHMENT:
        raise UserError("These ratings do not answer the paper's questions. Use `human score`.")
    return results.evaluate(ratings)
