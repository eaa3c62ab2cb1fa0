"""Runs the GPU tests, both baselines at the paper's size and the benchmark, with no network."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from benchmarks.gpu_check.parts import Outcome, Part, run_parts
from harness.config.shipped import commit, search_path
from harness.experiments.loading import load_experiment
from harness.stages.splits import find_splits
from harness.store.workspace import Workspace
from harness.support import gpus
from harness.support.files import write_text
from harness.support.machine import installed_version, usable_cores

GPU_TESTS = Path(__file__).parents[2] / "tests" / "gpu"
BASELINES = ("lstm_baseline", "transformer_baseline")
# The benchmark's other rows need a model from the hub.
ROWS = ("train_lstm", "train_transformer", "decode_lstm", "decode_transformer")
# OpenNMT-py's own commands import these, for transforms that no recipe of ours has.
UNUSED_BY_OPENNMT = ("spacy", "fasttext", "ahocorasick")
MINUTES = 7.5
# The most of the whole time that each part may take. What one does not need is left to the rest.
SHARE_OF_TESTS, SHARE_OF_A_BASELINE, SHARE_OF_A_ROW = 0.35, 0.25, 0.2
MOST_TEST_WORKERS = 6


def planned_parts(asked: argparse.Namespace, scratch: str) -> Iterator[Part]:
    seconds, python = 60 * asked.minutes, [sys.executable, "-m"]
    tests = [*python, "pytest", str(GPU_TESTS), "-q", "--tb=short", "--disable-warnings"]
    if find_spec("xdist") and asked.device == "cuda":
        tests += ["--numprocesses", str(min(len(usable_cores()), MOST_TEST_WORKERS))]
    yield Part("tests", tests, SHARE_OF_TESTS * seconds)

    def baseline(part: str, name: str, devices: int) -> Part:
        settings = json.dumps([name, asked.corpus, devices, asked.train_seconds, scratch])
        command = [*python, "benchmarks.gpu_check.baseline", settings]
        return Part(part, command, SHARE_OF_A_BASELINE * seconds)

    yield from (baseline(name, name, 1) for name in BASELINES)
    if len(gpus.survey().usable) > 1:
        yield baseline(f"{BASELINES[-1]}_on_2_gpus", BASELINES[-1], 2)
    # The parts run as they are yielded, so this reaches only the rows.
    supply_unused_imports(Path(scratch, "modules"))
    for row in asked.rows:
        options = ["--only", row, "--device", asked.device, "--rounds", "1"]
        options += ["--lines", str(asked.lines)] if asked.lines else []
        yield Part(row, [*python, "benchmarks", *options], SHARE_OF_A_ROW * seconds)


def supply_unused_imports(folder: Path) -> None:
    """Lets the benchmark's peer start where OpenNMT-py was installed without its dependencies."""
    for name in UNUSED_BY_OPENNMT:
        if not find_spec(name):
            write_text(folder / f"{name}.py", "")
    os.environ["PYTHONPATH"] = search_path(folder)


def as_page(asked: argparse.Namespace, outcomes: Sequence[Outcome]) -> str:
    devices = ", ".join(gpu.name for gpu in gpus.survey().usable) or "the CPU"
    versions = (f"{name} {installed_version(name)}" for name in ("torch", "transformers"))
    lines = [
        f"# `make gpu-check` on {devices}",
        "",
        f"{len(usable_cores())} cores, {', '.join(versions)}, commit {commit() or 'unknown'}. Each "
        f"baseline trains on `{asked.corpus}` for {asked.train_seconds:g} s, and each row of the "
        "benchmark has one round.",
        "",
        "| Part | Outcome | Seconds |",
        "|---|---|---:|",
        *(f"| `{own.name}` | {own.state} | {own.seconds:.0f} |" for own in outcomes),
    ]
    for own in outcomes:
        fence = max(["``", *re.findall("`+", own.text)], key=len) + "`"
        lines += ["", f"`{own.name}`:", "", fence, own.text, fence] if own.text else []
    return "\n".join(lines) + "\n"


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_check", description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--minutes", type=float, default=MINUTES, help="the limit for all parts [%(default)s]")
    add("--train-seconds", type=float, default=30, help="for each baseline [%(default)s]")
    add("--corpus", help="for the baselines [wiki_pairs if it is on disk, and otherwise demo]")
    add("--rows", nargs="*", default=ROWS, help=f"of the benchmark [{' '.join(ROWS)}]")
    add("--lines", type=int, help="how many lines a row decodes [the row's own number]")
    add("--output", type=Path, default=Path("gpu-check"), help="a folder [%(default)s]")
    asked = parser.parse_args(argv)
    if asked.device == "cpu":
        os.environ[gpus.VISIBLE] = ""
    elif not gpus.has_gpu():
        cause = gpus.survey().problem or "There is no GPU here."
        parser.error(f"{cause} To try the check without one, add --device cpu.")
    if not asked.corpus:
        is_here = find_splits(load_experiment(BASELINES[0], "cpu")).are_on_disk(Workspace.open())
        asked.corpus = "wiki_pairs" if is_here else "demo"
    return asked


def main(argv: Sequence[str] | None = None) -> int:
    """Gives the exit status, which is 0 only if every part passed."""
    os.environ.update(HARNESS_OFFLINE="1", HF_HUB_OFFLINE="1", PYTHONUNBUFFERED="1")
    asked, outcomes = parse(argv), []
    asked.output.mkdir(parents=True, exist_ok=True)
    page = asked.output / "figures.md"
    with tempfile.TemporaryDirectory(prefix="harness-") as scratch:
        for outcome in run_parts(planned_parts(asked, scratch), 60 * asked.minutes, asked.output):
            outcomes.append(outcome)
            print(f"{outcome.name}: {outcome.state}, in {outcome.seconds:.0f} s", file=sys.stderr)
            write_text(page, as_page(asked, outcomes))  # An interrupted check leaves its figures.
    print(as_page(asked, outcomes))
    print(f"This page is {page}, and the logs are beside it.", file=sys.stderr)
    return int(any(outcome.state != "passed" for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
