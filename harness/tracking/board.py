"""Showing runs in TensorBoard, through event files that are written for as long as it is open."""

import logging
import re
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tensorboard import program
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from harness.config.documents import setting_text
from harness.runs.sweep_labels import with_short_values
from harness.support.errors import UserError
from harness.tracking.snapshots import News, Scalar, WatchedRun

log = logging.getLogger(__name__)

SECONDS_BETWEEN_UPDATES = 5
# A folder's name may have 255 bytes.
LONGEST_NAME_BYTES = 200
HASH_LENGTH = 8
EVENTS_FILE = "events.out.tfevents"


def serve(find_runs: Callable[[], Sequence[WatchedRun]], host: str, port: int | None) -> None:
    """Serves TensorBoard on these runs, and follows them until it is interrupted."""
    runs = find_runs()
    with tempfile.TemporaryDirectory(prefix="harness-watch-") as folder:
        board = Board(Path(folder))
        board.update(runs)
        server = program.TensorBoard()
        # The fast loader is a second process, which would outlive this one if it were killed.
        server.configure(logdir=folder, host=host, port=port, load_fast="false")
        try:
            address = server.launch()
        except (program.TensorBoardServerException, OSError) as error:
            raise UserError(f"{error}. Give another --port or --host.") from None
        print(f"TensorBoard is at {address}. Ctrl-C closes it, and stops no run.", flush=True)
        while True:
            time.sleep(SECONDS_BETWEEN_UPDATES)
            board.update(find_runs())


class Board:
    """A folder for TensorBoard to read, with one subfolder for each run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # These are by run id.
        self._stamps: dict[str, object] = {}
        self._settings: dict[str, dict[str, Any]] = {}
        self._files: dict[str, Path] = {}
        self._news: dict[str, News] = defaultdict(News)

    def update(self, runs: Sequence[WatchedRun]) -> None:
        """Appends whatever the runs have stored since the last call."""
        changed = {}
        for run in runs:
            if (stamp := run.stamp()) != self._stamps.get(run.id):
                self._stamps[run.id] = stamp
                try:
                    changed[run.id] = run.snapshot()
                except UserError as error:
                    log.warning("%s is left out: %s", run.id, error)
                else:
                    self._settings[run.id] = changed[run.id].settings | dict(run.shown)
        if changed.keys() - self._files.keys():
            self._add([run for run in runs if run.id in self._settings])
        for run_id, snapshot in changed.items():
            _append(self._files[run_id], map(_scalar, self._news[run_id].take(snapshot)))

    def _add(self, runs: Sequence[WatchedRun]) -> None:
        settings = [self._settings[run.id] for run in runs]
        for run, name, own in zip(runs, _names(runs), _hyperparameters(settings), strict=True):
            if run.id not in self._files:
                # Labels that were cut short may be equal, and so may those of an edited sweep.
                name = f"{name} {run.id[-HASH_LENGTH:]}" if (self._folder / name).exists() else name
                (self._folder / name).mkdir(parents=True)
                self._files[run.id] = self._folder / name / EVENTS_FILE
                start = Event(file_version="brain.Event:2")
                _append(self._files[run.id], [start, Event(summary=hparams_pb(own, name))])


def _names(runs: Sequence[WatchedRun]) -> list[str]:
    """Gives each run's name as a path, under its sweep's if the runs are not all from one."""
    has_groups = len({run.sweep for run in runs}) > 1
    names = []
    for run in runs:
        name = re.sub(r"/|^\.", "_", run.name).encode()[:LONGEST_NAME_BYTES].decode(errors="ignore")
        names.append(f"{run.sweep}/{name}" if run.sweep and has_groups else name)
    return names


def _hyperparameters(settings: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Keeps the settings in which the runs differ, or all of them if they differ in none."""
    uses = Counter((key, setting_text(value)) for own in settings for key, value in own.items())
    differing = {key for (key, _), count in uses.items() if count < len(settings)}
    return [
        {
            key: value if isinstance(value, int | float) else setting_text(value)
            for key, value in own.items()
            if key in differing or not differing
        }
        for own in with_short_values(settings)
    ]


def _scalar(point: Scalar) -> Event:
    value = Summary.Value(tag=point.name, simple_value=point.value)
    return Event(step=point.step, summary=Summary(value=[value]))


def _append(path: Path, events: Iterable[Event]) -> None:
    with path.open("ab") as file:
        for event in events:
            event.wall_time = time.time()
            RecordWriter(file).write(event.SerializeToString())
