"""What a release stored or offered must work in every later one.

`tests/stored/record.py` says how each folder was written. None is ever written again.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

import harness
from harness.experiments.loading import load_experiment
from harness.runs.finding import all_runs, find_run
from harness.runs.run import Run
from harness.scoring import scorer as scoring
from harness.support.files import read_json, read_json_lines
from tests.chat_server import chat_server
from tests.stored.record import public_surface
from tests.support import ROOT, write

# Notes for people, whose wording may change.
PROSE = ("origin",)
# A correction changes a metric's signature, or the folder of the input that was decoded.
REVISED = ("signatures", "src")


@pytest.fixture(params=["2bd41ac", "57d11ba"])
def stored(request):
    """Copies a release's files here, and gives what its commands printed."""
    shutil.copytree(ROOT / f"tests/stored/release_{request.param}", Path.cwd(), dirs_exist_ok=True)
    return read_json(Path("recorded.json"))


def assert_holds(found, recorded):
    """`found` may have further keys."""
    if isinstance(recorded, dict):
        for key in recorded:
            assert key in found
            if key not in (*PROSE, *REVISED):
                assert_holds(found[key], recorded[key])
    elif isinstance(recorded, list):
        for ours, theirs in zip(found, recorded, strict=True):
            assert_holds(ours, theirs)
    else:
        assert found == pytest.approx(recorded)


@pytest.mark.slow
def test_a_correction_decodes_and_scores_a_run_again_in_its_own_folder(stored):
    before = {run.id: run.provenance for run in all_runs(Path("runs"))}
    result = harness.run("lstm")
    assert [kind for kind, state in result.stages.items() if state == "ran"] == ["decode", "score"]
    assert {run.id for run in all_runs(Path("runs"))} == before.keys()
    run = Run(result.run_dir)
    assert run.results.signatures["own_test"]["fkgl"].endswith(f"version:{scoring.VERSION}")
    assert run.provenance.stages["score"] != before[run.id].stages["score"]
    # The commit, the packages and the device are still those that trained it.
    recorded = before[run.id].model_dump(exclude={"stages", "direction"})
    assert_holds(run.provenance.model_dump(), recorded)
    assert set(harness.run("lstm").stages.values()) == {"cached"}


@pytest.mark.slow
def test_every_command_prints_what_it_did_and_nothing_is_trained(cli, stored):
    trained = sorted(Path("runs/store").glob("train-*"))
    # Decoding and metrics have been corrected since, so each run is first brought up to date.
    for run in all_runs(Path("runs")):
        assert harness.run(run.folder / "config.yaml").run_dir == run.folder.absolute()
        for name in run.evaluations.keys() - run.provenance.evaluations:
            harness.evaluate(run.folder, test_set=name)
    freed = {key.partition("-")[0] for key in cli("gc", "--json").json["stages"]}
    assert freed == {"decode", "score"}
    for command, recorded in stored["values"].items():
        outcome = cli(*command.split())
        assert outcome.status == 0, (command, outcome.err)
        printed = outcome.out.replace(os.getcwd(), ".")
        assert_holds(json.loads(printed) if "--json" in command else printed, recorded)
    assert sorted(Path("runs/store").glob("train-*")) == trained
    for command, keys in stored["keys"].items():
        assert set(keys) <= cli(*command.split()).json.keys()


@pytest.mark.slow
def test_every_model_writes_what_it_wrote(stored):
    trained = [run for run in all_runs(Path("runs")) if run.system.is_trained]
    assert len(trained) >= 2
    for run in trained:
        for name in run.evaluations:
            model = harness.load(run.folder, evaluation=name)
            assert model.rewrite(run.test_set(name).sources) == run.outputs(name)


@pytest.mark.slow
def test_a_decoding_that_stored_no_candidates_can_be_reranked(stored):
    Path("mine.py").write_text("def last(requests, found): return [own[::-1] for own in found]")
    before = harness.run("lstm", {"name": "wide", "decode.n_best": 3})
    (key,) = Run(before.run_dir).provenance.stages["decode"]
    for name in ("candidates.jsonl", "checksums.json"):
        Path("runs/store", key, name).unlink()
    after = harness.run(
        "lstm", {"name": "wide", "decode.n_best": 3, "decode.rerankers": "mine:last"}
    )
    assert after.stages["train"] == "cached" and after.metrics != before.metrics


@pytest.mark.parametrize("stored", ["57d11ba"], indirect=True)
def test_a_prompted_run_and_its_export_ask_what_they_asked(stored):
    run = find_run("served", Path("runs"))
    asked = sorted(str(row["messages"]) for row in read_json_lines(run.answers_file("own_test")))
    for name in (run.folder, "exported_served"):
        with chat_server() as server:
            model = harness.load(name, {"prompted.server": server.url})
            assert model.rewrite(run.test_set("own_test").sources) == run.outputs("own_test")
        assert sorted(str(body["messages"]) for body in server.bodies) == asked


def test_every_flag_and_python_parameter_is_still_there(stored):
    for kind, today in public_surface().items():
        for name, recorded in stored[kind].items():
            assert set(recorded) <= set(today[name]), name
            if kind == "python":
                by_position = 1 if name == "load" else 2
                assert recorded[:by_position] == today[name][:by_position]


@pytest.mark.parametrize(
    ("parent", "setting"),
    [
        ("controlled_simplification", "controls: {values: {NbChars: 1, LevSim: 1, WordRank: 1}}"),
        ("asset_simplification", "evaluations: [{test_set: test, controls: {wordrank: 0.9}}]"),
        ("controlled_embellishment", "controls: {values: {WordRank: 1.1}}"),
    ],
)
def test_a_file_that_sets_word_rank_of_a_shipped_experiment_keeps_that_token(parent, setting):
    write("mine.yaml", f"extends: {parent}", setting)
    assert "WordRank" in load_experiment("mine.yaml", "cpu").controls.tokens
    assert "WordRank" not in load_experiment(parent, "cpu").controls.tokens
