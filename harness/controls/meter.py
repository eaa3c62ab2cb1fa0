"""Measuring pairs, from the properties of their sentences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from statistics import fmean
from typing import Any, Literal

from harness.config.controls import ATTRIBUTES, Granularity
from harness.config.schema import Experiment, Parsing
from harness.controls import attributes, grader
from harness.errors import UserError
from harness.text.parsers import Parser, load_parser, tree_depth
from harness.text.pruning import optional_spans

Property = Literal["grade", "depth", "word_rank", "optional_spans"]
Column = list[float | None]

PROPERTY_BEHIND: dict[str, Property] = {
    "CEFRgrade": "grade",
    "DepTreeDepth": "depth",
    "WordRank": "word_rank",
}
FROM_A_PARSER = ("depth", "optional_spans")


class Meter:
    def __init__(
        self,
        language: str,
        parsing: Parsing | None = None,
        granularity: Granularity = "6",
        model_setting: str = "parsing.model",
        on_gpu: bool = False,
    ) -> None:
        self.language = language
        self._parsing = parsing or Parsing()
        self._granularity = granularity
        self._model_setting = model_setting
        self._on_gpu = on_gpu
        self._known: dict[Property, list[Mapping[str, Any]]] = defaultdict(list)

    def remember(self, name: Property, values: Mapping[str, Any]) -> None:
        """Take these values, by sentence, in place of working them out."""
        self._known[name].insert(0, values)

    def look_up(self, name: Property, lines: Sequence[str]) -> list[Any]:
        found: dict[str, Any] = {}
        for known in self._known[name]:
            for line in set(lines) - found.keys():
                with suppress(KeyError):
                    found[line] = known[line]
        if new := [line for line in dict.fromkeys(lines) if line not in found]:
            found.update(zip(new, self._work_out(name, new), strict=True))
        return [found[line] for line in lines]

    def measure(self, name: str, sources: Sequence[str], targets: Sequence[str]) -> Column:
        """One attribute of each pair, unbucketed. A target with no words has no CEFRgrade."""
        if name == "LevSim":
            return list(map(attributes.lev_sim, sources, targets))
        if name == "NbChars":
            return list(map(attributes.ratio, map(len, targets), map(len, sources)))
        found = self.look_up(PROPERTY_BEHIND[name], targets)
        if name == "CEFRgrade":
            return [None if s is None else grader.level(s, self._granularity) for s in found]
        return list(map(attributes.ratio, found, self.look_up(PROPERTY_BEHIND[name], sources)))

    def survey(
        self, sources: Sequence[str], targets: Sequence[str]
    ) -> tuple[dict[str, Column], dict[str, str]]:
        """Every attribute of each pair; and why any cannot be measured."""
        reasons = {name: attributes.why_unmeasurable(name, self.language) for name in ATTRIBUTES}
        if not self._parsing.annotator:
            reasons["DepTreeDepth"] = "needs a parser: add --annotator stanza, spacy or natasha"
        columns: dict[str, Column] = {
            name: [None] * len(sources) if reason else self.measure(name, sources, targets)
            for name, reason in reasons.items()
        }
        return columns, {name: reason for name, reason in reasons.items() if reason}

    def _work_out(self, name: Property, lines: Sequence[str]) -> Sequence[Any]:
        match name:
            case "grade":
                return grader.grade(lines, self.language)
            case "word_rank":
                return [attributes.word_rank(line, self.language) for line in lines]
            case "depth":
                return [fmean(map(tree_depth, ts)) if ts else 0 for ts in self.parser(lines)]
            case "optional_spans":
                return list(map(optional_spans, lines, self.parser(lines)))

    @cached_property
    def parser(self) -> Parser:
        if not (name := self._parsing.annotator):
            raise UserError("No parser is named. Set parsing.annotator.")
        return load_parser(
            name, self.language, self._parsing.model, self._model_setting, self._on_gpu
        )


def meter_for(experiment: Experiment, language: str) -> Meter:
    return Meter(language, experiment.parser, experiment.controls.granularity)
