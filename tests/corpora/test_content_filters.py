import pytest

from harness import UserError
from harness.config.filters import Cleaning
from harness.controls.measurer import ControlMeasurer
from harness.corpora.filters import select_pairs
from harness.text.chain import Annotated

SOURCE = "The old town has a big market square."
TARGETS = [
    "The old town has a considerable market square.",
    "The old town has a big market square, built beside ancient walls.",
    "The town has a market.",
    "The old town has a vast market square.",
]
PAIRS = [(Annotated(SOURCE, []), Annotated(target, [])) for target in TARGETS]
FILTERS = Cleaning(max_words_added=1, max_words_lost=1, min_fkgl_rise=0.2)


def test_only_the_same_content_in_harder_words_is_kept():
    selection = select_pairs(PAIRS, FILTERS, ControlMeasurer("en"), {})
    assert list(selection.pairs) == PAIRS[:1]
    assert [selection.removed[step] for step in ("words_added", "words_lost", "fkgl")] == [1, 1, 1]


@pytest.mark.parametrize(("language", "message"), [("zh", "has none"), ("fr", "en and ru only")])
def test_a_language_that_they_cannot_measure_is_refused(language, message):
    with pytest.raises(UserError, match=message):
        select_pairs(PAIRS, FILTERS, ControlMeasurer(language), {})
