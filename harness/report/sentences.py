"""The data behind a report's sentences: their scores, word diffs, and signs of a fault."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.comparison.estimates import SystemScores
from harness.config.scoring import MEANING_LOST_BELOW, MEANING_MODEL
from harness.metrics import entities
from harness.metrics.descriptions import describe_metric
from harness.metrics.metric import Line
from harness.metrics.tokens import tokens
from harness.scoring.scorer import Scored, Scorer
from harness.text.edits import differences

# These are shown for each sentence. Two systems are sorted by their difference in the first.
METRICS = ("sari", "bleu_source", "fkgl", "compression_ratio", "meaning", "faithfulness")
# An output is flagged if its length, divided by its input's, lies outside this range.
MIN_LENGTH_RATIO, MAX_LENGTH_RATIO = 0.4, 2.0
CLOSING_MARKS = ".,;:!?)"
# A label names at most so many lost or invented words.
WORDS_NAMED = 4


def sentence_data(
    scorer: Scorer, rows: Sequence[SystemScores], members: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    """Gives what sentences.js shows. `members` names each system's runs or files."""
    metrics = [name for name in METRICS if name in scorer.formulas]
    test_set = scorer.test_set
    return {
        "language": test_set.language,
        "metrics": metrics,
        "headings": [describe_metric(name, test_set.direction).heading for name in metrics],
        "sources": list(test_set.sources),
        "references": list(test_set.references),
        "levels": list(test_set.levels),
        "systems": [
            {
                "name": member,
                "label": member if member.startswith(row.name) else f"{row.name} ({member})",
                "lines": _lines(scorer, scored, metrics),
            }
            for row in rows
            if not row.trivial
            for member, scored in zip(members[row.name], row.runs, strict=True)
        ],
    }


def _lines(scorer: Scorer, scored: Scored, metrics: Sequence[str]) -> list[dict[str, Any]]:
    by_line = scorer.by_line(scored)
    meaning_model, language = scorer.settings.meaning_model, scorer.test_set.language
    described = []
    for position, line in enumerate(scored.lines):
        own = {name: float(values[position]) for name, values in by_line.items()}
        described.append(
            {
                "diff": spaced_differences(line.source, line.output),
                "isCopy": bool(own["exact_copies"]),
                "equalsReference": tokens(line.output) in map(tokens, line.references),
                "flags": suspicions(line, own, meaning_model, language),
                "scores": [round(own[name], 3) for name in metrics],
            }
        )
    return described


def spaced_differences(source: str, output: str) -> list[tuple[str, str]]:
    """Gives the word diff of `differences`, with spaces between removed words and their neighbours.

    Those spaces have the mark "", so joining the spans marked "=" and "+" still gives the output.
    """
    spaced: list[tuple[str, str]] = []
    for mark, text in differences(source, output):
        mark_before, text_before = spaced[-1] if spaced else ("", " ")
        is_a_new_word = mark == "+" or text[0] not in CLOSING_MARKS
        if (mark == "-" and not text_before.endswith(" ")) or (
            mark_before == "-" and is_a_new_word
        ):
            spaced.append(("", " "))
        words = text if mark == "=" else text.rstrip()
        spaced.append((mark, words))
        if mark == "+" and words != text:  # The space after added words is not highlighted.
            spaced.append(("=", text[len(words) :]))
    return spaced


def suspicions(
    line: Line, scores: Mapping[str, float], meaning_model: str, language: str
) -> list[str]:
    """Names what looks wrong with an output. `scores` are the line's own metric values."""
    if not line.source:
        return []
    length = len(line.output) / len(line.source)
    signs = {
        "empty": not line.output,
        "much shorter": 0 < length < MIN_LENGTH_RATIO,
        "much longer": length > MAX_LENGTH_RATIO,
        "may change the meaning": meaning_model == MEANING_MODEL
        and scores.get("meaning", 1) < MEANING_LOST_BELOW,
        "loops": scores.get("repetition", 0) > 0,
    }
    found = [name for name, shows in signs.items() if shows]
    if scores.get(entities.KEPT, 1) < 1:
        found.append(f"loses {_quoted(entities.missing_from(line.output, line.source, language))}")
    if scores.get(entities.INVENTED, 0) > 0:
        found.append(
            f"invents {_quoted(entities.missing_from(line.source, line.output, language))}"
        )
    return found


def _quoted(words: Sequence[str]) -> str:
    more = f" and {len(words) - WORDS_NAMED} more" if words[WORDS_NAMED:] else ""
    return ", ".join(f"“{word}”" for word in words[:WORDS_NAMED]) + more
