"""`harness report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from harness.cli import option_groups as groups
from harness.cli import shared
from harness.cli.compare import By


@groups.with_groups
def report(
    systems: shared.Systems,
    output: Annotated[Path, Option("--output", "-o", help="The HTML file to write.")] = Path(
        "report.html"
    ),
    no_text: Annotated[
        bool, Option("--no-text", help="Leave all sentences out of the page.")
    ] = False,
    *,
    comparing: groups.ComparisonOptions,
    reading: groups.ReadingOptions,
    scoring: groups.ScoringOptions,
    by: By = None,
    folders: groups.Folders,
    as_json: shared.AsJson = False,
) -> None:
    """Write one HTML page about runs and other systems' outputs, and its plots as PDF."""
    from harness.api.comparing import write_report

    options = groups.options_in(comparing, reading, scoring, folders)
    path = write_report(systems, output, no_text=no_text, by=by, **options)
    shared.print_result({"path": path}, path, as_json)
