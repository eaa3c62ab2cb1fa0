import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from tests.support import write

CONTENT = b"source\ttarget\n" + b"a cat sat\ta feline reposed\n" * 50
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests += 1
            self.send_response(site.status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(site.body)

        def log_message(self, *_):
            pass

    monkeypatch.delenv("HARNESS_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site = HTTPServer(("127.0.0.1", 0), Handler)
    site.status, site.body, site.requests = 200, CONTENT, 0
    threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
    yield site
    site.shutdown()
    site.server_close()


def describe(server, checksum):
    download = (
        f"{{url: 'http://127.0.0.1:{server.server_port}/p.tsv', sha256: {checksum or 'null'}}}"
    )
    write(
        "web.yaml", "splits: {train: {pairs: web/p.tsv}}", f"downloads: {{web/p.tsv: {download}}}"
    )


def cached():
    return sorted(path.name for path in Path("cache").rglob("*") if path.is_file())


def test_a_file_is_downloaded_once(cli, server):
    describe(server, CHECKSUM)
    assert cli("corpora", "fetch", "web").status == cli("corpora", "fetch", "web").status == 0
    assert (Path("cache/web/p.tsv").read_bytes(), server.requests) == (CONTENT, 1)
    assert cli("corpora", "check", "web", "--json").json["splits"]["web_train"]["examples"] == 50


@pytest.mark.parametrize(
    ("status", "body", "checksum", "message"),
    [
        (200, CONTENT[:100], CHECKSUM, "Could not download"),
        (200, CONTENT[:100], None, "Could not download"),
        (200, CONTENT.upper(), CHECKSUM, "does not have the checksum"),
        (404, CONTENT, None, "Could not download"),
    ],
)
def test_a_bad_reply_leaves_nothing_behind(cli, server, status, body, checksum, message):
    describe(server, checksum)
    server.status, server.body = status, body
    assert message in cli("corpora", "fetch", "web").refusal
    assert cached() == []


def test_an_unknown_checksum_is_recorded_and_then_held_to(cli, server):
    describe(server, None)
    assert "No checksum is known" in cli("corpora", "fetch", "web").err
    assert Path("cache/web/p.tsv.sha256").read_text().strip() == CHECKSUM
    write("cache/web/p.tsv", "tampered")
    checked = cli("corpora", "check", "web")
    assert checked.status == 2 and "does not have the checksum" in checked.out


def test_the_data_folder_comes_first_and_may_be_gzipped(cli, server):
    describe(server, CHECKSUM)
    write("data/web/p.tsv.gz").write_bytes(gzip.compress(CONTENT))
    assert cli("corpora", "fetch", "web", "--data-dir", "data").status == 0
    assert "downloads are off" in cli("corpora", "fetch", "web", "--offline").refusal
    assert (server.requests, cached()) == (0, [])


def test_fetching_for_an_experiment(cli, server):
    describe(server, CHECKSUM)
    write("e.yaml", "extends: lstm_baseline", "data: {corpus: web}", "masking: {annotator: rules}")
    assert cli("corpora", "fetch", "--for", "e", "--json").json == {
        "files": [str(Path("cache/web/p.tsv").absolute())]
    }
