"""Noticing that a server has another model than the one whose answers are stored."""

from contextlib import suppress

from harness.config.language_model import ModelAccess
from harness.support.errors import UserError
from harness.support.machine import is_this_machine
from harness.support.pins import Pins

SECONDS_TO_LIST = 5


def listed_name(settings: ModelAccess) -> str:
    return f"{settings.model} at {settings.server}"


def check_listed_model(
    settings: ModelAccess, api_key: str | None, pins: Pins, record: bool
) -> None:
    """Asks the server what it serves. One that is down or does not say is taken to be the same."""
    name = listed_name(settings)
    if (record or pins.get(name)) and (listed := _listed_model(settings, api_key)):
        _check(settings, pins.keep(name, listed), listed)


def check_answering_model(settings: ModelAccess, answered_by: object, pins: Pins) -> None:
    """An answer may name its model more exactly than the server's list does, as by a date."""
    if answered_by:
        recorded = pins.keep(f"answers of {listed_name(settings)}", str(answered_by))
        _check(settings, recorded, str(answered_by))


def _check(settings: ModelAccess, recorded: str, reported: str) -> None:
    if reported != recorded:
        # A judge's answers are cached for all runs folders together.
        elsewhere = ", or use another --runs-dir" if settings.section == "prompted" else ""
        raise UserError(
            f"{settings.server} now reports the model '{reported}' for '{settings.model}', and "
            f"the stored answers are those of '{recorded}'. Serve that one again, or keep the new "
            f"one apart: give it another name in {settings.section}.model{elsewhere}."
        )


def _listed_model(settings: ModelAccess, api_key: str | None) -> str | None:
    """It does without the openai client, whose import would slow every cached run."""
    import requests

    with (
        requests.Session() as session,
        suppress(OSError, ValueError, LookupError, TypeError, AttributeError),
    ):
        session.trust_env = not is_this_machine(str(settings.server))
        listed = session.get(
            f"{settings.server}/models",
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=SECONDS_TO_LIST,
            allow_redirects=False,
        ).json()["data"]
        # llama.cpp lists its one model, and answers under any name. vLLM's `root` is the weights.
        (model,) = [own for own in listed if own["id"] == settings.model] or listed
        return str(model.get("root") or model["id"])
    return None
