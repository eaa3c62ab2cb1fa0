"""Tokens as EASSE sees them."""

from functools import lru_cache
from itertools import chain

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

Tokens = tuple[str, ...]

_tokenise = Tokenizer13a()


@lru_cache(maxsize=1 << 16)
def _tokenise_word(word: str) -> Tokens:
    if word.isalnum():
        return (word,)
    if word[-1] in ".," and word[:-1].isalnum():
        return word[:-1], word[-1]
    return tuple(_tokenise(word).split())


@lru_cache(maxsize=1 << 14)
def _tokenise_text(text: str) -> Tokens:
    return tuple(chain.from_iterable(map(_tokenise_word, text.split())))


def tokens(text: str, lowercase: bool = True) -> Tokens:
    """sacrebleu's 13a tokens. None of its rules looks across a space, so words are done once."""
    return _tokenise_text(text.lower() if lowercase else text)
