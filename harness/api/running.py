"""`harness.run`, `harness.load` and `harness.rewrite`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness.corpora.data_files import DataFiles
from harness.corpora.own_files import File, Files, own_corpus
from harness.errors import UserError
from harness.execution.resolving import resolve_experiment
from harness.execution.running import RunResult, run_experiment
from harness.inference.model import Model, RewrittenLine
from harness.runs.adjusting import adjusted, check_plugins_allowed
from harness.runs.ensembles import with_ensemble
from harness.runs.finding import runs_folder
from harness.runs.saved import open_model


def run(
    experiment: File,
    overrides: Mapping[str, Any] | None = None,
    *,
    profile: str | None = None,
    source: File | None = None,
    target: File | None = None,
    pairs: File | None = None,
    source_column: str | None = None,
    target_column: str | Sequence[str] | None = None,
    valid_source: File | None = None,
    valid_refs: Files | None = None,
    test_source: File | None = None,
    test_refs: Files | None = None,
    lang: str | None = None,
    encoding: str = "utf-8",
    runs_dir: File | None = None,
    data_dir: File | None = None,
    offline: bool = False,
) -> RunResult:
    """Trains, decodes and scores an experiment, given by name or path. Cached stages are reused.

    `overrides` have dotted keys, as in {"train.steps": 200}. The other arguments are the flags of
    `harness run`.
    """
    valid, test = (valid_source, valid_refs), (test_source, test_refs)
    own = own_corpus(source, target, pairs, valid, test, encoding, source_column, target_column)
    data_files = DataFiles.open(data_dir, offline)
    if not isinstance(overrides, Mapping | None):
        raise UserError('Give the overrides as a mapping, as in {"train.steps": 200}.')
    settings = resolve_experiment(str(experiment), overrides, lang, profile, own, data_files)
    return run_experiment(settings, data_files, runs_folder(runs_dir))


def load(
    run: File | RunResult,
    overrides: Mapping[str, Any] | None = None,
    *,
    evaluation: str | None = None,
    runs_dir: File | None = None,
    offline: bool = False,
    allow_plugins: bool = False,
) -> Model:
    """Opens the model of a finished run, or an exported one, for rewriting text.

    It decodes as the named evaluation does, or else as the first with the run's control values.
    `overrides` may change the keys of decode and guard, as in {"decode.n_best": 3}. A model that
    runs a user's own Python code needs `allow_plugins`, unless `run` is a RunResult.
    """
    name, offline = (
        run.run_dir if isinstance(run, RunResult) else run,
        DataFiles.open(None, offline).offline,
    )
    model = open_model(name, evaluation, runs_folder(runs_dir), offline)
    is_trusted = allow_plugins or isinstance(run, RunResult)
    model = with_ensemble(adjusted(model, overrides), runs_folder(runs_dir))
    if not is_trusted:
        check_plugins_allowed(model, name, overrides)
    if isinstance(run, RunResult):
        model = model._replace(system=replace(model.system, server_is_named=True))
    return Model(*model)


def rewrite(
    run: File | RunResult,
    lines: Iterable[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    n_best: int | None = None,
    controls: Mapping[str, float | str] | None = None,
    **options: Any,
) -> list[RewrittenLine]:
    """Gives each line's `source`, `output`, `incident` and `candidates`. `options` are `load`'s."""
    asked = {"decode.n_best": n_best} if n_best is not None else {}
    return list(load(run, {**(overrides or {}), **asked}, **options).candidates(lines, controls))
