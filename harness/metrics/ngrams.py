"""Tokens and n-grams, as EASSE sees them.

A line's source and references come up once for every system, in a row, so small caches do.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

Tokens = tuple[str, ...]
ORDERS = (1, 2, 3, 4)
RECENT = 256

_tokenise = Tokenizer13a()


@lru_cache(maxsize=1 << 16)
def _tokenise_word(word: str) -> Tokens:
    return (word,) if word.isalpha() else tuple(_tokenise(word).split())


@lru_cache(maxsize=1 << 14)
def tokens(text: str, lowercase: bool = True) -> Tokens:
    """sacrebleu's 13a tokens. None of its rules looks across a space, so words are done once."""
    words = (text.lower() if lowercase else text).split()
    return tuple([token for word in words for token in _tokenise_word(word)])


@lru_cache(RECENT)
def word_ngrams(words: Tokens) -> list[list[Tokens]]:
    return [list(zip(*(words[shift:] for shift in range(n)), strict=False)) for n in ORDERS]


def bag(items: Sequence[Hashable]) -> set[Hashable]:
    """A multiset as a set, with repeats numbered: `&` then clips counts, and `|` takes the most."""
    distinct = set(items)
    if len(distinct) < len(items):
        repeats = [(item, count) for item, count in Counter(items).items() if count > 1]
        distinct.update([(item, number) for item, count in repeats for number in range(1, count)])
    return distinct
