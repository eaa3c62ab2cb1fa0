import pytest

from harness.text.prose import cut, unwrap
from tests.support import awkward_lines

LONG = "This sentence goes on for rather more than twelve words before it comes to its end."


@pytest.mark.parametrize(
    ("line", "passages"),
    [
        ("One came. Two came. Three came.", ["One came. Two came.", "Three came."]),
        (f"One came. {LONG} Two came.", ["One came.", LONG, "Two came."]),
        (
            f"Prof. Ada saw St. Paul on Jan. 3 too. {LONG}",
            ["Prof. Ada saw St. Paul on Jan. 3 too.", LONG],
        ),
        ("   ", []),
    ],
)
def test_short_neighbours_go_together(line, passages):
    assert cut(line, may_fuse=True).passages == passages


def test_a_simplifier_gets_one_sentence_at_a_time():
    assert cut("  - Он пришёл. Она ушла.", may_fuse=False) == ("  - ", ["Он пришёл.", "Она ушла."])


def test_only_a_break_inside_a_sentence_is_joined():
    wrapped = LONG.split(" words ")
    named = [LONG.removesuffix("its end."), "Oslo."]
    kept = ["A title", "One came.", "Two came.", "", "", "- a list", "- of two"]
    assert list(unwrap([*wrapped, *named, *kept])) == [" ".join(wrapped), "".join(named), *kept]


def test_cutting_loses_nothing_but_spaces():
    for line in awkward_lines(500):
        paragraph = cut(line, may_fuse=True)
        assert paragraph.with_passages(paragraph.passages).split() == line.split()
