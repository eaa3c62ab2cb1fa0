"""The questions that raters answer about an embellishment or a simplification."""

from typing import NamedTuple

from harness.config.manifest import Direction

IDENTITY_COLUMNS = ("item", "system", "rater")


class Question(NamedTuple):
    title: str
    text: str
    # What each score means, from the lowest to the highest.
    levels: tuple[str, ...]


class RatedExample(NamedTuple):
    """A rated pair that is shown to raters before they begin."""

    source: str
    output: str
    # For each question, the score and the reason for it.
    answers: tuple[tuple[int, str], ...]


class Rubric(NamedTuple):
    direction: Direction
    # This tells the rater what the systems were asked to do.
    aim: str
    scores: tuple[int, ...]
    # Each question is keyed by the name of its column in a rating sheet.
    questions: dict[str, Question]
    example: RatedExample
    # This tells the rater how to rate a rewrite that equals its original.
    advice_on_copies: str

    @property
    def columns(self) -> list[str]:
        return [*IDENTITY_COLUMNS, *self.questions]


# The four scales of the embellishment paper, in our own words.
EMBELLISHMENT = Rubric(
    "embellish",
    "to say the same in richer language",
    (0, 1, 2),
    {
        "source_score": Question(
            "Original",
            "Is the original a proper sentence?",
            ("Ungrammatical", "Confusing, or without meaning", "A proper sentence"),
        ),
        "grammar": Question(
            "Grammar",
            "Is the rewrite grammatical and meaningful?",
            ("Neither grammatical nor meaningful", "Partly grammatical", "Grammatical"),
        ),
        "context": Question(
            "Context",
            "Does the rewrite keep to what the original says?",
            ("It departs from it", "It keeps to it in part", "It keeps to it"),
        ),
        "embellishment": Question(
            "Embellishment",
            "Is the rewrite richer, in its words or its structure?",
            ("Not a meaningful sentence", "The same, or hard to decide", "Richer"),
        ),
    },
    RatedExample(
        "The old bridge fell down in the storm.",
        "The ancient bridge collapsed during the night.",
        (
            (2, "it is a proper sentence"),
            (2, "there is no mistake"),
            (1, "the storm has become the night"),
            (2, "“ancient” and “collapsed” are richer words"),
        ),
    ),
    "If a rewrite is the same as its original, give Context 2 and Embellishment 1, "
    "or Embellishment 0 if it has no meaning. Rate the rest as usual.",
)

_AGREEMENT = ("Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree")
# The three criteria that are usual in simplification research, on a five-point Likert scale.
SIMPLIFICATION = Rubric(
    "simplify",
    "to say the same in simpler language",
    (1, 2, 3, 4, 5),
    {
        "fluency": Question(
            "Fluency", "The rewrite is grammatical and reads naturally.", _AGREEMENT
        ),
        "meaning": Question(
            "Meaning",
            "The rewrite keeps the meaning of the original, apart from minor details.",
            _AGREEMENT,
        ),
        "simplicity": Question(
            "Simplicity", "The rewrite is easier to understand than the original.", _AGREEMENT
        ),
    },
    RatedExample(
        "The ancient bridge collapsed owing to severe flooding.",
        "The old bridge fell down.",
        (
            (5, "there is no mistake"),
            (2, "the flood, which is the cause, is lost"),
            (5, "it is shorter and has commoner words"),
        ),
    ),
    "If a rewrite is the same as its original, give Meaning 5 and Simplicity 3 "
    "(neither easier nor harder). Rate Fluency as usual.",
)
RUBRICS = {rubric.direction: rubric for rubric in (EMBELLISHMENT, SIMPLIFICATION)}
