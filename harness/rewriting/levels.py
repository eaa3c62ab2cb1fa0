"""Checks a text against the CEFR level that it was meant to have."""

from dataclasses import dataclass

from harness.config.manifest import Direction
from harness.controls import grader


@dataclass(frozen=True)
class LevelCheck:
    """Only stopping short of a level misses it, since a B1 text has some A1 sentences too."""

    language: str
    direction: Direction
    # The level of an input that has none of its own.
    default: str | None = None

    def miss(self, text: str, level: str | None) -> float:
        """Gives how far the built-in grader puts the text outside the level, or else 0."""
        level = level or self.default
        if not level or self.language not in grader.graded_languages():
            return 0
        (score,) = grader.grade([text], self.language)
        excess = 0 if score is None else score - grader.LEVELS.index(level)
        return max(0, (excess if self.direction == "simplify" else -excess) - 0.5)

    def is_met(self, text: str, level: str | None) -> bool:
        return bool(level or self.default) and not self.miss(text, level)

    def fault(self, text: str, level: str | None) -> str | None:
        """Completes "The rewrite …" for a text that misses the level."""
        if not self.miss(text, level):
            return None
        reader = f"level {level or self.default}"
        if self.direction == "embellish":
            return f"is too plain for {reader}, and needs rarer words and longer sentences"
        words = ", ".join(f'"{word}"' for word in grader.rarest_words(text, self.language))
        instead = f" and easier words in place of {words}" if words else ""
        return f"is too hard for {reader}, and needs much shorter sentences{instead}"
