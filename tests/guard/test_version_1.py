"""What an earlier release stored keeps the guard that it had."""

import shutil
from pathlib import Path

import pytest

from harness.config.guard import Guard
from harness.experiments.loading import load_experiment
from harness.guard.checker import RewriteChecker
from harness.runs.adjusting import adjusted
from harness.runs.records import AddedEvaluation
from harness.runs.run import Run
from harness.runs.saved import open_model
from harness.store.workspace import Workspace
from harness.support.files import read_json, write_json
from tests.support import ROOT

RUN = Path("runs/lstm-demo-419edb1d")
# The guard's part of a stage's key, as those releases hashed it.
HASHED = {
    "min_shift": 0.5,
    "min_meaning": 0.92,
    "max_surprise": 3.0,
    "max_insertions": None,
    "max_words_lost": None,
    "min_entailment": None,
    "meaning_model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "language_model": None,
    "entailment_model": "cross-encoder/nli-MiniLM2-L6-H768",
    "direction": "embellish",
}


def copy_release(release):
    shutil.copytree(ROOT / f"tests/stored/release_{release}", Path.cwd(), dirs_exist_ok=True)


@pytest.mark.parametrize("release", ["2bd41ac", "57d11ba"])
def test_runs_exports_and_their_settings_keep_their_limits_and_keys(release):
    copy_release(release)
    rerun = load_experiment(str(RUN / "config.yaml"), "demo")
    assert rerun.guard == Run(RUN).experiment.guard == Guard(version=1)
    for name in ("exported", RUN):
        model = adjusted(open_model(name, None, Workspace.open()), {"decode.guard": True})
        assert model.system.identity(model.evaluation.decode)["guard"] == HASHED
        assert adjusted(model, {"guard.version": 2}).system.experiment.guard == Guard()
    assert load_experiment("lstm.yaml", "demo").guard == Guard()


def test_an_added_evaluation_keeps_the_version_that_it_was_made_with():
    copy_release("57d11ba")
    path = RUN / "evaluations/own_valid.json"
    write_json(path, read_json(path) | {"guard": {"min_shift": 1}})
    stored = AddedEvaluation.load(path)
    assert stored.guard == Guard(version=1, min_shift=1)
    stored.model_copy(update={"guard": Guard()}).save(path)
    assert AddedEvaluation.load(path).guard == Guard()


@pytest.mark.parametrize(
    ("source", "output", "then", "now"),
    [
        ("Mara got additional apples.", "Maria got more apples.", None, "altered_name"),
        (
            "Consume 2 tablets every 8 hours.",
            "Take 8 tablets every 2 hours.",
            None,
            "swapped_number",
        ),
        ("Numerous people travelled with Anna.", "Many people went.", "lost_entity", None),
        ('He exclaimed, "Enter!"', 'He said, "Come in!"', "invented_entity", None),
    ],
)
def test_each_version_has_its_own_rules(source, output, then, now):
    checkers = (RewriteChecker(Guard(version=n), "en", "simplify") for n in (1, 2))
    assert [checker.broken_rule(source, output) for checker in checkers] == [then, now]


def test_version_1_reads_each_sentence_alone_and_allows_no_colour(judges):
    pairs = [("Cow paid her fare.", "Cow dutifully paid her fare.")]
    limits = {"min_meaning": None, "max_surprise": None, "min_faithfulness": 0.9}
    checkers = (RewriteChecker(Guard(version=n, **limits), "en", "embellish") for n in (1, 2))
    assert [checker.faults(pairs) for checker in checkers] == [["faithfulness"], [None]]
