import gzip
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from harness.runs.run import Run
from harness.store.store import Store
from harness.support.files import read_json, write_json


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body
        self.server.requests.append(self.path)
        status, answer = self.server.answer(self.path, body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_PUT = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def tracker_server(own_folder, monkeypatch):
    """Keeps both clients on this machine. Their only address is a server that refuses."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
    server.handle_error = lambda *_: None  # A client that is ended leaves in mid-request.
    server.answer = lambda *_: (403, {"message": "Access is denied."})
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    for name in [name for name in os.environ if name.startswith(("MLFLOW_", "WANDB_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "HOME": Path.cwd(),
        "NETRC": Path("netrc").absolute(),
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_TRACKING_URI": server.url,
        "WANDB_ERROR_REPORTING": "false",
        "WANDB_MODE": "offline",
        "WANDB_BASE_URL": server.url,
        "WANDB__STATS_COREWEAVE_METADATA_BASE_URL": server.url,
    }.items():
        monkeypatch.setenv(name, str(value))
    yield server
    server.shutdown()
    server.server_close()


class Replay:
    """Takes a finished run of the first release back to its training, and lets it go on."""

    def __init__(self):
        self.folder = Path("runs/lstm-demo-419edb1d").absolute()
        self.history = read_json(self.folder / "history.json")
        self.steps = [point["step"] for point in self.history["training"]]
        store, (key,) = Store(self.folder.parent), Run(self.folder).provenance.stages["train"]
        self._work_dir = store.work_dir(key)
        shutil.rmtree(store.root / key)
        for name in ("history.json", "metrics.json"):
            (self.folder / name).rename(name)

    def train_until(self, step):
        so_far = {
            phase: [p for p in own if p["step"] <= step] for phase, own in self.history.items()
        }
        write_json(self._work_dir / "history.json", so_far)

    def finish(self):
        for name in ("history.json", "metrics.json"):
            Path(name).rename(self.folder / name)


@pytest.fixture
def replay(first_release):
    return Replay()
