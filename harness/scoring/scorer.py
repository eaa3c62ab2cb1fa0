"""Scores systems on a test set, along with trivial baselines such as copying the input."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from harness.config.manifest import Direction
from harness.config.scoring import Scoring
from harness.guard import usefulness
from harness.metrics import cefr, entities, real_easse
from harness.metrics.metric import Array, Formula, Line
from harness.scoring import input_validation as checks
from harness.scoring.catalogue import choose_metrics
from harness.scoring.counting import count_systems
from harness.scoring.degenerate import describe_faults, frequent_faults
from harness.support.errors import UserError
from harness.support.files import digest
from harness.support.huggingface import Hub
from harness.support.machine import installed_version
from harness.text.languages import UNSPACED, other_language
from harness.text.rules import LANGUAGES_THAT_CAPITALISE_NOUNS
from harness.text.unicode import composed

log = logging.getLogger(__name__)

# Part of every signature. Raise it when a change to any metric changes its values.
VERSION = 3
COPY, FIRST_HALF, REFERENCES = "copy the input", "first half", "human references"
SAME_LENGTH, UNRELATED = "cut to the same length", "an unrelated sentence"
OPENING_WORD, UNGUARDED = "a fixed opening word", "without the guard"
BEFORE_FINE_TUNING = "before fine-tuning"


@dataclass(frozen=True)
class TestSet:
    __test__ = False  # Not for pytest to collect.

    name: str
    language: str
    sources: Sequence[str]
    # For each source, its references. There may be none, or more for one than for another.
    references: Sequence[tuple[str, ...]]
    synthetic: bool = False
    # A test set can be read in either direction under one name, with very different scores.
    direction: Direction | None = None
    # Where the test set has them: each source's id, and the CEFR level that its output should have.
    ids: Sequence[str] = ()
    levels: Sequence[str | None] = ()
    # Further columns of the user's file of sources, on which a table of outputs may be joined.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.references) != len(self.sources):
            raise ValueError("Each source needs its own tuple of references.")

    def with_items(self, items: Iterable[tuple[str, str | None]]) -> "TestSet":
        """Returns a copy with each source's id and target level, if any source has one."""
        ids, levels = zip(*items, strict=True)
        return replace(self, ids=ids if any(ids) else (), levels=levels if any(levels) else ())

    @property
    def title(self) -> str:
        ways = {"embellish": ", simple to complex", "simplify": ", complex to simple", None: ""}
        return self.name + ways[self.direction] + (", synthetic" if self.synthetic else "")

    @cached_property
    def fingerprint(self) -> str:
        return digest([list(self.sources), [sorted(texts) for texts in self.references]])[:12]


@dataclass(frozen=True)
class Scored:
    """One system's result, with the counts behind it."""

    lines: Sequence[Line]
    values: dict[str, float | None]
    counts: dict[str, Array]


@dataclass
class Scores:
    """The result of `harness.score`. A metric that does not apply is None."""

    metrics: dict[str, float | None]
    signatures: dict[str, str]
    # The reason for each metric that is None.
    unavailable: dict[str, str]
    baselines: dict[str, dict[str, float | None]]
    # What makes the scores misleading, such as many empty outputs.
    warnings: Sequence[str] = ()


class Scorer:
    """Applies the metrics that the settings ask for to outputs for one test set."""

    def __init__(
        self,
        test_set: TestSet,
        settings: Scoring,
        hub: Hub = Hub(),
        plugin_folder: Path | None = None,
    ) -> None:
        self.test_set = test_set
        self._references = test_set.references
        if len(set(map(len, self._references))) > 1 and settings.sari == "easse":
            settings = settings.model_copy(update={"sari": "rsse"})
        if settings.sari == "rsse":
            self._references = [tuple(filter(str.strip, texts)) for texts in self._references]
        self._reference_counts = set(map(len, self._references))
        self.settings = settings
        if settings.scorer == "easse" and test_set.language in UNSPACED:
            raise UserError("EASSE needs spaces between words. Use the scorer 'harness'.")
        self._metrics = choose_metrics(
            settings, test_set.language, test_set.direction, hub, test_set.levels, plugin_folder
        )
        self.unavailable = self._find_unavailable()
        self.formulas: dict[str, Formula] = {
            name: metric.formulas[name]
            for name, metric in self._metrics.items()
            if name not in self.unavailable
        }

    def score(
        self, systems: Mapping[str, Sequence[str]], beside: Mapping[str, Sequence[str]] = {}
    ) -> tuple[dict[str, Scored], dict[str, Scored]]:
        """Scores each system's outputs, and returns the systems' results and the baselines'.

        `beside` holds further outputs to report as baselines, before the trivial ones.
        """
        sources = self.test_set.sources
        for name, outputs in systems.items():
            if len(outputs) != len(sources):
                raise UserError(f"{name} has {len(outputs)} lines, for {len(sources)} sources.")
        own = [list(map(Line, sources, outputs, self._references)) for outputs in systems.values()]
        baselines = {n: list(map(Line, sources, o, self._references)) for n, o in beside.items()}
        baselines |= self._baselines(dict(zip(systems, own, strict=True)))
        scored = self._score([*own, *baselines.values()])
        trivial = dict(zip(baselines, scored[len(own) :], strict=True))
        if REFERENCES in trivial and self._reference_counts == {1}:
            # A single reference can be scored only against itself, which would be perfect.
            bound = [name for name, metric in self._metrics.items() if metric.needs_references]
            trivial[REFERENCES].values.update(dict.fromkeys(bound))
        return dict(zip(systems, scored[: len(own)], strict=True)), trivial

    def score_one(
        self, outputs: Sequence[str], unguarded: Sequence[str] | None = None, cut_short: int = 0
    ) -> tuple[Scores, Scored]:
        """Scores one system. `cut_short` is the number of outputs that its decoder truncated."""
        systems, baselines = self.score(
            {"The output": outputs}, {UNGUARDED: unguarded} if unguarded else {}
        )
        (scored,) = systems.values()
        values = {name: baseline.values for name, baseline in baselines.items()}
        faults = frequent_faults(scored.lines, cut_short)
        warnings = [*describe_faults(faults), *self.metric_warnings([scored])]
        signatures = self.signatures(outputs)
        return Scores(scored.values, signatures, self.unavailable, values, warnings), scored

    def score_without_baselines(self, outputs: Sequence[str]) -> Scored:
        lines = zip(self.test_set.sources, outputs, self._references, strict=True)
        return self._score([list(map(Line._make, lines))])[0]

    def metric_warnings(self, runs: Sequence[Scored]) -> list[str]:
        """Collects the metrics' own warnings about the lines of all these runs."""
        found = (
            warning
            for name in self.formulas
            if (warn := self._metrics[name].warnings)
            for warning in warn(np.vstack([run.counts[name] for run in runs]).sum(axis=0))
        )
        return list(dict.fromkeys(found))

    def signatures(self, outputs: Sequence[str]) -> dict[str, str]:
        """Returns each score's signature. Two scores are comparable only if these agree."""
        sources = self.test_set.sources
        encoded = checks.encoding_of(outputs, sources) or checks.encoding_of(sources, sources)
        counts = self._reference_counts
        signatures = {}
        for name in self.formulas:
            metric = self._metrics[name]
            parts = metric.recipe
            if metric.needs_references:
                parts = {"nrefs": min(counts) if len(counts) == 1 else "var"} | parts
            if self.settings.scorer == "easse" and name in real_easse.REPLACED:
                parts["easse"] = installed_version("easse")
            parts |= {"text": encoded[0] if encoded else "plain", "version": VERSION}
            signatures[name] = "|".join(f"{key}:{value}" for key, value in parts.items())
        return signatures

    def _find_unavailable(self) -> dict[str, str]:
        language = self.test_set.language
        reasons = {name: f.unavailable for name, f in self._metrics.items() if f.unavailable}
        if not checks.fits_script(self.test_set.sources, language):
            log.warning("The text is not in the script of '%s'. Set the language.", language)
            reason = f"the text is not in the script of '{language}'"
            reasons |= dict.fromkeys(self._language_specific_scores(), reason)
        elif language == "en" and (likelier := other_language(self.test_set.sources)):
            log.warning("The text is scored as English, but looks like '%s'. Set --lang.", likelier)
            bound = self._language_specific_scores()
            if likelier in LANGUAGES_THAT_CAPITALISE_NOUNS:
                bound += [name for name in entities.NAMES if name in self._metrics]
            reasons |= dict.fromkeys(bound, f"the text looks like '{likelier}', so set --lang")
        if self._reference_counts <= {0}:
            reasons |= {
                n: "needs references" for n, f in self._metrics.items() if f.needs_references
            }
        return reasons

    def _language_specific_scores(self) -> list[str]:
        """Names the scores that are not defined for every language."""
        direction, levels = self.test_set.direction, self.test_set.levels
        elsewhere = choose_metrics(self.settings, "und", direction, levels=levels)
        return [name for name, metric in elsewhere.items() if metric.unavailable]

    def _baselines(self, systems: Mapping[str, Sequence[Line]]) -> dict[str, list[Line]]:
        copies = list(map(Line, self.test_set.sources, self.test_set.sources, self._references))
        baselines = {
            COPY: copies,
            FIRST_HALF: [
                line._replace(output=first_half(line.source, self.test_set.language))
                for line in copies
            ],
        }
        if "same_length" in self.settings.baselines:
            for name, lines in systems.items():
                label = f"{SAME_LENGTH} as {name}" if len(systems) > 1 else SAME_LENGTH
                baselines[label] = [
                    line._replace(output=cut_to(line.source, len(line.output))) for line in lines
                ]
        if "unrelated" in self.settings.baselines:
            # Not the next line: test sets are often sorted, or follow one article.
            baselines[UNRELATED] = [
                line._replace(output=copies[number - len(copies) // 2].source)
                for number, line in enumerate(copies)
            ]
        is_judged = usefulness.NAME in self.formulas
        if is_judged and self.test_set.direction == "embellish":
            opened = partial(usefulness.with_opening_word, language=self.test_set.language)
            baselines[OPENING_WORD] = [c._replace(output=opened(c.source)) for c in copies]
        several = [line for line in copies if len(line.references) > 1]
        # Target levels are matched by position, so the CEFR metrics need every line.
        is_graded = not self.formulas.keys().isdisjoint(cefr.NAMES)
        if several and (len(several) == len(copies) or not is_graded):
            baselines[REFERENCES] = [_held_out(line, number) for number, line in enumerate(several)]
        elif (is_judged or is_graded) and self._reference_counts == {1}:
            baselines[REFERENCES] = [line._replace(output=line.references[0]) for line in copies]
        return baselines

    def _score(self, systems: Sequence[Sequence[Line]]) -> list[Scored]:
        systems = [list(map(_composed, lines)) for lines in systems]
        metrics = list({id(self._metrics[n]): self._metrics[n] for n in self.formulas}.values())
        levels, language = self.test_set.levels, self.test_set.language
        counts = count_systems(metrics, systems, levels, language, VERSION)
        return list(map(self._apply_formulas, systems, counts))

    def _apply_formulas(self, lines: Sequence[Line], counts: dict[str, Array]) -> Scored:
        values: dict[str, float | None] = dict.fromkeys(self._metrics)
        values |= {name: float(f(counts[name].sum(axis=0))) for name, f in self.formulas.items()}
        if self.settings.scorer == "easse":
            values |= real_easse.score(lines, self.settings, self.formulas)
        return Scored(lines, values, counts)

    def by_line(self, scored: Scored) -> dict[str, Array]:
        """Scores each line on its own. A corpus score is not the mean of these scores."""
        return {name: formula(scored.counts[name]) for name, formula in self.formulas.items()}


def first_half(source: str, language: str = "en") -> str:
    if language in UNSPACED:
        return source[: len(source) // 2]
    words = source.split()
    return " ".join(words[: len(words) // 2])


def cut_to(source: str, length: int) -> str:
    """Truncates the source at the end of the word that is nearest to `length` characters."""
    ends = [0, *(word.end() for word in re.finditer(r"\S+", source))]
    return source[: min(ends, key=lambda end: abs(end - length))]


def _composed(line: Line) -> Line:
    """Normalises Unicode. File readers do so too, but outputs and stored runs bypass them."""
    return Line(composed(line.source), composed(line.output), tuple(map(composed, line.references)))


def _held_out(line: Line, number: int) -> Line:
    """Makes one reference the output, to be scored against the remaining references."""
    others = list(line.references)
    output = others.pop(number % len(others))
    return Line(line.source, output, tuple(others))
