"""The two ways in which the harness fails on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake in what the user gave. The message names the cause and the remedy."""


class RunError(Exception):
    """Work that began with good input and failed."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them when they are few."""
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(names)}." if 0 < len(names) <= 30 else ""
