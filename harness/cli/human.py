"""`harness human export` and `harness human score`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from harness.cli import shared

log = logging.getLogger(__name__)

app = Typer(help="Human evaluation, as in the embellishment paper.", no_args_is_help=True)


@app.command()
def export(
    systems: Annotated[list[str], Argument(help="Runs, and files of outputs.")],
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")] = Path("human_study"),
    items: Annotated[int, Option(min=1, help="How many inputs to sample.")] = 90,
    groups: Annotated[int, Option(min=1, help="Each group rates its own share of them.")] = 3,
    group_size: Annotated[int, Option(min=1, max=1000, help="Raters in each group.")] = 4,
    raters: Annotated[list[str] | None, Option(help="Their names, in place of a size.")] = None,
    seed: shared.Seed = 1,
    evaluation: shared.EvaluationName = None,
    source: shared.Source = None,
    test_set: shared.TestSetName = None,
    lang: shared.Lang = None,
    direction: shared.Direction = None,
    encoding: shared.Encoding = "utf-8",
    runs_dir: shared.RunsDir = None,
    data_dir: shared.DataDir = None,
    offline: shared.Offline = False,
    as_json: shared.AsJson = False,
) -> None:
    """Write a blind spreadsheet and rating page for each rater, and the key apart."""
    from harness.comparison.inputs import choose_test_set, load_test_set
    from harness.comparison.systems import ReadOptions, gather
    from harness.corpora.data_files import DataFiles
    from harness.human.sheets import KEY_FILE, RATERS_FOLDER, write_study
    from harness.human.study import design_study, name_raters
    from harness.runs.finding import runs_folder

    choice = choose_test_set(test_set, lang, direction)
    data_files = DataFiles.open(data_dir, offline)
    given = load_test_set(choice, source, (), encoding, data_files)
    options = ReadOptions(data_files, encoding)
    lineup = gather(systems, runs_folder(runs_dir), evaluation, given, options)
    names = name_raters(raters, groups * group_size)
    study = design_study(
        lineup.test_set.sources, lineup.outputs_by_run(), items, names, groups, seed
    )
    write_study(study, output, lineup.test_set.language)
    key, sheets = output.absolute() / KEY_FILE, output.absolute() / RATERS_FOLDER
    if as_json:
        assigned = {rater: group for rater, group, _ in study.assignments}
        shared.print_json({"path": output.absolute(), "key": key, "raters": assigned})
    else:
        sampled = len({item for item, _ in study.key})
        print(f"{sampled} items, {len(study.key)} outputs, {len(names)} raters in {groups} groups.")
        print(f"Send each rater their page or their spreadsheet from {sheets}")
        print(f"Keep {key} to yourself.")


@app.command()
def score(
    files: Annotated[list[Path], Argument(help="The returned CSV or XLSX files.")],
    key: Annotated[Path | None, Option(help="The study's key.csv.")] = None,
    merge: Annotated[
        Literal["pool", "majority"], Option(help="Count every rating, or each output's commonest.")
    ] = "pool",
    figures: Annotated[Path, Option(help="The folder for Figures 2 and 3.")] = Path(
        "human_figures"
    ),
    resamples: shared.Resamples = 1000,
    seed: shared.Seed = 1,
    encoding: shared.Encoding = "utf-8",
    as_json: shared.AsJson = False,
) -> None:
    """The five measures with their intervals, and the raters' agreement."""
    from harness.human import results
    from harness.human.ratings import read_ratings
    from harness.report.tables import as_text

    found = results.evaluate(read_ratings(files, key, encoding), merge, resamples, seed)
    results.save_figures(found, figures)
    if as_json:
        shared.print_json(results.as_document(found))
    else:
        print(as_text(results.as_grid(found)))
    if unrated := found.counts["unrated"]:
        log.warning("Rows that are not fully rated, and are left out: %d.", unrated)
    log.info("Figures 2 and 3 are in %s", figures)
