"""`harness export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from harness.cli.shared import AsJson, EvaluationName, RunsDir, print_result


def export(
    run: Annotated[str, Argument(help="A run's folder or id, an experiment's name, or a sweep's.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The folder to write, which must be new or empty.")
    ],
    form: Annotated[
        Literal["native", "ctranslate2"],
        Option(
            "--format",
            help="With ctranslate2, only the weights converted for CTranslate2 are kept.",
        ),
    ] = "native",
    evaluation: EvaluationName = None,
    runs_dir: RunsDir = None,
    as_json: AsJson = False,
) -> None:
    """Write a model into one folder, which `rewrite` takes in place of a run."""
    from harness.report.card import model_card
    from harness.runs.export import export_model
    from harness.runs.finding import find_run
    from harness.runs.saved import model_of
    from harness.store.workspace import Workspace

    workspace = Workspace.open(runs_dir)
    found = find_run(run, workspace.runs_dir)
    model = model_of(found, evaluation, workspace, read_all=True)
    card = model_card(found, str(model.evaluation.name), model.plugins)
    path = output.absolute()
    export_model(model, path, form == "ctranslate2", card)
    print_result({"path": path}, path, as_json)
