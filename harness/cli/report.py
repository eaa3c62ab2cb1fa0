"""`harness report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from harness.cli import shared
from harness.errors import UserError
from harness.files import refuse_to_overwrite


def report(
    systems: shared.Systems,
    output: Annotated[Path, Option("--output", "-o", help="The HTML file to write.")] = Path(
        "report.html"
    ),
    no_text: Annotated[bool, Option("--no-text", help="Leave every sentence out.")] = False,
    baseline: shared.Baseline = None,
    evaluation: shared.EvaluationName = None,
    source: shared.Source = None,
    refs: shared.References = None,
    test_set: shared.TestSetNames = None,
    output_column: shared.OutputColumn = None,
    source_column: shared.SourceColumn = None,
    target_column: shared.TargetColumn = None,
    lang: shared.Lang = None,
    direction: shared.Direction = None,
    metrics: shared.Metrics = None,
    encoding: shared.Encoding = "utf-8",
    runs_dir: shared.RunsDir = None,
    data_dir: shared.DataDir = None,
    offline: shared.Offline = False,
    as_json: shared.AsJson = False,
) -> None:
    """Write one HTML page about runs and other systems' outputs, and its plots as PDF."""
    from harness.comparison.inputs import choose_test_set, load_test_set
    from harness.comparison.systems import ReadOptions, gather_each
    from harness.corpora.data_files import DataFiles
    from harness.report.runs import write_report_on
    from harness.runs.finding import runs_folder

    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError("The report is one page. Give -o a name that ends in .html.")
    data_files = DataFiles.open(data_dir, offline)
    choices = [choose_test_set(name, lang, direction) for name in dict.fromkeys(test_set or [""])]
    own = (source, refs, encoding, data_files, source_column, target_column)
    given = [t for c in choices if (t := load_test_set(c, *own))]
    options = ReadOptions(data_files, encoding, output_column=output_column)
    lineups = gather_each(
        systems, runs_folder(runs_dir), evaluation, given, options, every_evaluation=True
    )
    files = [member for lineup in lineups for s in lineup.systems for member in s.members]
    refuse_to_overwrite(output, [*files, source, *(refs or [])], "Name another file.")
    write_report_on(
        lineups, output, data_files.offline, not no_text, baseline=baseline, metrics=metrics or ()
    )
    if as_json:
        shared.print_json({"path": output.absolute()})
    else:
        print(output.absolute())
