import json
import shutil
from functools import partial

import pytest

from benchmarks import __main__ as benchmark
from benchmarks import guard
from benchmarks.contestants.timing import training_speed
from benchmarks.inputs import compare_outputs
from benchmarks.processes import Measurement, take_turns
from benchmarks.rows import train_onmt
from benchmarks.rows.guard import WARM_UP
from benchmarks.table import as_table
from harness.config.guard import Guard
from harness.guard.checker import RewriteChecker
from tests.support import ROOT


@pytest.fixture
def run_benchmark(capsys, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def run(*argv):
        benchmark.main(["--json", *argv])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.slow
def test_a_decoding_row_compares_real_outputs_with_opennmts(run_benchmark):
    model = shutil.copytree(ROOT / "tests/stored/release_2bd41ac/exported", "model")
    argv = "--only decode_transformer --lines 3 --rounds 1 --transformer"
    ((key, row),) = run_benchmark(*argv.split(), model)["rows"].items()
    assert key == "decode_transformer" and list(row) == ["stock", "harness"]
    assert row["harness"]["same_lines"] == 1 and row["harness"]["changed_lines"] > 0


@pytest.mark.parametrize("has_bf16", [True, False])
def test_training_is_compared_in_fp32_and_the_gain_of_bf16_stands_apart(
    run_benchmark, monkeypatch, has_bf16
):
    speeds = {
        (False, "fp32"): [100, 400, 90],
        (True, "fp32"): [125, 10, 130],
        (True, "bf16"): [250, 250, 900],
    }

    def measure(_contestant, setup, *_):
        settings = setup["settings"]
        return Measurement(speeds[settings["tuned"], settings["precision"]].pop(), 700)

    monkeypatch.setattr("harness.systems.training.precision.has_bf16", lambda: has_bf16)
    monkeypatch.setattr(train_onmt, "measure", measure)
    monkeypatch.setattr(train_onmt.models, "wiki_pairs", lambda: None)
    for name in ("paper_size", "working_folder"):
        monkeypatch.setattr(train_onmt.onmt_step, name, lambda *_: None)
    result = run_benchmark("--only", "train_lstm")
    assert result["ratios"] == {"train_lstm": 1.25}
    assert result["bf16_gains"] == ({"train_lstm": 2} if has_bf16 else {})
    table = " ".join(as_table(result).split())
    assert "train_lstm harness 125.00 10.00-130.00 1.25 700" in table
    assert ("bf16 gains 2.00 times" in table) == has_bf16


def test_the_guard_has_loaded_all_its_models_before_it_is_timed(judges):
    source, (rewrite,) = WARM_UP
    assert RewriteChecker(Guard(), "en", "embellish").faults([(source, rewrite)]) == [None]


def test_contestants_take_turns():
    order = []

    def contestant(name):
        order.append(name)
        return Measurement(1, 1)

    take_turns({name: partial(contestant, name) for name in "ab"}, rounds=2)
    assert order == ["a", "b", "a", "b"]


def test_outputs_that_differ_from_the_peers_are_counted():
    shares = compare_outputs(lines=list("abcd"), outputs=list("abcX"), peers=list("aYZX"))
    assert shares == {"same_lines": 0.5, "changed_lines": 0.25}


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
