import gzip
import hashlib
import subprocess
from pathlib import Path

import pytest
import yaml

from harness.corpora import downloading
from harness.corpora.data_files import git_blob_id
from tests.local_web import ERROR_PAGE, STALL_SECONDS, LocalWeb
from tests.support import write

CONTENT = b"source\ttarget\n" + b"a cat sat\ta feline reposed\n" * 50
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("HARNESS_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloading, "PAUSES_SECONDS", (0, 0, 0))
    monkeypatch.setattr(downloading, "TIMEOUT_SECONDS", STALL_SECONDS / 2)
    monkeypatch.setattr(downloading, "CHUNK_BYTES", 100)
    with LocalWeb() as site:
        site.files["/p.tsv"] = CONTENT
        yield site


def describe(server, name="web/p.tsv", **pins):
    downloads = {name: {"url": f"{server.url}/p.tsv", **pins}}
    write(
        "web.yaml", yaml.safe_dump({"splits": {"train": {"pairs": name}}, "downloads": downloads})
    )


def cached():
    return sorted(path.name for path in Path("cache").rglob("*") if path.is_file())


def test_a_file_is_downloaded_once(cli, server):
    describe(server, sha256=CHECKSUM)
    assert cli("corpora", "fetch", "web").status == cli("corpora", "fetch", "web").status == 0
    assert (Path("cache/web/p.tsv").read_bytes(), len(server.requests)) == (CONTENT, 1)
    assert cli("corpora", "check", "web", "--json").json["splits"]["web_train"]["examples"] == 50


def test_a_broken_transfer_goes_on_from_where_it_stopped(cli, server):
    describe(server)
    server.faults += ["redirect", "cut", 503, "stall"]
    assert cli("corpora", "fetch", "web").status == 0
    assert Path("cache/web/p.tsv").read_bytes() == CONTENT
    ranges = [wanted for _, wanted in server.requests]
    assert ranges[:2] == [None, None] and ranges[2] == ranges[3] != ranges[4] is not None


@pytest.mark.parametrize(
    ("faults", "pins", "message", "requests"),
    [
        (["cut"] * 4, {}, "Could not download", 4),
        ([404], {}, "HTTP status 404", 1),
        (["error page"], {}, "is a web page", 1),
        ([], {"sha256": "a" * 64}, "does not have the checksum", 1),
        ([], {"git_blob": "a" * 40}, "does not have the git blob id", 1),
        ([], {"name": "web/p.zip"}, "not a whole ZIP archive", 1),
    ],
)
def test_a_bad_reply_leaves_nothing_behind(cli, server, faults, pins, message, requests):
    describe(server, **pins)
    server.faults += faults
    assert message in cli("corpora", "fetch", "web").refusal
    assert (cached(), len(server.requests)) == ([], requests)
    describe(server)
    assert cli("corpora", "fetch", "web").status == 0


def test_an_error_page_that_an_earlier_release_cached_blocks_nothing(cli, server):
    describe(server)
    write("cache/web/p.tsv").write_bytes(ERROR_PAGE)
    write("cache/web/p.tsv.sha256", hashlib.sha256(ERROR_PAGE).hexdigest())
    assert cli("corpora", "fetch", "web").status == 0
    assert cli("corpora", "check", "web", "--json").json["splits"]["web_train"]["examples"] == 50


def test_a_blob_id_is_gits_own(cli, server):
    write("p.tsv").write_bytes(CONTENT)
    write("p.tsv.gz").write_bytes(gzip.compress(CONTENT))
    blob = subprocess.check_output(["git", "hash-object", "p.tsv"], text=True).strip()
    assert git_blob_id(Path("p.tsv.gz")) == blob
    describe(server, git_blob=blob)
    outcome = cli("corpora", "fetch", "web")
    assert outcome.status == 0 and "No checksum" not in outcome.err


def test_an_unknown_checksum_is_recorded_and_then_held_to(cli, server):
    describe(server)
    assert "No checksum is known" in cli("corpora", "fetch", "web").err
    assert Path("cache/web/p.tsv.sha256").read_text().strip() == CHECKSUM
    write("cache/web/p.tsv", "tampered")
    checked = cli("corpora", "check", "web")
    assert checked.status == 2 and "does not have the checksum" in checked.out


def test_the_data_folder_comes_first_and_may_be_gzipped(cli, server):
    describe(server, sha256=CHECKSUM)
    write("data/web/p.tsv.gz").write_bytes(gzip.compress(CONTENT))
    assert cli("corpora", "fetch", "web", "--data-dir", "data").status == 0
    assert "downloads are off" in cli("corpora", "fetch", "web", "--offline").refusal
    assert (server.requests, cached()) == ([], [])


def test_fetching_for_an_experiment(cli, server):
    describe(server, sha256=CHECKSUM)
    write("e.yaml", "extends: lstm_baseline", "data: {corpus: web}", "masking: {annotator: rules}")
    assert cli("corpora", "fetch", "--for", "e", "--json").json == {
        "files": [str(Path("cache/web/p.tsv").absolute())]
    }
