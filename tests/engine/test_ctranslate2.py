import shutil

import pytest

from harness.config.schema import Decoding
from harness.engines.choosing import loader_for
from harness.runs.saved import open_model
from tests.support import ROOT


@pytest.fixture
def decode():
    """Decodes with a small stored Transformer, whose weak outputs vary in length."""
    folder = shutil.copytree(ROOT / "tests/stored/release_2bd41ac/exported", "model")
    system = open_model(folder, None, None, offline=True).system
    loader = loader_for(system.experiment, system.folders)
    rows = next(
        (ROOT / "tests/stored/release_2bd41ac/runs").glob("controlled-*/outputs/own_test.txt")
    )
    words = [
        line.replace(".", "").replace(",", "").split()[:8] for line in rows.read_text().splitlines()
    ]
    lines = [["<NbChars_1.2>", *loader.segmenter().segment(line)] for line in words]
    return lambda **settings: loader.decoder("best", Decoding(max_length=60, **settings))(lines)


def test_it_gives_opennmts_outputs_and_log_probabilities(decode):
    ours, stock = (decode(decoder=name, beam_size=1) for name in ("ctranslate2", "stock"))
    for (found,), (wanted,) in zip(ours, stock, strict=True):
        assert found[:2] == wanted[:2]
        assert found.log_probability == pytest.approx(wanted.log_probability, rel=0.01, abs=0.01)


def test_the_length_penalty_decides_the_order(decode):
    plain, by_length = (decode(n_best=5, length_penalty=name) for name in ("none", "avg"))
    for beam in plain:
        assert beam == sorted(beam, key=lambda one: -one.log_probability)
    for beam in by_length:
        assert beam == sorted(beam, key=lambda one: -one.log_probability / (len(one.pieces) + 2))
    assert plain != by_length
