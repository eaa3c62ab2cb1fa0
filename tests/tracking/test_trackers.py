"""The real clients, against their local stores and against servers on this machine."""

import json
import shutil
import threading
from pathlib import Path

import pytest

from harness.runs.run import Run
from harness.store.workspace import Workspace
from harness.sweeps.expansion import load_sweep
from harness.sweeps.launching import plan_sweep
from harness.tracking import sending
from harness.tracking.sending import tracking
from harness.tracking.snapshots import WatchedRun
from tests.support import ROOT, processes_in, wait_until, write

pytestmark = pytest.mark.slow
COPYING = ["lstm_baseline", "--profile", "demo", "generator=tests.support:Copier", "--json"]


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    return tmp_path_factory.mktemp("mlflow") / "mlflow.db"


@pytest.fixture
def mlflow(tracker_server, empty_database, monkeypatch):
    """Gives a client of an SQLite store."""
    from mlflow import MlflowClient

    if not empty_database.exists():
        MlflowClient(f"sqlite:///{empty_database}").search_experiments()
    address = f"sqlite:///{Path(shutil.copy(empty_database, '.')).absolute()}"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    return MlflowClient(address)


def mlflow_runs(client):
    experiment = client.get_experiment_by_name("harness")
    return client.search_runs([experiment.experiment_id]) if experiment else []


def offline_wandb_runs():
    """Reads the record of each offline run: its name, settings, history and summary."""
    from wandb.proto.wandb_internal_pb2 import Record

    def values(items):
        return {i.key or ".".join(i.nested_key): json.loads(i.value_json) for i in items}

    for path in Path("wandb").glob("offline-run-*/*.wandb"):
        run = {"config": {}, "history": [], "summary": {}}
        for record in map(Record.FromString, leveldb_records(path.read_bytes())):
            if record.HasField("run"):
                run |= {"name": record.run.display_name, "group": record.run.run_group}
            run["config"] |= values(record.config.update)
            run["summary"] |= values(record.summary.update)
            run["history"] += [values(record.history.item)] if record.HasField("history") else []
        yield run


def leveldb_records(log):
    """W&B writes LevelDB's log format, after a header of seven bytes."""
    block, header, position, record = 32768, 7, 7, b""
    while position + header <= len(log):
        if (left := -position % block) in range(1, header):
            position += left
            continue
        length, kind = int.from_bytes(log[position + 4 : position + 6], "little"), log[position + 6]
        record += log[position + header : (position := position + header + length)]
        if kind in (1, 4):  # A whole record, or its last part.
            yield record
            record = b""


def test_a_sweep_of_the_first_release_is_sent_once(
    models, first_release, cli, mlflow, tracker_server
):
    with Path("beams.yaml").open("a") as file:
        file.write("track: [mlflow, wandb]\nselect: {lines: 4}\n")
    for _ in range(2):  # First its jobs validate and send, and then the command itself sends.
        outcome = cli("sweep", "beams.yaml", "--json")
        statuses = outcome.json["runs"]
        assert "Not everything" not in outcome.err
        in_mlflow = {run.info.run_name: run for run in mlflow_runs(mlflow)}
        in_wandb = {run["name"]: run for run in offline_wandb_runs()}
        assert len(mlflow_runs(mlflow)) == len(list(offline_wandb_runs())) == 2
        for size, status in enumerate(statuses, 1):
            ours, theirs = (runs[f"decode.beam_size={size}"] for runs in (in_mlflow, in_wandb))
            assert ours.data.params["decode.beam_size"] == str(size)
            assert theirs["config"]["decode.beam_size"] == size
            assert ours.data.tags["harness.sweep"] == theirs["group"] == "beams-demo"
            assert ours.info.status == "FINISHED"
            for scores in (ours.data.metrics, theirs["summary"]):
                assert scores["scores/own_test/sari"] == status["sari"]
                assert scores["validation_score/sari"] == status["validation"]["sari"]
            curve = [(p.step, p.loss) for p in Run(Path(status["run_dir"])).history.training]
            points = mlflow.get_metric_history(ours.info.run_id, "training/loss")
            assert [(p.step, p.value) for p in points] == curve
            rows = [row for row in theirs["history"] if "training/loss" in row]
            assert [(row["_step"], row["training/loss"]) for row in rows] == curve
            assert len(mlflow.get_metric_history(ours.info.run_id, "scores/own_test/sari")) == 1
    assert tracker_server.requests == []


def test_mlflow_follows_a_training_that_fails_and_is_resumed(replay, mlflow, monkeypatch):
    def steps():
        points = (mlflow.get_metric_history(r.info.run_id, "training/loss") for r in runs())
        return [point.step for own in points for point in own]

    def runs():
        return mlflow_runs(mlflow)

    monkeypatch.setattr(sending, "SECONDS_BETWEEN_UPDATES", 0.5)
    with pytest.raises(MemoryError), tracking(["mlflow"], [WatchedRun(replay.folder)]):
        replay.train_until(replay.steps[2])
        wait_until(lambda: steps() == replay.steps[:3])
        raise MemoryError
    assert [run.info.status for run in runs()] == ["FAILED"]
    replay.train_until(replay.steps[0])
    with tracking(["mlflow"], [WatchedRun(replay.folder)]):
        wait_until(lambda: runs()[0].info.status == "RUNNING")
        replay.finish()
    assert steps() == replay.steps
    assert [run.info.status for run in runs()] == ["FINISHED"]


def test_wandb_continues_a_run_on_a_server(replay, tracker_server, monkeypatch):
    rows, ids = [], set()

    def answer(path, body):
        asked = json.loads(body or "{}")
        if path.endswith("file_stream"):
            rows.extend(asked.get("files", {}).get("wandb-history.jsonl", {}).get("content", []))
            return 200, {}
        project = {"name": "harness", "entity": {"name": "me"}}
        data = {"viewer": {"id": "1", "entity": "me", "username": "me"}}
        if "RunResumeStatus" in asked.get("query", ""):
            counts = {"historyLineCount": len(rows), "logLineCount": 0, "eventsLineCount": 0}
            tails = {"historyTail": json.dumps(rows[-1:]), "eventsTail": "[]"}
            rest = {"summaryMetrics": "{}", "config": "{}", "wandbConfig": '{"t": {"1": 1}}'}
            data = {"model": {"bucket": counts | tails | rest if ids else None}}
        elif "upsertBucket" in asked.get("query", ""):
            ids.add(name := asked["variables"]["name"])
            data = {"upsertBucket": {"bucket": {"id": "1", "name": name, "project": project}}}
        elif "createRunFiles" in asked.get("query", ""):
            data = {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []}}
        return 200, {"data": data}

    tracker_server.answer = answer
    monkeypatch.setenv("WANDB_MODE", "online")
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    replay.train_until(replay.steps[2])
    sending.send_finished("wandb", [WatchedRun(replay.folder)])
    assert len(rows) >= 3
    replay.finish()
    sending.send_finished("wandb", [WatchedRun(replay.folder)])
    sent = [row["_step"] for row in map(json.loads, rows) if "training/loss" in row]
    assert sent == replay.steps and len(ids - {None}) == 1


def test_a_refusal_or_a_missing_login_only_warns_and_track_is_not_stored(
    cli, tracker_server, monkeypatch
):
    monkeypatch.setenv("WANDB_MODE", "online")
    outcome = cli("run", *COPYING, "track=[mlflow,wandb]")
    folder = Path(outcome.json["run_dir"])
    assert "Cannot send to mlflow" in outcome.err and "Access is denied" in outcome.err
    assert "Cannot send to wandb" in outcome.err and "login" in outcome.err

    tracker_server.requests.clear()
    assert cli("export", folder, "-o", "exported").status == 0
    stored = [*Path("runs").rglob("*.*"), *Path("exported").rglob("*.*")]
    assert [p for p in stored if p.suffix in (".json", ".yaml") and "wandb" in p.read_text()] == []
    for again in (COPYING, [folder / "config.yaml", "--json"]):
        result = cli("run", *again).json
        assert Path(result["run_dir"]) == folder and set(result["stages"].values()) == {"cached"}
    assert tracker_server.requests == []


def test_trackers_that_hang_are_ended(cli, tracker_server, monkeypatch):
    over = threading.Event()
    tracker_server.answer = lambda *_: (over.wait(), (500, {}))[1]
    monkeypatch.setenv("WANDB_MODE", "online")
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    monkeypatch.setattr(sending, "SECONDS_TO_FINISH", 1)
    monkeypatch.setattr(sending, "SECONDS_BETWEEN_UPDATES", 0.1)
    monkeypatch.setattr("harness.tracking.sending.log.warning", lambda *said: warned.append(said))
    run, warned = WatchedRun(Path(cli("run", *COPYING).json["run_dir"])), []
    with tracking(["mlflow", "wandb"], [run]):
        wait_until(lambda: {"graphql", "api"} <= {r.split("/")[1] for r in tracker_server.requests})
    assert sorted(tracker for _, tracker in warned) == ["mlflow", "wandb"]
    wait_until(lambda: not processes_in(Path.cwd()))
    over.set()


def test_a_tracker_that_is_unknown_or_not_installed_is_refused_at_once(cli, monkeypatch):
    assert "'mlflow' or 'wandb'" in cli("run", *COPYING, "track=comet").refusal
    monkeypatch.setattr("harness.tracking.trackers.find_spec", lambda _: None)
    write("seeds.yaml", "base: lstm_baseline", "profile: demo", "track: wandb")
    for command in (["run", *COPYING, "track=wandb"], ["sweep", "seeds.yaml"]):
        assert "pip install '.[wandb]'" in cli(*command).refusal
    assert not Path("runs").exists()


def test_the_jobs_of_a_slurm_sweep_get_their_experiments_trackers():
    write("mine.yaml", "extends: lstm_baseline", "track: wandb")
    for line, expected in [("", ("wandb",)), ("track: []", ()), ("track: mlflow", ("mlflow",))]:
        write("seeds.yaml", "base: mine.yaml", "profile: demo", line)
        planned = plan_sweep(load_sweep("seeds.yaml", None, None, True), Workspace.open())
        assert [plan.experiment.track for plan in planned.plans.values()] == [expected]


def test_no_shipped_experiment_names_a_tracker():
    assert [p for p in (ROOT / "experiments").rglob("*.yaml") if "track:" in p.read_text()] == []
