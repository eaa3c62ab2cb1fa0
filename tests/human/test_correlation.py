"""`human score --metrics`, with SciPy as the independent check."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import harness
from benchmarks import human_agreement
from harness.config.scoring import Scoring
from harness.human import correlation
from harness.metrics.metric import ratio
from tests.support import DATA, needs_data, write

SCIPY = {"pearson": stats.pearsonr, "spearman": stats.spearmanr}
QUESTIONS = ("fluency", "meaning", "simplicity")
SOURCES = [f"The {n} old doctors slowly examined the large wooden boat today." for n in range(12)]
REFERENCES = [f"The {n} old doctors checked the big boat." for n in range(12)]


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def write_csv(path, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows([list(rows[0]), *(row.values() for row in rows)])


def shortened(rng, share):
    return [
        " ".join(w for n, w in enumerate(s.split()) if n < 3 or rng.random() < share)
        for s in SOURCES
    ]


@pytest.fixture
def study(cli):
    """Exports a study of four systems, and rates it at random in ratings.csv."""
    rng = random.Random(1)
    systems = {name: shortened(rng, 0.5 + n / 8) for n, name in enumerate("abcd")}
    systems["a"] = [output.lower() for output in systems["a"]]  # The sheets then lower-case all.
    files = [f"{name}={write(f'{name}.txt', *lines)}" for name, lines in systems.items()]
    texts = ["--source", write("input.txt", *SOURCES), "--refs", write("refs.txt", *REFERENCES)]
    flags = ["--rubric", "simplify", "--groups", 1, "--group-size", 1, "--items", 10]
    assert cli("human", "export", *files, *texts, *flags, "-o", "study").status == 0
    rows = [
        {"item": row["item"], "system": row["code"], "rater": rater}
        | {question: rng.randint(1, 5) for question in QUESTIONS}
        for row in read_csv("study/key.csv")
        for rater in ("ann", "bo")
    ]
    write_csv("ratings.csv", rows)
    return systems


@pytest.fixture
def score(cli):
    return lambda *flags: cli("human", "score", "ratings.csv", "--resamples", 50, *flags)


def assert_equals_scipy(found, scores, ratings):
    for name, function in SCIPY.items():
        value = found[name]["value"] if isinstance(found[name], dict) else found[name].value
        assert value == pytest.approx(function(scores, ratings).statistic, abs=1e-9)


def test_a_study_is_correlated_by_item_and_by_system(score, study):
    flags = ["--key", "study/key.csv", "--metrics", "sari", "exact_copies", "entities_kept"]
    result = score(*flags, "--sentences", "items.csv", "--json").json
    rows, found = read_csv("items.csv"), result["correlations"]
    assert len(rows) == 40 and {row["raters"] for row in rows} == {"2"}
    assert all(row["output"] == study[row["system"]][int(row["item"]) - 1] for row in rows)

    def sari(own):
        lines = [int(row["item"]) - 1 for row in own]
        texts = [row["output"] for row in own], [SOURCES[n] for n in lines]
        references = [[REFERENCES[n] for n in lines]]
        return harness.score(*texts, references, metrics="sari").metrics["sari"]

    assert float(rows[0]["metric_sari"]) == pytest.approx(sari(rows[:1]))
    corpus = [sari([row for row in rows if row["system"] == name]) for name in study]
    for question in QUESTIONS:
        columns = (
            [round(float(row[name]), 10) for row in rows] for name in ("metric_sari", question)
        )
        assert_equals_scipy(found["item"]["sari"][question], *columns)
        means = [result["systems"][name][question] for name in study]
        assert_equals_scipy(found["system"]["sari"][question], corpus, means)
    assert found["item"]["entities_kept"]["meaning"] == {"pearson": None, "spearman": None}
    low, high = (found["item"]["sari"]["fluency"]["pearson"][end] for end in ("low", "high"))
    assert f"[{low:.2f}, {high:.2f}]" in score(*flags).out


def test_other_ratings_bring_their_texts_and_take_references_from_a_test_set(score, study):
    own = score("--key", "study/key.csv", "--metrics", "sari", "--sentences", "items.csv", "--json")
    rated = {(row["item"], row["system"]): row for row in read_csv("items.csv")}
    systems = {row["code"]: row["system"] for row in read_csv("study/key.csv")}
    rows = [row | {"system": systems[row["system"]]} for row in read_csv("ratings.csv")]
    for row in rows:
        texts = rated[row["item"], row["system"]]
        row |= {"Original": texts["source"], "output": texts["output"]}
    write_csv("ratings.csv", rows)
    assert "--column source=" in score("--metrics", "sari").refusal
    flags = ["--column", "source=Original", "--metrics", "sari", "--json"]
    assert score(*flags).json["unavailable"] == {"sari": "needs references"}
    given = score(*flags, "--source", "input.txt", "--refs", "refs.txt").json
    assert given["correlations"] == own.json["correlations"]
    assert "is not in" in score(*flags, "--source", "refs.txt").refusal
    twice = write("twice.txt", *SOURCES * 2), write("two.txt", *REFERENCES, *SOURCES)
    assert "several sets" in score(*flags, "--source", twice[0], "--refs", twice[1]).refusal
    write_csv("ratings.csv", [rows[0] | {"output": "Another."}, *rows[1:]])
    assert "hold different texts" in score(*flags).refusal


def test_a_study_without_its_texts_says_how_to_get_them(score, study):
    flags = ["--key", "study/key.csv", "--metrics", "sari"]
    for name in ("ratings.csv", "study/key.csv", "study/texts.json"):
        assert "is an input" in score(*flags, "--sentences", name).refusal
    Path("study/texts.json").write_text("{")
    assert "is damaged" in score(*flags).refusal
    Path("study/texts.json").unlink()
    assert "`human export` again" in score(*flags).refusal


@pytest.mark.parametrize(
    ("merge", "merged"), [("pool", "1.5,2.0,1.0"), ("majority", "1.0,2.0,0.0")]
)
def test_the_ratings_of_each_item_need_no_texts_and_leave_out_improper_sources(
    score, merge, merged
):
    header = "item,system,rater,source_score,grammar,context,embellishment"
    rows = ["10,a,ann,2,2,2,2", "9,a,ann,2,2,2,2", "9,a,bo,2,1,2,0", "9,a,cy,0,,,", "3,a,ann,1,,,"]
    write("ratings.csv", header, *rows)
    assert score("--sentences", "items.csv", "--merge", merge).status == 0
    assert Path("items.csv").read_text("utf-8-sig").splitlines() == [
        "item,system,raters,grammar,context,embellishment",
        f"9,a,2,{merged}",
        "10,a,1,2.0,2.0,2.0",
    ]


def rated_outputs(scores, ratings, copies=1):
    items = [str(n) for n in range(len(scores))] * copies
    systems = [str(copy) for copy in range(copies) for _ in scores]
    counts = np.tile(np.column_stack([np.ones(len(scores)), scores]), (copies, 1))
    columns = {"q": np.tile(ratings, copies)}
    return correlation.RatedOutputs(items, systems, columns, {"m": counts}, {"m": ratio(1, 0)})


def test_the_interval_is_scipys_bootstrap_and_more_outputs_of_an_item_do_not_narrow_it():
    scores, noise = np.random.default_rng(1).normal(size=(2, 80))
    once, twice = (rated_outputs(scores, scores + noise, copies) for copies in (1, 2))
    found = correlation.by_item(once, 2000)["m"]["q"]["pearson"]
    method = stats.BootstrapMethod(n_resamples=2000, method="percentile", random_state=1)
    expected = stats.pearsonr(scores, scores + noise).confidence_interval(method=method)
    assert found[1:] == pytest.approx(expected, abs=0.02)
    assert correlation.by_item(twice, 2000)["m"]["q"]["pearson"] == pytest.approx(found)


def test_two_systems_have_no_correlation():
    rated = rated_outputs([1, 2, 4], [1, 2, 3])._replace(systems=["a", "b", "b"])
    assert correlation.by_system(rated, 10)["m"]["q"] == {"pearson": None, "spearman": None}


@needs_data
def test_the_correlations_on_simplicity_da_are_scipys(monkeypatch):
    monkeypatch.setenv("HARNESS_DATA", str(DATA))
    metrics = ["compression_ratio", "levenshtein_similarity", "exact_copies"]
    rated = human_agreement.rated_outputs(Scoring(metrics=metrics))
    rows = read_csv(Path(DATA) / "simplicity_da/simplicity_DA.csv")
    by_item, by_system = correlation.by_item(rated, 10), correlation.by_system(rated, 10)
    systems = np.array([row["sys_name"] for row in rows])
    assert (len(rows), len(set(systems))) == (600, 6)
    for metric in metrics:
        scores = rated.formulas[metric](rated.counts[metric])
        for question in QUESTIONS:
            ratings = np.array([row[question] for row in rows], float)
            assert_equals_scipy(by_item[metric][question], scores, ratings)
            means = (
                [own[systems == s].mean() for s in sorted(set(systems))]
                for own in (scores, ratings)
            )
            assert_equals_scipy(by_system[metric][question], *means)
