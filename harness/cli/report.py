"""`harness report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.cli.shared import AsJson, Offline, RunsDir, print_json
from harness.errors import UserError


def report(
    runs: Annotated[list[str], Argument(help="Runs, and sweeps.")],
    output: Annotated[Path, Option("--output", "-o", help="The page.")] = Path("report.html"),
    no_text: Annotated[bool, Option("--no-text", help="Leave every sentence out.")] = False,
    runs_dir: RunsDir = None,
    offline: Offline = False,
    as_json: AsJson = False,
) -> None:
    """Write one HTML page about some runs, and its plots as PDF."""
    from harness.comparison.systems import find_runs
    from harness.corpora.data_files import DataFiles
    from harness.report.runs import write_report
    from harness.runs.finding import runs_folder

    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError("The report is one page. Give -o a name that ends in .html.")
    found = find_runs(runs, runs_folder(runs_dir))
    if not found:
        raise UserError("Name at least one run.")
    write_report(found, output, DataFiles.open(offline=offline).offline, with_text=not no_text)
    if as_json:
        print_json({"path": output.absolute()})
    else:
        print(output.absolute())
