"""A sweep chooses on validation data. Its systems are plug-ins, so nothing is trained."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

import harness
from harness.comparison.standings import standings
from harness.papers.reproducing import plan_reproduction
from harness.report.sweeps import validation_plots
from harness.runs.finding import find_run
from harness.runs.run import Run
from harness.runs.selection import rank
from harness.runs.sweep_folder import find_sweep
from harness.store.workspace import Workspace
from harness.sweeps.local import LocalExecutor
from tests.support import ROOT, modules_imported_by, write

GENERATORS = """
from harness.plugins import Candidate, line_metric

class Replacing:
    def __init__(self, old, new):
        self.old, self.new = old, new

    def generate(self, requests, decoding):
        return [[Candidate(r.source.replace(self.old, self.new), 0.0)] for r in requests]

verbs = Replacing("purchased", "bought")
some_verbs = Replacing("purchased 1", "bought 1")
nouns = Replacing("automobiles", "cars")
all_but_one = Replacing("purchased", "bought")
all_but_one.generate = lambda requests, decoding: [
    *verbs.generate(requests[:-1], decoding), *nouns.generate(requests[-1:], decoding)
]
halving = Replacing(" automobiles in the town last year.", "")

@line_metric
def brevity(source, output, references):
    return len(source) - len(output)
"""
BROKEN_METRIC = [
    "from harness.plugins import line_metric",
    "@line_metric",
    "def m(source, output, references): return 1 / 0",
]
LINES = 20


def write_split(name, first, old, new):
    sources = [
        f"We purchased {n} automobiles in the town last year." for n in range(first, first + LINES)
    ]
    write(f"{name}.tsv", "source\ttarget", *(f"{s}\t{s.replace(old, new)}" for s in sources))


@pytest.fixture
def sweep(cli, monkeypatch):
    """Runs a sweep whose validation references change the verb, and whose test ones the noun."""
    write("mine.py", GENERATORS)
    write_split("valid", 1, "purchased", "bought")
    write_split("test", 101, "automobiles", "cars")
    splits = {name: {"pairs": f"{name}.tsv"} for name in ("valid", "test")}
    experiment = {
        "direction": "simplify",
        "generator": "mine:verbs",
        "data": {"corpus": {"language": "en", "splits": splits}},
        "masking": {"annotator": "none"},
        "score": {"metrics": ["sari"]},
    }
    write("words.yaml", yaml.safe_dump(experiment))

    def in_this_process(executor, jobs, *_):
        for job in jobs.values():
            with suppress(SystemExit):
                job()

    monkeypatch.setattr(LocalExecutor, "_drain", in_this_process)
    monkeypatch.setattr("harness.sweeps.supervision._raise_on_signals", lambda: None)
    monkeypatch.setattr("harness.sweeps.supervision._ignore_signals", lambda: None)
    monkeypatch.setattr("harness.report.runs.write_report", lambda *_, **__: None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def run(*generators, flags=(), **keys):
        runs = {name: {"generator": f"mine:{name}"} for name in generators}
        document = {"base": "words.yaml", "profile": "demo"} | ({"runs": runs} if runs else {})
        write("edits.yaml", yaml.safe_dump(document | keys, sort_keys=False))
        return cli("sweep", "edits", *flags)

    return run


def ranking():
    return rank(find_sweep("edits", Path("runs")))


def test_a_smoke_test_tries_the_validation(sweep):
    assert sweep("verbs", flags=["--smoke"], select="bleu").status == 0
    write("broken.py", *BROKEN_METRIC)
    failed = sweep("verbs", flags=["--smoke"], select={"metric": "broken:m", "better": "lower"})
    assert failed.status == 1 and "division by zero" in failed.err
    assert not Path("runs").exists()


def test_a_smoke_test_fails_if_the_sweep_could_not_choose(sweep):
    failed = sweep("verbs", flags=["--smoke"], select="cefr_rmse")
    assert failed.status == 1 and "Change select.metric or select.valid" in failed.err


def rows_under(heading, printed):
    table = printed[printed.index(heading) :].partition("\n\n")[0]
    return [line.split() for line in table.partition("─\n")[2].splitlines()]


def test_everything_names_the_winner_on_validation_data_and_not_on_the_test_set(cli, sweep):
    printed = sweep("nouns", "verbs").out
    found = cli("status", "edits", "--json").json
    nouns, verbs = found["runs"]
    assert nouns["sari"] > verbs["sari"]
    assert verbs["validation"]["sari"] > nouns["validation"]["sari"]
    assert found["best"] == sweep("nouns", "verbs", flags=["--json"]).json["best"] == [verbs["id"]]

    assert printed == cli("status", "edits").out
    assert "The best setting on validation data is verbs." in printed
    score = f"{verbs['validation']['sari']:.2f}"
    assert rows_under("seeds  ", printed)[0][:4] == ["verbs", "best", "1", score]
    assert "validation sari" in printed and "sari on own_test" in printed
    assert rows_under("Test scores", printed)[:2] == [
        ["verbs", "chosen", f"{verbs['sari']:.2f}"],
        ["nouns", f"{nouns['sari']:.2f}"],
    ]

    figure = validation_plots(ranking())
    (axes,) = figure.axes
    (star,) = (line for line in axes.lines if line.get_label() == "best")
    assert axes.get_xticklabels()[round(star.get_xdata()[0])].get_text() == "verbs"
    assert star.get_ydata()[0] == verbs["validation"]["sari"]
    assert axes.get_ylabel() == "validation SARI"
    assert figure.get_suptitle() == "Best on own_valid: verbs"

    assert cli("export", "edits", "-o", "model").status == 0
    line = "We purchased automobiles."
    for name in ("model", "edits", "edits.yaml", "edits-demo"):
        assert harness.load(name, allow_plugins=True).rewrite([line]) == ["We bought automobiles."]

    latex = cli("compare", "edits", "--format", "latex", "--plot", "edits.pdf").out
    assert r"verbs$^{\ddagger}$ & " in latex and "\nnouns & " in latex
    assert r"$^{\ddagger}$ Chosen on validation data." in latex
    page = harness.write_report(["edits"]).read_text()
    assert "The best setting on validation data is verbs." in page
    assert "verbs, which was chosen on validation data, " in page
    assert "has the highest SARI" not in page and page.count("<section data-evaluation") == 1

    assert len(harness.evaluate("edits", test_set="valid", allow_plugins=True)) == 2
    assert cli("gc", "--json").json["stages"] == []


def test_a_stored_score_is_that_of_compare_and_status_runs_no_plugin(cli, sweep):
    sweep("nouns", "all_but_one", "verbs", "some_verbs")
    best, close, *others = standings(ranking())
    assert (best.setting.label, close.setting.label) == ("verbs", "all_but_one")
    assert [own.is_tied for own in (best, close, *others)] == [False, True, False, False]
    member = find_sweep("edits", Path("runs")).members()[0]
    rows = harness.compare(["edits"], evaluation=member.validation, metrics="sari")["rows"]
    compared = next(row for row in rows if row["system"] == "all_but_one")["metrics"]["sari"]
    for part in ("value", "low", "high"):
        assert getattr(close.estimate, part) == pytest.approx(compared[part], abs=1e-5)
    Path("mine.py").unlink()
    assert rows_under("seeds  ", cli("status", "edits").out)[1][:2] == ["all_but_one", "tied"]
    assert not modules_imported_by("status", "edits") & {"torch", "matplotlib"}


def test_cut_outputs_do_not_win_however_they_score(cli, sweep):
    select = {"metric": "mine:brevity", "better": "higher"}
    printed = sweep("halving", "verbs", select=select).out
    assert [row[:2] for row in rows_under("seeds  ", printed)[:2]] == [
        ["verbs", "best"],
        ["halving†", "excluded"],
    ]
    halving, verbs = cli("status", "edits", "--json").json["runs"]
    assert halving["validation"]["brevity"] > verbs["validation"]["brevity"]
    assert "halving: 100% of the outputs are empty, cut, looping" in printed
    assert "every setting are mostly degenerate" in sweep("halving", seeds=[1, 2]).out


def test_another_metric_may_choose_another_setting_and_decodes_nothing(sweep):
    def winner(select):
        sweep("verbs", "nouns", select=select)
        return ranking().best.label

    assert winner("SARI") == "verbs"
    decoded = sorted(Path("runs/store").glob("decode-*"))
    assert winner({"metric": "compression_ratio", "better": "lower"}) == "nouns"
    assert winner({"metric": "compression_ratio", "better": "higher"}) == "verbs"
    assert sorted(Path("runs/store").glob("decode-*")) == decoded


def test_seeds_are_averaged_and_a_setting_waits_for_all_of_them(cli, sweep):
    """A plug-in has no seeds, so four of them are entered as two settings with two seeds each."""
    sweep("nouns", "verbs", "some_verbs", "all_but_one")
    folder = find_sweep("edits", Path("runs"))
    members = [
        member._replace(swept={"rate": number // 2, "seed": number % 2}, shown=None)
        for number, member in enumerate(folder.members())
    ]
    folder.set_members(members)
    found = cli("status", "edits", "--json").json
    values = [run["validation"]["sari"] for run in found["runs"]]
    assert max(values) == values[1] and sum(values[2:]) > sum(values[:2])
    assert found["best"] == [members[3].id, members[2].id]
    assert standings(ranking())[0].estimate.value == pytest.approx(sum(values[2:]) / 2)
    assert find_run("edits", Path("runs")).id == members[3].id

    Run(Path("runs", members[2].id)).added_evaluation_file(members[2].validation).unlink()
    printed = cli("status", "edits").out
    assert "so far is rate=0." in printed and "3 finished, 1 pending" in printed
    assert rows_under("seeds  ", printed)[1][:3] == ["rate=1", "incomplete", "1"]
    assert "so this may change" in cli("export", "edits", "-o", "model").err


def test_a_large_validation_set_is_sampled_evenly_with_its_ids(sweep):
    rows = (f"i{n}\tWe purchased {n} boats.\tWe bought {n} boats." for n in range(LINES))
    write("ids.tsv", "id\tsource\ttarget", *rows)
    write("corpora/ids.yaml", "splits: {valid: {pairs: ../ids.tsv, format: test_table}}")
    (run,) = sweep("verbs", select={"lines": 4, "valid": "ids_valid"}, flags=["--json"]).json[
        "runs"
    ]
    run = Run(Path(run["run_dir"]))
    (name,) = run.added_evaluations
    assert run.outputs(name) == [f"We bought {n} boats." for n in (0, 5, 10, 15)]
    assert run.test_set(name).ids == ("i0", "i5", "i10", "i15")


def test_runs_with_other_validation_data_are_not_ranked(cli, sweep):
    write_split("other", 201, "purchased", "bought")
    write("corpora/more.yaml", "language: en", "splits: {valid: {pairs: ../other.tsv}}")
    runs = {
        "here": {"generator": "mine:nouns"},
        "there": {"generator": "mine:verbs", "data.valid": "more_valid"},
    }
    assert "cannot be ranked" in sweep(runs=runs).out
    assert cli("status", "edits", "--json").json["best"] == []
    assert "select.valid" in cli("export", "edits", "-o", "model").refusal
    assert "is there." in sweep(runs=runs, select={"valid": "more_valid"}).out


@pytest.mark.parametrize("cause", ["no validation set", "offline", "select: false"])
def test_a_sweep_that_cannot_choose_runs_all_the_same(cli, sweep, cause):
    only_a_test_set = {"data.corpus": {"language": "en", "splits": {"test": {"pairs": "test.tsv"}}}}
    keys = {
        "no validation set": {"overrides": only_a_test_set},
        "offline": {"overrides": {"data.valid": "asset_valid"}},
        "select: false": {"select": False},
    }[cause]
    found = sweep("verbs", "nouns", flags=["--json"], **keys).json
    assert [(run["state"], run["validation"]) for run in found["runs"]] == [("finished", None)] * 2
    assert found["best"] == [] and "has no best run" in cli("rewrite", "edits").refusal
    assert cli("compare", "edits", "--plot", "edits.pdf").status == 0


def test_a_metric_that_cannot_be_computed_chooses_nothing(sweep):
    printed = sweep("verbs", "nouns", select="cefr_rmse").out
    assert "cefr_rmse cannot be computed on own_valid: " in printed
    assert "edits-demo has chosen no setting" in harness.write_report(["edits"]).read_text()


def test_a_run_keeps_its_name_when_a_sweep_takes_the_same(cli, sweep):
    own = harness.run("words", {"name": "edits", "generator": "mine:halving"}, profile="demo")
    sweep("nouns", "verbs")
    assert cli("export", "edits", "-o", "model").status == 0
    assert own.run_dir.name in Path("model/README.md").read_text()


def test_two_keys_get_a_heat_map_with_named_values(sweep):
    generators = {"A & B": "mine:nouns", 2024: "mine:verbs"}
    found = sweep(grid={"generator": generators, "decode.n_best": [2, 1]}, flags=["--json"]).json
    assert found["runs"][0]["overrides"] == {"generator": "mine:nouns", "decode.n_best": 2}
    heat_map = validation_plots(ranking()).axes[2]
    assert [label.get_text() for label in heat_map.get_yticklabels()] == ["A & B", "2024"]
    assert [label.get_text() for label in heat_map.get_xticklabels()] == ["1", "2"]
    marks = {text.get_position(): text.get_text().partition(" ")[2] for text in heat_map.texts}
    assert marks == {(0, 0): "", (1, 0): "", (0, 1): "○", (1, 1): "★"}


def test_prompts_are_cut_and_numbered_unless_they_have_names(cli):
    prompts = [
        f"Rewrite this sentence so that a child understands it.\n{end}: {{source}}" for end in "AB"
    ]

    def labels(**keys):
        document = {"base": "bless_simplification", "profile": "demo"} | keys
        write("prompts.yaml", yaml.safe_dump(document))
        printed = cli("sweep", "prompts", "--dry-run").out
        return [" ".join(row[1:-1]) for row in rows_under("run", printed)]

    start = "Rewrite this sentence so that…"
    cut = [f"prompted.prompt=#{n} {start}" for n in (1, 2)]
    assert labels(grid={"prompted.prompt": prompts}) == cut
    listed = [{"name": name, "prompted.prompt": p} for name, p in zip("ab", prompts, strict=True)]
    assert labels(runs=listed) == ["a", "b"]


@pytest.mark.parametrize(
    ("select", "message"),
    [
        ("sary", "Did you mean 'sari'"),
        ("sari, bleu", "name one metric"),
        ("bertscore", "Choose from: bertscore_p"),
        ("compression_ratio", "Set select.better"),
        ({"metrics": "sari"}, "Did you mean 'metric'"),
        ({"lines": 0}, "select.lines"),
        ({"valid": "test"}, "would bias the scores"),
        ({"valid": "asset_vald"}, "Did you mean 'asset_valid'"),
    ],
)
def test_a_mistake_in_select_starts_nothing(sweep, select, message):
    assert message in sweep("verbs", select=select).refusal
    assert not Path("runs").exists()


@pytest.mark.slow
def test_control_values_are_swept_and_validated_with_one_training(first_release, cli):
    grid = "grid: {controls.values: {short: {NbChars: 1.0}, long: {NbChars: 1.35}}}"
    write("lengths.yaml", "base: controlled.yaml", "profile: demo", grid)
    found = cli("sweep", "lengths", "--json").json
    short, long = (run["validation"]["sari"] for run in found["runs"])
    assert short < long and found["best"] == [found["runs"][1]["id"]]
    (added,) = Run(Path(found["runs"][0]["run_dir"])).added_evaluations
    assert added not in harness.write_report(["lengths"]).read_text()


def test_a_papers_sweep_validates_nothing():
    work = plan_reproduction("embellishment", "demo", "local", {}, None, Workspace.open())
    assert work.trainings().validations == {}


@pytest.mark.slow
@pytest.mark.parametrize("release", ["2bd41ac", "57d11ba"])
def test_a_sweep_of_an_earlier_release_gains_its_choice_and_loses_nothing(cli, release):
    shutil.copytree(ROOT / f"tests/stored/release_{release}", Path.cwd(), dirs_exist_ok=True)
    before = cli("status", "beams", "--json").json
    assert before["best"] == [] and {run["state"] for run in before["runs"]} == {"finished"}
    assert "`harness sweep` adds them" in cli("export", "beams", "-o", "model").refusal
    trained = {p: p.stat().st_mtime for p in Path("runs/store").glob("train-*")}
    after = cli("sweep", "beams", "--json").json
    assert {p: p.stat().st_mtime for p in Path("runs/store").glob("train-*")} == trained
    for old, new in zip(before["runs"], after["runs"], strict=True):
        assert new["validation"]["sari"] > 0 and new | {"validation": None} == old
    assert after["best"] == [max(after["runs"], key=lambda run: run["validation"]["sari"])["id"]]
    assert cli("export", "beams", "-o", "model").status == 0
