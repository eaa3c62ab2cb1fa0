"""Asking a server again after a temporary failure."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from harness.config.language_model import ModelAccess
from harness.support.errors import RunError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 10
RESUME = "The answers so far are kept: give the same command again to go on."


@dataclass
class TemporaryFailure(Exception):
    """A request failed, and may succeed if it is sent again."""

    message: str
    # Whether the server is still starting, or has asked us to slow down.
    is_busy: bool = False
    # The pause that the server asked for, in seconds.
    retry_after: float = 0


def with_retries(
    ask: Callable[[], Result], settings: ModelAccess, stopped: threading.Event
) -> Result:
    """Repeats a request `retries` times, and for `timeout` seconds while the server is busy."""
    deadline, pause, repeats = time.monotonic() + settings.timeout, FIRST_PAUSE, 0
    while True:
        try:
            return ask()
        except TemporaryFailure as failure:
            may_wait = failure.is_busy and settings.retries and time.monotonic() < deadline
            is_hopeless = failure.retry_after > settings.timeout
            gives_up = is_hopeless or not (may_wait or repeats < settings.retries)
            if may_wait and not (repeats or gives_up):
                log.warning("%s Trying again for %g seconds.", failure.message, settings.timeout)
            if gives_up or stopped.wait(max(pause, failure.retry_after)):
                advice = f" To wait longer, raise {settings.section}.timeout." * failure.is_busy
                raise RunError(f"{failure.message}{advice} {RESUME}") from None
        pause, repeats = min(2 * pause, LONGEST_PAUSE), repeats + 1
