import pytest

from harness.text.edits import edit_kinds, replacements
from tests.support import awkward_lines


@pytest.mark.parametrize(
    ("source", "output", "kinds"),
    [
        ("He bought a boat.", "he bought a boat", ""),
        ("In 1998, he won.", "He won in 1998.", ""),
        ("He purchased a boat.", "He bought a boat.", "replacing"),
        ("He bought an old boat.", "He bought an boat.", "deleting"),
        ("He bought a boat.", "He then bought a boat.", "inserting"),
        ("He ran, she sat.", "He ran. She sat.", "splitting"),
        ("He met Dr Li.", "He met Dr. Li.", ""),
        ("He ran. Then she sat down.", "He ran and she sat down.", "replacing joining"),
        ("He ran. Then she sat down.", "Then she sat down.", "deleting"),
        ("He ran. She sat.", "", "deleting"),
        ("", "He ran. She sat.", "inserting"),
    ],
)
def test_the_kinds_of_edit(source, output, kinds):
    assert edit_kinds(source, output, "en") == set(kinds.split())


def test_russian_edits():
    source, output = "Он приобрёл дом, она ушла.", "Он купил дом. Она ушла."
    assert edit_kinds(source, output, "ru") == {"replacing", "splitting"}
    assert replacements(source, output) == {("приобрёл", "купил")}


def test_a_copy_has_no_edit_and_a_replacement_has_two_sides():
    lines = awkward_lines(200)
    for source, output in zip(lines[::2], lines[1::2], strict=True):
        assert edit_kinds(source, source, "en") == set()
        assert all(old and new and old != new for old, new in replacements(source, output))
