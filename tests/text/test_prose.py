import pytest

from harness.text.prose import cut, cut_lines, unwrap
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
    assert cut(line, "en", may_fuse=True).passages == passages


def test_a_simplifier_gets_one_sentence_at_a_time():
    assert cut("  - Он пришёл. Она ушла.", "ru", may_fuse=False) == (
        "  - ",
        ["Он пришёл.", "Она ушла."],
    )


def test_only_a_break_inside_a_sentence_is_joined():
    wrapped = LONG.split(" words ")
    named = [LONG.removesuffix("its end."), "Oslo."]
    kept = ["A title", "One came.", "Two came.", "", "", "- a list", "- of two"]
    assert list(unwrap([*wrapped, *named, *kept])) == [" ".join(wrapped), "".join(named), *kept]


@pytest.mark.parametrize(
    "lines",
    [
        ["# The results of this year", "iPhones sold well."],
        ["Get these before you start:", "a. a big boat", "b) an old house"],
        ["Ingredients:", "eggs", "milk"],
        [f"| {LONG} |", "|---|", "| a |"],
        [LONG.removesuffix("."), "====="],
    ],
)
def test_headings_lists_and_tables_keep_their_lines(lines):
    assert list(unwrap(lines)) == lines


def test_a_break_may_come_after_a_hyphen_or_a_title():
    lines = ["The captain was a very well-", "known man, and sent for Mr.", "Holloway."]
    assert list(unwrap(lines)) == [
        "The captain was a very well-known man, and sent for Mr. Holloway."
    ]


@pytest.mark.parametrize("line", ["# The big house", "| The boat | was big. |", "* * *"])
def test_only_running_text_goes_to_the_model(line):
    assert cut(line, "en", may_fuse=True) == (line, [])


def test_cutting_loses_nothing_but_spaces():
    for line in awkward_lines(500):
        paragraph = cut(line, "en", may_fuse=True)
        assert paragraph.with_passages(paragraph.passages).split() == line.split()


@pytest.mark.parametrize(("fence", "inner"), [("```", "~~~"), ("~~~", "```"), ("````", "```")])
def test_fenced_code_is_left_alone(fence, inner):
    code = [f"{fence}python", "total = first_number + the_second", "print(total). Done.", inner]
    lines = ["Run the program below with the interpreter", *code, "x = 1", fence, "It adds."]
    assert list(unwrap(lines)) == lines
    paragraphs = list(cut_lines(lines, "en", may_fuse=False))
    assert [text for paragraph in paragraphs for text in paragraph.passages] == [
        lines[0],
        lines[-1],
    ]
    assert [paragraph.with_passages(paragraph.passages) for paragraph in paragraphs] == lines
