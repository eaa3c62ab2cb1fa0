"""The command line. Each command imports its work only when called, so that `--help` is quick."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

import typer

from harness.cli import (
    collect,
    compare,
    controls,
    corpora,
    doctor,
    evaluate,
    export,
    human,
    importing,
    listing,
    report,
    reproduce,
    rewrite,
    run,
    score,
    serve,
    sweep,
    watch,
)
from harness.support.errors import RunError, UserError, explaining_a_full_disk
from harness.support.machine import OBJECTS_BETWEEN_COLLECTIONS

FLAGS_WITH_SEVERAL_VALUES = {
    "--refs",
    "--valid-refs",
    "--test-refs",
    "--metrics",
    "--baselines",
    "--raters",
    "--ratings",
}

app = typer.Typer(
    help="Train and score models that rewrite text to a chosen difficulty.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.run)
app.command("evaluate")(evaluate.evaluate)
app.command("rewrite")(rewrite.rewrite)
app.command("serve")(serve.serve)
app.command("export")(export.export)
app.command("import")(importing.import_)
app.command("reproduce")(reproduce.reproduce)
app.command("sweep")(sweep.sweep)
app.command("status")(sweep.status)
app.command("watch")(watch.watch)
app.command("cancel")(sweep.cancel)
app.command("score")(score.score)
app.command("compare")(compare.compare)
app.command("report")(report.report)
app.add_typer(controls.app, name="controls")
app.add_typer(human.app, name="human")
app.command("list")(listing.list_all)
app.add_typer(corpora.app, name="corpora")
app.command("gc")(collect.collect)
app.command("doctor")(doctor.doctor)


def spread_values(arguments: Sequence[str]) -> list[str]:
    """Turns `--refs a b` into `--refs a --refs b`, so that a shell pattern works."""
    spread: list[str] = []
    flag = None
    for argument in arguments:
        is_override = "=" in argument and not os.path.exists(argument)
        if argument.startswith("-") or is_override:
            name = argument.partition("=")[0]
            flag = name if name in FLAGS_WITH_SEVERAL_VALUES else None
        elif flag and spread[-1] != flag:
            spread.append(flag)
        spread.append(argument)
    return spread


def start() -> None:
    """Runs the command line as a process of its own, with settings that affect all of it."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        main(sys.argv[1:])
    finally:
        gc.freeze()  # Or the interpreter walks every object once more on its way out.


def main(arguments: Sequence[str]) -> None:
    """Runs one command, and turns an expected error into a message and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    notes = logging.getLogger("harness")
    notes.handlers, notes.propagate = [logging.StreamHandler()], False
    notes.setLevel(logging.INFO)
    try:
        with explaining_a_full_disk():
            app(spread_values(arguments), prog_name="harness")
    except (UserError, RunError) as error:
        notes.error("Error: %s", error)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except OSError as error:
        notes.error("Error: %s. Check the path, and run the command again.", error)
        sys.exit(2)
