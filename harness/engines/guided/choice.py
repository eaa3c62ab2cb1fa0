"""Whether to decode guided by the input. This imports no torch."""

import platform

from harness.config.schema import Decoding
from harness.errors import UserError
from harness.gpus import has_gpu
from harness.machine import installed_version

NAME = "guided"
ONLY_CONVERTED = "it was exported for CTranslate2"
# Its products call private functions of torch, which were tested from this version on.
OLDEST_TESTED_TORCH = (2, 13)


def is_wanted(decoding: Decoding, obstacle: str | None, is_faster: bool = True) -> bool:
    """`obstacle` is why it cannot run the model, if so. `auto` takes it only if it `is_faster`."""
    for key in ("sample", "ensemble", "block_ngram_repeat"):
        if getattr(decoding, key):
            obstacle = obstacle or f"it does not follow decode.{key}"
    if decoding.decoder == NAME:
        if obstacle:
            raise UserError(
                f"The guided decoder cannot take this model: {obstacle}. "
                "Leave decode.decoder at auto."
            )
        return True
    # It has not been timed on a card.
    is_open = decoding.decoder == "auto" and decoding.precision == "fp32"
    return is_open and is_faster and not obstacle and _is_tested_here() and not has_gpu()


def _is_tested_here() -> bool:
    version = (installed_version("torch") or "0.0").split(".")[:2]
    return platform.machine() == "x86_64" and tuple(map(int, version)) >= OLDEST_TESTED_TORCH
