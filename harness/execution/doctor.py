"""The checks of `harness doctor`: what is installed, and whether each device can train."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

from harness.experiments.loading import load_experiment
from harness.metrics import real_easse
from harness.runs.run import PROVENANCE_FILE
from harness.stages.splits import find_splits
from harness.store.mounts import MOUNTS_FILE, lock_warning
from harness.store.workspace import Workspace
from harness.support import gpus
from harness.support.files import read_json
from harness.support.machine import installed_version

OPTIONAL_PACKAGES = {
    "stanza": "For the paper profile's masking: pip install stanza",
    "natasha": "For the Russian experiments: pip install natasha",
    "en_core_web_sm": "For masking with spaCy: python -m spacy download en_core_web_sm",
    "transformers": "For pretrained models and the guard: pip install '.[meaning]'",
    "fastapi": "For harness serve: pip install '.[serve]'",
    "easse": f"For --scorer easse: {real_easse.INSTALL}",
}
TRIAL = "run lstm_baseline --profile demo --offline --json train.steps=5 train.copy_steps=0"


class Finding(NamedTuple):
    subject: str
    state: Literal["ok", "note", "failed"]
    detail: str


def diagnose(workspace: Workspace) -> Iterator[Finding]:
    """Yields the result of each check as it is made."""
    yield Finding("python", "ok", sys.version.split()[0])
    required = [_required("torch", "torch"), _required("OpenNMT-py", "OpenNMT-py==3.5.1")]
    yield from required
    for name, advice in OPTIONAL_PACKAGES.items():
        here = find_spec(name) is not None
        yield Finding(name, "ok" if here else "note", (here and installed_version(name)) or advice)
    if not find_splits(load_experiment("lstm_baseline", "cpu")).are_on_disk(workspace):
        advice = "harness corpora fetch --for lstm_baseline --profile cpu, or set HARNESS_DATA"
        yield Finding("data", "note", f"For the cpu profile: {advice}")
    else:
        yield Finding("data", "ok", "The cpu profile's corpora are here")
    yield _check_locks(workspace.runs_dir)
    if all(finding.state == "ok" for finding in required):
        yield from _try_devices()


def _check_locks(runs_dir: Path) -> Finding:
    if not MOUNTS_FILE.is_file():
        return Finding("locks", "note", "The file system of the runs folder is not known here")
    if warning := lock_warning(runs_dir, os.fsdecode(MOUNTS_FILE.read_bytes())):
        danger = "Two jobs could build one stage at once. Keep the runs of a sweep elsewhere"
        return Finding("locks", "note", f"{runs_dir} is on {warning}. {danger}")
    return Finding("locks", "ok", f"Nothing in how {runs_dir} is mounted keeps its locks local")


def _required(package: str, requirement: str) -> Finding:
    if version := installed_version(package):
        return Finding(package, "ok", version)
    return Finding(package, "failed", f"Run `make setup`, or pip install {requirement}")


def _try_devices() -> Iterator[Finding]:
    usable, problem, is_any_listed, left_out = gpus.survey()
    yield from (Finding("gpu", "note", reason) for reason in left_out)
    if problem:
        yield Finding("gpu", "failed" if is_any_listed else "note", problem)
    elif not usable:
        yield Finding("gpu", "note", "nvidia-smi lists no GPU, so runs use the CPU")
    for gpu in [gpu.id for gpu in usable] or [""]:
        yield _try_training(gpu)


def _try_training(gpu: str) -> Finding:
    """Trains for a few steps and decodes, in a process that sees only this GPU."""
    subject = f"gpu {gpu}" if gpu else "cpu"
    with tempfile.TemporaryDirectory() as runs_dir:
        quick = ["decode.beam_size=1", "decode.max_length=5", "--runs-dir", runs_dir]
        trial = subprocess.run(
            [sys.executable, "-m", "harness", *TRIAL.split(), *quick],
            env=os.environ | {gpus.VISIBLE: gpu},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if trial.returncode:
            return Finding(subject, "failed", " ".join(trial.stderr.splitlines()[-4:]))
        used = read_json(Path(json.loads(trial.stdout)["run_dir"], PROVENANCE_FILE))
    return Finding(subject, "ok", f"Trained and decoded on {used['device']} in {used['precision']}")
