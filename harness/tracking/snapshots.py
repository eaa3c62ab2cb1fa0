"""What TensorBoard and the trackers show of a run: its settings, curves and scores so far.

All of it is read from the files that a run stores anyway, so no system knows of any tracker.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from harness.config.documents import flatten
from harness.runs.finding import all_runs
from harness.runs.run import EVALUATIONS_FOLDER, METRICS_FILE, PROVENANCE_FILE, Run
from harness.runs.selection import runs_of
from harness.runs.sweep_folder import Member, SweepFolder, all_sweeps, look_up_sweep
from harness.runs.sweep_labels import setting_label
from harness.store.store import Store
from harness.support.errors import UserError, suggest
from harness.systems.training.records import HISTORY_FILE, History


class Scalar(NamedTuple):
    step: int
    name: str
    value: float


class Snapshot(NamedTuple):
    # By dotted key.
    settings: dict[str, Any]
    # In the order of their steps.
    curves: list[Scalar]
    scores: dict[str, float]


@dataclass
class News:
    """Remembers what a viewer has of one run, so that it gets nothing twice.

    A training that was killed goes back to its last checkpoint, and repeats some steps.
    """

    # The last step of each curve, and the value of each score.
    steps: dict[str, int] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)

    def take(self, snapshot: Snapshot) -> list[Scalar]:
        """Gives the new points, and then the changed scores as points at the last step."""
        points = [p for p in snapshot.curves if p.step > self.steps.get(p.name, -1)]
        scores = {n: v for n, v in snapshot.scores.items() if v != self.scores.get(n)}
        self.steps |= {point.name: point.step for point in points}
        self.scores |= scores
        last_step = snapshot.curves[-1].step if snapshot.curves else 0
        return points + [Scalar(last_step, *score) for score in scores.items()]


@dataclass(frozen=True)
class WatchedRun:
    """A run that may be waiting, under way or finished."""

    folder: Path
    # If it was found through a sweep: that sweep's id, the settings that label the run there, and
    # the name of its validation.
    sweep: str | None = None
    shown: Mapping[str, Any] = field(default_factory=dict)
    validation: str | None = None

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def name(self) -> str:
        return setting_label(self.shown) or self.id

    @property
    def has_begun(self) -> bool:
        return (self.folder / PROVENANCE_FILE).is_file()

    def snapshot(self) -> Snapshot:
        """Raises a UserError if the run's folder is missing or damaged."""
        run = Run(self.folder)
        settings = dict(flatten(run.experiment.plain()))
        scores = {name: v for name, v in self._scores(run) if v is not None and math.isfinite(v)}
        return Snapshot(settings, _curves(run), scores)

    def stamp(self) -> list[int]:
        """Gives a value that changes whenever the snapshot may have, and is quicker to get."""
        paths = [self.folder / name for name in (PROVENANCE_FILE, METRICS_FILE, EVALUATIONS_FOLDER)]
        times = []
        with suppress(UserError):
            paths += _history_files(Run(self.folder))
        for path in paths:
            with suppress(OSError):
                times.append(path.stat().st_mtime_ns)
        return times

    def _scores(self, run: Run) -> Iterator[tuple[str, float | None]]:
        if score := run.validation(self.validation):
            yield f"validation_score/{score.metric}", score.value
        for name in run.reported_evaluations if run.finished else ():
            yield from ((f"scores/{name}/{m}", v) for m, v in run.results.metrics[name].items())


def runs_of_sweep(
    sweep_folder: SweepFolder, members: Sequence[Member] | None = None
) -> list[WatchedRun]:
    """Gives the sweep's runs, or these `members`."""
    members = sweep_folder.members() if members is None else members
    return [
        WatchedRun(run.folder, sweep_folder.id, run.shown, member.validation)
        for member, run in zip(members, runs_of(members, sweep_folder.runs_dir), strict=True)
    ]


def find_watched(names: Sequence[str], runs_dir: Path) -> list[WatchedRun]:
    """Gives the runs of these sweeps, experiments and ids, each once. No names mean all runs."""
    if names:
        found = [run for name in names for run in _runs_named(name, runs_dir)]
    else:
        found = [run for sweep in all_sweeps(runs_dir) for run in runs_of_sweep(sweep)]
        found += [WatchedRun(run.folder) for run in all_runs(runs_dir)]
    distinct: dict[str, WatchedRun] = {}
    for run in found:
        distinct.setdefault(run.id, run)
    return list(distinct.values())


def _runs_named(name: str, runs_dir: Path) -> list[WatchedRun]:
    if WatchedRun(Path(name)).has_begun:
        return [WatchedRun(Path(name).resolve())]
    if sweep_folder := look_up_sweep(name, runs_dir):
        return runs_of_sweep(sweep_folder)
    runs = all_runs(runs_dir)
    if fitting := [WatchedRun(r.folder) for r in runs if name in (r.id, r.experiment_name)]:
        return fitting
    known = {run.experiment_name for run in runs} | {sweep.id for sweep in all_sweeps(runs_dir)}
    raise UserError(
        f"So far no run or sweep '{name}' was started in {runs_dir}. "
        f"{suggest(name, known) or 'Start it first.'}"
    )


def _history_files(run: Run) -> list[Path]:
    """Lists where the history may be. It moves from the last of these places to the first."""
    store, folders = Store(run.folder.parent), [run.folder]
    for key in run.provenance.stages.get("train", ()):
        folders += [store.root / key, store.work_dir(key)]
    return [folder / HISTORY_FILE for folder in folders]


def _curves(run: Run) -> list[Scalar]:
    return sorted(
        Scalar(point.step, f"{phase}/{name}", value)
        for phase, points in _history(run)
        for point in points
        for name, value in point
        if name != "step" and value is not None
    )


def _history(run: Run) -> History:
    for path in _history_files(run):
        with suppress(OSError, ValueError):
            return History.load(path)
    return History(training=[], validation=[])
