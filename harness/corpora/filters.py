"""Choosing the training pairs, and counting what each step removes."""

from collections.abc import Callable, Iterable

from harness.config.schema import Filters
from harness.controls.attributes import lev_sim
from harness.corpora.splits import fingerprint
from harness.text.chain import Annotated, normalise
from harness.text.masking import follow_source

Pair = tuple[Annotated, Annotated]
Rejects = Callable[[Annotated, Annotated], bool]


def select_pairs(
    pairs: Iterable[Pair], held_out: Iterable[str], filters: Filters
) -> tuple[list[Pair], dict[str, int]]:
    """The pairs that pass, and how many were removed by each step, in the steps' order."""
    steps = _steps({fingerprint(sentence) for sentence in held_out} - {""}, filters)
    removed = dict.fromkeys(steps, 0)
    kept = []
    for pair in pairs:
        if step := next((name for name, rejects in steps.items() if rejects(*pair)), None):
            removed[step] += 1
        else:
            kept.append(pair)
    return kept, removed


def adds_an_entity(source: Annotated, target: Annotated) -> bool:
    source_text, target_text = normalise(source.text), normalise(target.text)
    known = {source_text[start:end] for start, end, _ in source.mentions}
    mentions = follow_source(source_text, source.mentions, target_text, target.mentions)
    return any(target_text[start:end] not in known for start, end, _ in mentions)


def _steps(held_out: set[str], filters: Filters) -> dict[str, Rejects]:
    seen: set[tuple[str, str]] = set()

    def is_duplicate(source: Annotated, target: Annotated) -> bool:
        before = len(seen)
        seen.add((source.text, target.text))
        return len(seen) == before

    low, high = filters.min_similarity, filters.max_similarity
    steps: dict[str, Rejects] = {
        "empty": lambda s, t: not (s.text and t.text),
        "duplicate": is_duplicate,
        "held_out": lambda s, t: fingerprint(s.text) in held_out or fingerprint(t.text) in held_out,
    }
    if filters.min_words > 1:
        steps["too_short"] = lambda *pair: any(
            len(s.text.split()) < filters.min_words for s in pair
        )
    if filters.drop_copies:
        steps["copy"] = lambda s, t: fingerprint(s.text) == fingerprint(t.text)
    if (low, high) != (0, 1):
        steps["similarity"] = lambda s, t: not low <= lev_sim(s.text, t.text) <= high
    if filters.drop_new_entities:
        steps["new_entity"] = adds_an_entity
    return steps
