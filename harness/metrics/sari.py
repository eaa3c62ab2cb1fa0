"""SARI (Xu et al. 2016) at corpus level, by the definitions of EASSE."""

from collections import Counter
from functools import lru_cache, partial
from itertools import chain

import numpy as np

from harness.config.scoring import SariVariant
from harness.metrics.family import Array, Family, Line, divide, each
from harness.metrics.ngrams import ORDERS, RECENT, Tokens, tokens, word_ngrams

OPERATIONS = ("add", "keep", "del")


def family(variant: SariVariant) -> Family:
    parts = partial(_operation_scores, variant=variant)
    formulas = {
        f"sari_{name}": partial(lambda counts, at: parts(counts)[..., at], at=position)
        for position, name in enumerate(OPERATIONS)
    }
    return Family(
        each(partial(_count, legacy=variant == "legacy")),
        {"sari": lambda counts: parts(counts).mean(axis=-1), **formulas},
        {"variant": variant, "case": "mixed" if variant == "legacy" else "lower", "tok": "13a"},
        needs_references=True,
    )


@lru_cache(RECENT)
def _pooled(texts: tuple[Tokens, ...]) -> list[Counter[Tokens]]:
    by_order = zip(*map(word_ngrams, texts), strict=True) if texts else [() for _ in ORDERS]
    return [Counter(chain.from_iterable(ngrams)) for ngrams in by_order]


def _count(line: Line, legacy: bool) -> list[int]:
    """For each order and operation: what is right, what the system did, what references did."""
    source = tuple(line.source.split()) if legacy else tokens(line.source)
    output = tokens(line.output, not legacy)
    references = tuple(tokens(text, not legacy) for text in line.references)
    k = len(references)
    counts = []
    for given, written, wanted in zip(
        _pooled((source,)), _pooled((output,)), _pooled(references), strict=True
    ):
        added = written.keys() - given.keys()
        to_add = len(wanted) - len(wanted.keys() & given.keys())
        both_kept = kept = to_keep = 0
        for ngram, times in given.items():
            by_system = k * min(times, written.get(ngram, 0))
            by_references = min(k * times, wanted.get(ngram, 0))
            both_kept += min(by_system, by_references)
            kept += by_system
            to_keep += by_references
        everything = k * given.total()
        both_deleted = everything - kept - to_keep + both_kept
        counts += [len(added & wanted.keys()), len(added), to_add]
        counts += [both_kept, kept, to_keep]
        counts += [both_deleted, everything - kept, everything - to_keep]
    return counts


def _operation_scores(counts: Array, variant: SariVariant) -> Array:
    table = counts.reshape(*counts.shape[:-1], len(ORDERS), len(OPERATIONS), 3)
    precision = divide(table[..., 0], table[..., 1])
    recall = divide(table[..., 0], table[..., 2])
    if variant == "paper":
        precision, recall = (np.mean(side, axis=-2, keepdims=True) for side in (precision, recall))
    scores = divide(2 * precision * recall, precision + recall)
    if variant == "deletion_precision":
        scores[..., -1] = precision[..., -1]
    return np.asarray(100 * scores.mean(axis=-2))
