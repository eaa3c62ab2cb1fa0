"""`harness.compare` and `harness.write_report`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.comparison.request import ComparisonRequest
from harness.corpora.own_files import File
from harness.execution.running import RunResult
from harness.report.runs import write_report_on
from harness.report.scores import comparisons_document
from harness.support.errors import UserError

Systems = Sequence[File | RunResult]


def compare(
    systems: Systems, *, resamples: int = 1000, seed: int = 1, **options: Any
) -> dict[str, Any]:
    """Scores the systems with intervals and paired tests, and gives what `compare --json` prints.

    A system is a run, a sweep, a file of outputs or a published system, with or without `Name=`.
    `by` also compares them on each group of lines: by "length", "level" or a column of `source`.
    """
    options["metrics"] = options.get("metrics") or "default"
    request = ComparisonRequest.from_options(_names(systems), **options)
    return comparisons_document(request.compare(resamples, seed))


def write_report(
    systems: Systems, output: File = "report.html", *, no_text: bool = False, **options: Any
) -> Path:
    """Writes the HTML page of `harness report`, and gives its path."""
    request, path = ComparisonRequest.from_options(_names(systems), **options), Path(output)
    if path.suffix.lower() not in (".html", ".htm"):
        raise UserError("The report is one page. Give -o a name that ends in .html.")
    request.refuse_to_overwrite(path)
    lineups, hub = request.lineups(every_evaluation=True), request.workspace.hub
    options = {"baseline": request.baseline, "rankings": request.rankings, **request.overrides}
    write_report_on(lineups, path, hub, not no_text, by=request.by, **options)
    return path.absolute()


def _names(systems: Systems) -> list[str]:
    listed = [systems] if isinstance(systems, str | Path | RunResult) else systems
    return [str(system.run_dir if isinstance(system, RunResult) else system) for system in listed]
