"""The checks of a rewrite, which the guard and `useful_rewrites` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.config.guard import LANGUAGE_MODELS, Guard
from harness.config.manifest import Direction
from harness.metrics import damage, entailment, fluency, logic, meaning
from harness.metrics.readability import TOLERANCE, fkgl_rise
from harness.text.edits import insertions
from harness.text.unicode import with_apostrophe

LANGUAGES = list(LANGUAGE_MODELS)

# Each an input and its rewrite.
Pairs = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class RewriteChecker:
    limits: Guard
    language: str
    direction: Direction
    offline: bool = False

    def load(self) -> dict[str, tuple[Any, Any]]:
        """Each model with its tokeniser, by the key that names it."""
        limits, offline = self.limits, self.offline
        models = {
            "meaning_model": meaning.load_encoder(limits.meaning_model, offline),
            "language_model": fluency.load_language_model(
                limits.language_model_for(self.language), offline
            ),
        }
        if limits.min_entailment:
            models["entailment_model"] = entailment.load_nli_model(limits.entailment_model, offline)
        return models

    def faults(self, pairs: Pairs) -> list[str | None]:
        """The first check that each rewrite fails. Only what has passed so far meets a model."""
        pairs = [(with_apostrophe(source), with_apostrophe(output)) for source, output in pairs]
        found = {pair: self.broken_rule(*pair) for pair in pairs}
        checks = {"meaning": self._keep_meaning, "fluency": self._read_well}
        if self.limits.min_entailment:
            checks["entailment"] = self._entail
        for name, check in checks.items():
            if passing := [pair for pair, fault in found.items() if not fault]:
                verdicts = zip(passing, check(passing), strict=True)
                found |= {pair: name for pair, passes in verdicts if not passes}
        return [found[pair] for pair in pairs]

    def broken_rule(self, source: str, output: str) -> str | None:
        limits, texts = self.limits, (source, output, self.language)
        if source == output or not (source.strip() and output.strip()):
            return "unmoved"
        shift = fkgl_rise(*texts) * (1 if self.direction == "embellish" else -1)
        broken = {
            "unmoved": shift < limits.min_shift - TOLERANCE,
            "entity": damage.changes_entities(*texts),
            "logic": logic.flips(*texts),
            "repetition": damage.loops(*texts) or damage.doubles_a_word(*texts),
            "non_word": damage.brings_a_non_word(*texts),
            "insertion": _is_over(insertions(source, output), limits.max_insertions),
            "words_lost": _is_over(-damage.content_words_gained(*texts), limits.max_words_lost),
        }
        return next((name for name, is_broken in broken.items() if is_broken), None)

    def _keep_meaning(self, pairs: Pairs) -> list[bool]:
        found = meaning.similarities(pairs, self.limits.meaning_model, self.offline)
        return [similarity >= self.limits.min_meaning for similarity in found]

    def _read_well(self, pairs: Pairs) -> list[bool]:
        model = self.limits.language_model_for(self.language)
        loss = fluency.negative_log_likelihoods(
            [text for pair in pairs for text in pair], model, self.offline
        )
        return [loss[output] - loss[source] <= self.limits.max_surprise for source, output in pairs]

    def _entail(self, pairs: Pairs) -> list[bool]:
        found = entailment.mutual(pairs, self.limits.entailment_model, self.offline)
        return [probability >= (self.limits.min_entailment or 0) for probability in found]


def _is_over(count: int, limit: int | None) -> bool:
    return limit is not None and count > limit
