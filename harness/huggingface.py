"""Importing transformers so that it is quiet, and goes online only for the files asked for."""

import importlib.util
import os
from typing import Any

from harness.errors import UserError

_ENVIRONMENT = {
    # On a card it would download kernels from the Hub, which an offline job cannot.
    "USE_HUB_KERNELS": "0",
    # Given a .bin checkpoint, it would start a thread that asks the Hub to convert it.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
}


def import_transformers(needed_by: str = "A pretrained model", also: str = "transformers") -> Any:
    """Gives the module. An error names `needed_by` if it, or the package `also`, is missing."""
    for package in ("transformers", also):
        if importlib.util.find_spec(package) is None:
            raise UserError(f"{needed_by} needs {package}. Run `pip install {package}`.")
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
