"""Mixed precision. OpenNMT-py has fp16 only, and cancels any autocast entered around its loop."""

from collections.abc import Iterable
from typing import Any

import torch

from harness.errors import RunError

FIRST_CARDS_WITH_BF16 = (8, 0)
FIRST_CARDS_WITH_FAST_FP16 = (7, 0)


def best_for_card() -> str:
    capability = torch.cuda.get_device_capability()
    if capability >= FIRST_CARDS_WITH_BF16:
        return "bf16"
    return "fp16" if capability >= FIRST_CARDS_WITH_FAST_FP16 else "fp32"


def compute_in_bf16(model: Any, losses: Iterable[torch.nn.Module], device: torch.device) -> None:
    """Enter autocast inside each forward pass, where the trainer cannot switch it off."""
    for module in (model, *losses):
        module.forward = torch.autocast(device.type, dtype=torch.bfloat16)(module.forward)
    model.generator.register_forward_hook(_insist_on_bf16)


def _insist_on_bf16(_module: torch.nn.Module, _inputs: object, output: torch.Tensor) -> None:
    if output.dtype != torch.bfloat16:
        raise RunError(f"The model computed in {output.dtype}, not bf16. Set train.precision=fp32.")
