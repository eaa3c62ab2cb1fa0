"""`harness compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from harness.cli import option_groups as groups
from harness.cli import shared
from harness.support.errors import UserError

if TYPE_CHECKING:
    from harness.comparison.estimates import Comparison

DEFAULT_METRICS = ("sari", "bleu", "bleu_source", "exact_copies")
By = Annotated[
    list[str] | None,
    Option(
        metavar="KEY",
        help="Also score each group of lines, by length (of the input), level (the target level) "
        "or a column of --source. It can be repeated.",
    ),
]


@groups.with_groups
def compare(
    systems: shared.Systems,
    *,
    comparing: groups.ComparisonOptions,
    reading: groups.ReadingOptions,
    scoring: groups.ScoringOptions,
    by: By = None,
    resamples: shared.Resamples = 1000,
    seed: shared.Seed = 1,
    form: Annotated[
        Literal["table", "markdown", "latex", "csv"],
        Option("--format", help="The format of the table."),
    ] = "table",
    compact: Annotated[
        bool, Option("--compact", help="Leave out the intervals, and mark significance with stars.")
    ] = False,
    plot: Annotated[
        Path | None, Option(help="Plot a sweep's validation scores by setting, in this PDF.")
    ] = None,
    folders: groups.Folders,
    as_json: shared.AsJson = False,
) -> None:
    """Compare runs and other systems' outputs, with confidence intervals and paired tests."""
    from harness.comparison.request import ComparisonRequest
    from harness.report.scores import comparisons_document

    options = groups.options_in(comparing, reading, scoring, folders)
    # Output for a program has every default metric, but a table for a person must fit a page.
    usual = "default" if as_json or form == "csv" else DEFAULT_METRICS
    options["metrics"] = scoring.metrics or usual
    request = ComparisonRequest.from_options(systems, by=by, **options)
    results = request.compare(resamples, seed)
    if plot:
        from harness.report.plots import save_pdf
        from harness.report.sweeps import setting_plots, validation_plots

        figures = filter(None, map(validation_plots, request.rankings))
        figure = next(figures, None) or setting_plots(results[0])
        if plot.suffix.lower() != ".pdf" or not figure:
            raise UserError(
                "--plot needs the name of a PDF, and a sweep that varies more than seeds."
            )
        request.refuse_to_overwrite(plot)
        save_pdf(figure, plot)
    if as_json:
        shared.print_json(comparisons_document(results))
    else:
        print(_table(results, form, compact))


def _table(results: "Sequence[Comparison]", form: str, compact: bool) -> str:
    from harness.report import scores, tables
    from harness.report.breakdowns import breakdown_grid
    from harness.report.publication import publication_grid

    if form == "csv":
        return tables.as_csv(scores.comparison_records(results))
    render = {"table": tables.as_text, "markdown": tables.as_markdown, "latex": tables.as_latex}
    breakdowns = [breakdown for result in results for breakdown in result.breakdowns]
    if compact or form == "latex":
        parts = [results, *(breakdown.groups for breakdown in breakdowns)]
        grids = [publication_grid(comparisons, compact) for comparisons in parts]
    else:
        grids = [
            grid
            for result in results
            for grid in (scores.comparison_grid(result), *map(breakdown_grid, result.breakdowns))
        ]
    return "\n\n".join(map(render[form], grids))
