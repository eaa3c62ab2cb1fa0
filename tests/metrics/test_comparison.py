import csv
import random
import shutil
import statistics
import subprocess

import numpy as np
import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from harness.comparison.estimates import Estimate, SystemOutputs, compare
from harness.comparison.significance import holm
from harness.config.scoring import Scoring
from harness.report.scores import p_text
from harness.scoring.scorer import Scorer, TestSet
from tests.support import write

RNG = random.Random(0)
WORDS = [f"w{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
SOURCES, TARGETS = ([" ".join(RNG.choices(WORDS, k=12)) for _ in range(200)] for _ in range(2))


def noisy(share, seed):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < share else w for w in line.split()) for line in TARGETS]


def bleu_estimates(*systems, resamples=1000):
    test_set = TestSet("t", "en", SOURCES, [(line,) for line in TARGETS])
    named = [SystemOutputs(str(n), outputs) for n, outputs in enumerate(systems)]
    rows = compare(Scorer(test_set, Scoring(metrics="bleu")), named, resamples=resamples).rows
    return [row.estimates["bleu"] for row in rows if not row.trivial]


def test_intervals_and_p_values_agree_with_sacrebleus():
    outputs = [noisy(share, seed) for seed, share in enumerate([0.2, 0.2, 0.21, 0.22, 0.23, 0.3])]
    ours = bleu_estimates(*([lines] for lines in outputs), resamples=4000)

    def theirs(kind):
        named = [(str(n), lines) for n, lines in enumerate(outputs)]
        return PairedTest(named, {"BLEU": sacrebleu.BLEU()}, [TARGETS], kind, 4000)()[1]["BLEU"]

    for estimate, bootstrap in zip(ours, theirs("bs"), strict=True):
        assert estimate.value == pytest.approx(bootstrap.score)
        assert (estimate.high - estimate.low) / 2 == pytest.approx(bootstrap.ci, rel=0.06)
    p_values = [estimate.p_value for estimate in ours[1:]]
    assert p_values == pytest.approx([result.p_value for result in theirs("ar")[1:]], abs=0.03)
    assert min(p_values) < 0.01 and max(p_values) > 0.2
    assert [estimate.p_holm for estimate in ours[1:]] == holm(p_values)


def test_equal_systems_are_seldom_told_apart():
    pairs = [([noisy(0.2, seed)], [noisy(0.2, -seed - 1)]) for seed in range(1000, 1060)]
    p_values = [bleu_estimates(*pair, resamples=200)[1].p_value for pair in pairs]
    assert np.mean(np.less(p_values, 0.05)) <= 0.12 and 0.35 < np.mean(p_values) < 0.65
    assert bleu_estimates([TARGETS], [TARGETS])[1].p_value == 1


def test_the_spread_between_seeds_counts():
    base = [noisy(0.3, 1)]
    _, steady = bleu_estimates(base, [noisy(0.24, seed) for seed in (2, 3, 4)])
    _, erratic = bleu_estimates(base, [noisy(share, 5) for share in (0.05, 0.3, 0.4)])
    assert erratic.value > steady.value
    assert steady.p_value < 0.01 and erratic.p_value > 0.2


@pytest.mark.parametrize(
    ("as_large", "resamples", "tests", "printed"),
    [
        (0, 1000, 1, "≤ 0.001"),
        (0, 1000, 3, "≤ 0.003"),
        (1, 1000, 1, "0.002"),
        (0, 30, 1, "≤ 0.033"),
        (5, 100_000, 1, "≤ 0.001"),
    ],
)
def test_the_smallest_possible_p_is_printed_as_a_bound(as_large, resamples, tests, printed):
    p = (as_large + 1) / (resamples + 1)
    assert p_text(Estimate(0, p_value=p, p_holm=tests * p), resamples) == printed


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


@pytest.fixture
def compare_files(cli):
    files = [
        write("R&D_5%", *noisy(0.2, 1)),
        write("=1+1", *noisy(0.4, 2)),
        write("[a]|<b>", *TARGETS),
    ]
    data = ["--source", write("source", *SOURCES), "--refs", write("ref", *TARGETS)]
    return lambda *argv: cli("compare", *files, *data, "--resamples", 50, *argv)


def test_names_stay_text_in_every_format(compare_files):
    latex = compare_files("--format", "latex").out
    assert r"R\&D\_5\% & 1 &" in latex and r"{[}a]\textbar{}\textless{}b\textgreater{} &" in latex
    assert r"| \[a\]\|\<b\> |" in compare_files("--format", "markdown").out
    records = list(csv.DictReader(compare_files("--format", "csv").out.splitlines()))
    assert list(dict.fromkeys(record["system"] for record in records)) == [
        *["R&D_5%", "'=1+1", "[a]|<b>"],
        *["copy the input", "first half"],
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles(compare_files):
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    write("t.tex", opening, compare_files("--format", "latex").out, r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], check=True, capture_output=True)


def test_the_baseline_can_be_named(compare_files):
    rows = compare_files("--baseline", "[a]|<b>", "--json").json["rows"]
    assert [row["metrics"]["sari"]["p_value"] is None for row in rows[:3]] == [False, False, True]
    assert "not among the rows" in compare_files("--baseline", "other").refusal


def test_seeds_collapse_and_files_join_on_the_runs_test_set(cli, tiny, demo):
    seeds = [tiny(), tiny(seed=2)]
    outside = shutil.copy(demo.run_dir / "outputs" / "demo_test.txt", "outside.txt")
    rows = cli("compare", outside, *(run.run_dir for run in [*seeds, demo]), "--json").json["rows"]
    assert [(row["system"], row["runs"]) for row in rows[:3]] == [
        ("outside.txt", 1),
        ("tiny", 2),
        ("lstm_baseline", 1),
    ]
    values = [run.metrics["demo_test"]["sari"] for run in seeds]
    sari = rows[1]["metrics"]["sari"]
    assert [sari["value"], sari["deviation"]] == pytest.approx(
        [statistics.mean(values), statistics.stdev(values)]
    )
    assert sari["p_holm"] < 0.01 and rows[2]["metrics"]["sari"]["p_holm"] == 1
    assert rows[1]["origin"] == "demo profile, demo corpus, synthetic; tuned decoder, fp32"


def test_rows_that_do_not_compare_are_refused(cli, tiny):
    plain = tiny().run_dir
    elsewhere = tiny(evaluations=[{"test_set": "valid", "name": "demo_test"}]).run_dir
    assert "are not those of demo_test" in cli("compare", plain, elsewhere).refusal
    legacy = tiny(score__sari="legacy", name="legacy").run_dir
    assert "differ in score.sari (easse and legacy)" in cli("compare", plain, legacy).refusal
    assert cli("compare", plain, legacy, "--sari", "paper").status == 0
    masked = write("masked", *["NAME@1"] * 200)
    assert "text:masked" in cli("compare", plain, masked, "--allow-encoded").refusal
