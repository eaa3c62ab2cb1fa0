"""Timing inside a contestant's process. It imports no harness, since an earlier one uses it too."""

import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

SETUP_FILE, RESULT_FILE = "setup.json", "result.json"


def serve(contestant: Callable[..., dict[str, Any]]) -> None:
    """Calls it with the setup in the working folder, and leaves its result there."""
    result = contestant(**json.loads(Path(SETUP_FILE).read_text(encoding="utf-8")))
    Path(RESULT_FILE).write_text(json.dumps(result), encoding="utf-8")


def time_decoding(
    decode: Callable[[list[Any]], list[Any]], lines: list[Any], warm_up: list[Any], singly: bool
) -> dict[str, Any]:
    """Gives the lines a second, and the outputs. `singly` makes a call for each line."""
    decode(warm_up)
    started = time.perf_counter()
    outputs = [decode([line])[0] for line in lines] if singly else decode(lines)
    seconds = time.perf_counter() - started
    return {"speed": len(lines) / seconds, "timed_seconds": seconds, "outputs": outputs}


def training_speed(tokens: Sequence[int], ends: Sequence[float]) -> float:
    """Gives the tokens a second from each step's count and end. The first step only warms up."""
    return sum(tokens[1 : len(ends)]) / (ends[-1] - ends[0])
