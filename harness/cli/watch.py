"""`harness watch`."""

from contextlib import suppress
from functools import partial
from typing import Annotated

from typer import Argument, Option

from harness.cli.shared import RunsDir


def watch(
    names: Annotated[
        list[str] | None,
        Argument(help="Sweeps, experiments or runs, finished or not. [default: all]"),
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets anyone on the network in.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        Option(min=0, max=65535, help="The port to listen on. [default: 6006 or the next free]"),
    ] = None,
    runs_dir: RunsDir = None,
) -> None:
    """Open TensorBoard on runs, with their curves, scores and settings."""
    from harness.store.workspace import runs_folder
    from harness.tracking.board import serve
    from harness.tracking.snapshots import find_watched

    with suppress(KeyboardInterrupt):
        serve(partial(find_watched, names or [], runs_folder(runs_dir)), host, port)
