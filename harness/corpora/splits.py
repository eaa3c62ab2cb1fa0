"""Recognises equal sentences, and draws validation and test sets from the training pairs."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence

import regex

from harness.corpora.examples import Example, training_pairs
from harness.support.disk import DiskList, distinct
from harness.support.errors import UserError
from harness.text import treebank

CUT_SHARE = 0.05
MAX_CUT_SOURCES = 1000
MIN_SOURCES_TO_CUT = 10

_NOT_A_WORD = regex.compile(r"\W+")


def fingerprint(sentence: str) -> str:
    """Strips case, spacing and punctuation, so that trivially different sentences are equal."""
    return _NOT_A_WORD.sub("", treebank.unescape(sentence).casefold().replace(" ", ""))


def share_of_known_sources(
    tests: Mapping[str, Sequence[Example[str]]], training: Iterable[Example[str]]
) -> dict[str, float]:
    """Gives each test set's share of inputs that occur in a training pair other than its own."""

    def pairs_of(examples: Iterable[Example[str]]) -> Iterator[frozenset[str]]:
        return (frozenset(map(fingerprint, pair)) for pair in training_pairs(examples, False))

    sources = {name: [fingerprint(e.source) for e in examples] for name, examples in tests.items()}
    wanted = {source for listed in sources.values() for source in listed}
    touching = {pair for pair in pairs_of(training) if not pair.isdisjoint(wanted)}
    shares = {}
    for name, examples in tests.items():
        known = {
            sentence for pair in touching.difference(pairs_of(examples)) for sentence in pair
        } - {""}
        shares[name] = sum(source in known for source in sources[name]) / len(examples)
    return shares


def cut_size(sources: int) -> int:
    return max(1, min(MAX_CUT_SOURCES, round(CUT_SHARE * sources)))


def cut_split(examples: Sequence[Example[str]], split: str, seed: int) -> list[Example[str]]:
    """Draws a validation or test set by source sentence, each with all of its references.

    The examples stay in the training split, until preparation drops them as held out.
    """

    def keyed() -> Iterator[tuple[str, Example[str]]]:
        usable = (e for e in examples if any(e.references) or not e.references)
        return ((key, example) for example in usable if (key := fingerprint(example.source)))

    sources = DiskList(distinct(key for key, _ in keyed()))
    if len(sources) < MIN_SOURCES_TO_CUT:
        raise UserError(
            f"{len(sources)} different source sentences are too few to cut a {split} set from. "
            f"Give at least {MIN_SOURCES_TO_CUT}, or give --{split}-source and --{split}-refs."
        )
    size = cut_size(len(sources))
    # Ranking by hash keeps the draw whatever the order of the lines or the version of Python.
    drawn = heapq.nsmallest(
        2 * size, sources, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest()
    )
    groups: dict[str, list[Example[str]]] = {
        key: [] for key in (drawn[:size] if split == "valid" else drawn[size:])
    }
    for key, example in keyed():
        if key in groups:
            groups[key].append(example)
    return [
        Example(group[0].source, tuple(dict.fromkeys(r for e in group for r in e.references if r)))
        for group in groups.values()
    ]
