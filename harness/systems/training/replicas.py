"""Data-parallel training: each process holds a replica of the model, and takes a share of a step.

Every function also works in a process that trains alone. Where several train together, all must
call `total`, `mean`, `wait_for_all` and the averaging of gradients in the same order.
"""

import math
import os
import random
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

# The others wait while the first process validates. Their parent notices a death at once.
LONGEST_WAIT = timedelta(days=1)
LONGEST_EXCHANGE_BETWEEN_GPUS = timedelta(minutes=10)
LOOPBACK = "lo" if sys.platform == "linux" else "lo0"

Item = TypeVar("Item")


def join(rank: int, count: int, meeting_file: Path) -> None:
    """Joins the other processes, through a file and the loopback interface alone."""
    if count == 1:
        return
    os.environ.update(GLOO_SOCKET_IFNAME=LOOPBACK, NCCL_SOCKET_IFNAME=LOOPBACK)
    store = dist.FileStore(str(meeting_file), count)  # type: ignore[attr-defined]
    store.set_timeout(LONGEST_WAIT)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=count, timeout=LONGEST_WAIT)


def count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def is_first() -> bool:
    """Says whether this is the process that validates, and writes every file."""
    return rank() == 0


def total(*values: float) -> list[float]:
    """Sums each value over the processes. This happens on the CPU, so it waits for no GPU."""
    if count() == 1:
        return list(values)
    sums = torch.tensor(values, dtype=torch.float64)
    dist.all_reduce(sums)
    return sums.tolist()


def mean(value: float) -> float:
    return total(value)[0] / count()


def wait_for_all() -> None:
    total(0)


def share(batches: Sequence[Sequence[Item]], rank: int, count: int) -> list[Sequence[Item]]:
    """Gives one process's part of a step's batches, which is empty if there are too few pairs.

    Batches are cut only as far as is needed to deal them out evenly, since a GPU is hardly faster
    on half a batch.
    """
    cuts = count // math.gcd(count, len(batches))
    parts = [batch[start::cuts] for batch in batches for start in range(cuts)]
    return [part for part in parts[rank::count] if part]


def own_seed(seed: int, step: int) -> int:
    """Gives a seed for this process, whose dropout would otherwise repeat that of the others."""
    return random.Random(f"{seed} replica {rank()} step {step}").getrandbits(63)


def gradient_averager(parameters: Iterable[torch.nn.Parameter]) -> Callable[[], None]:
    """Gives the function that averages the processes' gradients, before the optimiser's step.

    DistributedDataParallel does so in one more backward pass, of a loss that is zero. In a real
    batch's pass it would wait for ever for a process that had no pairs, or ran out of memory.
    """
    if count() == 1:
        return lambda: None
    loss = _ZeroLoss(weights for weights in parameters if weights.requires_grad)
    wait_for_all()  # Loading a model may take one process much longer than another.
    group = None
    if loss.weights[0].is_cuda:
        group = dist.new_group(backend="nccl", timeout=LONGEST_EXCHANGE_BETWEEN_GPUS)
    parallel = DistributedDataParallel(loss, process_group=group, gradient_as_bucket_view=True)
    return lambda: parallel().backward()


class _ZeroLoss(torch.nn.Module):
    def __init__(self, parameters: Iterable[torch.nn.Parameter]) -> None:
        super().__init__()
        self.weights = torch.nn.ParameterList(parameters)

    def forward(self) -> torch.Tensor:
        return torch.stack([weights.sum() for weights in self.weights]).sum() * 0
