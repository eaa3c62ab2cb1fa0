"""The four scales of the embellishment paper's human evaluation, in our own words."""

from typing import NamedTuple

IDENTITY_COLUMNS = ("item", "system", "rater")
SCORES = (0, 1, 2)


class Rubric(NamedTuple):
    title: str
    question: str
    # What 0, 1 and 2 mean.
    levels: tuple[str, str, str]


RUBRICS = {
    "source_score": Rubric(
        "Source",
        "Is the original a proper sentence?",
        ("Ungrammatical", "Confusing, or without meaning", "A proper sentence"),
    ),
    "grammar": Rubric(
        "Grammar",
        "Is the rewrite grammatical and meaningful?",
        ("Neither grammatical nor meaningful", "Partly grammatical", "Grammatical"),
    ),
    "context": Rubric(
        "Context",
        "Does the rewrite keep to what the original says?",
        ("It departs from it", "It keeps to it in part", "It keeps to it"),
    ),
    "embellishment": Rubric(
        "Embellishment",
        "Is the rewrite richer, in its words or its structure?",
        ("Not a meaningful sentence", "The same, or hard to decide", "Richer"),
    ),
}
