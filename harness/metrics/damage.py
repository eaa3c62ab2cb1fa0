"""What the papers checked by eye: lost or invented names and numbers, and loops."""

import re
from collections import Counter
from functools import lru_cache, partial
from operator import eq

from harness.metrics.metric import Line, Metric, each, means, ratio
from harness.text.lexicon import is_content_word, is_word
from harness.text.rules import LANGUAGES_THAT_CAPITALISE_NOUNS, find_by_rule

# A source comes up once for each system, in a row, so small caches do.
RECENT = 256
LONGEST_LOOP = 12
SCATTERED_PHRASE, SCATTERED_TIMES = 3, 3

_WORD = re.compile(r"(?:(?<![^\s(])-)?\d+(?:[.,]\d+)*|[^\W\d_]+")
_THOUSANDS = re.compile(r"(?<=\d)[,\u00a0\u202f](?=\d{3}(?!\d))")
_RUSSIAN_ENDING = re.compile(r"(?<=..)(?:[аяыи]ми|[ое](?:го|му|м)|[аяыи][мх]|[аеиоуыэюяйь]{1,2})$")


def metrics(language: str) -> list[Metric]:
    capitalises = language in LANGUAGES_THAT_CAPITALISE_NOUNS
    return [
        Metric(
            each(partial(_count_entities, language=language)),
            {"entities_kept": ratio(0, 1, otherwise=1), "entities_invented": ratio(2, 3)},
            {"entities": "rules", "lang": language},
            unavailable="names are told by capitals, which every noun has" if capitalises else None,
        ),
        Metric(each(lambda line: [1, loops(line.source, line.output)]), means("repetition")),
    ]


@lru_cache(RECENT)
def words_of(text: str) -> list[str]:
    return _WORD.findall(_THOUSANDS.sub("", text).lower().replace("−", "-"))


def stems(text: str, language: str) -> set[str]:
    """Words, less the case endings of Russian, so that Москве is still Москва."""
    if language != "ru":
        return set(words_of(text))
    return {_RUSSIAN_ENDING.sub("", word.replace("ё", "е")) for word in words_of(text)}


@lru_cache(RECENT)
def _entities_and_words(text: str, language: str) -> tuple[set[str], set[str]]:
    names = " ".join(text[start:end] for start, end, tag in find_by_rule(text) if tag == "NAME")
    words = stems(text, language)
    return stems(names, language) | {word for word in words if word[-1].isdigit()}, words


def _count_entities(line: Line, language: str) -> list[int]:
    """An entity is found on the other side in any letter case, as outputs are often lowered."""
    given, source_words = _entities_and_words(line.source, language)
    written, output_words = _entities_and_words(line.output, language)
    return [len(given & output_words), len(given), len(written - source_words), len(written)]


def changes_entities(source: str, output: str, language: str) -> bool:
    kept, given, invented, _ = _count_entities(Line(source, output, ()), language)
    return kept < given or invented > 0


def doubles_a_word(source: str, output: str, language: str) -> bool:
    before, after = Counter(words_of(source)), Counter(words_of(output))
    return any(after[word] > 1 and is_content_word(word, language) for word in after - before)


def brings_a_non_word(source: str, output: str, language: str) -> bool:
    new = set(words_of(output)) - set(words_of(source))
    return not all(is_word(word, language) for word in new if word.isalpha())


def content_words_gained(source: str, output: str, language: str) -> int:
    """Less those lost, so that a word put in another's place counts for nothing."""
    before, after = (
        sum(is_content_word(word, language) for word in set(words_of(text)))
        for text in (source, output)
    )
    return after - before


def loops(source: str, output: str) -> bool:
    return bool(_repeats(output) - _repeats(source))


@lru_cache(RECENT)
def _repeats(text: str) -> Counter[tuple[str, ...]]:
    """Phrases that stand twice in a row, and longer ones that keep coming back."""
    words = words_of(text)
    phrases = Counter(zip(*(words[shift:] for shift in range(SCATTERED_PHRASE)), strict=False))
    repeats = Counter({phrase: n for phrase, n in phrases.items() if n >= SCATTERED_TIMES})
    for length in range(1, LONGEST_LOOP + 1):
        if any(map(eq, words, words[length:])):
            repeats.update(
                tuple(words[start : start + length])
                for start in range(len(words) - 2 * length + 1)
                if words[start : start + length] == words[start + length : start + 2 * length]
            )
    return repeats
