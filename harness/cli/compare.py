"""`harness compare`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from harness.cli import shared
from harness.errors import UserError
from harness.files import refuse_to_overwrite

DEFAULT_METRICS = ("sari", "bleu", "bleu_source", "exact_copies")


def compare(
    systems: Annotated[list[str], Argument(help="Runs, sweeps, and files of outputs.")],
    baseline: Annotated[
        str | None, Option(help="The row to test against. [default: first]")
    ] = None,
    evaluation: shared.EvaluationName = None,
    source: shared.Source = None,
    refs: shared.References = None,
    test_set: shared.TestSetName = None,
    lang: shared.Lang = None,
    direction: shared.Direction = None,
    metrics: shared.Metrics = None,
    sari: shared.Sari = None,
    cased: shared.Cased = None,
    meaning_model: shared.MeaningModel = None,
    language_model: shared.LanguageModel = None,
    allow_encoded: shared.AllowEncoded = False,
    resamples: shared.Resamples = 1000,
    seed: shared.Seed = 1,
    form: Annotated[Literal["table", "markdown", "latex", "csv"], Option("--format")] = "table",
    plot: Annotated[
        Path | None, Option(help="A PDF of a sweep's settings against the first metric.")
    ] = None,
    encoding: shared.Encoding = "utf-8",
    runs_dir: shared.RunsDir = None,
    data_dir: shared.DataDir = None,
    offline: shared.Offline = False,
    as_json: shared.AsJson = False,
) -> None:
    """Set runs and output files side by side, with intervals and paired tests."""
    from harness.comparison.inputs import choose_test_set, load_test_set
    from harness.comparison.systems import gather
    from harness.corpora.data_files import DataFiles
    from harness.metrics import comparison
    from harness.report import scores, tables
    from harness.runs.finding import runs_folder

    data_files = DataFiles.open(data_dir, offline)
    choice = choose_test_set(test_set, lang, direction)
    given = load_test_set(choice, source, refs, encoding, data_files)
    lineup = gather(systems, runs_folder(runs_dir), evaluation, given, encoding, allow_encoded)
    # What a program reads may as well have everything; what a person reads must fit a page.
    usual = "default" if as_json or form == "csv" else DEFAULT_METRICS
    asked = {"metrics": metrics or usual, "sari": sari, "cased": cased}
    judges = {"meaning_model": meaning_model, "language_model": language_model}
    scorer = lineup.scorer(data_files.offline, **asked, **judges)
    result = comparison.compare(scorer, lineup.systems, baseline, resamples, seed)
    if plot:
        from harness.report.plots import save_pdf
        from harness.report.sweeps import setting_plots

        if plot.suffix.lower() != ".pdf" or not (figure := setting_plots(result)):
            raise UserError("--plot takes the name of a PDF, and a sweep of more than its seeds.")
        refuse_to_overwrite(plot, [*systems, source, *(refs or [])], "Name another file.")
        save_pdf(figure, plot)
    if as_json:
        shared.print_json(scores.comparison_document(result))
    elif form == "csv":
        print(tables.as_csv(scores.comparison_records(result)))
    else:
        render = {"table": tables.as_text, "markdown": tables.as_markdown, "latex": tables.as_latex}
        print(render[form](scores.comparison_grid(result)))
