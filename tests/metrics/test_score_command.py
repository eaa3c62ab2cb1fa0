import csv
from pathlib import Path

import pytest

import harness
from harness.controls.grader import LEVELS
from tests.support import HOSTILE, modules_imported_by, write

SOURCES = ["The café was very big.", "It had a red door.", "Nobody came in 1990."]
OUTPUTS = ["The café was huge.", "", "Nobody came."]
REFERENCES = [
    ["The café was huge.", "Its door was red.", "No one came in 1990."],
    ["It was a big café.", "The door was red.", "Nobody came."],
]


@pytest.fixture
def score(cli):
    refs = [write(f"ref.{n}", *lines) for n, lines in enumerate(REFERENCES)]
    return lambda *argv: cli("score", "--source", write("source", *SOURCES), "--refs", *refs, *argv)


@pytest.mark.parametrize(
    ("after", "saving"),
    [
        ([], {}),
        ([], {"end": "\r\n"}),
        ([], {"encoding": "utf-8-sig"}),
        ([], {"encoding": "utf-16", "end": "\r\n"}),
        (["", " ", ""], {}),
    ],
)
def test_a_file_scores_the_same_however_it_was_saved(score, after, saving):
    expected = vars(harness.score(OUTPUTS, SOURCES, REFERENCES))
    assert score("--output", write("output", *OUTPUTS, *after, **saving), "--json").json == expected
    assert expected["metrics"]["entities_kept"] == 0


def test_a_blank_line_inside_stays_a_line(score):
    refusal = score("--output", write("output", OUTPUTS[0], "", "", OUTPUTS[2])).refusal
    assert "output has 4 lines, but source has 3" in refusal


def test_the_table_has_the_baselines_and_the_signatures(score):
    printed = score("--output", write("output", *OUTPUTS), "--metrics", "SARI,bleu", "chrf").out
    header, _, *rows = printed.splitlines()
    assert all(name in header for name in ("copy the input", "first half", "human references"))
    assert [row.split()[0] for row in rows[:3]] == ["sari", "bleu", "chrf"]
    assert "sari: nrefs:2|variant:easse|case:lower|tok:13a|norm:nfc|text:plain|version:3" in rows


def test_each_reference_is_scored_against_the_others():
    taken = [REFERENCES[0][0], REFERENCES[1][1], REFERENCES[0][2]]
    others = [REFERENCES[1][0], REFERENCES[0][1], REFERENCES[1][2]]
    baselines = harness.score(OUTPUTS, SOURCES, REFERENCES).baselines
    assert baselines["human references"] == harness.score(taken, SOURCES, [others]).metrics


def test_without_references_their_metrics_are_null():
    result = harness.score(SOURCES, SOURCES)
    assert (result.metrics["sari"], result.unavailable["sari"]) == (None, "needs references")
    assert result.metrics["bleu_source"] == pytest.approx(100)


def test_transposed_references_are_refused():
    with pytest.raises(harness.UserError, match=r"refs\[0\] has 1 lines, but source has 3"):
        harness.score(OUTPUTS, SOURCES, [[line] for line in REFERENCES[0]])
    with pytest.raises(harness.UserError, match=r"refs=\[lines\]"):
        harness.score(OUTPUTS, SOURCES, REFERENCES[0])


@pytest.mark.parametrize(
    ("line", "kind"),
    [("▁The ▁caf é", "segmented"), ("The caf@@ é", "segmented"), ("In NUMBER@1", "masked")],
)
def test_encoded_text_is_refused_unless_asked_for(score, line, kind):
    output = write("output", line, "b", "c")
    assert f"output is still {kind}" in score("--output", output).refusal
    assert (
        f"text:{kind}"
        in score("--output", output, "--allow-encoded", "--json").json["signatures"]["bleu"]
    )


def test_the_scores_of_each_line_go_to_a_spreadsheet_as_text(score):
    score("--output", write("output", *HOSTILE), "--sentences", "lines.csv")
    rows = list(csv.DictReader(Path("lines.csv").read_text("utf-8-sig").splitlines()))
    assert [row["output"] for row in rows] == [HOSTILE[0], "'=1+1", HOSTILE[2]]
    alone = harness.score(HOSTILE[2:], SOURCES[2:], [lines[2:] for lines in REFERENCES])
    assert {name: float(rows[2][name]) for name in alone.metrics} == pytest.approx(alone.metrics)


def test_each_line_has_its_id_lengths_and_levels(cli):
    hard = "Notwithstanding epistemological objections, the jurisprudential consensus persisted."
    write("s.csv", "id,source,target_cefr", "x7,The cat sat down.,a2", "x9,It is so.,C1", "x3,Go.,")
    argv = ["--source", "s.csv", "--sentences", "lines.csv", "--allow-misaligned"]
    cli("score", "--output", write("output", "It is a cat.", hard, ""), *argv)
    rows = list(csv.DictReader(Path("lines.csv").read_text("utf-8-sig").splitlines()))
    keys = ["id", "source_length", "output_length", "target_level"]
    assert [" ".join(row[key] for key in keys) for row in rows] == [
        "x7 4 4 A2",
        "x9 3 7 C1",
        "x3 1 0 ",
    ]
    assert [row["predicted_level"] for row in rows][::2] == ["A1", ""]
    for row in rows[:2]:
        distance = LEVELS.index(row["predicted_level"]) - LEVELS.index(row["target_level"])
        assert float(row["cefr_rmse"]) == abs(distance)


@pytest.mark.parametrize("language", [{"lang": "de"}, {}])
def test_no_level_is_predicted_in_a_language_that_the_grader_lacks(language):
    lines = ["Der Hund ist nicht in dem Haus, und die Katze ist auch nicht mit ihm auf der Straße."]
    harness.score(lines, lines, sentences="lines.csv", **language)
    (row,) = csv.DictReader(Path("lines.csv").read_text("utf-8-sig").splitlines())
    assert (row["predicted_level"], row["output_length"]) == ("", "18")


def test_a_named_test_set_can_be_turned_round(cli):
    write("mine.yaml", "direction: simplify", "splits: {test: {source: a, references: b}}")
    write("a", *SOURCES)
    argv = ["score", "--output", write("b", *REFERENCES[0]), "--test-set", "mine_test", "--json"]
    assert cli(*argv).json["metrics"]["bleu"] == pytest.approx(100)
    turned = cli(*argv, "--direction", "embellish")
    assert turned.json["metrics"]["exact_copies"] == 1
    assert "complex to simple" in cli(*argv).err and "simple to complex" in turned.err


def test_a_source_among_its_own_references_is_pointed_out(score):
    assert "source is the same as the source" in score("source", "--output", "source").err


def test_scoring_imports_no_torch():
    imported = modules_imported_by(
        "score", "--output", write("f", *SOURCES), "--source", "f", "--refs", "f"
    )
    assert "sacrebleu" in imported and not imported & {"torch", "onmt", "matplotlib", "nltk"}


def test_the_real_easse_gives_our_values():
    pytest.importorskip("easse")
    ours, theirs = (
        harness.score(OUTPUTS, SOURCES, REFERENCES, scorer=scorer)
        for scorer in ("harness", "easse")
    )
    assert theirs.metrics == pytest.approx(ours.metrics)
    assert "|easse:" in theirs.signatures["sari"]


def test_further_baselines(cli):
    files = ["--source", write("s", "aa bb cc dd", "ee ff"), "--output", write("o", "xxxxxx", "")]
    argv = ["--metrics", "compression_ratio", "--baselines", "same_length", "unrelated", "--json"]
    found = cli("score", *files, *argv).json["baselines"]
    assert found["cut to the same length"]["compression_ratio"] == pytest.approx(5 / 11 / 2)
    assert found["an unrelated sentence"]["compression_ratio"] == pytest.approx(
        (5 / 11 + 11 / 5) / 2
    )
