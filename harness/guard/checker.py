"""Runs the checks of a rewrite, for the guard and for the metric `useful_rewrites`.

The rules run first. The checks that need a neural model follow, from the fastest to the slowest.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import inf
from typing import Any

from harness.config.decoding import HALF_DTYPES
from harness.config.guard import LANGUAGE_MODELS, Guard
from harness.config.manifest import Direction
from harness.guard.colour import colour_words_added, without_added_colour
from harness.guard.entailment import passage_entailment, text_entailment
from harness.guard.fluency import LanguageModel, loss_rises
from harness.guard.rules import first_broken_rule
from harness.metrics import neural
from harness.metrics.entailment import NliModel
from harness.metrics.faithfulness import coverage_scores, faithfulness_scores
from harness.metrics.meaning import SentenceEncoder
from harness.metrics.metric import Pairs
from harness.support.gpus import torch_device
from harness.support.huggingface import Hub
from harness.support.progress import in_batches
from harness.text.edits import words_changed
from harness.text.unicode import with_apostrophe, without_reading_aids

LANGUAGES = list(LANGUAGE_MODELS)
PAIRS_AT_ONCE = 1024

# About the largest error that bf16 causes in a cosine, a loss in nats, and a probability's logit.
COSINE_ERROR, LOSS_ERROR, LOGIT_ERROR = 0.0005, 0.3, 0.05
# The same for the deeper model of faithfulness, with room to spare.
FAITHFULNESS_LOGIT_ERROR = 0.5
# The loss, in nats, that the fluency check also allows for an added word such as "dutifully".
SURPRISE_OF_COLOUR = 10

# Returns each rewrite's distance from a check's threshold. A negative margin fails the check.
Margins = Callable[[Pairs], list[float]]

_MODEL_CLASSES: dict[str, Callable[[str, Hub], neural.NeuralModel]] = {
    "meaning_model": SentenceEncoder,
    "language_model": LanguageModel,
    # It keeps its own precision, since `_half_first` decides where it runs in 16 bits.
    "entailment_model": partial(NliModel, precision="auto"),
    "faithfulness_model": NliModel,
}


@dataclass(frozen=True)
class RewriteChecker:
    limits: Guard
    language: str
    direction: Direction
    hub: Hub = Hub()
    # The value of `decode.precision`, which the models follow if it is bf16 or fp16.
    precision: str = "fp32"

    @cached_property
    def models(self) -> dict[str, Any]:
        """The models of the checks that are switched on, by the key of `guard` that names each."""
        names = self.limits.models_by_key(self.language, self.direction)
        return {key: _MODEL_CLASSES[key](name, self.hub) for key, name in names.items()}

    def load(self) -> dict[str, neural.Loaded]:
        return {key: model.load() for key, model in self.models.items()}

    def faults(self, pairs: Pairs) -> list[str | None]:
        """Names the first check that each rewrite fails. One that passes them all gets None."""
        found = {pair: self.broken_rule(*pair) for pair in pairs}
        passing = [pair for pair, fault in found.items() if not fault]
        found.update(zip(passing, self.faults_by_models(passing), strict=True))
        return [found[pair] for pair in pairs]

    def broken_rule(self, source: str, output: str) -> str | None:
        """Runs only the checks that need no model, and names the first that fails."""
        source, output = _normalised(source), _normalised(output)
        return first_broken_rule(source, output, self.language, self.direction, self.limits)

    def faults_by_models(self, pairs: Pairs) -> list[str | None]:
        """Runs only the checks that need a model. Each rewrite stops at the first that it fails."""
        pairs = [(_normalised(source), _normalised(output)) for source, output in pairs]
        found: dict[tuple[str, str], str | None] = dict.fromkeys(pairs)
        for name, measure in self._checks_by_models():
            passing = [pair for pair, fault in found.items() if not fault]
            margins = zip(passing, in_batches(name, measure, passing, PAIRS_AT_ONCE), strict=True)
            found |= {pair: name for pair, margin in margins if not margin >= 0}
        return [found[pair] for pair in pairs]

    def _checks_by_models(self) -> Iterator[tuple[str, Margins]]:
        guard, models, language = self.limits, self.models, self.language
        limits = guard.limits(language, self.direction)
        asked, is_bf16_cpu = (
            HALF_DTYPES.get(self.precision),
            neural.quickest_precision() == "bfloat16",
        )
        quickly = partial(_half_first, "bfloat16" if is_bf16_cpu else asked)
        if guard.min_meaning is not None:
            similar = _above(guard.min_meaning, models["meaning_model"].similarities)
            yield "meaning", quickly(similar, COSINE_ERROR)
        if limits.max_surprise is not None:
            yield "fluency", quickly(partial(self._fluency, limits.max_surprise), LOSS_ERROR)
        if least := guard.min_entailment:
            follows = _above(least, text_entailment, models["entailment_model"], language)
            forwards = quickly(follows, LOGIT_ERROR * least * (1 - least))
            yield "entailment", forwards
            yield "entailment", lambda pairs: forwards([(b, a) for a, b in pairs])
        for name, least, score in (
            ("faithfulness", limits.min_faithfulness, self._faithfulness),
            ("coverage", limits.min_coverage, self._coverage),
        ):
            if least:
                error = FAITHFULNESS_LOGIT_ERROR * least * (1 - least)
                # On a processor with bf16, this model's weights are in bf16 already.
                yield name, _half_first(None if is_bf16_cpu else asked, _above(least, score), error)

    @property
    def _allows_colour(self) -> bool:
        return self.direction == "embellish" and self.limits.version > 1

    def _faithfulness(self, pairs: Pairs) -> list[float]:
        model = self.models["faithfulness_model"]
        if self.limits.version == 1:
            return faithfulness_scores(pairs, model, self.language)
        if self._allows_colour:
            pairs = [(source, without_added_colour(source, output)) for source, output in pairs]
        return passage_entailment(pairs, model, self.language)

    def _coverage(self, pairs: Pairs) -> list[float]:
        model = self.models["faithfulness_model"]
        if self.limits.version == 1:
            return coverage_scores(pairs, model, self.language)
        return passage_entailment([(b, a) for a, b in pairs], model, self.language)

    def _fluency(self, max_surprise: float, pairs: Pairs) -> list[float]:
        rises = loss_rises(pairs, self.models["language_model"])
        per_word = self.limits.surprise_per_word
        per_colour = SURPRISE_OF_COLOUR if self._allows_colour else 0
        return [
            max_surprise
            + per_word * words_changed(*pair)
            + per_colour * colour_words_added(*pair)
            - rise
            for pair, rise in zip(pairs, rises, strict=True)
        ]


def _normalised(text: str) -> str:
    return with_apostrophe(without_reading_aids(text))


def _above(threshold: float, score: Callable[..., list[float]], *arguments: object) -> Margins:
    return lambda pairs: [value - threshold for value in score(pairs, *arguments)]


def _half_first(dtype: str | None, measure: Margins, error: float) -> Margins:
    """Measures in 16 bits, and again in fp32 within `error` of zero or after an overflow."""
    if not dtype:
        return measure

    def measure_twice(pairs: Pairs) -> list[float]:
        import torch

        with torch.autocast(torch_device().type, getattr(torch, dtype)):
            found = dict(zip(pairs, measure(pairs), strict=True))
        if doubtful := [pair for pair, margin in found.items() if not error < abs(margin) < inf]:
            found.update(zip(doubtful, measure(doubtful), strict=True))
        return [found[pair] for pair in pairs]

    return measure_twice
