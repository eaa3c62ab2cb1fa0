"""Runs `harness serve` as a process of its own, on a free port."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from tests.support import heed_ctrl_c, wait_until, write

JSON = {"Content-Type": "application/json"}
EXPERIMENT = {"direction": "embellish", "generator": "tests.serving.generator:Recording"}
CONTROLS = {
    "tokens": ["CEFRgrade", "NbChars"],
    "values": {"CEFRgrade": 3, "NbChars": 1},
    "strengths": {"light": {"NbChars": 1.1}, "bold": {"NbChars": 1.5}},
}


def experiment(folder=".", **settings):
    settings = EXPERIMENT | {"evaluations": ["demo_test"]} | settings
    return write(Path(folder, "recording.yaml"), json.dumps(settings))


def prompting(chat, prompt="{source}"):
    """Writes an experiment that prompts a mock server."""
    return experiment(generator=None, prompted={"model": "m", "server": chat.url, "prompt": prompt})


class Server(NamedTuple):
    process: subprocess.Popen
    port: int
    folder: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def calls(self):
        """Gives the thread and the sources of each call of the generator."""
        return list(map(json.loads, (self.folder / "calls.jsonl").read_text().splitlines()))

    def connect(self):
        return HTTPConnection("127.0.0.1", self.port, timeout=60)

    def send(self, method, path, body=None, headers=JSON):
        (connection := self.connect()).request(method, path, body, headers)
        return connection

    def ask(self, *texts, **options):
        """Sends a request, and leaves its answer to be read."""
        return self.send("POST", "/rewrite", json.dumps({"texts": texts, **options}))

    def health(self):
        return answer(self.send("GET", "/health"))[1]

    @contextmanager
    def busy(self):
        """Keeps the model working, and gives a list that then has the batches which followed."""
        hold, before, batches = write(self.folder / "hold"), len(self.calls()), []
        held = self.ask("Hold.")
        wait_until(lambda: len(self.calls()) > before)
        try:
            yield batches
        finally:
            hold.unlink()
        assert outputs(held) == ["Hold."]
        outputs(self.ask(" ", controls={}))  # It comes last, and never reaches the generator.
        batches += [sources for _, sources in self.calls()[before + 1 :]]

    def queue(self, *texts, **options):
        """Sends a request to a busy server, and waits until it is in the queue."""
        before, connection = self.health()["waiting"], self.ask(*texts, **options)
        wait_until(lambda: self.health()["waiting"] > before)
        return connection


def answer(connection):
    response = connection.getresponse()
    body = response.read().decode()
    connection.close()
    is_json = response.headers.get_content_type() == "application/json"
    return response.status, json.loads(body) if is_json else body


def outputs(connection):
    status, body = answer(connection)
    assert status == 200, body
    return [result["output"] for result in body["results"]]


@contextmanager
def serving(folder, *argv, python=sys.executable, env=None):
    command = [python, "-m", "harness", "serve", *map(str, argv), "--port", "0"]
    log = Path(folder, "log")
    with log.open("w") as file:
        process = subprocess.Popen(
            command, cwd=folder, env=env, stdout=file, stderr=file, preexec_fn=heed_ctrl_c
        )
    try:
        wait_until(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        found = re.search(r":(\d+) \(Ctrl-C", log.read_text())
        assert found, log.read_text()
        yield Server(process, int(found[1]), Path(folder))
    finally:
        process.kill()
        process.wait()
