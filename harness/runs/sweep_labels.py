"""Short labels for the settings of a sweep, for tables and plots."""

from collections.abc import Mapping, Sequence
from typing import Any

from harness.config.documents import setting_text
from harness.config.sweep import VARIANT

LONGEST_VALUE = 60
CHARACTERS_KEPT = 30


def apart_from_seed(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key != "seed"}


def setting_label(shown: Mapping[str, Any]) -> str:
    """Writes each setting as an override, and a variant by its name alone."""
    return " ".join(
        setting_text(value) if key == VARIANT else f"{key}={setting_text(value)}"
        for key, value in shown.items()
    )


def with_short_values(settings: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Cuts long values, such as prompts, and numbers them, since they may begin alike."""
    numbers: dict[str, dict[str, int]] = {}

    def short(key: str, value: object) -> object:
        text, known = setting_text(value), numbers.setdefault(key, {})
        number = known.setdefault(text, len(known) + 1)
        if len(text) <= LONGEST_VALUE and text.isprintable():
            return value
        return f"#{number} {' '.join(text.split())[:CHARACTERS_KEPT].rstrip()}…"

    return [{key: short(key, value) for key, value in own.items()} for own in settings]
