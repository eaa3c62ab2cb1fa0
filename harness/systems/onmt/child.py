"""Running an OpenNMT-py command in child processes, in the stage's folder."""

from collections.abc import Callable
from pathlib import Path

from harness.systems.training.children import Event, Task, run_in_children

MEMORY_SETTINGS = {
    # glibc keeps freed memory, which each training step would otherwise have to fault in again.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
    # In bf16, oneDNN and torch would each cache kernels for 1,024 shapes, in 300 MB or more.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "32",
    "LRU_CACHE_CAPACITY": "32",
}


def launch(
    command: str,
    work_dir: Path,
    *arguments: object,
    devices: int = 1,
    on_progress: Callable[[Event], None] = lambda _: None,
    must_stop: Callable[[], bool] = lambda: False,
) -> None:
    function = "harness.systems.onmt.launcher:main"
    task = Task(command, function, (command, *arguments), MEMORY_SETTINGS, work_dir)
    run_in_children(task, devices, work_dir, on_progress, must_stop)
