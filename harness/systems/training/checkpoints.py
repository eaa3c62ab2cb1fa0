"""The checkpoints of a training in progress: writing, resuming from and averaging them."""

import hashlib
import logging
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import torch

from harness.support.files import atomic
from harness.support.safe_loading import load_checkpoint
from harness.systems.protocol import CHECKPOINTS_FOLDER
from harness.systems.training import replicas

log = logging.getLogger(__name__)

Checkpoint = dict[str, Any]


def save(checkpoint: Checkpoint, path: Path) -> None:
    with atomic(path) as draft, draft.open("wb") as file:
        torch.save(checkpoint, file)
        # Older ones are about to be removed, so this one must outlast a crash of the machine.
        file.flush()
        os.fsync(file.fileno())


def weights_sha256(checkpoint: Checkpoint, parts: Sequence[str]) -> str:
    checksum = hashlib.sha256()
    for part in parts:
        for name, tensor in sorted(checkpoint[part].items()):
            checksum.update(f"{part}.{name}".encode())
            checksum.update(tensor.cpu().contiguous().numpy().tobytes())
    return checksum.hexdigest()


def set_fused(optimiser: torch.optim.Optimizer, is_fused: bool) -> None:
    """Chooses Adam's implementation, whichever the checkpoint of another device had.

    A fused one needs its step counts beside the weights, and loading the state moves them there.
    """
    for group in optimiser.param_groups:
        group["fused"] = is_fused or None
    optimiser.load_state_dict(optimiser.state_dict())


class Checkpoints:
    def __init__(self, work_dir: Path) -> None:
        self.folder = work_dir / CHECKPOINTS_FOLDER

    def path(self, step: int) -> Path:
        return self.folder / f"model_step_{step}.pt"

    def steps(self) -> list[int]:
        saved = self.folder.glob("model_step_*.pt")
        return sorted(int(path.stem.rpartition("_")[2]) for path in saved)

    def save(self, checkpoint: Checkpoint, step: int) -> None:
        save(checkpoint, self.path(step))

    def load(self, step: int) -> Checkpoint:
        """The file is mapped and not read, since mBART's holds 7 GB."""
        checkpoint: Checkpoint = load_checkpoint(self.path(step), mmap=True)
        return checkpoint

    def intact(self, steps: Iterable[int]) -> Iterator[int]:
        """Yields those of the steps whose checkpoints are undamaged, and removes damaged ones."""
        for step in filter(self.steps().__contains__, steps):
            try:
                # torch writes checksums, and does not read them.
                with ZipFile(self.path(step)) as archive:
                    if name := archive.testzip():
                        raise BadZipFile(f"{name} has the wrong checksum")
            except (BadZipFile, EOFError) as error:
                log.warning("%s is damaged (%s), and is removed.", self.path(step), error)
                self.path(step).unlink()
            else:
                yield step

    def newest_intact(self) -> tuple[Path, Checkpoint] | None:
        """Gives the checkpoint to resume from, if there is one."""
        if replicas.is_first():
            next(self.intact(reversed(self.steps())), None)  # This removes any newer, damaged ones.
        replicas.wait_for_all()
        step = max(self.steps(), default=None)
        return None if step is None else (self.path(step), self.load(step))

    def keep_only(self, steps: Collection[int]) -> None:
        for step in self.steps():
            if step not in steps:
                self.path(step).unlink()

    def average(self, steps: Sequence[int], parts: Sequence[str]) -> Checkpoint:
        """Gives the first step's checkpoint, with its weights replaced by the mean of all.

        The sums are made out of place: OpenNMT-py's own tool adds tied weights once for each name.
        """
        mean = self.load(steps[0])
        for count, step in enumerate(steps[1:], 2):
            checkpoint = self.load(step)
            for part in parts:
                mean[part] = {
                    name: tensor + (checkpoint[part][name] - tensor) / count
                    for name, tensor in mean[part].items()
                }
        return mean
