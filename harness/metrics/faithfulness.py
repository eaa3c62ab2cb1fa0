"""`faithfulness` and `coverage`: whether the output follows from the input, and the reverse.

Each checks every sentence of one text against the whole of the other text, with an NLI model.
"""

from collections.abc import Callable, Sequence
from statistics import fmean

from harness.metrics.entailment import NliModel
from harness.metrics.metric import OWN_NORMALISATION, Line, Metric, Pairs, means, splitter_version
from harness.text.sentences import split_sentences
from harness.text.unicode import with_apostrophe

FAITHFULNESS, COVERAGE = NAMES = ("faithfulness", "coverage")


def metrics(model: NliModel, language: str) -> list[Metric]:
    def metric(name: str, score: Callable[..., list[float]], over_sentences: str) -> Metric:
        def count(lines: Sequence[Line]) -> list[list[float]]:
            pairs = [(with_apostrophe(line.source), with_apostrophe(line.output)) for line in lines]
            return [[1, value] for value in score(pairs, model, language)]

        signature = {
            "model": model.name,
            **splitter_version(language),
            **OWN_NORMALISATION,
            "lang": language,
            "sentences": over_sentences,
        }
        return Metric(count, means(name), signature, models=[model])

    return [
        metric(FAITHFULNESS, faithfulness_scores, "min"),
        metric(COVERAGE, coverage_scores, "mean"),
    ]


def faithfulness_scores(pairs: Pairs, model: NliModel, language: str) -> list[float]:
    """Returns, for each output, the lowest probability that a sentence follows from the input."""
    return [min(found, default=1) for found in support(pairs, model, language)]


def coverage_scores(pairs: Pairs, model: NliModel, language: str) -> list[float]:
    """Returns the mean probability that a sentence of each input follows from its output."""
    swapped = [(output, source) for source, output in pairs]
    return [fmean(found or [1]) for found in support(swapped, model, language)]


def support(
    pairs: Pairs,
    model: NliModel,
    language: str,
    split: Callable[[str, str], list[str]] = split_sentences,
) -> list[list[float]]:
    """Returns the probability that each part of a pair's second text follows from its first."""
    claims = [[(first, part) for part in split(second, language)] for first, second in pairs]
    # Nothing follows from a blank, and a part that was copied whole needs no model.
    known = {claim: 0.0 for own in claims for claim in own if not claim[0].strip()}
    known |= {(text, part): 1.0 for text, _ in pairs for part in split(text, language)}
    unknown = sorted({claim for own in claims for claim in own} - known.keys())
    known.update(zip(unknown, model.entailment(unknown), strict=True))
    return [[known[claim] for claim in own] for own in claims]
