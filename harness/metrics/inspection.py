"""The checks of a rewrite, which the guard and `useful_rewrites` share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.config.guard import LANGUAGE_MODELS, Guard
from harness.config.manifest import Direction
from harness.metrics import damage, fluency, logic, meaning
from harness.metrics.readability import TOLERANCE, fkgl_rise
from harness.text.edits import insertions

LANGUAGES = list(LANGUAGE_MODELS)


@dataclass(frozen=True)
class Inspector:
    limits: Guard
    language: str
    direction: Direction
    offline: bool = False

    def load(self) -> dict[str, tuple[Any, Any]]:
        """Each model with its tokeniser, by the key that names it."""
        reader = self.limits.language_model_for(self.language)
        return {
            "meaning_model": meaning.load_encoder(self.limits.meaning_model, self.offline),
            "language_model": fluency.load_reader(reader, self.offline),
        }

    def faults(self, pairs: Sequence[tuple[str, str]]) -> list[str | None]:
        """The first check that each rewrite fails. Only what passes the rules meets a model."""
        limits, found = self.limits, {pair: self.broken_rule(*pair) for pair in pairs}
        if sound := [pair for pair, fault in found.items() if not fault]:
            kept = meaning.similarities(sound, limits.meaning_model, self.offline)
            found |= {
                p: "meaning" for p, k in zip(sound, kept, strict=True) if k < limits.min_meaning
            }
        if sound := [pair for pair, fault in found.items() if not fault]:
            texts = [text for pair in sound for text in pair]
            loss = fluency.surprises(texts, limits.language_model_for(self.language), self.offline)
            found |= {
                (s, o): "fluency" for s, o in sound if loss[o] - loss[s] > limits.max_surprise
            }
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
            "repetition": damage.loops(source, output) or damage.doubles_a_word(*texts),
            "non_word": damage.brings_a_non_word(*texts),
            "insertion": _is_over(insertions(source, output), limits.max_insertions),
            "words_lost": _is_over(-damage.content_words_gained(*texts), limits.max_words_lost),
        }
        return next((name for name, is_broken in broken.items() if is_broken), None)


def _is_over(count: int, limit: int | None) -> bool:
    return limit is not None and count > limit
