import re
import shlex
import shutil
from pathlib import Path
from typing import get_args

import pytest
import typer

from harness.cli.app import app, spread_values
from harness.config.records import Record
from harness.config.schema import Experiment
from harness.config.sweep import Selection, Sweep
from harness.systems.pretrained.settings import Pretrained
from harness.systems.prompted.settings import Prompted
from tests.support import DATA, ROOT, arguments, few_pairs, needs_data, write
from tools.key_reference import reference

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
# The first is generated from the schema, and the second is about the source code.
PAGES_WITHOUT_A_COMMAND = {"reference.md", "architecture.md"}
CODE_BLOCK = re.compile(r"```(\w*)\n(.*?)```", re.DOTALL)
PAPER_TABLE = "## A table for a paper"
ONLY_PLANNED = {"controlled_embellishment", "dropout"}


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def keys(record, prefix=""):
    for name, field in record.model_fields.items():
        kind, *others = get_args(field.annotation) if field.default is None else [field.annotation]
        if isinstance(kind, type) and issubclass(kind, Record) and len(others) <= 1:
            yield from keys(kind, f"{prefix}{name}.")
        else:
            yield prefix + name


def anchors(page):
    headings = re.findall("^#+ (.*)", CODE_BLOCK.sub("", page.read_text()).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_reference_is_that_of_the_schema():
    page = (ROOT / "docs" / "reference.md").read_text()
    assert page == reference() + "\n"
    described = [*keys(Experiment), *keys(Pretrained, "pretrained."), *keys(Prompted, "prompted.")]
    assert [key for key in described if f"`{key}`" not in page] == []


def test_every_key_of_a_sweep_is_described():
    page = (ROOT / "docs" / "cluster.md").read_text()
    described = [
        key.removeprefix("resources.") for key in (*keys(Sweep), *keys(Selection, "select."))
    ]
    assert [key for key in described if f"`{key}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for name, heading in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / name if name else page
        if not target.exists() or (heading and heading not in anchors(target)):
            broken.append(f"{name}#{heading}")
    assert broken == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_opens_with_a_command(page):
    opening = page.read_text().partition("\n## ")[0]
    assert "```sh\n" in opening or page.name in PAGES_WITHOUT_A_COMMAND


def parse(argv):
    """Parses the arguments as the command line does, and runs nothing."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        name, *argv = argv
        assert name in command.commands, f"'{name}' names no command"
        command = command.commands[name]
    command.make_context("harness", spread_values(argv))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses(page):
    for words in steps(page.read_text()):
        if "harness" in words and "--help" not in words:
            parse(words[words.index("harness") + 1 : words.index(">") if ">" in words else None])


@pytest.mark.parametrize("line", ["rn x", "run x --profil demo", "human scor x", "export"])
def test_a_wrong_command_does_not_parse(line):
    with pytest.raises(Exception, match=r"names no command|No such option|Missing"):
        parse(line.split())


def test_the_example_experiment_plans(cli):
    write("simplifier.yaml", example("experiments.md", "yaml"))
    plan = cli("run", "simplifier", "--profile", "cpu", "--dry-run", "--json").json
    assert plan["onmt"]["translate_asset_greedy.yaml"]["beam_size"] == 1


def test_the_example_of_control_values_plans(cli):
    write("table.yaml", example("controls.md", "yaml"))
    assert (
        "true_values, control accuracy" in cli("run", "table", "--profile", "cpu", "--dry-run").out
    )


def test_the_example_of_a_prompt_plans(cli):
    write("asked.yaml", example("prompted.md", "yaml"))
    plan = cli("run", "asked", "--profile", "cpu", "--dry-run", "--json").json
    assert list(plan["stages"]) == ["corpus", "annotate", "decode", "score"]


def test_the_python_example_runs(demo, runs_dir, monkeypatch):
    monkeypatch.setenv("HARNESS_RUNS", str(runs_dir))
    names = {}
    exec(example("commands.md", "python"), names)
    assert names["outputs"] == ["Approximately 12 people discovered the ancient vessel near Oslo."]


def steps(text):
    """Gives each command, and writes each file that the text has the reader write."""
    for language, block in CODE_BLOCK.findall(text):
        if language == "sh":
            lines = block.replace("\\\n", "").splitlines()
            yield from (shlex.split(line, comments=True) for line in lines)
        elif name := re.match(r"# (\S+\.\w+)\n", block):
            Path(name[1]).write_text(block)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_run(cli, demo, runs_dir, server, page):
    """Those that need real data or a cluster are planned; the demo stands in for their models."""
    shutil.copytree(runs_dir / "store", "runs/store")
    shutil.copytree(demo.run_dir, Path("runs", demo.run_dir.name))
    write("pairs.csv", "source,target", *(f"plain {n},rich {n}" for n in range(30)))
    write("story.txt", "The doctor found the old boat. The boat was big.")
    write("report.md", "The committee postponed its decision.")
    ran = 0
    for words in steps((ROOT / page).read_text().partition(PAPER_TABLE)[0]):
        if words[:1] == ["echo"]:
            words = [*words[3:], "-i", write("piped", words[1])]
        if words[:1] != ["harness"]:
            continue
        words = words[: words.index(">")] if ">" in words else words
        if words[1] == "rewrite" and words[2].startswith("prompted_"):
            words += [f"prompted.server={server.url}", "decode.guard=false"]
        elif {"cpu", "paper", "slurm", "--pairs"} & set(words):
            words = [*(word for word in words if word != "--smoke"), "--dry-run"]
        else:
            words = ["lstm_baseline" if word in ONLY_PLANNED else word for word in words]
        outcome = cli(*words[1:])
        assert outcome.status == 0 and outcome.out, (words, outcome.err)
        ran += 1
    assert ran >= 6
    if page == "docs/tutorial.md":
        assert (
            cli("status", "rates", "--json").json["best"][0]
            in Path("best_model/README.md").read_text()
        )
        assert "which was chosen on validation data" in Path("rates.html").read_text()


@needs_data
def test_the_tutorials_table_for_a_paper(cli, tiny_t5, tiny_encoder, in_process, monkeypatch):
    """Tiny models stand in for the three neural ones. The test sets and other systems are real."""
    monkeypatch.setenv("HARNESS_DATA", str(DATA))
    text = (ROOT / "docs/tutorial.md").read_text().partition(PAPER_TABLE)[2]
    train, prompt, compare, report = (words[1:] for words in steps(text))
    quick = ["decode.max_length=3", "decode.batch_size=128"]
    small = ["--profile", "demo", "train.steps=2", "controls.values=mean", "controls.curve_lines=0"]
    assert cli(*train, *small, *arguments(few_pairs()), *quick, "decode.beam_size=1").status == 0
    assert cli(*prompt, f"prompted.model={tiny_t5}", "prompted.shots=0", *quick).status == 0
    encoder = ["--bertscore-model", tiny_encoder, "--bertscore-layer", 1]
    latex = cli(*compare[:-2], *encoder).out
    cells = (line.split(" & ") for line in latex.splitlines())
    rows = {re.split(r"[\\$]", name)[0]: values for name, *values in cells}
    assert [len(rows[name]) for name in ("Ours", "Flan-T5", "MUSS", "GPT-3.5")] == [6] * 4
    assert "44.90" in rows["MUSS"][0] and "39.93" in rows["GPT-3.5"][3]
    assert cli(*report, *encoder).status == 0
    page = Path("paper.html").read_text(encoding="utf-8")
    assert all(name in page for name in ("Ours", "MUSS", "medeasi_test", "BERTScore F1", "FKGL"))
