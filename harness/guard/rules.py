"""The guard's checks that need no neural model."""

from collections import Counter

from harness.config.guard import Guard
from harness.config.manifest import Direction
from harness.guard import form, logic, names, numbers
from harness.metrics import entities, repetition
from harness.metrics.readability import TOLERANCE, fkgl_rise
from harness.text.edits import insertions
from harness.text.lexicon import is_content_word, is_word
from harness.text.words import content_words_gained, words_of

RULES_SINCE_VERSION_2 = (
    "reply",
    "fragment",
    "placeholder",
    "altered_name",
    "swapped_number",
    "negation",
)


def first_broken_rule(
    source: str, output: str, language: str, direction: Direction, guard: Guard
) -> str | None:
    """Names the first rule that the rewrite breaks, or returns None if it breaks none."""
    if source == output or not (source.strip() and output.strip()):
        return "unmoved"
    texts, sign = (source, output, language), 1 if direction == "embellish" else -1
    skipped: tuple[str, ...] = guard.limits(language, direction).skip_rules
    missing_from = names.missing_from
    if guard.version == 1:
        skipped, missing_from = (*skipped, *RULES_SINCE_VERSION_2), entities.missing_from
    is_broken = {
        "unmoved": lambda: sign * fkgl_rise(*texts) < guard.min_shift - TOLERANCE,
        "reply": lambda: form.is_a_reply(source, output),
        "fragment": lambda: form.has_a_fragment(source, output),
        "placeholder": lambda: form.changes_placeholders(source, output),
        "altered_name": lambda: names.alters_a_name(*texts),
        "swapped_number": lambda: numbers.swaps_numbers(*texts),
        "negation": lambda: logic.toggles_a_negation(*texts),
        "invented_entity": lambda: bool(missing_from(*texts)),
        "lost_entity": lambda: bool(missing_from(output, source, language)),
        "logic": lambda: logic.flips(*texts),
        "loop": lambda: repetition.adds_repetition(*texts),
        "doubled_word": lambda: _doubles_a_word(*texts),
        "non_word": lambda: _adds_a_non_word(*texts),
        "insertion": lambda: _is_over(insertions(source, output), guard.max_insertions),
        "words_lost": lambda: _is_over(-content_words_gained(*texts), guard.max_words_lost),
    }
    applied = (name for name in is_broken if name not in skipped)
    return next((name for name in applied if is_broken[name]()), None)


def _doubles_a_word(source: str, output: str, language: str) -> bool:
    before, after = Counter(words_of(source)), Counter(words_of(output))
    return any(after[word] > 1 and is_content_word(word, language) for word in after - before)


def _adds_a_non_word(source: str, output: str, language: str) -> bool:
    new = set(words_of(output)) - set(words_of(source))
    return not all(is_word(word, language) for word in new if word.isalpha())


def _is_over(count: int, limit: int | None) -> bool:
    return limit is not None and count > limit
