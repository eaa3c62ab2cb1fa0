"""What this machine offers, found without importing torch."""

import os
import shutil
import subprocess
from functools import cache
from importlib import metadata


def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


@cache
def has_gpu() -> bool:
    """Whether there is a card that this process may use, and a torch that can drive it."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or (installed_version("torch") or "").endswith("+cpu"):
        return False
    if not shutil.which("nvidia-smi"):
        return False
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, check=False)
    return listing.stdout.startswith("GPU ")
