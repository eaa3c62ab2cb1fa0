"""Taking each line's first candidate that passes every check."""

from collections import deque
from collections.abc import Sequence

from harness.metrics.inspection import Inspector


def first_sound(
    inspector: Inspector, sources: Sequence[str], candidates: Sequence[Sequence[str]]
) -> list[str | None]:
    """The checks by a model are slow, so each round tries just one more candidate of each line."""
    chosen: list[str | None] = [None] * len(sources)
    waiting = {
        line: deque(
            text for text in dict.fromkeys(texts) if not inspector.broken_rule(source, text)
        )
        for line, (source, texts) in enumerate(zip(sources, candidates, strict=True))
    }
    while tried := {line: texts.popleft() for line, texts in waiting.items() if texts}:
        faults = inspector.faults([(sources[line], text) for line, text in tried.items()])
        for (line, text), fault in zip(tried.items(), faults, strict=True):
            if not fault:
                chosen[line] = text
                del waiting[line]
    return chosen
