"""`harness.load` and `harness.rewrite`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from harness.corpora.own_files import File
from harness.execution.running import RunResult
from harness.rewriting.model import Model
from harness.rewriting.results import RewrittenLine
from harness.runs.adjusting import adjusted, check_plugins_allowed, with_ensemble
from harness.runs.saved import open_model
from harness.runs.untrained import means_an_experiment, open_experiment
from harness.store.workspace import Workspace
from harness.support.errors import UserError


def load(
    run: File | RunResult,
    overrides: Mapping[str, Any] | None = None,
    *,
    evaluation: str | None = None,
    profile: str | None = None,
    runs_dir: File | None = None,
    offline: bool = False,
    allow_plugins: bool = False,
) -> Model:
    """Opens a finished run, an exported model, or an experiment that trains nothing.

    A run decodes as the named evaluation does, or else as the first with the run's control values.
    `overrides` may change its keys of decode and guard, as in {"decode.n_best": 3}, and any key of
    an experiment. A stored model that runs a user's own Python code needs `allow_plugins`, unless
    `run` is a RunResult.
    """
    name = run.run_dir if isinstance(run, RunResult) else run
    workspace = Workspace.open(runs_dir, offline=offline)
    if not isinstance(overrides, Mapping | None):
        raise UserError('Give the overrides as a mapping, as in {"decode.beam_size": 1}.')
    if profile and evaluation:
        raise UserError("--profile is for an experiment, and --evaluation for a run. Give one.")
    given = overrides or {}
    if profile or (not evaluation and means_an_experiment(str(name), given, workspace.runs_dir)):
        return Model(*open_experiment(str(name), given, profile, workspace))
    model = open_model(name, evaluation, workspace)
    is_trusted = allow_plugins or isinstance(run, RunResult)
    model = with_ensemble(adjusted(model, overrides), workspace.runs_dir)
    if not is_trusted:
        check_plugins_allowed(model, name, overrides)
    if isinstance(run, RunResult):
        model = model._replace(system=replace(model.system, is_trusted=True))
    return Model(*model)


def rewrite(
    run: File | RunResult,
    lines: Iterable[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    n_best: int | None = None,
    controls: Mapping[str, float | str] | None = None,
    level: str | None = None,
    **options: Any,
) -> list[RewrittenLine]:
    """Gives each line's `source`, `output`, `incident`, `candidates` and `reason`.

    `options` are those of `load`.
    """
    asked = {"decode.n_best": n_best} if n_best is not None else {}
    model = load(run, {**(overrides or {}), **asked}, **options)
    return list(model.candidates(lines, controls, level=level))
