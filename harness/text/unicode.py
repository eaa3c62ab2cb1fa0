"""Making texts that look the same compare the same."""

import re
import unicodedata

_APOSTROPHE = re.compile("['’‘ʼ]")


def composed(text: str) -> str:
    """Gives the text in Unicode's form NFC, in which й is one character and not и with a mark."""
    return unicodedata.normalize("NFC", text)


def with_apostrophe(text: str, form: str = "'") -> str:
    """Writes every apostrophe and single quotation mark in one form. No character moves."""
    return text if form == "'" and text.isascii() else _APOSTROPHE.sub(form, text)


def apostrophes_in(text: str) -> str:
    return "".join(_APOSTROPHE.findall(text))


def restore_apostrophes(text: str, originals: str) -> str:
    """Gives a rewrite the forms that `apostrophes_in` found in its input.

    If the rewrite has more or fewer, they all follow the style that the input mostly has.
    """
    if len(apostrophes_in(text)) == len(originals):
        forms = iter(originals)
        return _APOSTROPHE.sub(lambda _: next(forms), text)
    if not originals:
        return text
    text = with_apostrophe(text, max(originals.replace("‘", "’"), key=originals.count))
    return re.sub(r"(?<![^\s(\[“])’(?=\w)", "‘", text)
