"""What several test files share, apart from fixtures."""

import logging
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from harness.plugins import Candidate

ROOT = Path(__file__).parents[1]
# The fixtures take it out of the environment, so parallel workers get it under another name.
_FOLDER = os.environ.setdefault("HARNESS_TEST_DATA", os.environ.get("HARNESS_DATA", ""))
DATA = Path(_FOLDER).resolve() if _FOLDER else None

HOSTILE = ["</script><script>document.title='run'</script>", "=1+1", "R&D at 5% <b>more</b>"]
AWKWARD_PIECES = [
    *"the cat Anna New York U.S. 3.5 1,000 1990s don't O'Brien 's e-mail кошка Москва 猫 é".split(),
    *"( ) \" ' , . ! - @ % $ <s> </s> <unk> <blank> PERSON@12 NAME@1 -LRB- ▁ ￭ ￨ ▅ ⁇ 😀".split(),
    *["\x00", "\x01", "\u0301", "\u200b", "\ufeff", " ", " ", " ", " ", " ", " ", " ", " "],
]
# Enough to go through every stage, and to learn nothing.
TINY = {
    "train.steps": 12,
    "train.copy_steps": 0,
    "train.validate_every": 6,
    "onmt.hidden_size": 16,
    "onmt.word_vec_size": 16,
    "decode.beam_size": 2,
    "decode.max_length": 12,
}


def needs_data(test):
    """Marks a test that reads the real corpora, which makes it slow."""
    skip = pytest.mark.skipif(DATA is None, reason="HARNESS_DATA names no folder of corpora")
    return pytest.mark.slow(skip(test))


class Copier:
    """Its candidates are the input, and the input without its last word."""

    def generate(self, requests, decoding):
        return [
            [Candidate(r.source, -1.0), Candidate(r.source.rpartition(" ")[0], -2.0)][
                : decoding.n_best
            ]
            for r in requests
        ]


def few_pairs(generator="demo_en"):
    """Gives the override of a small part of a demo corpus. Its test set is named `own_test`."""
    sizes = {"train": 150, "valid": 10, "test": 12}
    splits = {name: {"generate": generator, "first": size} for name, size in sizes.items()}
    return {"data.corpus": {"language": generator.removeprefix("demo_"), "splits": splits}}


@contextmanager
def opennmt_in_process():
    """Runs OpenNMT-py's commands in this process, which saves importing torch for each."""

    def launch(command, work_dir, *arguments, must_stop=None, **_):
        from harness.systems.onmt import launcher

        with (
            chdir(work_dir),
            open(f"{command}.log", "a", encoding="utf-8") as log,
            redirect_stdout(log),
            redirect_stderr(log),
        ):
            launcher.main(must_stop, command, *arguments)
        logging.getLogger().handlers.clear()

    with patch("harness.systems.onmt.system.launch", launch):
        yield


def awkward_lines(count, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices(AWKWARD_PIECES, k=rng.randint(0, 25))) for _ in range(count)]


def write(path, *lines, end="\n", encoding="utf-8"):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(line + end for line in lines).encode(encoding))
    return path


def wait_until(holds, seconds=120):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def heed_ctrl_c():
    """A shell's background job ignores Ctrl-C, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def processes_in(folder):
    """The ids of the other live processes that work in that folder, or below it."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if (
                link.readlink().is_relative_to(folder)
                and b"harness" in (link.parent / "cmdline").read_bytes()
            ):
                found.append(int(link.parent.name))
    return [pid for pid in found if pid != os.getpid()]


def arguments(overrides):
    return [f"{key}={value}" for key, value in overrides.items()]


def in_new_process(code, *argv):
    """Runs Python code, and gives the top-level modules that it left imported."""
    listing = "print(*sys.modules, file=sys.stderr)"
    program = f"import sys\ntry:\n    {code}\nfinally:\n    {listing}"
    done = subprocess.run(
        [sys.executable, "-c", program, *map(str, argv)], capture_output=True, text=True, check=True
    )
    return set(done.stderr.splitlines()[-1].split())


def modules_imported_by(*argv):
    return in_new_process("import harness.__main__", *argv)
