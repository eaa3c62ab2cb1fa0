"""How fast this machine can multiply matrices, which limits how fast it can train."""

import time

import torch


def product_rate(device: str, precision: str) -> float:
    """The operations a second of a large matrix product."""
    size = 8192 if device == "cuda" else 2048
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    matrix, rates = torch.randn(size, size, device=device, dtype=dtype), []
    for _ in range(5):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        rates.append(2 * size**3 / (time.perf_counter() - started))
    return max(rates)
