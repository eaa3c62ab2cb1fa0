"""Kills a run with SIGKILL at random moments, and compares its end with an unbroken run's.

python -m benchmarks.survival [--kills 20] [--seed 1] [EXPERIMENT [key=value ...]]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness.runs.run import Run
from harness.stages.plan import STAGE_KINDS

WITH_DROPOUT = ["lstm_baseline", "onmt.dropout=[0.2]", "onmt.layers=2"]


class Outcome(NamedTuple):
    unbroken: dict[str, Any]
    killed: dict[str, Any]
    # The kills, by the last stage that had begun.
    kills: Counter[str]


def survive(arguments: Sequence[str], kills: int, seed: int, folder: Path) -> Outcome:
    """With enough kills each stage is aimed at once, and training takes the rest."""
    rng, whole, broken = random.Random(seed), folder / "unbroken", folder / "killed"
    seconds = _time_stages(arguments, whole)
    others = [name for name in seconds if name != "train"]
    aims = rng.sample(others, min(len(others), kills // 2))
    in_training = kills - len(aims)
    landed: Counter[str] = Counter()
    for stage in sorted([*aims, *["train"] * in_training], key=STAGE_KINDS.index):
        # A training that goes on from its last checkpoint needs a smaller window each time.
        window = seconds[stage] * (min(3 / in_training, 0.7) if stage == "train" else 0.5)
        if hit := _kill_in(arguments, broken, stage, rng.uniform(0, window)):
            landed[hit] += 1
    _time_stages(arguments, broken)
    return Outcome(_results(whole), _results(broken), landed)


def _start(arguments: Sequence[str], runs_dir: Path) -> subprocess.Popen[str]:
    options = ["--profile", "demo", "--runs-dir", str(runs_dir)]
    command = [sys.executable, "-m", "harness", "run", *arguments, *options]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def _stage_of(line: str) -> str | None:
    return name if (name := line[:9].strip()) in STAGE_KINDS else None


def _time_stages(arguments: Sequence[str], runs_dir: Path) -> dict[str, float]:
    starts: dict[str, float] = {}
    with _start(arguments, runs_dir) as process:
        notes = []
        for line in process.stderr or ():
            notes.append(line)
            if stage := _stage_of(line):
                starts.setdefault(stage, time.monotonic())
    if process.returncode:
        raise RuntimeError("".join(notes))
    ends = [*list(starts.values())[1:], time.monotonic()]
    return {stage: end - start for (stage, start), end in zip(starts.items(), ends, strict=False)}


def _kill_in(arguments: Sequence[str], runs_dir: Path, aim: str, delay: float) -> str | None:
    """Gives the stage that it died in, or None if it was too quick and finished."""
    with _start(arguments, runs_dir) as process:
        stages = filter(None, map(_stage_of, process.stderr or ()))
        begun = next((s for s in stages if STAGE_KINDS.index(s) >= STAGE_KINDS.index(aim)), None)
        time.sleep(delay if begun == aim else 0)
        process.kill()
        last = [begun, *stages][-1]
    return last if process.returncode else None


def _results(runs_dir: Path) -> dict[str, Any]:
    (run,) = (Run(path.parent) for path in runs_dir.glob("*/metrics.json"))
    return {
        "checkpoints": run.provenance.training and run.provenance.training.checkpoints,
        "outputs": {name: run.outputs(name) for name in run.evaluations},
        "history": run.history,
        "results": run.results,
        "litter": sorted(path.name for path in runs_dir.rglob("*") if path.suffix == ".tmp"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="*", default=WITH_DROPOUT)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        unbroken, killed, kills = survive(options.run, options.kills, options.seed, Path(folder))
    same = {key: unbroken[key] == killed[key] for key in unbroken}
    print(json.dumps({"kills": kills, "same": same}, indent=2))
    sys.exit(not all(same.values()))


if __name__ == "__main__":
    main()
