"""Finds names and numbers that a rewrite adds, loses or misspells."""

import re

from rapidfuzz.distance import Levenshtein

from harness.metrics import entities
from harness.text.lexicon import RANKED_WORDS, ranks
from harness.text.unicode import without_accents
from harness.text.words import words_of

# So many of the commonest words are never taken for a name that is misspelt.
COMMON_WORDS = 300
# Two spellings of a name differ in at most this share of their letters.
LARGEST_SHARE = 0.4
LONG_WORD = 7

_ENDINGS = {
    "en": "s es d ed ly".split(),
    "ru": """а я у ю е ы и о й ь ой ей ом ем ью ам ям ах ях ов ев ами ями
    ая яя ую ое ые ие ый ий ых их ым им ого его ому ему ыми ими""".split(),
}
_WORD = re.compile(r"[^\W\d_]+")
# The first word of a sentence, of a quotation, or after a colon has a capital whatever it is.
_OPENING_WORD = re.compile(r"""(?:^|[.!?…:]\S*\s|[,—]\s*["“«'‘])\W*([^\W\d_]+)""")
_INITIALS = re.compile(r"\b(?:[A-ZА-Я]\.?){2,}")


def missing_from(other: str, text: str, language: str) -> list[str]:
    """Returns the text's name words and numbers that the other text lacks.

    It leaves out a word that is capitalised only for its position, and a name that one of the texts
    gives by its initials.
    """
    missing = entities.missing_from(other, text, language)
    inner = _OPENING_WORD.sub(lambda m: " " if m[1].istitle() else m[0], text)
    excused = set(_WORD.findall(text)) - set(_WORD.findall(inner))
    for short, long in ((text, other), (other, text)) if missing else ():
        for initials in _INITIALS.findall(short):
            words = (rf"{letter}\w+" for letter in initials.replace(".", ""))
            if name := re.search(r"\b" + r"\W+(?:\w{1,3}\W+)?".join(words), long):
                excused.update(_WORD.findall(f"{initials} {name[0]}"))
    if language == "ru":  # The metric's stems do not match Юрием with Юрий.
        present = _stems_in(other, language)
        excused.update(w for w in missing if present & _possible_stems(w.lower(), language))
    return [word for word in missing if word not in excused]


def alters_a_name(source: str, output: str, language: str) -> bool:
    """Says whether a capitalised word gave way to one of nearly the same spelling.

    An NLI model takes Maria for Mara, and no capital shows that a sentence's first word is a name.
    """
    lost, new = _only_in(source, output, language), _only_in(output, source, language)
    return any(_are_alike(old, word, language) for old in lost for word in new)


def _are_alike(first: str, second: str, language: str) -> bool:
    """Allows two wrong letters, but one between long, known words such as tourism and tourists."""
    is_ordinary = all(len(w) >= LONG_WORD and w in ranks(language) for w in (first, second))
    most = min(1 if is_ordinary else 2, LARGEST_SHARE * max(len(first), len(second)))
    return Levenshtein.distance(first, second) <= most


def _only_in(text: str, other: str, language: str) -> set[str]:
    """Returns the text's uncommon capitalised words that the other text has in no inflection."""
    present = _stems_in(other, language)
    capitalised = {word.lower() for word in _WORD.findall(text) if word.istitle()}
    return {
        word
        for word in capitalised
        if ranks(language).get(word, RANKED_WORDS) >= COMMON_WORDS
        and present.isdisjoint(_possible_stems(word, language))
    }


def _stems_in(text: str, language: str) -> set[str]:
    return {stem for word in words_of(text) for stem in _possible_stems(word, language)}


def _possible_stems(word: str, language: str) -> set[str]:
    word = without_accents(word).replace("ё", "е")
    return {word.removesuffix(ending) for ending in ("", *_ENDINGS[language])}
