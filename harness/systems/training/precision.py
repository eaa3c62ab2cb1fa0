"""Choosing the number format of training."""

from typing import Any

import torch

from harness.config.schema import Training
from harness.support.errors import RunError
from harness.support.gpus import FIRST_GPUS_WITH_BF16
from harness.support.machine import has_bf16

FIRST_GPUS_WITH_FAST_FP16 = (7, 0)
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# The activations of the T5 family, and of others that were pretrained in bf16, exceed fp16's range.
SEQ2SEQ_MODELS_FOR_FP16 = ("bart", "m2m_100", "marian", "mbart")


def fits_fp16(config: Any) -> bool:
    """Says whether a model of transformers, given by its configuration, can train in fp16."""
    if config.is_encoder_decoder:
        return config.model_type in SEQ2SEQ_MODELS_FOR_FP16
    return "gemma" not in config.model_type


def loss_scaler(precision: str, device: torch.device) -> Any:
    """Gives what keeps small gradients from vanishing in fp16. Otherwise it does nothing."""
    if hasattr(torch.amp, "GradScaler"):  # From torch 2.3.
        return torch.amp.GradScaler(device.type, enabled=precision == "fp16")
    return torch.cuda.amp.GradScaler(enabled=precision == "fp16")


def resolve_precision(settings: Training, on_gpu: bool, allow_fp16: bool = True) -> Training:
    """Replaces the precision `auto` by the best one that the GPU or processor supports."""
    capability = torch.cuda.get_device_capability() if on_gpu else (0, 0)
    if on_gpu and settings.precision == "bf16" and capability < FIRST_GPUS_WITH_BF16:
        raise RunError(
            "This GPU has no bf16. Set train.precision, or a sweep's precision, to auto."
        )
    if settings.precision == "fp16" and not on_gpu:
        raise RunError("Training in fp16 needs a GPU. Set train.precision to auto.")
    if settings.precision != "auto":
        return settings
    precision = "fp32"
    if capability >= FIRST_GPUS_WITH_BF16 or (not on_gpu and has_bf16()):
        precision = "bf16"
    elif capability >= FIRST_GPUS_WITH_FAST_FP16 and allow_fp16:
        precision = "fp16"
    return settings.model_copy(update={"precision": precision})
