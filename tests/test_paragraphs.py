"""Test items that are paragraphs, with ids and target levels, on their way through a run."""

import json
import shutil
from itertools import takewhile
from pathlib import Path

import pytest
from openpyxl import load_workbook

import harness
from harness.execution.planning import plan_run
from harness.experiments.loading import load_experiment
from harness.rewriting.guard import Verdict
from harness.rewriting.paragraphs import model_inputs, split_items
from harness.rewriting.rewriter import Chooser
from harness.runs.run import Run
from harness.store.workspace import Workspace
from harness.support.files import read_json_lines
from harness.systems.generation import Candidate, Request
from tests.support import ROOT, write

# An embellisher gets two short sentences together.
SENTENCES = [
    "The trader found the mill. The mill was green.",
    "In the end, the trader from Karmirno bought 419 green boats.",
]
PARAGRAPH = " ".join(SENTENCES)
ITEMS = [("1-a2", PARAGRAPH, "A2"), ("1-b1", PARAGRAPH, "B1"), ("2-a2", SENTENCES[1], "A2")]
ECHO = """
from harness.plugins import Candidate

class Echo:
    def generate(self, requests, decoding):
        texts = [f"{r.level} {r.controls.get('CEFRgrade')} {r.source}" for r in requests]
        return [[Candidate(text)] for text in texts]
"""


@pytest.fixture(autouse=True)
def items():
    rows = (
        {"text_id": name, "original": text, "target_cefr": level, "reference": f"It is {name}."}
        for name, text, level in ITEMS
    )
    write("items.jsonl", *map(json.dumps, rows))
    part = "{pairs: items.jsonl, format: tsar}"
    write("items.yaml", "paragraphs: true", f"splits: {{test: {part}, valid: {part}}}")


def echo(**overrides):
    write("echo.py", ECHO)
    settings = {"generator": "echo:Echo", "data.corpus": "items", **overrides}
    return Run(harness.run("lstm_baseline", settings, profile="demo").run_dir)


def test_an_untrained_generator_gets_each_item_whole_with_its_level():
    run = echo()
    assert run.outputs("items_test") == [f"{level} None {text}" for _, text, level in ITEMS]
    rows = read_json_lines(run.folder / "test_sets" / "items_test.jsonl")
    assert list(rows) == [[text, f"It is {name}."] for name, text, _ in ITEMS]
    test_set = run.test_set("items_test")
    assert list(zip(test_set.ids, test_set.sources, test_set.levels, strict=True)) == ITEMS
    assert "grader:built-in" in run.results.signatures["items_test"]["cefr_rmse"]


def test_the_control_of_the_level_is_set_by_each_item():
    controls = {"tokens": ["CEFRgrade", "NbChars"], "values": "search", "search": {"trials": 3}}
    run = echo(controls=controls | {"curve_lines": 2})
    assert [output[:4] for output in run.outputs("items_test")] == ["A2 1", "B1 2", "A2 1"]
    assert "CEFRgrade=each item's target level" in run.controls_note("items_test")
    assert len({trial["values"]["CEFRgrade"] for trial in run.controls["trials"]}) == 1


@pytest.mark.slow
def test_a_sentence_model_rewrites_and_reranks_sentence_by_sentence():
    shutil.copytree(ROOT / "tests" / "stored" / "release_2bd41ac", Path.cwd(), dirs_exist_ok=True)
    write("mine.py", "def last(requests, found): return [own[::-1] for own in found]")
    (folder,) = Path("runs").glob("lstm-demo-*")
    found = list(harness.load(folder, {"decode.n_best": 3}).candidates(SENTENCES))
    assert all(len({candidate.text for candidate in line.candidates}) > 1 for line in found)
    for rank, rerankers in [(0, []), (-1, ["mine:last"])]:
        settings = {"decode.n_best": 3, "decode.rerankers": rerankers, "score.metrics": "d_sari"}
        name = harness.evaluate(folder, settings, test_set="items_test", allow_plugins=True).name
        first, second = (line.candidates[rank].text for line in found)
        assert Run(folder).outputs(name) == [f"{first} {second}", f"{first} {second}", second]
        assert Run(folder).test_set(name).levels == ("A2", "B1", "A2")
        assert "sentence by sentence" in Run(folder).decoding_note(name)


@pytest.mark.parametrize(("paragraphs", "inputs"), [(True, 1), (False, 2)])
def test_a_model_that_is_trained_on_paragraphs_gets_them_whole(paragraphs, inputs):
    splits = {name: {"generate": "demo_en", "first": 40} for name in ("train", "valid")}
    corpus = {"paragraphs": paragraphs, "splits": splits | {"test": "items_test"}}
    settings = {"data.corpus": corpus, "subwords.size": 150}
    plan = plan_run(load_experiment("lstm_baseline", "demo", settings), Workspace.open())
    for stage in takewhile(lambda stage: stage.kind != "vocab", plan.pending()):
        stage.ensure()
    assert len(model_inputs(plan.system, [Request(PARAGRAPH)], True).requests) == inputs


def test_a_sentence_that_fails_the_guard_is_kept_while_the_others_are_rewritten():
    items = [Request("One is here. Two is here. Three is here."), Request(""), Request("***")]
    inputs = split_items(items, "en", may_fuse=False)
    found = [
        [Candidate("Bad one.", -1), Candidate("Good one.", -2)],
        [Candidate("Bad two.", -4)],
        [Candidate("Good three.", -8), Candidate("Bad three.", -16)],
    ]

    def guard(requests, candidates):
        return [Verdict(next((c for c in own if "Good" in c.text), None)) for own in candidates]

    paragraph, *others = inputs.join(Chooser({}, guard)(inputs.requests, found))
    assert paragraph[:2] == ("Good one. Two is here. Good three.", "guarded")
    assert paragraph.candidates == [
        Candidate("Bad one. Bad two. Good three.", -13),
        Candidate("Good one. Bad two. Bad three.", -22),
    ]
    assert [rewrite.text for rewrite in others] == ["", "***"]


@pytest.mark.parametrize(
    "rows",
    [
        ["id,source,target_cefr", "k,The mill was green.,a2", "m,The boat was old.,"],
        [
            "Levels",
            "Text ID;Original;Target CEFR",
            "k;The mill was green.;A2",
            "m;The boat was old.;",
        ],
        [
            '{"text_id": "k", "original": "The mill was green.", "target_cefr": "A2"}',
            '{"text_id": "m", "original": "The boat was old.", "target_cefr": null}',
        ],
    ],
)
def test_a_users_table_gives_levels_and_ids_and_needs_no_references(rows, cli):
    table = write("mine.jsonl" if rows[0].startswith("{") else "mine.csv", *rows)
    run = echo(direction="simplify")
    shown = cli("evaluate", run.id, "--source", table, "--allow-plugins")
    assert "cefr_rmse" in shown.out
    outputs = ["A2 None The mill was green.", "None None The boat was old."]
    assert list(read_json_lines(run.outputs_with_ids_file("mine"))) == [
        {"text_id": name, "simplified": text} for name, text in zip("km", outputs, strict=True)
    ]
    scores = harness.score(run.outputs_with_ids_file("mine"), table).metrics
    assert scores["cefr_rmse"] == Run(run.folder).results.metrics["mine"]["cefr_rmse"] is not None


def test_a_level_that_is_none_of_the_six_is_refused_with_its_place(cli):
    table = write("mine.csv", "source,target_cefr", "The mill was green.,easy")
    refusal = cli("evaluate", echo().id, "--source", table, "--allow-plugins").refusal
    assert "row 2" in refusal
    assert "not 'easy'" in refusal


def test_raters_are_shown_the_target_level(cli, page):
    cli("human", "export", echo().id, "-o", "study", "--groups", 1, "--raters", "ann")
    rows = load_workbook("study/raters/group_1/ann.xlsx").worksheets[0].values
    header, *rows = rows
    assert header[3:6] == ("source", "output", "level")
    assert {row[0]: row[5] for row in rows} == {1: "A2", 2: "B1", 3: "A2"}
    page.goto(Path("study/raters/group_1/ann.html").absolute().as_uri())
    assert page.text_content("#level").endswith(rows[0][5])
