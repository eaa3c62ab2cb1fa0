"""Finds the English words of manner and colour that an embellishment may add.

An NLI model takes "eagerly" for a new fact, just as it does "illegally". So these words are listed,
and the check of faithfulness reads the rewrite without them.
"""

import re

from harness.text.lexicon import is_content_word
from harness.text.words import words_of

_MANNER = """anxiously attentively boldly bravely briskly brightly busily calmly carefully
cautiously cheerfully contentedly courteously deeply deftly delicately delightfully diligently
dutifully eagerly earnestly enthusiastically excitedly faithfully fervently fiercely firmly fondly
gently gladly gleefully gracefully gradually happily hastily heartily hurriedly intently joyfully
joyously keenly kindly leisurely lightly lovingly meticulously merrily neatly nimbly patiently
peacefully playfully politely promptly proudly quickly quietly resolutely serenely silently
skilfully skillfully slowly smoothly softly solemnly steadily sternly sweetly swiftly tenderly
thoughtfully tirelessly utterly vigorously warmly wearily wistfully woefully""".split()
_COLOUR = """beautiful beloved blazing bright bustling charming cherished cool cosy cozy crisp
dear delicate delightful dusty gentle gleaming glistening glittering glorious glowing graceful
humble leafy lofty lovely lush magnificent majestic mighty peaceful precious quaint quiet radiant
refreshing rustling serene shimmering soft sparkling splendid sprawling sturdy tender towering
tranquil trusty verdant vibrant warm weary winding wondrous""".split()

# One such word, with what joins it to the next. An adjective must stand before another word.
_ADDITION = re.compile(
    rf"\b(?:(?P<adverb>{'|'.join(_MANNER)})|{'|'.join(_COLOUR)})\b(?!-)"
    rf"(?:,? and (?=(?:{'|'.join(_MANNER + _COLOUR)})\b)|,? )?",
    re.IGNORECASE,
)


def without_added_colour(source: str, output: str) -> str:
    for match in reversed(_additions(source, output)):
        before, after = output[: match.start()], output[match.end() :]
        if match[0][0].isupper():
            after = after[:1].upper() + after[1:]
        output = before + after if after[:1].isalnum() else before.removesuffix(" ") + after
    return output


def colour_words_added(source: str, output: str) -> int:
    return len(_additions(source, output))


def _additions(source: str, output: str) -> list[re.Match[str]]:
    given = set(words_of(source))

    def is_added(match: re.Match[str]) -> bool:
        following = re.match(r"\w+", output[match.end() :])
        describes = following and is_content_word(following[0].lower(), "en")
        return words_of(match[0])[0] not in given and bool(match["adverb"] or describes)

    return list(filter(is_added, _ADDITION.finditer(output)))
