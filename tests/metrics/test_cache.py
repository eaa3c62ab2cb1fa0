"""A costly metric is computed once for each pair of texts, whichever command asks for it."""

import math
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harness
from harness.metrics import neural
from harness.metrics.cache import ResultCache, scores_folder
from harness.metrics.entailment import NliModel
from harness.scoring import counting
from tests.metrics.test_faithfulness import tiny_classifier
from tests.support import write

PLUGIN = """
import os
from harness.plugins import Metric, line_metric

@line_metric
def judged(source, output, references):
    if output == os.environ.get("FAILS_AT"):
        raise ConnectionError
    with open("calls.txt", "a") as calls:
        print([source, output, references], file=calls)
    return len(output) + len(references)

def count_together(lines):
    print("all", file=open("calls.txt", "a"))
    return [[1, len({line.output for line in lines})] for _ in lines]

mean = lambda counts: counts[..., 1] / counts[..., 0]
together = Metric(count_together, {"together": mean}, needs_all_lines=True)
short = Metric(lambda lines: [[1, 1]] * (len(lines) - 1), {"short": mean})
listed = Metric(lambda lines: [[1, float(open("list.txt").read())]] * len(lines), {"listed": mean})
ragged = Metric(lambda lines: [[1] * len(line.output) for line in lines], {"ragged": mean})
"""
SOURCES = [f"{letter} b c d e f g h." for letter in "abcdef"]
FIRST, SECOND = [text[:9] + "." for text in SOURCES], [text[:11] + "." for text in SOURCES]
COMPARE = ["compare", "first.txt", "second.txt", "--source", "input.txt", "--resamples", "20"]


@pytest.fixture(autouse=True)
def files(own_folder, monkeypatch):
    monkeypatch.setattr(counting, "COSTLY_SECONDS_PER_LINE", 0)
    write("mine.py", PLUGIN)
    for name, lines in {"input": SOURCES, "first": FIRST, "second": SECOND}.items():
        write(f"{name}.txt", *lines)


def calls():
    return Path("calls.txt").read_text().splitlines()


def judged(outputs=FIRST, refs=None):
    return harness.score(outputs, SOURCES, refs, metrics="mine:judged").metrics["judged"]


def forbid_models(monkeypatch):
    neural._load.cache_clear()
    monkeypatch.setattr(NliModel, "load", lambda *_: pytest.fail("A model was loaded."))


def test_a_plugin_is_called_once_for_each_distinct_line_by_all_commands(cli):
    first = cli(*COMPARE, "--metrics", "mine:judged", "--json").json
    assert len(calls()) == 4 * len(SOURCES)  # Two systems, and two baselines.
    again = cli(*COMPARE, "--metrics", "mine:judged", "--json")
    assert again.json == first and str(scores_folder()) in again.err
    assert cli("report", *COMPARE[1:5], "--metrics", "mine:judged").status == 0
    assert judged([*FIRST[:5], "f b."]) == pytest.approx((5 * 10 + 4) / 6)
    assert len(calls()) == len(set(calls())) == 4 * len(SOURCES) + 1


def test_other_references_or_other_code_are_scored_anew():
    assert (judged(), judged(refs=[SECOND])) == (10, 11)
    write("mine.py", PLUGIN.replace("len(output) +", "2 * len(output) +"))
    assert judged() == 20


def listed(value, **options):
    write("list.txt", value)
    return harness.score(FIRST, SOURCES, metrics="mine:listed", **options).metrics["listed"]


def test_a_quick_plugin_sees_a_change_in_a_file_that_it_reads(monkeypatch):
    monkeypatch.setattr(counting, "COSTLY_SECONDS_PER_LINE", 1e9)
    assert (listed("1"), listed("2")) == (1, 2)


def test_a_count_that_is_not_a_number_is_not_kept():
    assert math.isnan(listed("nan"))
    assert (listed("2"), listed("3")) == (2, 2)


def test_another_language_is_scored_anew_under_the_same_signature():
    """BERTScore's baseline, for one, depends on the language."""
    assert (listed("1", lang="de"), listed("2", lang="fr"), listed("3", lang="de")) == (1, 2, 1)


def test_a_plugin_that_fails_keeps_the_lines_that_it_scored(monkeypatch):
    monkeypatch.setenv("FAILS_AT", FIRST[3])
    with pytest.raises(ConnectionError):
        judged()
    assert calls()
    monkeypatch.delenv("FAILS_AT")
    assert judged() == 10 and len(calls()) == len(set(calls()))


def test_a_metric_of_a_whole_system_is_kept_for_that_system_only():
    def together(outputs):
        return harness.score(outputs, SOURCES, metrics="mine:together").metrics["together"]

    assert (together(FIRST), together(FIRST), len(calls())) == (6, 6, 3)
    assert (together([*FIRST[:5], FIRST[4]]), len(calls())) == (5, 4)


@pytest.mark.parametrize(
    ("name", "message"), [("short", "17 rows for 18 lines"), ("ragged", "needs_all_lines=True")]
)
def test_rows_that_do_not_fit_the_lines_are_refused_each_time(name, message):
    for _ in range(2):
        with pytest.raises(harness.UserError, match=message):
            harness.score(FIRST, SOURCES, metrics=f"mine:{name}")


def test_a_cache_that_cannot_be_written_costs_only_a_warning(monkeypatch, caplog):
    monkeypatch.setenv("HARNESS_CACHE", "input.txt")
    assert judged() == 10
    assert caplog.text.count("The scores cannot be kept") == 1


def test_writers_at_the_same_time_lose_nothing_and_readers_agree():
    def job(number):
        cache = ResultCache("metric", "same")
        for line in range(50):
            cache.keep({f"{number} {line}": [line], "shared": [number]})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(job, range(4)))
    found = ResultCache("metric", "same").results
    assert len(found) == 201 and found == ResultCache("metric", "same").results
    assert ResultCache("metric", "other").results == {}


def test_a_file_that_is_cut_anywhere_gives_only_right_results():
    rng = random.Random(1)
    results = {f"key {n}": [1, rng.random(), rng.random()] for n in range(3)}
    (cache := ResultCache("../metric", 1)).keep(results)
    (path,) = scores_folder().glob("*/*.jsonl")
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length] + b"\0" * rng.randrange(2))
        found = ResultCache("../metric", 1).results
        assert found.items() <= cache.results.items()
        assert len(found) >= whole[:length].count(b"\n")


def test_a_second_compare_loads_no_model_until_the_model_changes(cli, models, monkeypatch):
    model = tiny_classifier("entailment", "neutral")
    command = [*COMPARE, "--metrics", "faithfulness", "--faithfulness-model", model, "--json"]
    first = cli(*command).json
    with monkeypatch.context() as patch:
        forbid_models(patch)
        assert cli(*command).json == first
        assert cli(*command, "--refs", "second.txt").status == 0
    tiny_classifier("neutral", "entailment")
    assert cli(*command).json["rows"] != first["rows"]


def test_a_report_loads_no_model_after_a_run_that_scored_it(cli, models, copying, monkeypatch):
    model = tiny_classifier("entailment", "neutral")
    run = copying(score__metrics="faithfulness", score__faithfulness_model=model)
    forbid_models(monkeypatch)
    assert cli("report", run.run_dir, "-o", "again.html").status == 0
    assert "Faithfulness" in Path("again.html").read_text()
    shutil.rmtree(os.environ["HARNESS_CACHE"])
    with pytest.raises(pytest.fail.Exception, match="A model was loaded"):
        cli("report", run.run_dir, "-o", "again.html")
