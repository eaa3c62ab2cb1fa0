"""Finds changed negations and quantifiers, which alter the meaning but hardly the embedding."""

import re
from collections import Counter

from harness.metrics.numerals import find_numerals
from harness.text.edits import edits
from harness.text.words import plain_digits, words_of

# The words of one group may replace each other without changing the meaning.
_GROUPS = {
    "en": {
        "negation": "not no never none nor neither nobody nothing nowhere without cannot",
        "all": "all every each everyone everybody everything everywhere always both",
        "most": "most majority",
        "many": "many much numerous multiple lot lots plenty",
        "some": "some several sometimes occasionally",
        "few": "few rarely seldom hardly scarcely",
        "often": "often frequently usually commonly generally typically normally",
        "only": "only just solely merely exclusively",
        "almost": "almost nearly virtually",
        "less": "less fewer least",
        "maybe": "may might could perhaps maybe possibly probably likely",
        **{
            number: number
            for number in """half two three four five six seven eight nine ten eleven twelve twenty
            hundred thousand million billion first second third""".split()
        },
    },
    "ru": {
        "negation": "не нет ни без нельзя никогда никто ничто ничего нигде",
        "all": "все всё всех всем всеми весь вся всю всей всегда каждый каждая каждое оба обе",
        "most": "большинство большинства большинстве",
        "many": "много многие многих многим множество",
        "some": "некоторые некоторых несколько нескольких иногда",
        "few": "мало немногие редко",
        "often": "часто обычно зачастую",
        "only": "только лишь исключительно",
        "almost": "почти практически",
        "less": "меньше менее",
        "maybe": "возможно вероятно",
    },
}
_GROUP_OF = {
    language: {word: group for group, words in groups.items() for word in words.split()}
    for language, groups in _GROUPS.items()
}
_CONTRACTED_NOT = re.compile(r"n['’]t\b", re.IGNORECASE)


def flips(source: str, output: str, language: str) -> bool:
    """Says whether a negation or a quantifier was added, removed or replaced."""
    return _groups(source, output, language) != _groups(output, source, language)


def toggles_a_negation(source: str, output: str, language: str) -> bool:
    """Says whether a negation alone was removed or inserted, and no other makes up for it."""
    before, after = (_groups(text, "", language)["negation"] for text in (source, output))
    changes = edits(*(_CONTRACTED_NOT.sub(" not", text) for text in (source, output)))
    if before < after:
        changes = {(new, old) for old, new in changes}
    negations = _GROUPS[language]["negation"].split()
    return before != after and any(old in negations and not new for old, new in changes)


def _groups(text: str, other: str, language: str) -> Counter[str]:
    """Counts the text's words by group, apart from numbers that the other text writes in digits."""
    ours, theirs = (list(find_numerals(plain_digits(t, language), language)) for t in (text, other))
    in_digits, other_digits = (
        {n.value for n in own if n.words[0][0].isdigit()} for own in (ours, theirs)
    )
    same = (in_digits & {numeral.value for numeral in theirs}) | other_digits
    words = Counter(words_of(_CONTRACTED_NOT.sub(" not", text)))
    words -= Counter(word for numeral in ours if numeral.value in same for word in numeral.words)
    group_of = _GROUP_OF[language]
    return Counter(group_of[word] for word in words.elements() if word in group_of)
