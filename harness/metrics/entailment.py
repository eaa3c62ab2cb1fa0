"""Natural language inference (NLI): the probability that a hypothesis follows from a premise."""

from dataclasses import dataclass
from itertools import chain

from harness.metrics.metric import Pairs
from harness.metrics.neural import Loaded, NeuralModel, Precision, quickest_precision
from harness.support.errors import UserError


@dataclass(frozen=True)
class NliModel(NeuralModel):
    # The precision that it runs in. By default, the quickest on this machine.
    precision: Precision | None = None

    def load(self) -> Loaded:
        precision = self.precision or quickest_precision()
        loaded = self._load_as("AutoModelForSequenceClassification", precision)
        if "entailment" not in _labels(loaded):
            raise UserError(
                f"'{self.name}' has no label 'entailment'. "
                "Name a model for natural language inference (NLI)."
            )
        return loaded

    def entailment(self, pairs: Pairs, split_hypotheses: bool = True) -> list[float]:
        """Returns the probability of entailment for each premise and hypothesis, of any length.

        A long premise is read in overlapping windows, and the most supportive window counts. A long
        hypothesis is split into parts, and the least supported part counts.
        """
        if not pairs:
            return []
        model = self.load()
        limit, label = model.token_limit(), _labels(model)["entailment"]
        longest = limit // 3 if split_hypotheses else limit
        claims = [[(premise, p) for p in model.split(text, longest)] for premise, text in pairs]
        best = dict.fromkeys(chain(*claims), 0.0)
        distinct = list(best)
        windows = model.tokeniser(
            distinct,
            truncation="only_first",
            max_length=limit,
            stride=limit // 4,
            return_overflowing_tokens=True,
            split_special_tokens=True,
        )
        owners = [distinct[number] for number in windows.pop("overflow_to_sample_mapping")]
        for claim, probabilities in zip(owners, model.classify(windows), strict=True):
            best[claim] = max(best[claim], probabilities[label])
        return [min(best[claim] for claim in own) for own in claims]


def _labels(model: Loaded) -> dict[str, int]:
    return {label.lower(): number for number, label in model.network.config.id2label.items()}
