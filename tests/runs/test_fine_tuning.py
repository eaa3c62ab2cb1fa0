from pathlib import Path

import pytest

import harness
from harness import UserError
from harness.runs.finding import find_run
from harness.runs.run import Run
from harness.support.files import read_json, write_json
from tests.support import few_pairs, write


@pytest.fixture
def fine_tune_stored(in_process, first_release):
    """Fine-tunes a small stored LSTM for three steps, under that run's own name."""
    rows = [f"{n} people found the old boat.\t{n} people discovered the ship." for n in range(30)]
    own = write("own.tsv", "source\ttarget", *rows, f"{' and '.join('123456789')}\tnine")
    settings = {"train.start_from": "lstm", "train.steps": 3, "onmt.learning_rate": 1e-7}
    return lambda **changes: harness.run("lstm", settings | changes, pairs=own)


def test_a_run_starts_from_anothers_weights(fine_tune_stored, caplog):
    parent = find_run("lstm", Path("runs").absolute())
    child = Run(fine_tune_stored().run_dir)
    line = ["The doctor found the old boat. The boat was big."]
    assert harness.load(child.folder).rewrite(line) == harness.load(parent.folder).rewrite(line)
    assert child.provenance.weights_sha256 != parent.provenance.weights_sha256
    assert child.provenance.training.steps == 3 < parent.experiment.train.copy_steps
    assert child.provenance.pairs.removed["unfamiliar"] == 1
    assert "1 pairs are dropped as 'unfamiliar': they have more names" in caplog.text
    assert child.experiment.train.start_from == parent.id

    baselines = child.results.baselines["own_test"]
    assert baselines["before fine-tuning"]["sari"] == child.results.metrics["own_test"]["sari"]
    assert "before fine-tuning" in (child.folder / "report.html").read_text()

    assert set(fine_tune_stored().stages.values()) == {"cached"}
    assert find_run("lstm", Path("runs").absolute()) == parent


def test_what_a_parent_or_a_teacher_saw_of_asset_marks_its_descendants(fine_tune_stored):
    path = find_run("lstm", Path("runs").absolute()).folder / "provenance.json"
    write_json(path, read_json(path) | {"corpus": {"name": "asset_references", "synthetic": False}})
    child = Run(fine_tune_stored(name="child").run_dir)
    brief = {"name": "student", "train.steps": 1, "train.copy_steps": 0, "decode.max_length": 3}
    student = Run(harness.run("lstm", brief | few_pairs() | {"data.teacher": child.id}).run_dir)
    assert {*student.learned_from} == {"own", "asset_references"} == {*child.learned_from}

    write("asset_mine.yaml", "splits: {test: {pairs: own.tsv, first: 2}}")
    warnings = harness.evaluate(student.id, test_set="asset_mine_test").warnings
    assert "ASSET's validation references" in str(warnings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"onmt.layers": 2}, r"onmt\.layers is 2, but 1 in"),
        ({"controls.tokens": "NbChars"}, r"controls\.tokens must be as in"),
        ({"masking.annotator": "none"}, "It is rules there, and none here"),
        ({"masking.patterns.DOSE": "mg"}, r"masking\.patterns must be as in"),
    ],
)
def test_the_vocabulary_and_the_network_must_be_the_parents(fine_tune_stored, change, message):
    with pytest.raises(UserError, match=message):
        fine_tune_stored(**change)
