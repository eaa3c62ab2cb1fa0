import pytest

from tests.support import write

HEADER = "item,system,rater,source_score,grammar,context,embellishment"
ROWS = [
    *["1,a,ann,2,2,2,2", "1,a,bo,2,2,2,2", "1,a,cy,2,1,2,1"],
    *["2,a,ann,2,2,2,1", "2,a,bo,2,2,0,0", "2,a,cy,1,,,"],
    *["3,a,ann,0,2,2,2", "3,a,bo,2,2,,"],
    "1,b,ann,2,0,2,2",
]


@pytest.fixture
def score(cli):
    return lambda lines, *argv: cli("human", "score", write("r.csv", *lines), "--json", *argv)


def test_pooled_ratings(score):
    result = score([HEADER, *ROWS]).json
    assert list(result["systems"]["a"].values()) == pytest.approx([4 / 5, 3 / 5, 2 / 5, 2 / 3, 1])
    assert list(result["systems"]["b"].values()) == [1, 0, 1, None, None]
    assert result["intervals"]["a"]["contextual_capacity"] == [1 / 2, 1]
    assert [result["counts"][kind] for kind in ("rated", "improper_source", "unrated")] == [8, 2, 1]


def test_the_majority_breaks_a_tie_downwards(score):
    result = score([HEADER, *ROWS], "--merge", "majority").json
    assert list(result["systems"]["a"].values()) == [1 / 2, 1 / 2, 1 / 2, 1, 1]


def test_agreement(score):
    pairs = [(0, 0), (0, 0), (2, 2), (0, 2)]
    rows = [
        f"{n},a,{who},2,{pair[who]},2,{n % 3}" for n, pair in enumerate(pairs) for who in (0, 1)
    ]
    # With two values, alpha is 1 - (n - 1) * disagreeing units / (zeros * twos).
    expected = {
        "source_score": None,
        "grammar": 1 - 7 * 1 / (5 * 3),
        "context": None,
        "embellishment": 1,
    }
    assert score([HEADER, *rows]).json["agreement"] == pytest.approx(expected)


def test_a_file_as_a_spreadsheet_saves_it(score):
    header = "Item;SYSTEM;Rater;Source Score;Grammar;Context;Embellishment"
    rows = [row.replace(",", ";").replace(";2", "; 2,0").replace("bo", "Bo") for row in ROWS]
    messy = ["Ratings, round one;;", "", header, rows[0], ";;;;;;", *rows[:0:-1], ""]
    messy[-2] = messy[-2].replace(";a;", ";A;")
    assert score(messy).json == score([HEADER, *ROWS]).json


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["Title", HEADER, ROWS[0], "", "2,a,ann,2,3,2,2"], "r.csv, row 5: grammar is '3'"),
        ([HEADER, "1,a,ann,2,1.5,2,2"], "r.csv, row 2: grammar is '1.5'"),
        ([HEADER, ROWS[0], "1,a,Ann,2,2,2,1"], "differently in r.csv, row 2"),
        ([HEADER, "1,a,,2,2,2,2"], "row 2: 'rater' is empty"),
        ([HEADER.replace("context", "meaning"), ROWS[0]], "has no column named context"),
        ([HEADER, "1,a,ann,,,,"], "No row is fully rated"),
    ],
)
def test_bad_ratings_are_refused(score, lines, message):
    assert message in score(lines).refusal
