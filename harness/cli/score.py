"""`harness score`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from harness.cli import option_groups as groups
from harness.cli import shared
from harness.cli.compare import By
from harness.report.tables import as_text


@groups.with_groups
def score(
    *,
    output: Annotated[Path, Option(help="The system's output, as lines, a table or JSON.")],
    test_set: shared.TestSetName = None,
    texts: groups.TestSetOptions,
    reading: groups.ReadingOptions,
    scoring: groups.ScoringOptions,
    scorer: Annotated[
        str, Option(help="The code that computes SARI, BLEU and FKGL: harness or easse.")
    ] = "harness",
    baselines: Annotated[
        list[str] | None, Option(help="Further trivial baselines: same_length or unrelated.")
    ] = None,
    by: By = None,
    sentences: Annotated[Path | None, Option(help="Write each line's scores to this CSV.")] = None,
    overwrite: shared.Overwrite = False,
    data_dir: shared.DataDir = None,
    offline: shared.Offline = False,
    as_json: shared.AsJson = False,
) -> None:
    """Score any system's output, beside the trivial baselines."""
    from harness.api.scoring import score
    from harness.report.breakdowns import score_breakdown_grid
    from harness.report.scores import score_grid

    scores = score(
        output,
        test_set=test_set,
        scorer=scorer,
        baselines=baselines,
        by=by,
        sentences=sentences,
        overwrite=overwrite,
        data_dir=data_dir,
        offline=offline,
        **groups.options_in(texts, reading, scoring),
    )
    grids = [score_grid(scores), *(score_breakdown_grid(*found) for found in scores.by.items())]
    shared.print_result(asdict(scores), "\n\n".join(map(as_text, grids)), as_json)
