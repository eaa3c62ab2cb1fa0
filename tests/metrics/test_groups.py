"""`--by` scores each group of lines as a test set of its own."""

import csv
import json
import random
import shutil
import subprocess

import pytest

import harness
from harness.comparison.groups import group_lines
from harness.scoring.scorer import TestSet
from tests.support import write

RNG = random.Random(0)
WORDS = "cat dog bird horse sheep goat mouse rabbit frog duck ran sat ate big old red".split()
SOURCES = [" ".join(RNG.choices(WORDS, k=4 + n % 4 * 3)) for n in range(48)]
TARGETS, GOOD, POOR = (
    [" ".join("it" if RNG.random() < share else w for w in line.split()) for line in SOURCES]
    for share in (0.3, 0.3, 0.8)
)
DOMAINS = ["news"] * 25 + ["R&D"] * 20 + [None] * 3
LEVELS = ["B1", "a2", None] * 16
OPTIONS = {"source": "test.jsonl", "target_column": "target", "allow_misaligned": True}
FLAGS = ["--source", "test.jsonl", "--target-column", "target", "--allow-misaligned"]


@pytest.fixture(autouse=True)
def files(own_folder):
    rows = [
        {"source": source, "target": target, "Text Type": domain, "target_cefr": level}
        | {"weight": n / 8, "title": f"t{n}"}
        for n, (source, target, domain, level) in enumerate(
            zip(SOURCES, TARGETS, DOMAINS, LEVELS, strict=True)
        )
    ]
    write("test.jsonl", *map(json.dumps, rows))
    write("good", *GOOD)
    write("poor", *POOR)


def test_a_group_compares_as_its_lines_do_alone():
    asked = {"metrics": ["sari", "bleu", "fkgl"], "baseline": "poor", "allow_misaligned": True}
    found = harness.compare(["good", "poor"], by="Text Type", **OPTIONS | asked)["by"]["text_type"]
    sizes = [(group["group"], group["lines"]) for group in found]
    assert sizes == [("R&D", 20), ("news", 25), ("(blank)", 3)]
    for name, lines in {"s": SOURCES, "t": TARGETS, "good": GOOD, "poor": POOR}.items():
        write(name, *lines[25:45])
    alone = harness.compare(["good", "poor"], source="s", refs="t", **asked)["rows"]
    assert [row["metrics"] for row in found[0]["rows"]] == [row["metrics"] for row in alone]
    assert alone[0]["metrics"]["sari"]["p_holm"] is not None
    few = found[2]["rows"][0]["metrics"]["sari"]
    assert few["value"] > 0 and few["low"] is few["high"] is few["p_value"] is None


def test_score_gives_the_groups_that_compare_does(cli):
    keys = ["length", "level", "weight"]
    by = harness.score("good", by=keys, **OPTIONS).by
    assert [[group["group"] for group in by[key]] for key in keys] == [
        ["4 words", "7 words", "10 words", "13 words"],
        ["A2", "B1", "(blank)"],
        ["0 to 1.375", "1.5 to 2.875", "3 to 4.375", "4.5 to 5.875"],
    ]
    compared = harness.compare(["good"], by="level", **OPTIONS)["by"]["level"]
    for ours, theirs in zip(by["level"], compared, strict=True):
        for name, estimate in theirs["rows"][0]["metrics"].items():
            assert ours["metrics"][name].items() <= estimate.items()
    # Lines with no target level are not perfectly on target.
    assert ["cefr_rmse" in group["metrics"] for group in by["level"]] == [True, True, False]
    argv = ["score", "--output", "good", *FLAGS, "--by", "level"]
    assert cli(*argv, "--json").json["by"] == {"level": by["level"]}
    assert "{value:.2f} [{low:.2f}, {high:.2f}]".format(**by["level"][0]["metrics"]["sari"]) in (
        cli(*argv).out
    )
    assert "EASSE lacks" in cli(*argv, "--scorer", "easse").refusal


def test_every_format_has_the_groups(cli):
    argv = ["compare", "good", "poor", *FLAGS, "--metrics", "sari", "--by", "text_type"]
    groups = cli(*argv, "--json").json["by"]["text_type"]
    values = [group["rows"][1]["metrics"]["sari"]["value"] for group in groups]
    for form, label in [("table", "R&D"), ("markdown", r"R\&D"), ("latex", r"{c}{R\&D}")]:
        printed = cli(*argv, "--format", form).out
        assert label in printed and all(f"{value:.2f}" in printed for value in values)
    records = csv.DictReader(cli(*argv, "--format", "csv").out.splitlines())
    whole, *parts = (record for record in records if record["system"] == "poor")
    assert (whole["by"], whole["group"], whole["lines"]) == ("", "", "48")
    assert [float(record["value"]) for record in parts] == values


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_of_groups_compiles(cli):
    tables = cli("compare", "good", "poor", *FLAGS, "--by", "text_type", "--format", "latex").out
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    write("t.tex", opening, tables, r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], check=True, capture_output=True)


@pytest.mark.parametrize("command", ["score --output", "compare", "report"])
def test_a_key_that_makes_no_groups_is_refused(cli, command):
    argv = [*command.split(), "good", *FLAGS, "--by"]
    assert "no column 'genre'. --by takes 'length', 'level'," in cli(*argv, "genre").refusal
    assert "has 48 different values" in cli(*argv, "title").refusal
    plain = [*command.split(), "good", "--source", "good", "--by", "level"]
    assert "good has no target levels" in cli(*plain).refusal


def test_a_column_comes_before_the_key_of_its_name():
    test_set = TestSet("t", "en", ["a", "b c"], [(), ()], columns={"level": ["10", "9"]})
    (grouping,) = group_lines(test_set, "level")
    assert [(group.label, group.positions) for group in grouping.groups] == [
        ("9", [1]),
        ("10", [0]),
    ]


def test_groups_of_length_hold_each_line_once_and_do_not_overlap():
    rng = random.Random(1)
    for _ in range(100):
        longest = rng.randint(0, 30)
        lengths = [rng.randint(0, longest) for _ in range(rng.randint(1, 90))]
        test_set = TestSet("t", "en", ["a " * length for length in lengths], [()] * len(lengths))
        groups = [group.positions for group in group_lines(test_set, "length")[0].groups]
        assert sorted(n for group in groups for n in group) == list(range(len(lengths)))
        distinct = [length for group in groups for length in sorted({lengths[n] for n in group})]
        assert distinct == sorted(set(lengths)) and len(groups) <= 4


def test_a_cell_that_reads_blank_joins_the_empty_ones():
    columns = {"kind": ["(blank)", "news", ""]}
    (grouping,) = group_lines(TestSet("own", "en", SOURCES[:3], [()] * 3, columns=columns), "kind")
    assert {g.label: g.positions for g in grouping.groups} == {"news": [1], "(blank)": [0, 2]}
