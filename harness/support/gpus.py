"""Finds the CUDA GPUs that this process can use, or explains why it cannot use them.

Planning must not import torch, so torch is asked in another process, and its answer is cached.
"""

import gc
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from harness.support.files import digest, read_json, write_json
from harness.support.machine import cache_folder, installed_version

if TYPE_CHECKING:
    import torch

FIRST_GPUS_WITH_BF16 = (8, 0)
# The oldest NVIDIA driver that runs each major version of CUDA.
OLDEST_DRIVERS = {12: 525, 13: 580}
REINSTALL = (
    "Get a CUDA 12 build with `make setup TORCH=2.7.1`, or `pip install torch==2.7.1`: "
    "see docs/installing.md."
)

# None of these calls creates a CUDA context, so a busy GPU answers too.
_ASK_TORCH = """
import json, torch
count = torch.cuda.device_count() if torch.cuda.is_available() else 0
gpus = [[torch.cuda.get_device_name(n), torch.cuda.get_device_capability(n)] for n in range(count)]
print(json.dumps([torch.version.cuda, torch.cuda.get_arch_list(), gpus]))
"""


class Gpu(NamedTuple):
    # As CUDA_VISIBLE_DEVICES names it.
    id: str
    name: str
    capability: tuple[int, int]


class Survey(NamedTuple):
    usable: tuple[Gpu, ...] = ()
    # Why the machine's GPUs cannot be used, with the remedy.
    problem: str | None = None


def survey() -> Survey:
    """Returns the GPUs that torch can use in this process, or else the reason why it cannot."""
    return _survey(os.environ.get("CUDA_VISIBLE_DEVICES"))


def has_gpu() -> bool:
    return bool(survey().usable)


def torch_device() -> "torch.device":
    """Chooses the device for every model: the first usable GPU, or else the CPU."""
    import torch

    if not has_gpu():
        return torch.device("cpu")
    # cuDNN's attention makes a new plan for each new length, and our batches all differ in length.
    if hasattr(torch.backends.cuda, "enable_cudnn_sdp"):
        torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda")


def release_memory() -> None:
    """Frees the models that nothing refers to, so that another process can use the GPU's memory."""
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


@cache
def _survey(visible: str | None) -> Survey:
    if visible in ("", "-1") or not shutil.which("nvidia-smi"):
        return Survey()
    query = ["nvidia-smi", "--query-gpu=driver_version,uuid", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    # A cluster's login node often has the command and no GPU.
    if listing.returncode or not listing.stdout.strip():
        return Survey()
    driver, version = listing.stdout.partition(",")[0], installed_version("torch")
    key = digest([listing.stdout, visible, sys.executable, version])[:16]
    if (cached := cache_folder() / "gpus" / f"{key}.json").is_file():
        return _interpret(driver, visible, *read_json(cached))
    asked = subprocess.run(
        [sys.executable, "-c", _ASK_TORCH], capture_output=True, text=True, check=False
    )
    if asked.returncode:
        reason = asked.stderr.strip().rpartition("\n")[2]
        return Survey(problem=f"torch cannot start CUDA: {reason}")
    answer = json.loads(asked.stdout.splitlines()[-1])
    found = _interpret(driver, visible, *answer)
    if found.usable:
        with suppress(OSError):  # A job may have no cache that it can write.
            write_json(cached, answer)
    return found


def _interpret(
    driver: str,
    visible: str | None,
    cuda: str | None,
    architectures: list[str],
    seen: list[tuple[str, list[int]]],
) -> Survey:
    build = f"torch {installed_version('torch')}"
    if not cuda:
        return Survey(problem=f"{build} is built without CUDA. Install a CUDA build of it.")
    oldest = OLDEST_DRIVERS.get(int(cuda.partition(".")[0]), 0)
    if not seen and int(driver.partition(".")[0]) < oldest:
        return Survey(
            problem=f"{build} is built for CUDA {cuda}, which needs NVIDIA driver {oldest} or "
            f"newer, and this machine has {driver}. {REINSTALL}"
        )
    if not seen:
        return Survey(problem=f"{build} finds no GPU. Check CUDA_VISIBLE_DEVICES and the driver.")
    ids = visible.split(",") if visible else map(str, range(len(seen)))
    gpus = [Gpu(i, name, (c[0], c[1])) for i, (name, c) in zip(ids, seen, strict=False)]
    for gpu in gpus:
        if not _has_kernels(gpu, architectures):
            is_old = gpu.capability < FIRST_GPUS_WITH_BF16
            return Survey(
                problem=f"{build} has no kernels for the {gpu.name}, whose compute capability is "
                f"{'.'.join(map(str, gpu.capability))}. "
                f"{REINSTALL if is_old else 'See docs/installing.md for a newer torch.'}"
            )
    return Survey(tuple(gpus))


def _has_kernels(gpu: Gpu, architectures: list[str]) -> bool:
    """Machine code (sm_80) runs on later GPUs of its generation, and PTX (compute_80) on all."""
    for architecture in architectures:
        kind, _, number = architecture.rstrip("af").partition("_")
        built_for = divmod(int(number), 10)
        same_generation = built_for[0] == gpu.capability[0]
        if built_for <= gpu.capability and (same_generation or kind == "compute"):
            return True
    return False
