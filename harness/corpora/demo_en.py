"""The English demo corpus: made-up plain sentences, each with one richer rewrite.

The rewrites swap words, move phrases and fuse sentences, all by rule, so that a tiny model can
learn them in a minute.
"""

import random
import re
from collections.abc import Iterator

from harness.corpora.examples import Example

_FORMS = [
    (
        "{person} {verb} the {quality} {thing} in {year}.",
        "In {year}, {person} {verb} the {quality} {thing}.",
    ),
    (
        "The {worker}'s {thing} is very {quality}. It is in {place}.",
        "The {worker}'s {thing}, located in {place}, is extremely {quality}.",
    ),
    (
        "The {worker} {verb} the {thing}. The {thing} was {quality}.",
        "The {worker} {verb} the {thing}, which was {quality}.",
    ),
    (
        "About {count} people {verb} the {quality} {thing} near {place}.",
        "Approximately {count} people {verb} the {quality} {thing} near {place}.",
    ),
    (
        "{person} was the {worker} of {place}, and {verb} the {thing}.",
        "{person}, the {worker} of {place}, {verb} the {thing}.",
    ),
    (
        "The {thing} was {quality}, but {person} {verb} it.",
        "Although the {thing} was {quality}, {person} {verb} it.",
    ),
    (
        "In the end, the {worker} from {place} {verb} {count} {quality} {thing}s.",
        "Eventually, the {worker} from {place} {verb} {count} {quality} {thing}s.",
    ),
    (
        "{person} met the {worker} in {place}. Then they {verb} the {thing}.",
        "After meeting the {worker} in {place}, {person} and the {worker} {verb} the {thing}.",
    ),
]
# plain/rich, or one word that stays as it is.
_WORDS = {
    "verb": "bought/purchased found/discovered built/constructed fixed/repaired saw/observed "
    "left/abandoned kept/retained checked/inspected changed/modified needed/required painted sold",
    "quality": "big/enormous small/diminutive old/ancient pretty/elegant odd/peculiar "
    "costly/expensive famous/renowned weak/fragile plain/modest green",
    "thing": "house/residence boat/vessel car/automobile shop/boutique road/highway "
    "farm/plantation bridge tower garden mill school clock",
    "worker": "doctor/physician teacher/instructor writer/author trader/merchant "
    "lawyer/attorney boss/supervisor baker mayor",
}
_SYLLABLES = "ba dor el fen ga hal im jo kar lu mir no or pel ri sa tam ul ve wyn".split()


def examples(rng: random.Random) -> Iterator[Example[str]]:
    """No two differ only in names and numbers, so no masked test sentence is a training one."""
    seen = set()
    while True:
        plain, rich = rng.choice(_FORMS)
        words = {slot: rng.choice(options.split()).split("/") for slot, options in _WORDS.items()}
        plain_words = {slot: forms[0] for slot, forms in words.items()}
        rich_words = {slot: forms[-1] for slot, forms in words.items()}
        shape = (plain, *(plain_words.get(slot) for slot in re.findall(r"{(\w+)}", plain)))
        if shape not in seen:
            seen.add(shape)
            facts = {
                "person": f"{_name(rng)} {_name(rng)}",
                "place": _name(rng),
                "year": rng.randrange(1700, 2020),
                "count": rng.randrange(2, 500),
            }
            yield Example(
                plain.format(**facts, **plain_words), (rich.format(**facts, **rich_words),)
            )


def _name(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=rng.choice([2, 3]))).capitalize()
