import json
import shutil

import pytest

from benchmarks import __main__ as benchmark
from benchmarks import guard
from benchmarks.contestants.timing import training_speed
from benchmarks.table import as_table
from tests.support import ROOT


@pytest.mark.slow
def test_one_row_is_measured_alone_beside_its_peer(capsys, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    model = shutil.copytree(ROOT / "tests/stored/release_2bd41ac/exported", "model")
    argv = "--only decode_transformer --lines 3 --rounds 1 --decoder guided --json --transformer"
    benchmark.main([*argv.split(), model])
    result = json.loads(capsys.readouterr().out)
    ((key, row),) = result["rows"].items()
    assert result["ratios"] == {key: row["harness"]["median"] / row["stock"]["median"]}
    assert row["harness"]["same_lines"] == 1 and row["harness"]["changed_lines"] > 0
    assert "100.0% the same" in as_table(result)


def test_the_first_step_of_a_training_is_not_timed():
    assert training_speed([900, 30, 50], [100.0, 101.0, 104.0]) == 20


@pytest.mark.parametrize(
    ("experiment", "language"), [("ru_simplification", "ru"), ("controlled_embellishment", "en")]
)
def test_a_guard_is_tried_in_the_language_of_its_corpus(monkeypatch, experiment, language):
    drawn_in = []
    monkeypatch.setattr(guard, "rewrites", lambda name, *_: drawn_in.append(name) or {})
    guard.main([experiment])
    assert drawn_in == [language]
