"""Decides which tests `make quick` leaves out, and fails any other test that uses a model.

A test is slow if it is marked `slow`, `integration` or `needs_data`, or if it uses the fixture
`models` or `browser`, directly or through another fixture.
"""

import os
import pkgutil
import sys
from functools import wraps
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

SLOW_FIXTURES = {"models", "browser"}
# Every training of the harness, and every model that it loads, goes through one of these.
MODEL_ENTRY_POINTS = [
    "harness.stages.train.Train.build",
    "harness.systems.trained_generator.TrainedGenerator.decoder",
    "harness.support.huggingface.ModelFiles.model",
    "harness.metrics.meaning._load_pipeline",
    "harness.support.safe_loading._load",
    "harness.text.toolkits.load_spacy",
    "natasha.NewsEmbedding.__init__",
]
# During a quick test, this variable names the file in which each use of a model is noted.
NOTES = "HARNESS_TEST_MODEL_NOTES"
STARTUP = str(Path(__file__).with_name("startup"))


@pytest.fixture(scope="session")
def models():
    """Makes a test slow. Every fixture that trains or loads a model uses this one."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("integration") or SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # Files with slow tests go first, so that no worker is left alone with a long one at the end.
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)


def note(use):
    if notes := os.environ.get(NOTES):
        with open(notes, "a", encoding="utf-8") as file:
            print(use, file=file)


def noting(entry_point, function):
    @wraps(function)
    def call(*arguments, **options):
        note(entry_point)
        return function(*arguments, **options)

    return call


def pytest_sessionstart():
    # A machine that only runs the GPU tests may lack an extra.
    for entry_point in (name for name in MODEL_ENTRY_POINTS if find_spec(name.partition(".")[0])):
        owner, _, name = entry_point.rpartition(".")
        function = noting(entry_point, pkgutil.resolve_name(entry_point))
        setattr(pkgutil.resolve_name(owner), name, function)
    # Some child processes inherit the first of these paths, and some the second.
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), STARTUP]))
    sys.path.append(STARTUP)


def pytest_collection_finish():
    """A test file that imports torch can also train without the harness's stages."""
    if optimisers := sys.modules.get("torch.optim.optimizer"):
        optimisers.register_optimizer_step_pre_hook(lambda *_: note("an optimiser's step"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Watches from before the fixtures are set up, since one of a wider scope may train too."""
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("slow"):
            patch.setenv(NOTES, str(Path(folder, "notes")))
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    result = yield
    if NOTES in os.environ and (notes := Path(os.environ[NOTES])).exists():
        used = ", ".join(sorted(set(notes.read_text("utf-8").splitlines())))
        pytest.fail(
            f"`make quick` would train or load a model here ({used}). Mark the test with "
            "`@pytest.mark.slow`, or let the fixture that does it use the fixture `models`.",
            pytrace=False,
        )
    return result
