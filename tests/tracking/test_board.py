import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer

from harness.runs.run import Run
from harness.support.files import read_json
from harness.systems.training.loop import Loop
from harness.tracking.board import Board
from harness.tracking.snapshots import WatchedRun, find_watched
from tests.support import AWKWARD_PIECES, HOSTILE, heed_ctrl_c, wait_until


def read_board():
    return EventMultiplexer().AddRunsFromDirectory("board").Reload()


def test_a_real_server_shows_a_sweep_of_the_first_release(first_release):
    command = [sys.executable, "-m", "harness", "watch", "beams", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c
    ) as process:
        try:
            address = re.search(r"http://127.0.0.1:\d+", process.stdout.readline())[0]
            session = requests.Session()
            session.trust_env = False

            def groups():
                asked = {"allowedStatuses": ["STATUS_UNKNOWN"], "startIndex": 0, "sliceSize": 9}
                found = session.post(f"{address}/data/plugin/hparams/session_groups", json=asked)
                return {group["name"]: group for group in found.json().get("sessionGroups", [])}

            def scores():
                return {
                    (name, value["name"]["tag"]): value["value"]
                    for name, group in groups().items()
                    for value in group.get("metricValues", [])
                }

            names = ["decode.beam_size=1", "decode.beam_size=2"]
            wait_until(lambda: all((name, "scores/own_test/sari") in scores() for name in names))
            assert sorted(session.get(f"{address}/data/runs").json()) == names
            for size, run in enumerate(find_watched(["beams"], Path("runs")), 1):
                assert groups()[names[size - 1]]["hparams"] == {"decode.beam_size": size}
                sari = Run(run.folder).results.metrics["own_test"]["sari"]
                assert scores()[names[size - 1], "scores/own_test/sari"] == pytest.approx(sari)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_each_point_stands_once_though_the_training_goes_back(replay):
    board, runs = Board(Path("board")), find_watched(["lstm"], Path("runs"))
    board.update(runs)
    assert list(read_board().Runs()) == [replay.folder.name]
    for last, shown in [(2, 3), (0, 3), (3, 4)]:
        replay.train_until(replay.steps[last])
        board.update(runs)
        points = read_board().Scalars(replay.folder.name, "training/loss")
        assert [point.step for point in points] == replay.steps[:shown]
    replay.finish()
    board.update(runs)
    board.update(runs)
    events = read_board().GetAccumulator(replay.folder.name)
    for phase, points in replay.history.items():
        expected = [point["perplexity"] for point in points]
        assert [p.value for p in events.Scalars(f"{phase}/perplexity")] == pytest.approx(expected)
    assert len(events.Scalars("scores/own_test/sari")) == 1


def test_all_runs_stand_once_and_a_damaged_one_hides_no_other(first_release, caplog):
    Path("runs/controlled-demo-497f3691/metrics.json").write_text("{")
    Board(Path("board")).update(find_watched([], Path("runs")))
    in_the_sweep = {f"beams-demo/decode.beam_size={size}" for size in (1, 2)}
    assert set(read_board().Runs()) == {*in_the_sweep, "lstm-demo-419edb1d"}
    assert "controlled-demo-497f3691 is left out" in caplog.text


def test_any_label_gives_each_run_a_folder_of_its_own(first_release):
    folders, rng = sorted(Path("runs").glob("*-demo-*")), random.Random(0)
    pieces = [piece for piece in AWKWARD_PIECES if piece.isprintable()]
    drawn = ["".join(rng.choices(pieces, k=9)) for _ in range(3)]
    for number, label in enumerate(["..", "../up", "[0.1]*", "я" * 300, *HOSTILE, *drawn]):
        runs = [WatchedRun(folder, "sweep", {"variant": label}) for folder in folders[:2]]
        Board(Path("board", str(number))).update(runs)
        assert len(list(Path("board", str(number)).glob("*/events*"))) == 2


def test_an_unknown_name_is_refused(first_release, cli):
    assert "Did you mean 'beams'?" in cli("watch", "beans").refusal


def test_a_training_stores_its_history_as_it_goes(tiny, monkeypatch):
    seen, save = [], Loop._save

    def save_and_look(loop):
        save(loop)
        history = read_json(loop._work_dir / "history.json")
        seen.append([point["step"] for point in history["validation"]])

    monkeypatch.setattr(Loop, "_save", save_and_look)
    tiny(name="watched", seed=71)
    assert seen == [[6], [6, 12]]
