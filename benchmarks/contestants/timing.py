"""Timing inside a contestant's process."""

import json
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

SETUP_FILE, RESULT_FILE = "setup.json", "result.json"
# If this environment variable is set, all times are CPU times, which other jobs affect less.
CPU_TIME = "BENCHMARK_CPU_TIME"


def now() -> float:
    return time.process_time() if CPU_TIME in os.environ else time.perf_counter()


def serve(contestant: Callable[..., dict[str, Any]]) -> None:
    """Calls the contestant with the setup in the working folder, and leaves its result there."""
    result = contestant(**json.loads(Path(SETUP_FILE).read_text(encoding="utf-8")))
    Path(RESULT_FILE).write_text(json.dumps(result), encoding="utf-8")


def time_decoding(
    decode: Callable[[list[Any]], list[Any]],
    lines: list[Any],
    warm_up: list[Any],
    singly: bool,
    clock: Callable[[], float] = now,
) -> dict[str, Any]:
    """Gives the lines per second, and the outputs. `singly` makes a call for each line."""
    decode(warm_up)
    started = clock()
    outputs = [decode([line])[0] for line in lines] if singly else decode(lines)
    seconds = clock() - started
    return {"speed": len(lines) / seconds, "timed_seconds": seconds, "outputs": outputs}


def training_speed(tokens: Sequence[int], ends: Sequence[float]) -> float:
    """Gives the tokens per second from each step's count and end. The first step only warms up."""
    return sum(tokens[1 : len(ends)]) / (ends[-1] - ends[0])
