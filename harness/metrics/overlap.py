"""BLEU and chrF.

The tokeniser and the formulas are sacrebleu's. Matches are counted here, several times as
fast as by its loops; the tests hold the counts against its own.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache, partial
from itertools import groupby, islice

import numpy as np
import sacrebleu

from harness.metrics.family import Array, Family, Line, each
from harness.metrics.ngrams import ORDERS, RECENT, Tokens, bag, tokens, word_ngrams

Bags = list[set[Hashable]]

LINES_SHARING_A_TABLE = 32
CODE_POINTS = 0x110000

_bleu = sacrebleu.BLEU(tokenize="none")
_chrf = sacrebleu.CHRF()


def families(cased: bool) -> list[Family]:
    version = {"sacrebleu": sacrebleu.__version__}
    bleu = {"case": "mixed" if cased else "lower", "tok": "13a", "smooth": "exp", **version}
    chrf = {"case": "mixed", "nc": _chrf.char_order, "nw": _chrf.word_order, **version}
    count = partial(_count_bleu, lowercase=not cased)
    return [
        Family(
            each(lambda line: count(line.output, line.references)),
            {"bleu": partial(_from_counts, _bleu)},
            bleu,
            needs_references=True,
        ),
        Family(
            each(lambda line: count(line.output, (line.source,))),
            {"bleu_source": partial(_from_counts, _bleu)},
            bleu,
        ),
        Family(_count_chrf, {"chrf": partial(_from_counts, _chrf)}, chrf, needs_references=True),
    ]


def _from_counts(metric: sacrebleu.BLEU | sacrebleu.CHRF, counts: Array) -> Array:
    rows = counts.reshape(-1, counts.shape[-1]).round().astype(int).tolist()
    scores = [metric._compute_score_from_stats(row).score for row in rows]
    return np.reshape(scores, counts.shape[:-1])


@lru_cache(RECENT)
def _word_bags(words: Tokens) -> Bags:
    return list(map(bag, word_ngrams(words)))


def _count_bleu(output: str, references: tuple[str, ...], lowercase: bool) -> list[int]:
    words = tokens(output, lowercase)
    wanted = [tokens(text, lowercase) for text in references]
    closest = min(
        map(len, wanted), key=lambda length: (abs(length - len(words)), length), default=0
    )
    written, allowed = _word_bags(words), [_word_bags(text) for text in wanted]
    totals = list(map(len, written))
    unmatched = [
        len(written[n].difference(*(bags[n] for bags in allowed))) for n in range(len(ORDERS))
    ]
    return [len(words), closest, *(t - u for t, u in zip(totals, unmatched, strict=True)), *totals]


def _count_chrf(lines: Sequence[Line]) -> list[list[int]]:
    """For each line, the counts against the reference that fits best."""
    counts = []
    for _, same_source in groupby(lines, key=lambda line: line.source):
        while group := list(islice(same_source, LINES_SHARING_A_TABLE)):
            outputs = [line.output for line in group]
            references = [line.references or ("",) for line in group]
            others = list(dict.fromkeys(text for texts in references for text in texts))
            for row, texts in zip(_character_matches(outputs, others), references, strict=True):
                against = dict(zip(others, row, strict=True))
                counts.append(max((against[text] for text in texts), key=_chrf._compute_f_score))
    return counts


def _character_matches(outputs: list[str], references: list[str]) -> list[list[list[int]]]:
    """For each output, reference and order: the n-grams of each, and those that they share."""
    texts = ["".join(text.split()) for text in outputs + references]
    lengths = np.array(list(map(len, texts)))
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    owners = np.repeat(np.arange(len(texts)), lengths)
    room = np.cumsum(lengths)[owners] - np.arange(len(characters))
    starts, ngrams = np.arange(len(characters)), np.zeros(len(characters), np.int64)
    counts = np.zeros((len(outputs), len(references), _chrf.char_order, 3), np.int64)
    for shift in range(_chrf.char_order):
        # An n-gram is numbered from the number of its first n - 1 characters, and its last.
        fits = room[starts] > shift
        starts = starts[fits]
        keys = ngrams[fits] * CODE_POINTS + characters[starts + shift]
        distinct, ngrams = np.unique(keys, return_inverse=True)
        shape = len(texts), len(distinct)
        cells = np.bincount(owners[starts] * shape[1] + ngrams, minlength=shape[0] * shape[1])
        written, wanted = np.split(cells.reshape(shape), [len(outputs)])
        totals = wanted.sum(axis=-1)
        counts[:, :, shift, 0] = np.outer(written.sum(axis=-1), totals > 0)
        counts[:, :, shift, 1] = totals
        counts[:, :, shift, 2] = np.minimum(written[:, None], wanted).sum(axis=-1)
    rows: list[list[list[int]]] = counts.reshape(len(outputs), len(references), -1).tolist()
    return rows
