import pytest

import harness
from harness.metrics.descriptions import describe_metric
from harness.scoring.catalogue import built_in_metrics
from harness.scoring.degenerate import output_warnings

SOURCE = "The committee postponed its decision until further evidence became available."
REFERENCE = "The group put off its choice until it knew more."
FRAGMENTS = "20% of the outputs are unfinished, or far shorter than their input"


def test_every_built_in_metric_has_a_description_of_its_own():
    fallback = describe_metric("commas")
    assert (fallback.heading, fallback.better) == ("commas", None)
    described = {name: describe_metric(name) for name in built_in_metrics()}
    assert [name for name, d in described.items() if d.definition == fallback.definition] == []
    assert len({about.label for about in described.values()}) == len(described)


@pytest.mark.parametrize(("name", "hint"), [("lens", ""), ("blue", "Did you mean 'bleu'? ")])
def test_an_unknown_metric_is_refused_with_the_choices(name, hint):
    with pytest.raises(harness.UserError) as refusal:
        harness.score(["a"], ["a"], metrics=name)
    start, _, choices = str(refusal.value).partition("Choose from: ")
    assert start == f"Unknown metric '{name}'. {hint}"
    assert set(choices.partition(".")[0].split(", ")) == {
        *built_in_metrics(),
        "bertscore",
        "judge",
        "default",
    }


@pytest.mark.parametrize(
    ("name", "headings"),
    [
        ("sari", ["SARI ↑", "SARI ↑", "SARI ↑"]),
        ("fkgl", ["FKGL ↓", "FKGL ↑", "FKGL"]),
        ("fres", ["FRES ↑", "FRES ↓", "FRES"]),
        ("fres_harder", ["FRES harder ↓", "FRES harder ↑", "FRES harder"]),
        ("fkgl_same", ["FKGL same"] * 3),
    ],
)
def test_readability_is_better_in_the_direction_of_the_task(name, headings):
    assert [describe_metric(name, d).heading for d in ("simplify", "embellish", None)] == headings


@pytest.mark.parametrize(
    ("output", "times", "warnings"),
    [
        ("", 20, ["100% of the outputs are empty"]),
        ("", 1, ["5% of the outputs are empty"]),
        (SOURCE.lower(), 6, ["30% of the outputs are copies of the input"]),
        (SOURCE, 5, []),
        ("The group.", 4, [FRAGMENTS]),
        ("The committee postponed its decision until", 4, [FRAGMENTS]),
        ("The committee waited for evidence.", 20, []),
        (SOURCE.removesuffix("."), 20, []),
    ],
)
def test_frequent_faults_are_named_with_their_share(output, times, warnings):
    outputs = [output] * times + [REFERENCE] * (20 - times)
    assert output_warnings([SOURCE] * 20, outputs, [(REFERENCE,)] * 20) == warnings


def test_an_output_is_not_blamed_for_what_the_test_set_asks():
    assert output_warnings(["", SOURCE], ["", "They waited."], [("",), ("They paused.",)]) == []
