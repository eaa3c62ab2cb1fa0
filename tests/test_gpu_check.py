"""How `make gpu-check` runs its parts and reports them. The parts are small programs here."""

import os
import sys
from pathlib import Path

import pytest

from benchmarks.gpu_check import __main__ as gpu_check
from benchmarks.gpu_check.parts import Part, run_parts
from harness.support import gpus
from tests.support import processes_in, wait_until

FOR_EVER = 10**6
# It leaves a child behind, as a training would. `processes_in` looks for the word "harness".
HANGS = f"import os, time; os.fork(); time.sleep({FOR_EVER})  # harness"


def part(name, code, seconds=FOR_EVER):
    return Part(name, [sys.executable, "-c", code], seconds)


@pytest.fixture(autouse=True)
def restored_environment(monkeypatch):
    for name in (gpus.VISIBLE, "HF_HUB_OFFLINE", "PYTHONUNBUFFERED"):
        monkeypatch.setenv(name, "")
    monkeypatch.setenv("PYTHONPATH", os.environ["PYTHONPATH"])


def test_a_part_that_fails_or_hangs_is_on_the_page_and_stops_no_other(monkeypatch):
    parts = [
        part("crashes", "raise ValueError('a ``` in the message')"),
        part("hangs", HANGS, seconds=1),
        part("works", "print('12 steps per second')"),
    ]
    monkeypatch.setattr(gpu_check, "planned_parts", lambda *_: parts)
    assert gpu_check.main(["--device", "cpu"]) == 1
    page = Path("gpu-check/figures.md").read_text()
    for row in ("`crashes` | failed", "`hangs` | out of time", "`works` | passed"):
        assert row in page
    assert "ValueError: a ``` in the message\n````\n" in page and "12 steps per second" in page
    wait_until(lambda: not processes_in(Path.cwd()))


def test_the_limit_holds_for_all_parts_together():
    outcomes = run_parts([part("hangs", HANGS), part("late", "")], 0.5, Path())
    assert [outcome.state for outcome in outcomes] == ["out of time", "not started"]


def test_only_a_missing_import_of_opennmt_is_supplied(monkeypatch):
    monkeypatch.setattr(gpu_check, "UNUSED_BY_OPENNMT", ("json", "not_installed"))
    gpu_check.supply_unused_imports(Path("modules").absolute())
    imports = part("imports", "import json, not_installed; print(json.dumps(1))")
    assert [outcome.text for outcome in run_parts([imports], FOR_EVER, Path())] == ["1"]


def test_without_a_gpu_it_says_so_and_starts_nothing(capsys):
    with pytest.raises(SystemExit):
        gpu_check.main([])
    assert "--device cpu" in capsys.readouterr().err and not Path("gpu-check").exists()
