"""Loading the models of spaCy and Stanza, with a remedy where one is missing."""

import importlib.util
from collections.abc import Sequence
from typing import Any

from harness.errors import UserError

SPACY_MODELS = {"en": "en_core_web_sm"}


def check_installed(name: str) -> None:
    if importlib.util.find_spec(name) is None:
        raise UserError(
            f"The annotator '{name}' is not installed. Run `pip install {name}`, or choose another."
        )


def spacy_model(model: str | None, language: str) -> str:
    return model or SPACY_MODELS.get(language, f"{language}_core_news_sm")


def load_spacy(model: str, unneeded: Sequence[str], setting: str) -> Any:
    """`setting` is how the user names a model, for the message."""
    import spacy

    try:
        return spacy.load(model, exclude=unneeded)
    except OSError:
        raise UserError(
            f"spaCy has no model '{model}'. Run `python -m spacy download {model}`, "
            f"or give its name or folder as {setting}."
        ) from None


def load_stanza(language: str, folder: str | None, setting: str, **options: Any) -> Any:
    import stanza

    options |= {"dir": folder} if folder else {}
    try:
        return stanza.Pipeline(language, download_method=None, logging_level="ERROR", **options)
    except (FileNotFoundError, ValueError):
        raise UserError(
            f"Stanza has no models for '{language}' in {folder or 'its own folder'}. Run "
            f"`python -c \"import stanza; stanza.download('{language}')\"` where there is "
            f"internet, or give the folder of the models as {setting}."
        ) from None
