import gc
import json
import logging
import os
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest

import harness
from harness.cli.app import main
from harness.comparison.estimates import compare
from harness.config.guard import Guard
from harness.config.scoring import ENGLISH_NLI_MODEL
from harness.config.shipped import search_path
from harness.guard.checker import RewriteChecker
from harness.metrics.entailment import NliModel
from harness.report import plots
from harness.support import gpus
from harness.support.machine import OBJECTS_BETWEEN_COLLECTIONS
from tests import support
from tests.chat_server import chat_server

pytest_plugins = ["tests.selection", "tests.tiny_models"]

gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
os.environ["HARNESS_OFFLINE"] = "1"
os.environ["PYTHONPATH"] = search_path(support.ROOT)
# Some tests train tiny models under the paper profile, which takes the CPU only if it is asked to.
if not gpus.has_gpu():
    os.environ[gpus.VISIBLE] = ""
# Without bytecode files, each of the many child processes would compile the harness again.
for name in ("HARNESS_DATA", "HARNESS_RUNS", "HARNESS_SITE", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder outside the checkout, with an empty cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    yield
    notes = logging.getLogger("harness")
    notes.handlers, notes.propagate = [], True


@pytest.fixture(autouse=True)
def full_reports_only_where_they_are_seen(request, monkeypatch):
    """Every run still writes its report, with few resamples and without rendering the figures."""
    if "browser" not in request.fixturenames and request.path.parent.name != "report":
        monkeypatch.setattr(plots, "publish", lambda *_: plots.Picture("data:,", "data:,"))
        monkeypatch.setattr("harness.report.runs.compare", partial(compare, resamples=20))


@pytest.fixture
def in_process(models):
    """Makes a test train in its own process, which is quicker."""
    with support.opennmt_in_process():
        yield


@pytest.fixture
def first_release(own_folder):
    """Copies what the first release stored, with its small trained models, to the test's folder."""
    shutil.copytree(support.ROOT / "tests/stored/release_2bd41ac", Path.cwd(), dirs_exist_ok=True)


@pytest.fixture
def server(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    with chat_server() as running:
        yield running


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        assert (self.status, self.out) == (2, "")
        return self.err.splitlines()[-1] if "\n  " not in self.err else self.err


@pytest.fixture
def cli(capsys):
    def call(*argv):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in argv])
        return Outcome(stop.value.code, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def runs_dir(tmp_path_factory):
    """One store for all tests that do not damage it, under an awkward name."""
    return tmp_path_factory.mktemp("shared") / "my runs" / "тест"


@pytest.fixture(scope="session")
def demo(models, runs_dir, tmp_path_factory):
    """The real demo, as `make run` trains it. Parallel workers train it once between them."""
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = tmp_path_factory.getbasetemp().parent / "demo"
        harness.run("lstm_baseline", profile="demo", runs_dir=shared)
        shutil.copytree(shared / "store", runs_dir / "store", dirs_exist_ok=True)
    return harness.run("lstm_baseline", profile="demo", runs_dir=runs_dir)


@pytest.fixture(scope="session")
def tiny(models, runs_dir):
    """Gives the run of a model that trained for a dozen steps, with any further overrides.

    It shares the demo's prepared data, so it has the same vocabulary and the same test set.
    """

    def run(**overrides):
        dotted = {key.replace("__", "."): value for key, value in overrides.items()}
        settings = support.TINY | {"name": "tiny"} | dotted
        with support.opennmt_in_process():
            return harness.run("lstm_baseline", settings, profile="demo", runs_dir=runs_dir)

    return run


@pytest.fixture
def copying():
    """Gives the run of a generator that copies its input, for tests that need no trained model."""

    def run(**overrides):
        dotted = {key.replace("__", "."): value for key, value in overrides.items()}
        settings = {"name": "copying", "generator": "tests.support:Copier"} | dotted
        return harness.run("lstm_baseline", settings, profile="demo")

    return run


@pytest.fixture(scope="session")
def judges(models):
    """Downloads the models of the guard and of `meaning`, so that tests can stay offline."""
    try:
        RewriteChecker(Guard(min_meaning=0), "en", "embellish").load()
    except harness.UserError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def nli_model(models):
    """Downloads the English model of `faithfulness`, and gives its name."""
    try:
        NliModel(ENGLISH_NLI_MODEL).load()
    except harness.UserError as error:
        pytest.skip(str(error))
    return ENGLISH_NLI_MODEL


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that is offline, and fails its test on a script error or a request."""
    context = browser.new_context(offline=True, accept_downloads=True)
    page, problems = context.new_page(), []
    page.on("pageerror", problems.append)
    page.on("request", lambda r: r.url.startswith("http") and problems.append(r.url))
    yield page
    context.close()
    assert problems == []


@pytest.fixture(params=[(375, 667), (1280, 720)], ids=["phone", "desktop"])
def sized_page(request, page):
    width, height = request.param
    page.set_viewport_size({"width": width, "height": height})
    return page
