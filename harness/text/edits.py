"""Compares a line with its rewrite, word by word."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from rapidfuzz.distance import Indel

from harness.text.sentences import split_sentences

REPLACING, DELETING, INSERTING = "replacing", "deleting", "inserting"
SPLITTING, JOINING = "splitting", "joining"
EDIT_KINDS = (REPLACING, DELETING, INSERTING, SPLITTING, JOINING)

_WORD_AND_SPACE = re.compile(r"^\s+|(?:\w+|\S)\s*")


def differences(source: str, output: str) -> list[tuple[str, str]]:
    """Returns stretches of words, each marked "=" (kept), "-" (removed) or "+" (added)."""
    before, after = _WORD_AND_SPACE.findall(source), _WORD_AND_SPACE.findall(output)
    stretches = []
    for edit in Indel.opcodes([w.strip() for w in before], [w.strip() for w in after]):
        if edit.tag == "delete":
            stretches.append(("-", "".join(before[edit.src_start : edit.src_end])))
        else:
            mark = "=" if edit.tag == "equal" else "+"
            stretches.append((mark, "".join(after[edit.dest_start : edit.dest_end])))
    # Readers expect the old words before the new.
    for position in range(len(stretches) - 1):
        if stretches[position][0] + stretches[position + 1][0] == "+-":
            stretches[position : position + 2] = stretches[position + 1], stretches[position]
    return stretches


def insertions(source: str, output: str) -> int:
    """Counts the places where words were added and none were removed."""
    stretches = [("=", ""), *differences(source, output)]
    return sum(
        before + mark == "=+" and any(map(str.isalnum, words))
        for (before, _), (mark, words) in pairwise(stretches)
    )


def words_changed(source: str, output: str) -> int:
    """Counts the words on the longer side of each edit."""
    return sum(max(len(old.split()), len(new.split())) for old, new in edits(source, output))


def edits(source: str, output: str) -> set[tuple[str, str]]:
    """Returns the words removed and added at each place, without case or punctuation."""
    before, after = (" ".join(_words(text)) for text in (source, output))
    found = set()
    for is_kept, stretches in groupby(differences(before, after), lambda s: s[0] == "="):
        if not is_kept:
            words = dict(stretches)
            found.add((words.get("-", "").strip(), words.get("+", "").strip()))
    return found


def edit_kinds(source: str, output: str, language: str) -> set[str]:
    """Names the kinds of edit that turn the source into the output."""
    kinds = {kind for kind, _ in _word_edits(source, output)}
    before, after = (_sentence_lengths(text, language) for text in (source, output))
    if len(after) > len(before) > 0:
        kinds.add(SPLITTING)
    # Sentences were joined if more words remain than deleting the shortest ones would leave.
    elif len(after) < len(before) and sum(after) > sum(sorted(before, reverse=True)[: len(after)]):
        kinds.add(JOINING)
    return kinds


def replacements(source: str, output: str) -> set[tuple[str, str]]:
    """Returns the old and the new words of each replacement, without case or punctuation."""
    return {edit for kind, edit in _word_edits(source, output) if kind == REPLACING}


def _word_edits(source: str, output: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yields each edit with its kind. Words that only moved make no edit."""
    before, after = Counter(_words(source)), Counter(_words(output))
    lost, gained = (before - after).keys(), (after - before).keys()
    for old, new in edits(source, output):
        loses, gains = bool(lost & old.split()), bool(gained & new.split())
        if loses or gains:
            yield REPLACING if loses and gains else DELETING if loses else INSERTING, (old, new)


def _sentence_lengths(text: str, language: str) -> list[int]:
    return [len(words) for words in map(_words, split_sentences(text, language)) if words]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())
