"""Finds two numbers that have changed places, which an NLI model can miss in a long sentence."""

from collections import defaultdict
from decimal import Decimal
from itertools import combinations

from harness.metrics.numerals import find_numerals
from harness.text.words import plain_digits, words_of

# A word, and whether it stands before the number (-1) or after it (1).
Neighbour = tuple[str, int]


def swaps_numbers(source: str, output: str, language: str) -> bool:
    """Says whether each of two numbers has taken a neighbouring word from the other."""
    before, after = _neighbours(source, language), _neighbours(output, language)
    gained = {number: own - before[number] for number, own in after.items() if number in before}
    changed = [number for number, words in gained.items() if words]
    return any(gained[a] & before[b] and gained[b] & before[a] for a, b in combinations(changed, 2))


def _neighbours(text: str, language: str) -> dict[Decimal, set[Neighbour]]:
    words = words_of(plain_digits(text, language))
    found: dict[Decimal, set[Neighbour]] = defaultdict(set)
    for at, word in enumerate(words):
        for numeral in find_numerals(word, language):
            sides = (side for side in (-1, 1) if 0 <= at + side < len(words))
            found[numeral.value].update((words[at + side], side) for side in sides)
    return found
