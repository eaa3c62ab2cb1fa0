"""A run in Weights & Biases. The client reads WANDB_MODE, WANDB_ENTITY and the user's login."""

import os
import shutil
from pathlib import Path

import wandb

from harness.support.files import digest
from harness.tracking.snapshots import News, Snapshot, WatchedRun
from harness.tracking.trackers import DEFAULT_PROJECT, Ending

ID_LENGTH = 16


class WandbRun:
    def __init__(self, run: WatchedRun) -> None:
        self._run = wandb.init(
            project=os.environ.get("WANDB_PROJECT") or DEFAULT_PROJECT,
            id=digest(run.id)[:ID_LENGTH],
            name=run.name,
            group=run.sweep,
            config={"run": run.id},
            resume="allow",
            reinit="finish_previous",
            # By default the client also uploads code and console output, and samples the machine.
            settings=wandb.Settings(
                console="off",
                silent=True,
                save_code=False,
                disable_git=True,
                x_disable_meta=True,
                x_disable_stats=True,
                x_disable_machine_info=True,
                x_save_requirements=False,
            ),
        )
        self._news, self._first_step = News(), self._run.step
        if self._run.offline:
            self._remove_earlier_folders()

    def send(self, snapshot: Snapshot) -> None:
        self._run.config.update(snapshot.settings, allow_val_change=True)  # type: ignore[no-untyped-call]
        for point in self._news.take(snapshot._replace(scores={})):
            if point.step >= self._first_step:
                self._run.log({point.name: point.value}, step=point.step)
        self._run.summary.update(snapshot.scores)

    def close(self, ending: Ending) -> None:
        self._run.finish(exit_code=int(ending != "finished"))

    def _remove_earlier_folders(self) -> None:
        """An offline run cannot be continued, so it is written again, and replaces the old one."""
        own = Path(self._run.dir).parent
        for folder in own.parent.glob(f"offline-run-*-{self._run.id}*"):
            if folder != own:
                shutil.rmtree(folder)
