"""Seeded sampling from both libraries' models, and ensembles of OpenNMT-py runs."""

import pytest
import torch

import harness
from harness.config.decoding import Decoding
from harness.language_models.sampler import Sampler
from harness.runs.run import Run
from tests.tiny_models import FEW

LINES = [
    "Gadormir Vepelri was the lawyer of Jotam, and fixed the bridge.",
    "Karwyn Peldorri was the lawyer of Gaimve, and needed the car.",
    "About 227 people saw the small shop near Mirel.",
]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0, 0.1, 0.6, 0.3]),
        ({"temperature": 0.5}, [0, 1 / 46, 36 / 46, 9 / 46]),
        ({"top_k": 2}, [0, 0, 2 / 3, 1 / 3]),
        ({"top_k": 99}, [0, 0.1, 0.6, 0.3]),
        ({"top_p": 0.62}, [0, 0, 2 / 3, 1 / 3]),
        ({"top_k": 2, "top_p": 0.62}, [0, 0, 1, 0]),
    ],
)
def test_tokens_are_drawn_as_often_as_they_should_be(settings, expected):
    sampler = Sampler(range(3000), Decoding(sample=True, **settings))
    drawn = sampler.draw(torch.tensor([[0, 0.1, 0.6, 0.3]]).log().expand(3000, 4), range(3000))
    shares = (drawn[:, 0].bincount(minlength=4) / 3000).tolist()
    assert shares == pytest.approx(expected, abs=0.025)
    assert [share > 0 for share in shares] == [share > 0 for share in expected]


def candidates(run, lines, **decode):
    settings = {f"decode.{key}": value for key, value in ({"max_length": 24} | decode).items()}
    return [line.candidates for line in harness.rewrite(run, lines, settings)]


def texts(found):
    return [sorted(candidate.text for candidate in own) for own in found]


@pytest.mark.parametrize("engine", ["demo", "fine_tune"])
def test_samples_follow_the_seed_and_not_the_batch(models, engine, request):
    run, lines = request.getfixturevalue(engine), LINES
    if engine == "fine_tune":
        run, lines = run(), [example.source for example in FEW[:3]]
    settings = {"sample": True, "n_best": 6, "temperature": 2}
    first = texts(candidates(run, lines, **settings))
    assert any(len(set(own)) > 2 for own in first)
    assert texts(candidates(run, lines[:0:-1], **settings, batch_size=1)) == first[:0:-1]
    assert texts(candidates(run, lines, **settings, seed=2)) != first

    greedy = candidates(run, lines, beam_size=1, decoder="stock")
    narrow = candidates(run, lines, sample=True, top_k=1, temperature=3)
    assert texts(narrow) == texts(greedy)
    assert [c.score for (c,) in narrow] == pytest.approx([c.score for (c,) in greedy], abs=1e-3)


def test_a_sample_repeats_no_blocked_ngram(demo):
    settings = {"sample": True, "top_k": 1, "max_length": 30}
    (free,), (blocked,) = (
        texts(candidates(demo, LINES[:1], **settings, block_ngram_repeat=size))[0]
        for size in (0, 1)
    )
    assert free.split().count("the") > 1 >= blocked.split().count("the")


def test_an_ensemble_averages_runs_that_share_a_vocabulary(demo, tiny):
    other = tiny()
    alone = candidates(demo, LINES, decoder="stock")
    with_itself = candidates(demo, LINES, ensemble=[demo.run_dir.name])
    mixed = candidates(demo, LINES, ensemble=other.run_dir.name)
    scores = [[own[0].score for own in found] for found in (alone, with_itself, mixed)]
    assert texts(with_itself) == texts(alone) and scores[1] == pytest.approx(scores[0], abs=1e-4)
    # An untrained partner makes the model less sure, and either may be named first.
    assert all(together < own - 0.1 for own, _, together in zip(*scores, strict=True))
    swapped = candidates(other, LINES, ensemble=[demo.run_dir.name], beam_size=1)
    assert texts(swapped) == texts(
        candidates(demo, LINES, ensemble=[other.run_dir.name], beam_size=1)
    )


def test_an_ensemble_is_evaluated_recorded_and_checked(cli, demo, tiny, fine_tune):
    own, key = tiny(name="member").run_dir, f"decode.ensemble=[{demo.run_dir.name}]"
    given = ["evaluate", own, "--test-set", "test", "--name", "both", key, "decode.sample=true"]
    together = cli(*given, "decode.top_k=2", "--json").json["metrics"]["bleu"]
    assert together > Run(own).results.metrics["demo_test"]["bleu"] + 10
    assert f"in an ensemble with {demo.run_dir.name}" in Run(own).decoding_note("both")
    assert "attorney" in harness.load(own, evaluation="both").rewrite(LINES)[0]
    assert "cannot be exported" in cli("export", own, "-o", "m", "--evaluation", "both").refusal
    assert "finished runs" in cli("run", "lstm_baseline", key, "--profile", "demo").refusal
    with pytest.raises(harness.UserError, match="another vocabulary"):
        harness.load(demo, {"decode.ensemble": fine_tune().run_dir.name})
    with pytest.raises(harness.UserError, match="only runs of OpenNMT-py"):
        harness.load(fine_tune(), {"decode.ensemble": demo.run_dir.name})
