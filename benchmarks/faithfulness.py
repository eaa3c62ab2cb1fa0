"""How `faithfulness` agrees with people's judgements of meaning.

    python -m benchmarks.faithfulness [--model NAME] [--sets NAME ...] [--tuning]

It is set beside the best alternative found, which reads whole passages in both directions.
A method is chosen with --tuning, which takes other sources than the figures in the docs.
"""

import argparse
from collections.abc import Sequence

import numpy as np

from benchmarks.judgements import SETS, Labels, judged
from harness.config.scoring import ENGLISH_NLI_MODEL
from harness.guard.entailment import passage_entailment
from harness.metrics.entailment import NliModel
from harness.metrics.faithfulness import faithfulness_scores
from harness.metrics.metric import Array, Pairs
from harness.report.tables import Grid, as_markdown

RESAMPLES = 1000
# The weights of the log-odds that the output follows from the input, and the input from the output.
WEIGHTS = (0.8, 0.2)
SUREST = 0.999


def both_directions(pairs: Pairs, model: NliModel) -> Array:
    found = passage_entailment([*pairs, *((b, a) for a, b in pairs)], model, "en")
    probabilities = np.clip(found, 1 - SUREST, SUREST).reshape(2, -1)
    return np.asarray(WEIGHTS @ np.log(probabilities / (1 - probabilities)))


def auc(scores: Array, is_sound: Array) -> float:
    """The probability that a sound output scores above a faulty one."""
    sound, faulty = scores[is_sound > 0, None], scores[is_sound == 0]
    return float(np.mean((sound > faulty) + (sound == faulty) / 2))


def resampled_aucs(labels: Labels, model: NliModel) -> Array:
    """Columns: the two methods. The first row has all outputs, and the others resample sources."""
    pairs, is_sound = list(labels), np.array(list(labels.values()), float)
    methods = np.array([faithfulness_scores(pairs, model, "en"), both_directions(pairs, model)])
    _, source_of = np.unique([source for source, _ in pairs], return_inverse=True)
    count, draw, rows = source_of.max() + 1, np.random.default_rng(1), [np.arange(len(pairs))]
    while len(rows) <= RESAMPLES:
        times = np.bincount(draw.integers(count, size=count), minlength=count)
        drawn = np.repeat(rows[0], times[source_of])
        if 0 < is_sound[drawn].sum() < len(drawn):
            rows.append(drawn)
    return np.array([[auc(scores[own], is_sound[own]) for scores in methods] for own in rows])


def with_intervals(aucs: Array) -> list[str]:
    columns = (*aucs.T, aucs[:, 1] - aucs[:, 0])
    return [
        "{:.2f} [{:.2f}, {:.2f}]".format(own[0], *np.percentile(own[1:], [2.5, 97.5]))
        for own in columns
    ]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=ENGLISH_NLI_MODEL, help="The NLI model to try.")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--tuning", action="store_true")
    asked, rows, found = parser.parse_args(argv), [], []
    for name in asked.sets:
        labels = judged(name, asked.tuning)
        found.append(resampled_aucs(labels, NliModel(asked.model)))
        faulty = f"{len(labels) - sum(labels.values())} of {len(labels)}"
        rows.append([name, faulty, *with_intervals(found[-1])])
    rows.append(["mean", "", *with_intervals(np.mean(found, axis=0))])
    header = ["Judgements", "Faulty outputs", "faithfulness", "Both directions", "Difference"]
    print(as_markdown(Grid(header, rows)))


if __name__ == "__main__":
    main()
