"""Validating by the SARI or BLEU of decoded text, and the sample outputs of each validation."""

import pytest

import harness
from harness.runs.run import Run
from harness.systems.training.loop import State
from harness.systems.training.outputs import ValidationLine, ValidationSet
from harness.text.masking import Mention

GREEDY = {"decode.beam_size": 1, "decode.decoder": "stock"}


def logged_outputs(run):
    lines = (run.folder / "logs" / "samples.log").read_text("utf-8").splitlines()
    return [
        line.removeprefix("  output:").strip() for line in lines if line.startswith("  output:")
    ]


def test_every_validation_logs_three_outputs(demo):
    run = Run(demo.run_dir)
    outputs = logged_outputs(run)
    assert len(outputs) == 3 * len(run.history.validation)
    assert "sari" not in (run.folder / "history.json").read_text()
    sources = (run.folder / "logs" / "samples.log").read_text("utf-8").split("  source:")[1:4]
    model = harness.load(demo, GREEDY)
    (best,) = run.provenance.training.checkpoints["best"].steps
    at = 3 * [point.step for point in run.history.validation].index(best)
    assert outputs[at : at + 3] == model.rewrite(s.splitlines()[0].strip() for s in sources)


def test_sari_picks_the_checkpoint_and_is_what_an_evaluation_gives(demo, runs_dir, in_process):
    # At this rate the trained model gets worse, so the checkpoints differ.
    settings = {"train.start_from": demo.run_dir.name, "train.steps": 6, "train.validate_every": 2}
    settings |= {"train.criterion": "sari", "onmt.learning_rate": 0.02, "name": "by_sari"}
    settings |= GREEDY | {"evaluations": ["valid", "test"], "score.metrics": "sari,bleu"}
    run = Run(harness.run("lstm_baseline", settings, profile="demo", runs_dir=runs_dir).run_dir)
    best = max(run.history.validation, key=lambda point: (point.sari, -point.perplexity))
    assert len({point.sari for point in run.history.validation}) > 1
    assert run.provenance.training.checkpoints["best"].steps == [best.step]
    assert run.results.metrics["demo_valid"] == pytest.approx(
        {"sari": best.sari, "bleu": best.bleu}
    )


def test_a_pretrained_model_validates_by_bleu_and_trains_as_it_would_without(fine_tune):
    plain, scored = (Run(fine_tune(**own).run_dir) for own in ({}, {"train__criterion": "bleu"}))
    last = [run.provenance.training.checkpoints["last"] for run in (plain, scored)]
    assert last[0] == last[1]
    best = max(scored.history.validation, key=lambda point: (point.bleu, -point.perplexity))
    assert scored.provenance.training.checkpoints["best"].steps == [best.step]
    assert len(logged_outputs(scored)) == 3 * 4


def test_the_highest_score_is_best_and_perplexity_breaks_a_tie():
    scores = enumerate([(0, 9), (0, 8), (30, 7), (20, 2)], 1)
    state = State(validation=[{"step": n, "bleu": b, "perplexity": p} for n, (b, p) in scores])
    assert state.steps_best_first("bleu") == [3, 4, 2, 1]


@pytest.mark.parametrize(
    "output",
    [
        "",
        "The old",
        "The doctor found the old the old the old the old boat.",
        "A farmer sold some big mill in a small town.",
    ],
    ids=["empty", "cut", "looping", "unrelated"],
)
def test_sari_does_not_pick_a_checkpoint_that_cannot_copy_yet(output):
    source, reference = "The doctor found the old boat near the river.", "The doctor found a boat."
    line = ValidationLine(source, [], [], (reference,))
    validation = ValidationSet(lines=[line], language="en", controls_as_text=False, max_subwords=50)
    young, copying = validation.score([output]), validation.score([source])
    assert young["sari"] > copying["sari"]
    points = [young | {"perplexity": 90}, copying | {"perplexity": 5}, young | {"perplexity": 40}]
    state = State(validation=[point | {"step": n} for n, point in enumerate(points, 1)])
    assert state.steps_best_first("sari") == [2, 3, 1]


def test_a_line_that_is_too_long_or_gains_a_name_stays_unchanged():
    sources = ["Ann sings well", "one two three four five", "it rains"]
    mentions = [[Mention(0, 3, "NAME")], [], []]
    lines = [ValidationLine(s, m, [], ("x",)) for s, m in zip(sources, mentions, strict=True)]
    validation = ValidationSet(lines=lines, language="en", controls_as_text=False, max_subwords=4)
    outputs = validation.rewrite(None, lambda batch, _: [["NAME@1", "left"] for _ in batch])
    assert outputs == ["Ann left", *sources[1:]]
