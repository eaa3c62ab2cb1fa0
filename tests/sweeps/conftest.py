import time
from pathlib import Path

import pytest
import yaml

from harness.corpora import demo
from tests.support import TINY, write


@pytest.fixture
def sweep_file(monkeypatch):
    """Writes a sweep of tiny models on a few pairs. Its runs go under an awkward name."""
    monkeypatch.setenv("HARNESS_RUNS", str(Path("my runs", "тест").absolute()))
    pairs = demo.generate("demo_en", "test")
    write("pairs.tsv", "source\ttarget", *(f"{plain}\t{rich}" for plain, (rich,) in pairs))
    shared = TINY | {
        "data.corpus": {"splits": {"train": {"pairs": "pairs.tsv"}}},
        "onmt.batch_size": 64,
        "onmt.dropout": [0.2],
        "score.metrics": "sari",
    }

    def make(name="tiny", overrides=(), **keys):
        usual = {"base": "lstm_baseline", "profile": "demo", "overrides": shared | dict(overrides)}
        return write(f"{name}.yaml", yaml.safe_dump(usual | keys))

    return make


@pytest.fixture
def watch(cli):
    """Polls a sweep's runs until a condition on them holds."""

    def until(name, holds, seconds=240):
        deadline = time.monotonic() + seconds
        while not holds(runs := cli("status", name, "--json").json["runs"]):
            assert time.monotonic() < deadline, runs
            time.sleep(0.2)
        return runs

    return until
