"""Choosing the implementation of attention for training."""

from typing import Any

from harness.systems.pretrained.hub import transformers

_WITHOUT_WAITS = "harness_always_masked"


def choose_attention(model: Any, precision: str) -> None:
    if model.config._attn_implementation != "sdpa":
        return
    if model.device.type == "cuda":
        model.set_attn_implementation(_WITHOUT_WAITS)
    elif precision == "bf16":
        # On short texts, the CPU's fused attention computes bf16 gradients slowly.
        model.set_attn_implementation("eager")


def _mask(*arguments: Any, **options: Any) -> Any:
    """To see if it can do without a mask, transformers would read it, and so wait for the GPU."""
    options |= {"allow_is_causal_skip": False, "allow_is_bidirectional_skip": False}
    return transformers.AttentionMaskInterface()["sdpa"](*arguments, **options)


transformers.AttentionInterface.register(_WITHOUT_WAITS, transformers.AttentionInterface()["sdpa"])
transformers.AttentionMaskInterface.register(_WITHOUT_WAITS, _mask)
