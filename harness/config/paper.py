"""The schema of a paper's file: its published results, and the experiment that repeats each."""

from typing import Literal

from pydantic import PositiveInt

from harness.config.controls import Choice
from harness.config.records import Record
from harness.config.schema import Profile

# An experiments folder holds the paper NAME as paper_NAME.yaml.
PREFIX = "paper_"


class Condition(Record):
    """One way of decoding a test set."""

    test_set: str
    controls: Choice | None = None


class Score(Record):
    label: str
    published: float
    experiment: str
    condition: str
    # One of ours, `masked_bleu_source`, or a control for the mean value achieved.
    metric: str = "sari"
    # The number of a kept checkpoint, from 1. By default, the one that validation chose.
    checkpoint: PositiveInt | None = None
    # Why our value cannot be compared with it, even at the paper's size.
    unlike: str | None = None


class Count(Record):
    """The pairs of one part of the corpus in its training, validation and test splits."""

    label: str
    part: str | None = None
    published: tuple[int, int, int]


class Example(Record):
    label: str
    experiment: str
    # The published input, or a part of it, by which the whole line is found in the test sets.
    input: str
    controls: dict[str, float] = {}
    published: str


class Exhibit(Record):
    """A table or a figure."""

    name: str
    caption: str
    scores: tuple[Score, ...] = ()
    # The paper reports its best checkpoint on the test set.
    oracle: bool = False
    counts: tuple[Count, ...] = ()
    examples: tuple[Example, ...] = ()
    # A plot for which the paper prints no values, and what the paper concludes from it.
    plot: Literal["readability", "levels", "figure_2", "figure_3"] | None = None
    claim: str | None = None
    # Why none of its cells can be compared with the published ones.
    unlike: str | None = None


class Paper(Record):
    title: str
    citation: str
    # Each experiment, with the rough cost of its training under each profile.
    experiments: dict[str, dict[Profile, str]]
    # For each of its models, the settings that the paper itself gives, by dotted key. A run's
    # report marks them if its experiment has them all under the paper profile.
    stated: tuple[dict[str, object], ...] = ()
    overrides: dict[str, object] = {}
    # How many GPUs trained each of its models.
    gpus: PositiveInt = 1
    conditions: dict[str, Condition]
    exhibits: tuple[Exhibit, ...]

    def conditions_of(self, experiment: str, oracle: bool = False) -> list[str]:
        """The experiment's conditions; with `oracle`, those scored at every kept checkpoint."""
        names = (
            score.condition
            for exhibit in self.exhibits
            for score in exhibit.scores
            if score.experiment == experiment and (exhibit.oracle or score.checkpoint or not oracle)
        )
        return list(dict.fromkeys(names))
