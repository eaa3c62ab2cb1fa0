"""Finds the CUDA GPUs that this process can use, or explains why it cannot use them.

Planning must not import torch, so torch is asked in another process, and its answer is cached.
"""

import gc
import json
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from harness.support.errors import UserError
from harness.support.files import digest, read_json, write_json
from harness.support.machine import cache_folder, installed_version

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

VISIBLE = "CUDA_VISIBLE_DEVICES"
FIRST_GPUS_WITH_BF16 = (8, 0)
# A driver that has lost a GPU never answers. Importing torch from a network disk can take minutes.
SECONDS_FOR_NVIDIA_SMI, SECONDS_FOR_TORCH = 30, 300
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
    # Whether nvidia-smi lists any GPU. A cluster's login node often has the command and no GPU.
    is_any_listed: bool = True
    # Why each of the other GPUs cannot be used, if some can.
    left_out: tuple[str, ...] = ()


def survey() -> Survey:
    """Returns the GPUs that torch can use in this process, or else the reason why it cannot."""
    found = _survey(os.environ.get(VISIBLE))
    if found.left_out:
        # Every library takes the first GPU that it sees, so those that cannot be used are hidden.
        os.environ[VISIBLE] = ",".join(gpu.id for gpu in found.usable)
        for reason in found.left_out:
            log.warning("A GPU is left out: %s", reason)
    return found


def has_gpu() -> bool:
    return bool(survey().usable)


def are_hidden() -> bool:
    """Says whether the user has asked for the CPU, in the way that every CUDA program knows."""
    return os.environ.get(VISIBLE) in ("", "-1")


def are_alike(gpus: Iterable[Gpu]) -> bool:
    """Says whether these GPUs have the same number formats."""
    return len({min(gpu.capability, FIRST_GPUS_WITH_BF16)[0] for gpu in gpus}) <= 1


def torch_device() -> "torch.device":
    """Chooses the device for every model: the first usable GPU, or else the CPU."""
    import torch

    if not has_gpu():
        return torch.device("cpu")
    if torch.cuda.get_device_capability() != survey().usable[0].capability:
        raise UserError(
            f"CUDA had started with the {torch.cuda.get_device_name()} before the harness could "
            f"choose a GPU. Start again with {VISIBLE}={survey().usable[0].id}."
        )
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
    if are_hidden() or not shutil.which("nvidia-smi"):
        return Survey(is_any_listed=False)
    query = ["nvidia-smi", "--query-gpu=driver_version,uuid", "--format=csv,noheader"]
    try:
        listing = _ask(query, SECONDS_FOR_NVIDIA_SMI)
    except OSError as error:
        advice = "Check the NVIDIA driver, unless this is a login node with no GPU."
        return Survey(problem=f"nvidia-smi failed: {error}. {advice}", is_any_listed=False)
    if not listing:
        return Survey(is_any_listed=False)
    driver, version = listing.partition(",")[0], installed_version("torch")
    key = digest([listing, visible, sys.executable, version])[:16]
    if (cached := cache_folder() / "gpus" / f"{key}.json").is_file():
        return _interpret(driver, visible, *read_json(cached))
    try:
        printed = _ask([sys.executable, "-c", _ASK_TORCH], SECONDS_FOR_TORCH)
    except OSError as error:
        return Survey(problem=f"torch cannot start CUDA: {error}.")
    answer = json.loads(printed.splitlines()[-1])
    found = _interpret(driver, visible, *answer)
    if found.usable:
        with suppress(OSError):  # A job may have no cache that it can write.
            write_json(cached, answer)
    return found


def _ask(command: list[str], seconds: float) -> str:
    """Gives what the command prints, or raises an OSError that says why it failed."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        printed, errors = (text.strip() for text in process.communicate(timeout=seconds))
    except subprocess.TimeoutExpired:
        # `subprocess.run` would now wait for it, but a process stuck in a driver cannot end.
        process.kill()
        raise TimeoutError(f"it gave no answer in {seconds} seconds") from None
    if process.returncode:
        # Python's reason is its last line of errors. nvidia-smi's is the first that it prints.
        reason = errors.rpartition("\n")[2] or printed.partition("\n")[0]
        raise OSError(reason.rstrip(".") or f"it ended with status {process.returncode}")
    return printed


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
    usable = tuple(gpu for gpu in gpus if _has_kernels(gpu, architectures))
    reasons = tuple(_lack_of_kernels(gpu, build) for gpu in gpus if gpu not in usable)
    return Survey(usable, left_out=reasons) if usable else Survey(problem=reasons[0])


def _lack_of_kernels(gpu: Gpu, build: str) -> str:
    is_old = gpu.capability < FIRST_GPUS_WITH_BF16
    return (
        f"{build} has no kernels for the {gpu.name}, whose compute capability is "
        f"{'.'.join(map(str, gpu.capability))}. "
        f"{REINSTALL if is_old else 'See docs/installing.md for a newer torch.'}"
    )


def _has_kernels(gpu: Gpu, architectures: list[str]) -> bool:
    """Machine code (sm_80) runs on later GPUs of its generation, and PTX (compute_80) on all."""
    for architecture in architectures:
        kind, _, number = architecture.rstrip("af").partition("_")
        built_for = divmod(int(number), 10)
        same_generation = built_for[0] == gpu.capability[0]
        if built_for <= gpu.capability and (same_generation or kind == "compute"):
            return True
    return False
