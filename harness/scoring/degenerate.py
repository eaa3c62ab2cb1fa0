"""Detects outputs that make scores misleading: empty or short ones, copies, and stray formatting.

SARI rewards any deletion, BLEU and BERTScore reward copying, and all count stray words and marks.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from harness.metrics.metric import Line
from harness.metrics.repetition import adds_repetition
from harness.metrics.tokens import tokens
from harness.text.unicode import without_reading_aids
from harness.text.words import words_of

EMPTY = "are empty"
CUT_SHORT = "were cut short at the decoder's limit of length"
FRAGMENTS = "are unfinished, or far shorter than their input"
COPIES = "are copies of the input"
EXTENDED = "repeat their whole input and then go on"
CHAT = "have a chat opening, a label or a closing remark"
QUOTED = "are enclosed in quotes or markup"
TOKENISED = "are tokenised, unlike the test set"
UNTOKENISED = "are not tokenised, unlike the test set"
LOWER_CASED = "are in lower case, unlike the test set"
READING_AIDS = "differ from the test set in stress marks or invisible characters"
# A system gets a warning if at least this share of its outputs has the fault.
FLAGGED_FROM = {
    EMPTY: 0.05,
    CUT_SHORT: 0.05,
    FRAGMENTS: 0.2,
    COPIES: 0.3,
    EXTENDED: 0.3,
    CHAT: 0.05,
    QUOTED: 0.05,
    TOKENISED: 0.2,
    UNTOKENISED: 0.2,
    LOWER_CASED: 0.5,
    READING_AIDS: 0.2,
}
# An output is a fragment below this share of the length of its input and of every reference,
SHORT_RATIO = 0.4
# and below this share of its input if it also stops in the middle of a sentence.
UNFINISHED_RATIO = 0.9
# An output is unrelated if every reference keeps over so many times as many of the input's words.
UNRELATED_RATIO = 3
DEGENERATE = "are empty, cut, looping or unrelated to their input"
# A checkpoint or a sweep's setting with more than this share of such outputs is not chosen.
MOSTLY = 0.5

_SENTENCE_END = re.compile(r"[.!?…。！？।؟]\W*$")
_OPENING = re.compile(r"([^:：]{1,150})(?::[*_]*\s|：)\s*")
_LONG_WORD = re.compile(r"\w{4,}")
_REMARK = re.compile(
    r"^\W*(?:sure|certainly|of course|okay|конечно)[,!.]|[(*]Note:|\. Note:"
    r"|\b(?:let me know if|i hope (?:this|that) helps)\b",
    re.IGNORECASE,
)
_ENCLOSED = re.compile(
    r"""(?:"[^"]*"|“[^“”]*”|«[^«»]*»|„[^„]*[“”]|['‘].*['’]|\*\*.*\*\*|`.*`)\.?"""
)
# French puts a space before other marks, but not before these.
TOKENISED_TEXT = re.compile(
    r"[^\s.] [.,](?: (?!\.)|$)|\w (?:n't|'(?:s|re|ve|ll))\b|(?i:-[lr]rb-)|&apos;"
)
_UNTOKENISED = re.compile(r"\w\w(?:, |\.$)")


def frequent_faults(lines: Iterable[Line], cut_short: int = 0) -> dict[str, float]:
    """Returns the share of outputs with each fault, if that share is high enough for a warning.

    `cut_short` is the number of outputs that the decoder truncated, which the text cannot show.
    """
    lines = list(lines)
    counts = Counter(fault for line in lines if line.source for fault in _faults(line))
    counts[CUT_SHORT] = cut_short
    shares = {fault: counts[fault] / len(lines) for fault in FLAGGED_FROM if counts[fault]}
    # Truncated outputs look like fragments, and should not be reported twice.
    explained = {FRAGMENTS: shares.get(CUT_SHORT, 0)}
    return {f: s for f, s in shares.items() if s - explained.get(f, 0) >= FLAGGED_FROM[f]}


def degenerate_share(
    lines: Sequence[Line], language: str, incidents: Mapping[str, int] = {}
) -> float:
    """Returns the share of outputs that no score should reward. `incidents` are the decoder's."""
    seen = sum(_is_degenerate(line, language) for line in lines if line.source)
    # Truncation usually shows in the text too. A loop that was replaced by its input does not.
    count = max(seen, incidents.get("cut_short", 0)) + incidents.get("looped", 0)
    return min(1.0, count / len(lines))


def describe_faults(faults: Mapping[str, float]) -> list[str]:
    """Words each fault as a phrase, such as '100% of the outputs are empty'."""
    return [f"{share:.0%} of the outputs {fault}" for fault, share in faults.items()]


def output_warnings(
    sources: Sequence[str],
    outputs: Sequence[str],
    references: Sequence[tuple[str, ...]],
    cut_short: int = 0,
) -> list[str]:
    return describe_faults(frequent_faults(map(Line, sources, outputs, references), cut_short))


def _faults(line: Line) -> Iterator[str]:
    """Yields each fault of the output that neither its input nor any of its references has."""
    source, output, references = line
    if not output.strip():
        if not references or any(map(str.strip, references)):
            yield EMPTY
        return
    if tokens(output) == tokens(source):
        yield COPIES
    elif _is_a_fragment(line):
        yield FRAGMENTS
    elif output.startswith(source) and len(output[len(source) :].split()) > 1:
        yield EXTENDED
    opening = _opening(output, source)

    def stands_out(shows: Callable[[str], object], text: str = output) -> bool:
        return bool(shows(text)) and not any(map(shows, (source, *references)))

    if stands_out(lambda text: _opening(text, source)) or stands_out(_REMARK.search):
        yield CHAT
    if stands_out(_ENCLOSED.fullmatch, output[len(opening) :]):
        yield QUOTED
    # Scores compare an output with its references, so their formatting is the standard.
    standard = [text for text in references if text] or [source]
    is_tokenised = TOKENISED_TEXT.search(output)
    if is_tokenised and not any(map(TOKENISED_TEXT.search, standard)):
        yield TOKENISED
    if (
        not is_tokenised
        and _UNTOKENISED.search(output)
        and all(map(TOKENISED_TEXT.search, standard))
    ):
        yield UNTOKENISED
    if output.islower() and not any(map(str.islower, standard)):
        yield LOWER_CASED
    if _has_reading_aids(output) not in map(_has_reading_aids, standard):
        yield READING_AIDS


def _is_degenerate(line: Line, language: str) -> bool:
    source, output, references = line
    if output in references:
        return False
    words = set(words_of(source))
    kept, *by_references = (len(words.intersection(words_of(t))) for t in (output, *references))
    return (
        not {EMPTY, FRAGMENTS}.isdisjoint(_faults(line))
        or UNRELATED_RATIO * kept < min(by_references, default=0)
        or adds_repetition(source, output, language)
    )


def _is_a_fragment(line: Line) -> bool:
    source, output, references = line
    is_short = len(output) < SHORT_RATIO * min(map(len, (source, *references)))
    is_unfinished = _SENTENCE_END.search(source) and not _SENTENCE_END.search(output)
    return is_short or bool(is_unfinished and len(output) < UNFINISHED_RATIO * len(source))


def _opening(text: str, source: str) -> str:
    """Returns the text up to its first colon, if those words are mostly not from the input."""
    if not (found := _OPENING.match(text)):
        return ""
    words, known = _LONG_WORD.findall(found[1].lower()), source.lower()
    return found[0] if 2 * sum(word[:5] in known for word in words) < len(words) else ""


def _has_reading_aids(text: str) -> bool:
    return without_reading_aids(text) != text
