"""Timing whole processes, which take turns so that other jobs slow them all alike."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from threading import Thread
from typing import Any, NamedTuple

from benchmarks.contestants.timing import CPU_TIME, RESULT_FILE, SETUP_FILE
from harness.config.shipped import search_path
from harness.support.files import read_json, write_json

ROOT = Path(__file__).parents[1]
SECONDS_BETWEEN_SAMPLES = 0.5


class Finished(NamedTuple):
    seconds: float
    peak_megabytes: float


class Measurement(NamedTuple):
    # Tokens or sentences per second.
    speed: float
    peak_megabytes: float
    # Whatever else the contestant found.
    details: Mapping[str, Any] = {}


Contestants = dict[str, Callable[[], Measurement]]
# Each contestant's figures, by its name.
Row = dict[str, dict[str, Any]]


def measure(
    contestant: str, setup: Mapping[str, Any], folder: Path, environment: Mapping[str, str] = {}
) -> Measurement:
    """Runs a module of `contestants`, whose `main` is given the setup as its arguments."""
    write_json(folder / SETUP_FILE, setup)
    done = run([sys.executable, "-m", f"benchmarks.contestants.{contestant}"], folder, environment)
    result = read_json(folder / RESULT_FILE)
    if "timed_seconds" in result:
        result["untimed_seconds"] = done.seconds - result.pop("timed_seconds")
    return Measurement(result.pop("speed"), done.peak_megabytes, result)


def run(command: Sequence[object], folder: Path, environment: Mapping[str, str] = {}) -> Finished:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        started = _now()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env={**os.environ, "PYTHONPATH": search_path(ROOT), **environment},
            stdout=output,
            stderr=output,
        )
        peak, ended = 0, Thread(target=process.wait)
        ended.start()
        while ended.is_alive():
            peak = max(peak, _kilobytes(process.pid))
            ended.join(SECONDS_BETWEEN_SAMPLES)
        seconds = _now() - started
        output.seek(0)
        said = output.read()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{said[-3000:]}")
    return Finished(seconds, peak / 1024)


def _now() -> float:
    """Reads the wall clock, or else the CPU time of all finished child processes."""
    times = os.times()
    cpu_time = times.children_user + times.children_system
    return cpu_time if CPU_TIME in os.environ else time.perf_counter()


def _kilobytes(pid: int) -> int:
    """Gives the memory of a process and its children, with shared pages counted once."""
    try:
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except (OSError, IndexError):
        return 0
    return own + sum(_kilobytes(int(child)) for child in children)


def run_in_turns(
    setups: Mapping[str, tuple[str, Mapping[str, Any]]], folder: Path, rounds: int
) -> Row:
    """Measures contestants, each of which is given as a module of `contestants` and its setup."""
    return take_turns(
        {name: partial(measure, *own, folder) for name, own in setups.items()}, rounds
    )


def take_turns(contestants: Contestants, rounds: int) -> Row:
    """Gives each contestant's speeds and memory, and a list of each of its details by round."""
    measured: dict[str, list[Measurement]] = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, contestant in contestants.items():
            measured[name].append(contestant())
            print(f"  {name}: {measured[name][-1].speed:,.2f} per second", file=sys.stderr)
    return {
        name: {
            "median": median(speeds := [one.speed for one in found]),
            "lowest": min(speeds),
            "highest": max(speeds),
            "peak_megabytes": max(one.peak_megabytes for one in found),
            **{key: [one.details[key] for one in found] for key in found[0].details},
        }
        for name, found in measured.items()
    }
