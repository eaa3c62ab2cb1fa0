"""Finding a run from its folder, its id, or the name of its experiment or of the sweep it won."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from harness.config.documents import flatten
from harness.runs.run import CONFIG_FILE, METRICS_FILE, PROVENANCE_FILE, Run
from harness.runs.selection import winning_run
from harness.runs.sweep_folder import SweepFolder, look_up_sweep
from harness.support.errors import UserError, suggest

log = logging.getLogger(__name__)

# The papers' reports are in this subfolder of a runs folder.
PAPERS_FOLDER = "papers"
DIFFERENCES_SHOWN = 4


def all_runs(runs_dir: Path) -> list[Run]:
    """Lists the runs, even a finished one that lacks its provenance, since `gc` must keep it."""
    finished = (path.parent for path in runs_dir.glob(f"*/{METRICS_FILE}"))
    folders = {path.parent for path in runs_dir.glob(f"*/{PROVENANCE_FILE}")}
    folders |= {folder for folder in finished if (folder / CONFIG_FILE).is_file()}
    return [Run(folder) for folder in sorted(folders)]


def find_run(name: str | Path, runs_dir: Path) -> Run:
    """Gives the one finished run that the name stands for, or raises a UserError."""
    folders = [f for f in (Path(name), runs_dir / name) if (f / PROVENANCE_FILE).is_file()]
    if not folders and (sweep_folder := _sweep_meant_by(str(name), runs_dir)):
        folders = [winning_run(sweep_folder).folder]
    names = {run: run.experiment_name for run in all_runs(runs_dir)}
    fitting = (
        [Run(folders[0].resolve())] if folders else [r for r in names if names[r] == str(name)]
    )
    finished = [run for run in fitting if run.finished]
    if finished:
        return _choose(str(name), finished)
    if fitting:
        config = fitting[0].folder / CONFIG_FILE
        raise UserError(f"{fitting[0].id} has not finished. Go on with `harness run {config}`.")
    if os.path.exists(name):
        raise UserError(f"{name} is not the folder of a run. `harness list` shows the runs.")
    advice = suggest(str(name), {*names.values(), *(run.id for run in names)})
    raise UserError(
        f"Cannot find '{name}', here or among the runs in {runs_dir}. "
        f"{advice or 'Check the name, or run it first.'}"
    )


def _sweep_meant_by(name: str, runs_dir: Path) -> SweepFolder | None:
    """Finds the sweep of that name, unless a finished run outside it has the name too."""
    if not (sweep_folder := look_up_sweep(name, runs_dir)):
        return None
    namesakes = {r.id for r in all_runs(runs_dir) if r.experiment_name == name and r.finished}
    return sweep_folder if namesakes <= sweep_folder.run_ids() else None


def _choose(name: str, runs: Sequence[Run]) -> Run:
    """Picks the newest run of that name that was not fine-tuned from another of that name.

    The same settings and data give a second run when a plug-in or a metric has been corrected.
    """
    if len(runs) == 1:
        return runs[0]
    ids = {run.id for run in runs}
    first, *others = sorted(
        (run for run in runs if run.experiment.train.start_from not in ids),
        key=lambda run: -(run.folder / METRICS_FILE).stat().st_mtime,
    )
    given = (first.experiment, first.provenance.data_sha256)
    if any((run.experiment, run.provenance.data_sha256) != given for run in others):
        raise UserError(f"'{name}' fits {len(runs)} finished runs. Name one:{_differences(runs)}")
    later = ", ".join(sorted(ids - {first.id}))
    log.warning("'%s' means %s. Name any of its other runs by id: %s.", name, first.id, later)
    return first


def _differences(runs: Sequence[Run]) -> str:
    """Lists the runs, each with the first few settings in which they differ."""
    settings = [
        {"data": run.provenance.corpus.name, "evaluations": run.reported_evaluations}
        | dict(flatten(run.experiment.plain()))
        for run in runs
    ]
    keys = dict.fromkeys(key for own in settings for key in own if key != "data.corpus")
    differing = [key for key in keys if len({str(own.get(key)) for own in settings}) > 1]
    lines = (
        " ".join(f"{key}={own.get(key)}" for key in differing[:DIFFERENCES_SHOWN])
        for own in settings
    )
    same = "(other data files, or other settings of an evaluation)"
    return "".join(f"\n  {run.id}  {line or same}" for run, line in zip(runs, lines, strict=True))
