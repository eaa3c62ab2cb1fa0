"""Making texts that look the same compare the same."""

import unicodedata

CURLY_APOSTROPHES = "’ʼ"

_STRAIGHT = str.maketrans(dict.fromkeys(CURLY_APOSTROPHES, "'"))


def composed(text: str) -> str:
    """Gives the text in Unicode's form NFC, in which й is one character and not и with a mark."""
    return unicodedata.normalize("NFC", text)


def with_straight_apostrophes(text: str) -> str:
    """Every character keeps its position."""
    return text if text.isascii() else text.translate(_STRAIGHT)
