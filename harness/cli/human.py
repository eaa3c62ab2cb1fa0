"""`harness human export` and `harness human score`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from harness.cli import shared
from harness.cli.option_groups import (
    Folders,
    ReadingOptions,
    ScoringOptions,
    options_in,
    with_groups,
)
from harness.report.tables import as_text

log = logging.getLogger(__name__)

app = Typer(help="Prepare and score a blind evaluation by human raters.", no_args_is_help=True)


@app.command()
@with_groups
def export(
    systems: Annotated[list[str], Argument(help="The runs and files of outputs to be rated.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The new folder to write the study to.")
    ] = Path("human_study"),
    items: Annotated[int, Option(min=1, help="How many inputs to sample.")] = 90,
    groups: Annotated[
        int, Option(min=1, help="The number of rater groups, which divide the inputs among them.")
    ] = 3,
    group_size: Annotated[
        int, Option(min=1, max=1000, help="The number of raters in each group.")
    ] = 4,
    raters: Annotated[
        list[str] | None, Option(help="The raters' names, in place of --group-size.")
    ] = None,
    rubric: Annotated[
        Literal["embellish", "simplify"] | None,
        Option(help="Which questions to ask. [default: the test set's direction, or embellish]"),
    ] = None,
    seed: shared.Seed = 1,
    evaluation: shared.EvaluationName = None,
    source: shared.Source = None,
    refs: shared.References = None,
    test_set: shared.TestSetName = None,
    lang: shared.Lang = None,
    direction: shared.Direction = None,
    *,
    reading: ReadingOptions,
    folders: Folders,
    as_json: shared.AsJson = False,
) -> None:
    """Write a blind spreadsheet and rating page for each rater, and a key to the systems."""
    from harness.comparison.request import ComparisonRequest
    from harness.human.rubrics import RUBRICS
    from harness.human.sheets import KEY_FILE, RATERS_FOLDER, write_study
    from harness.human.study import design_study, name_raters
    from harness.human.texts import StudyTexts

    (lineup,) = ComparisonRequest.from_options(
        systems,
        evaluation=evaluation,
        source=source,
        refs=refs,
        test_set=test_set,
        lang=lang,
        direction=direction,
        **options_in(reading, folders),
    ).lineups()
    names = name_raters(raters, groups * group_size)
    sources, levels = lineup.test_set.sources, lineup.test_set.levels
    outputs = lineup.outputs_by_run()
    study = design_study(sources, outputs, items, names, groups, seed, levels)
    chosen = RUBRICS[rubric or lineup.test_set.direction or "embellish"]
    texts = StudyTexts.of(lineup.test_set, outputs, sorted({item for item, _ in study.key}))
    write_study(study, output, lineup.test_set.language, chosen, texts)
    if not (rubric or lineup.test_set.direction):
        log.warning(
            "The raters are asked about embellishment. "
            "For simplification, export again with --rubric simplify."
        )
    key, sheets = output.absolute() / KEY_FILE, output.absolute() / RATERS_FOLDER
    if as_json:
        assigned = {rater: group for rater, group, _ in study.assignments}
        shared.print_json(
            {"path": output.absolute(), "key": key, "raters": assigned, "rubric": chosen.direction}
        )
    else:
        sampled = len(texts.items)
        print(f"{sampled} items, {len(study.key)} outputs, {len(names)} raters in {groups} groups.")
        print(f"They rate: {', '.join(chosen.questions)}.")
        print(f"Send each rater their page or their spreadsheet from {sheets}")
        print(f"Keep {key} to yourself.")


@app.command()
@with_groups
def score(
    files: Annotated[list[Path], Argument(help="The CSV or XLSX files that the raters returned.")],
    key: Annotated[
        Path | None, Option(help="The study's key.csv, which names the systems.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            help="The files' own name for the column item, system, rater, source, output or a "
            "question, as in rater=WorkerId. It can be repeated."
        ),
    ] = None,
    merge: Annotated[
        Literal["pool", "majority"],
        Option(
            help="How to merge the ratings of one output: pool counts them all, and majority "
            "takes the most frequent."
        ),
    ] = "pool",
    figures: Annotated[
        Path | None, Option(help="Save the results as PDF figures in this folder.")
    ] = None,
    sentences: Annotated[
        Path | None, Option(help="Write each output's ratings, and its metrics, to this CSV.")
    ] = None,
    resamples: shared.Resamples = 1000,
    seed: shared.Seed = 1,
    encoding: shared.Encoding = "utf-8",
    test_set: shared.TestSetName = None,
    source: shared.Source = None,
    refs: shared.References = None,
    lang: shared.Lang = None,
    *,
    scoring: ScoringOptions,
    folders: Folders,
    as_json: shared.AsJson = False,
) -> None:
    """Compute each system's scores from returned ratings, with intervals and agreement.

    With --metrics, also show how each metric correlates with the ratings.
    """
    from harness.config.scoring import scoring_settings
    from harness.formats.streams import Reading
    from harness.human import metric_agreement, results
    from harness.human.measures import merge_by_output
    from harness.human.ratings import read_ratings
    from harness.human.texts import TEXTS_FILE, rated_texts, with_references
    from harness.scoring.inputs import choose_test_set, read_test_set
    from harness.store.workspace import Workspace
    from harness.support.files import refuse_to_overwrite

    of_the_study = [key, key.with_name(TEXTS_FILE)] if key else []
    inputs = [*files, *of_the_study, source, *(refs or ())]
    refuse_to_overwrite(sentences, inputs, "Name another file.")
    ratings = read_ratings(files, key, encoding, column or ())
    found = results.evaluate(ratings, merge, resamples, seed)
    if figures:
        results.save_figures(found, figures)
        log.info("The figures are in %s", figures)
    document, grids, agreement = results.as_document(found), [results.as_grid(found)], None
    if scoring.metrics or sentences:
        rated = merge_by_output(ratings.complete, ratings.rubric, merge)
    if scoring.metrics:
        settings = scoring_settings(**options_in(scoring))
        workspace = Workspace.open(**options_in(folders)).naming(settings.judge_server)
        choice = choose_test_set(test_set, lang, ratings.rubric.direction)
        texts = rated_texts(list(rated), ratings, key, choice.lang)
        if test_set or source or refs:
            given = read_test_set(choice, source, refs, Reading(encoding=encoding), workspace)
            assert given
            texts = with_references(texts, given, takes_language=bool(test_set))
        hub = workspace.hub
        agreement = metric_agreement.measure_agreement(rated, texts, settings, hub, resamples, seed)
        document |= metric_agreement.as_document(agreement)
        grids.append(metric_agreement.as_grid(agreement))
    if sentences:
        metric_agreement.write_outputs(sentences, rated, agreement)
    shared.print_result(document, "\n\n".join(map(as_text, grids)), as_json)
    if unrated := found.counts["unrated"]:
        log.warning("Rows that are not fully rated, and are left out: %d.", unrated)
