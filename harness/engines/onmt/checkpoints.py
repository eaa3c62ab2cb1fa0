"""Writing, choosing and averaging checkpoints. All of them load in stock OpenNMT-py."""

import hashlib
import logging
import pickle
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from harness.files import atomic

log = logging.getLogger(__name__)

Checkpoint = dict[str, Any]
FOLDER = Path("checkpoints")
WEIGHTS = ("model", "generator")


def path_of(step: int) -> Path:
    return FOLDER / f"model_step_{step}.pt"


def saved_steps() -> list[int]:
    return sorted(int(path.stem.rpartition("_")[2]) for path in FOLDER.glob("model_step_*.pt"))


def save(checkpoint: Checkpoint, path: Path) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        torch.save(checkpoint, file)


def load(path: Path) -> Checkpoint:
    checkpoint: Checkpoint = torch.load(path, map_location="cpu")
    return checkpoint


def newest_sound() -> tuple[Path, Checkpoint] | None:
    """The checkpoint to resume from. A damaged one gives way to the one before."""
    for path in map(path_of, reversed(saved_steps())):
        try:
            return path, load(path)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            log.warning("%s is damaged (%s), and is removed.", path, error)
            path.unlink()
    return None


def keep_only(steps: Collection[int]) -> None:
    for step in saved_steps():
        if step not in steps:
            path_of(step).unlink()


def average(paths: Sequence[Path]) -> Checkpoint:
    """A checkpoint for decoding, with the mean of these weights.

    The sums are made out of place: OpenNMT-py's own tool adds tied weights once for each name.
    """
    first = load(paths[0])
    mean = {part: first[part] for part in ("vocab", "opt", *WEIGHTS)}
    for count, path in enumerate(paths[1:], 2):
        checkpoint = load(path)
        for part in WEIGHTS:
            mean[part] = {
                name: tensor + (checkpoint[part][name] - tensor) / count
                for name, tensor in mean[part].items()
            }
    return mean


def weights_sha256(checkpoint: Checkpoint) -> str:
    checksum = hashlib.sha256()
    for name, tensor in _named_tensors(checkpoint):
        checksum.update(name.encode())
        checksum.update(tensor.contiguous().numpy().tobytes())
    return checksum.hexdigest()


def _named_tensors(checkpoint: Checkpoint) -> Iterator[tuple[str, torch.Tensor]]:
    for part in WEIGHTS:
        for name in sorted(checkpoint[part]):
            yield f"{part}.{name}", checkpoint[part][name]
