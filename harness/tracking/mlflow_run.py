"""A run in MLflow. The client finds its store in MLFLOW_TRACKING_URI."""

import os
import re
import time

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from harness.config.documents import setting_text
from harness.store.store import Store
from harness.tracking.snapshots import News, Snapshot, WatchedRun
from harness.tracking.trackers import DEFAULT_PROJECT, Ending

RUN_TAG, SWEEP_TAG = "harness.run", "harness.sweep"
STATUSES: dict[Ending, str] = {"finished": "FINISHED", "failed": "FAILED", "stopped": "KILLED"}


class MlflowRun:
    def __init__(self, run: WatchedRun) -> None:
        # A sweep's jobs start together, and only one may create the database, experiment or run.
        with Store(run.folder.parent).lock("mlflow"):
            self._client = client = MlflowClient()
            experiment = _experiment_id(client)
            found = client.search_runs([experiment], f"tags.`{RUN_TAG}` = '{run.id}'")
            tags = {RUN_TAG: run.id} | ({SWEEP_TAG: run.sweep} if run.sweep else {})
            stored = found[0] if found else client.create_run(experiment, None, tags, run.name)
        self._id = stored.info.run_id
        self._status = stored.info.status
        self._settings = set(stored.data.params)
        histories = (client.get_metric_history(self._id, name) for name in stored.data.metrics)
        steps = {points[0].key: max(point.step for point in points) for points in histories}
        self._news = News(steps, dict(stored.data.metrics))
        if self._status in ("FAILED", "KILLED"):
            self._status = "RUNNING"
            client.update_run(self._id, self._status)

    def send(self, snapshot: Snapshot) -> None:
        now, settings = int(time.time() * 1000), snapshot.settings
        scores = {_allowed(name): value for name, value in snapshot.scores.items()}
        points = self._news.take(snapshot._replace(scores=scores))
        # MLflow refuses to change a parameter.
        new = {k: v for key, v in settings.items() if (k := _allowed(key)) not in self._settings}
        self._settings |= new.keys()
        self._client.log_batch(
            self._id,
            [Metric(point.name, point.value, now, point.step) for point in points],
            [Param(key, setting_text(value)) for key, value in new.items()],
            synchronous=True,
        )

    def close(self, ending: Ending) -> None:
        if self._status != STATUSES[ending]:
            self._client.set_terminated(self._id, STATUSES[ending])


def _experiment_id(client: MlflowClient) -> str:
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or DEFAULT_PROJECT
    found = client.get_experiment_by_name(name)
    return str(found.experiment_id if found else client.create_experiment(name))


def _allowed(name: str) -> str:
    """Replaces the characters that MLflow refuses in a name."""
    return re.sub(r"[^\w./ -]", "_", name)
