"""`harness export`."""

import logging
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from harness.cli.shared import AsJson, EvaluationName, RunsDir, print_result

log = logging.getLogger(__name__)


def export(
    run: Annotated[str, Argument(help="A run's folder or id, an experiment's name, or a sweep's.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The folder to write, which must be new or empty.")
    ],
    form: Annotated[
        Literal["native", "ctranslate2", "huggingface"],
        Option(
            "--format",
            help="With ctranslate2, only the weights converted for CTranslate2 are kept. "
            "With huggingface, transformers loads a fine-tuned model from the folder's root.",
        ),
    ] = "native",
    evaluation: EvaluationName = None,
    runs_dir: RunsDir = None,
    as_json: AsJson = False,
) -> None:
    """Write a model into one folder, for `rewrite` in place of a run, or for transformers."""
    from harness.report.card import hub_card, model_card
    from harness.runs.export import export_for_transformers, export_model
    from harness.runs.finding import find_run
    from harness.runs.saved import model_of
    from harness.store.workspace import Workspace

    workspace = Workspace.open(runs_dir)
    found = find_run(run, workspace.runs_dir)
    model = model_of(found, evaluation, workspace, read_all=True)
    path, name = output.absolute(), str(model.evaluation.name)
    if form == "huggingface":
        left_behind = export_for_transformers(model, path, partial(hub_card, found, name))
        log.info("This format leaves behind: %s.", "; ".join(left_behind))
    else:
        export_model(model, path, form == "ctranslate2", model_card(found, name, model.plugins))
    print_result({"path": path}, path, as_json)
