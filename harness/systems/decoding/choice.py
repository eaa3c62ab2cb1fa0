"""Chooses the decoder for a model, its settings and this machine. This imports no torch."""

import logging

from harness.config.decoding import HALF_DTYPES, Decoding
from harness.support.errors import UserError
from harness.support.gpus import FIRST_GPUS_WITH_BF16, has_gpu, survey
from harness.support.machine import has_bf16, has_current_torch, has_tested_onednn
from harness.systems.decoding import ctranslate2

log = logging.getLogger(__name__)

GUIDED, STOCK = "guided", "stock"


def unsupported_setting(decoding: Decoding) -> str | None:
    """Names a key of `decode` that is set, and that our own beam search cannot follow."""
    if decoding.precision in HALF_DTYPES:
        return "precision"
    keys = ("sample", "ensemble", "block_ngram_repeat")
    return next((key for key in keys if getattr(decoding, key)), None)


def check_decoder(decoding: Decoding, why_not_ctranslate2: str | None = None) -> None:
    """Refuses a decoder that was asked for and cannot do what the other settings ask."""
    if decoding.decoder == GUIDED and (key := unsupported_setting(decoding)):
        raise UserError(
            f"The guided decoder does not support decode.{key} as it is set. "
            "Leave decode.decoder at auto."
        )
    if decoding.sample or decoding.ensemble:
        why_not_ctranslate2 = why_not_ctranslate2 or "it is not used for sampling or ensembles"
    if _asks_for_ctranslate2(decoding) and why_not_ctranslate2:
        raise UserError(
            f"CTranslate2 cannot decode this model: {why_not_ctranslate2}. "
            "Leave decode.decoder at auto and decode.precision at fp32."
        )


def choose_decoder(
    decoding: Decoding, why_not_guided: str | None, why_not_ctranslate2: str | None
) -> str:
    """Names the decoder to use. Each reason is None if that decoder can run the model."""
    check_decoder(decoding, why_not_ctranslate2)
    if _asks_for_ctranslate2(decoding):
        return ctranslate2.NAME
    if decoding.precision in HALF_DTYPES:
        _check_device_has(decoding.precision)
        return STOCK
    if decoding.decoder == GUIDED:
        if not (why_not_guided or has_gpu()):
            return GUIDED
        reason = why_not_guided or "it runs only on the CPU"
        log.warning("Decoding as with decode.decoder=auto, and not guided, since %s.", reason)
    # On a GPU, CTranslate2 needs a CUDA of its own, which may not be torch's.
    if decoding.decoder == STOCK or has_gpu() or decoding.sample or decoding.ensemble:
        return STOCK
    if has_tested_onednn() and not (why_not_guided or unsupported_setting(decoding)):
        return GUIDED
    return STOCK if why_not_ctranslate2 else ctranslate2.NAME


def _check_device_has(precision: str) -> None:
    if has_gpu():
        gpu = survey().usable[0]
        if precision == "bf16" and gpu.capability < FIRST_GPUS_WITH_BF16:
            raise UserError(f"The {gpu.name} has no bf16. Set decode.precision to fp16 or fp32.")
    elif precision == "fp16" and not has_current_torch():
        raise UserError("This version of torch has fp16 only on a GPU. Set decode.precision=fp32.")
    elif not (precision == "bf16" and has_bf16()):
        log.warning("On this processor, decode.precision=fp32 is faster than %s.", precision)


def _asks_for_ctranslate2(decoding: Decoding) -> bool:
    return decoding.decoder == ctranslate2.NAME or decoding.precision == "int8"
