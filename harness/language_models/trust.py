"""Deciding which servers may get the user's text and API key.

A server `is_named` if the user chose it, and did not just open a saved run that has its address.
"""

import os
from urllib.parse import urlsplit

from harness.config.language_model import API_KEY_VARIABLE
from harness.support.errors import UserError

# With this variable, the openai client's own, a user names the server that the key belongs to.
SERVER_VARIABLE = "OPENAI_BASE_URL"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def may_contact(server: str, is_named: bool) -> bool:
    return _is_trusted(server, is_named) or urlsplit(server).hostname in _THIS_MACHINE


def _is_trusted(server: str, is_named: bool) -> bool:
    return is_named or os.environ.get(SERVER_VARIABLE, "").rstrip("/") == server


def api_key_for(server: str, is_named: bool, how_to_name: str = "") -> str | None:
    """A server that the user did not name gets no key, nor any text unless it is this machine."""
    if _is_trusted(server, is_named):
        key = os.environ.get(API_KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise UserError(f"{API_KEY_VARIABLE} holds a character that no key has. Set it again.")
        return key or None
    if not may_contact(server, is_named):
        how_to_name = how_to_name or f"prompted.server={server}"
        raise UserError(
            f"This model would send your text, and the key in {API_KEY_VARIABLE}, to {server}. "
            f"If you trust that server, name it: add {how_to_name}, or set "
            f"{SERVER_VARIABLE} to it."
        )
    return None
