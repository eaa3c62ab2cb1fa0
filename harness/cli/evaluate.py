"""`harness evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.cli import shared
from harness.cli.option_groups import Folders, TableOptions, options_in, with_groups


@with_groups
def evaluate(
    run: Annotated[str, Argument(help="A finished run, an exported model's folder, or a sweep.")],
    overrides: Annotated[
        list[str] | None,
        Argument(help="Settings to change, as in decode.beam_size=1 controls.values.NbChars=0.8."),
    ] = None,
    *,
    test_set: Annotated[
        str | None,
        Option(help="A test set such as asset_test, or valid or test from the run's own corpus."),
    ] = None,
    source: Annotated[
        Path | None,
        Option(
            help="Your own inputs, one on each line, or a table, which may also have "
            "references, ids and a column target_cefr."
        ),
    ] = None,
    refs: shared.References = None,
    table: TableOptions,
    paragraphs: Annotated[
        bool,
        Option("--paragraphs", help="Your inputs are paragraphs, to be split for the model."),
    ] = False,
    name: Annotated[
        str | None, Option(help="The evaluation's name. [default: the test set and the settings]")
    ] = None,
    folders: Folders,
    allow_plugins: shared.AllowPlugins = False,
    allow_misaligned: shared.AllowMisaligned = False,
    as_json: shared.AsJson = False,
) -> None:
    """Decode and score a finished model on another test set. Nothing is trained."""
    from harness.api import evaluating
    from harness.cli.summary import print_added_evaluation
    from harness.experiments.loading import parse_overrides
    from harness.runs.selection import runs_of
    from harness.runs.sweep_folder import look_up_sweep
    from harness.store.workspace import Workspace

    found = evaluating.evaluate(
        run,
        parse_overrides(overrides or []),
        test_set=test_set,
        source=source,
        refs=refs,
        paragraphs=paragraphs,
        name=name,
        allow_plugins=allow_plugins,
        allow_misaligned=allow_misaligned,
        **options_in(table, folders),
    )
    results = found if isinstance(found, list) else [found]
    if as_json:
        runs = list(map(asdict, results))
        shared.print_json((dict.fromkeys(runs[0]) if len(runs) > 1 else runs[0]) | {"runs": runs})
        return
    sweep = look_up_sweep(run, Workspace.open(folders.runs_dir).runs_dir)
    shown = {run.id: run.shown for run in runs_of(sweep.members(), sweep.runs_dir)} if sweep else {}
    for result in results:
        print_added_evaluation(result, shown.get(result.run_dir.name, {}))
