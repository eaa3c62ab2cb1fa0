"""`harness serve`."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from harness.cli.shared import (
    AllowPlugins,
    EvaluationName,
    ModelName,
    ModelOverrides,
    Offline,
    ProfileName,
    RunsDir,
)
from harness.support.errors import UserError


def serve(
    run: ModelName,
    overrides: ModelOverrides = None,
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets anyone on the network in.")
    ] = "127.0.0.1",
    port: Annotated[
        int, Option(min=0, max=65535, help="The port to listen on. 0 takes a free one.")
    ] = 8000,
    profile: ProfileName = None,
    evaluation: EvaluationName = None,
    runs_dir: RunsDir = None,
    offline: Offline = False,
    allow_plugins: AllowPlugins = False,
) -> None:
    """Serve a model over HTTP, with a page on which to try it."""
    if not all(map(find_spec, ["fastapi", "uvicorn"])):
        raise UserError(
            "serve needs FastAPI and uvicorn. Install the harness with its extra, as in "
            "`pip install '.[serve]'`."
        )
    from harness.api.rewriting import load
    from harness.experiments.loading import parse_overrides
    from harness.serving import server

    load_model = partial(
        load,
        run,
        parse_overrides(overrides or []),
        profile=profile,
        evaluation=evaluation,
        runs_dir=runs_dir,
        offline=offline,
        allow_plugins=allow_plugins,
    )
    server.serve(load_model, Path(run).resolve().name, host, port)
