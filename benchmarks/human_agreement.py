"""How metrics follow the human ratings of Simplicity-DA.

    python -m benchmarks.human_agreement
    python -m benchmarks.human_agreement --judge MODEL [--judge-server URL] [--sample 150]

The first measures the metrics of damage against the ratings of meaning, and the second a judge
against all three ratings. Both read simplicity_da/simplicity_DA.csv from HARNESS_DATA. The ratings
are those of Alva-Manchego, Scarton and Specia (2021): 600 outputs, each the mean of 15 raters on a
scale from 0 to 100.
"""

import argparse
import random
from collections import Counter

import numpy as np

from harness.cli.option_groups import ScoringOptions
from harness.config.scoring import MEANING_LOST_BELOW, Scoring, scoring_settings
from harness.corpora.data_files import find_file
from harness.formats.records import read_columns
from harness.human.correlation import RatedOutputs, by_item, correlation_text
from harness.metrics import judge
from harness.metrics.metric import Array
from harness.report.tables import Grid, as_markdown
from harness.scoring.scorer import Scorer, TestSet
from harness.store.workspace import Workspace

METRICS = ("meaning", "entities_kept", "entities_invented", "repetition", "bleu_source")
QUESTIONS = tuple(judge.STATEMENTS)
MIDDLE_OF_THE_SCALE = 50
THRESHOLDS = np.arange(50, 100) / 100


def rated_outputs(settings: Scoring, sample: int | None = None) -> RatedOutputs:
    """Scores all the outputs, or a seeded random sample of them."""
    path = find_file("simplicity_da/simplicity_DA.csv", Workspace.open())
    if not path:
        raise SystemExit("Set HARNESS_DATA to a folder with simplicity_da/simplicity_DA.csv.")
    names = ["sent_id", "sys_name", "orig_sent", "simp_sent", *QUESTIONS]
    records = list(read_columns(path, names))
    records = random.Random(1).sample(records, len(records))[:sample] if sample else records
    column = {name: [record.cell(name) for record in records] for name in names}
    test_set = TestSet("simplicity_da", "en", column["orig_sent"], [()] * len(records))
    scorer = Scorer(test_set, settings, Workspace.open().naming(settings.judge_server).hub)
    scored = scorer.score_without_baselines(column["simp_sent"])
    for warning in scorer.metric_warnings([scored]):
        print(f"Warning: {warning}.")
    ratings = {question: np.array(column[question], float) for question in QUESTIONS}
    return RatedOutputs(
        column["sent_id"], column["sys_name"], ratings, scored.counts, scorer.formulas
    )


def print_correlations(rated: RatedOutputs, pairs: list[tuple[str, str]]) -> None:
    found = by_item(rated)
    rows = [[m, q, *map(correlation_text, found[m][q].values())] for m, q in pairs]
    print(as_markdown(Grid(["Metric", "Rating", "Pearson", "Spearman"], rows, text_columns=2)))


def rates(similarity: Array, ratings: Array, threshold: float) -> tuple[float, float]:
    """The shares of outputs that fall below the threshold: of the lost, and of the others."""
    lost, below = ratings < MIDDLE_OF_THE_SCALE, similarity < threshold
    return float(below[lost].mean()), float(below[~lost].mean())


def best_threshold(similarity: Array, ratings: Array) -> float:
    """The one that parts the two kinds best, by Youden's J."""
    return float(max(THRESHOLDS, key=lambda t: float(np.subtract(*rates(similarity, ratings, t)))))


def measure_damage(sample: int | None) -> None:
    rated = rated_outputs(Scoring(metrics=METRICS), sample)
    print_correlations(rated, [(name, "meaning") for name in METRICS])

    similarity = rated.formulas["meaning"](rated.counts["meaning"])
    ratings = rated.ratings["meaning"]
    threshold = best_threshold(similarity, ratings)
    print(f"\nRated below {MIDDLE_OF_THE_SCALE}: {sum(ratings < MIDDLE_OF_THE_SCALE)} outputs.")
    print(f"Best threshold: {threshold} (the package has {MEANING_LOST_BELOW}).")
    print(
        "Below it: {:.0%} of those, {:.0%} of the rest.".format(
            *rates(similarity, ratings, threshold)
        )
    )
    even = np.array(rated.items, int) % 2 == 0
    for fitted in (even, ~even):
        threshold = best_threshold(similarity[fitted], ratings[fitted])
        caught, wrongly = rates(similarity[~fitted], ratings[~fitted], threshold)
        print(
            f"Fitted on half the sources: {threshold}; on the others {caught:.0%}, {wrongly:.0%}."
        )


def measure_judge(settings: Scoring, sample: int | None) -> None:
    """Shows beside the judge a metric that needs no model, on the same outputs."""
    rated = rated_outputs(scoring_settings(settings, metrics=[judge.NAME, "bleu_source"]), sample)
    own = list(zip(judge.NAMES, QUESTIONS, strict=True))
    print_correlations(rated, [*own, *(("bleu_source", question) for question in QUESTIONS)])
    print(f"\n{len(rated.items)} outputs of {len(set(rated.items))} inputs.")
    for name in judge.NAMES:
        given = Counter(rated.formulas[name](rated.counts[name]).tolist())
        print(f"{name}:", ", ".join(f"{n} rated {value:g}" for value, n in sorted(given.items())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--judge", help="the language model to measure, as for `harness score`")
    parser.add_argument("--judge-server", help="the server that runs it")
    parser.add_argument("--sample", type=int, help="the number of outputs to draw")
    options = parser.parse_args()
    if options.judge:
        flags = ScoringOptions(judge=options.judge, judge_server=options.judge_server)
        measure_judge(scoring_settings(**flags.settings()), options.sample)
    else:
        measure_damage(options.sample)


if __name__ == "__main__":
    main()
