"""Our beam search on a made-up model, which mostly copies and reads only from its cache."""

import math
import random
from itertools import product

import pytest
import torch

from harness.config.decoding import Decoding
from harness.language_models.drafts import Alignment, follow
from harness.systems.decoding.beam_search import BeamSearch, Prediction
from harness.systems.decoding.rules import CTranslate2Rules, OpenNmtRules
from harness.systems.pretrained.fast.output_layer import OutputLayer

START, END, WORDS = 0, 1, range(2, 14)


def predict(source, ids, doubt):
    rng = random.Random(f"{source} {ids}")
    logits = {token: rng.gauss(0, doubt) for token in (END, *WORDS)}
    logits[[*source, END][min(len(ids) - 1, len(source))]] += 5
    total = math.log(sum(map(math.exp, logits.values())))
    ranked = sorted(logits, key=logits.get, reverse=True)
    return Prediction(ranked, [logits[token] - total for token in ranked])


def search(source, runs, doubt=2.0, rules=CTranslate2Rules, **settings):
    """Gives the best outputs, and how many tokens each pass read."""
    decoding = Decoding(**settings)
    found = BeamSearch(source, decoding.max_length, rules(decoding, (START,), END))
    cache, passes = {}, []
    while not found.is_done:
        continuations = found.ask(runs)
        for tokens, slots in continuations:
            cache |= dict(zip(slots[-len(tokens) :], tokens, strict=True))
        passes.append(sum(len(tokens) for tokens, _ in continuations))
        assert all(len(slots) <= decoding.max_length for _, slots in continuations)
        found.tell(
            [
                predict(source, tuple(cache[slot] for slot in slots[: end + 1]), doubt)
                for end in range(len(slots) - len(tokens), len(slots))
            ]
            for tokens, slots in continuations
        )
    return found.best(), passes


def sources(count):
    rng = random.Random(1)
    return [rng.choices(WORDS, k=rng.randint(1, 14)) for _ in range(count)]


@pytest.mark.parametrize("runs", [0, 0.5, 3])
def test_a_beam_of_one_gives_the_greedy_output(runs):
    edited = 0
    for source in sources(40):
        ids, total = (START,), 0
        while ids[-1] != END and len(ids) <= 10:
            (token, *_), (score, *_) = predict(source, ids, 2.0)
            ids, total = (*ids, token), total + score
        assert search(source, runs, beam_size=1, max_length=10)[0] == [(total, ids)]
        edited += ids[1:-1] != tuple(source[: len(ids) - 2])
    assert edited > 15


@pytest.mark.parametrize(
    "settings", [{"n_best": 3}, {"beam_margin": 2}, {"beam_margin": None}, {"max_length": 5}]
)
def test_drafts_never_change_what_a_beam_finds(settings):
    for source in sources(25):
        plain, *drafted = (search(source, runs, beam_size=3, **settings)[0] for runs in (0, 1, 4))
        assert drafted == [plain, plain]


def test_a_margin_saves_work_and_leaves_runners_up_alone():
    def work(**settings):
        found = [search(source, 0, doubt=1.0, **settings) for source in sources(20)]
        return [best for best, _ in found], sum(sum(passes) for _, passes in found)

    (narrow, little), (whole, much) = work(beam_margin=3), work(beam_margin=None)
    assert little < 0.7 * much and sum(map(list.__eq__, narrow, whole)) >= 19
    assert work(n_best=2, beam_margin=1) == work(n_best=2, beam_margin=None)


class UnprunedRules(OpenNmtRules):
    allows_exact_pruning = False


@pytest.mark.parametrize("length_penalty", ["avg", "wu", "none"])
def test_exact_pruning_never_changes_the_output(length_penalty, monkeypatch):
    floors, start = [], BeamSearch._start

    def recording(self, floor):
        floors.append(floor)
        start(self, floor)

    monkeypatch.setattr(BeamSearch, "_start", recording)
    searches_needed = set()
    for doubt, source in product((0.5, 2.0, 5.0), sources(60)):
        settings = {"beam_size": 2, "max_length": 20, "length_penalty": length_penalty}
        unpruned, _ = search(source, 0, doubt, UnprunedRules, **settings)
        floors.clear()
        assert search(source, 0, doubt, OpenNmtRules, **settings)[0] == unpruned
        searches_needed.add(len(floors))
    assert searches_needed == {1, 2, 3}


def test_exact_pruning_saves_work_on_a_model_that_copies():
    pruned, unpruned = (
        sum(sum(search(source, 0, 0.5, rules)[1]) for source in sources(20))
        for rules in (OpenNmtRules, UnprunedRules)
    )
    assert pruned < 0.5 * unpruned


def test_a_copy_takes_a_single_pass():
    source = [*WORDS, *WORDS]
    ((_, ids),), passes = search(source, runs=4, doubt=0, beam_size=1)
    assert ids == (START, *source, END) and passes == [len(source) + 1]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("the old", "man"),
        ("the aged", "man"),
        ("the very old", "man"),
        ("the man", "saw"),
        ("the old man saw the", "sea"),
        ("the old man watched the", "sea"),
        ("saw the", "sea"),
    ],
)
def test_the_place_in_the_input_is_found_again_after_an_edit(output, expected):
    source, words, alignment = "the old man saw the sea".split(), output.split(), Alignment()
    for length in range(1, len(words) + 1):
        alignment = follow(alignment, source, words[:length])
    assert source[alignment.place] == expected


@pytest.mark.parametrize("size", [20, 5003])
def test_screening_in_int8_finds_the_tokens_of_fp32(size):
    """As in T5, one feature is huge and has almost the same weight for every token."""
    torch.manual_seed(0)
    weight, bias, rows = torch.randn(size, 64), torch.randn(size), torch.randn(70, 64)
    weight[:, 0], rows[:, 0] = 3 + weight[:, 0] / 100, rows[:, 0] + 100
    rows[0, 1:] = weight[-1, 1:]
    logits = rows @ weight.T + bias
    banned = logits[1].argmax().item()
    logits[:, banned] = -torch.inf
    scores, tokens = logits.log_softmax(dim=1).topk(6)
    found = OutputLayer(weight, bias, [banned])(rows, 6)
    assert [one.tokens for one in found] == tokens.tolist()
    assert found[0].tokens[0] == size - 1
    ours = torch.tensor([one.log_probabilities for one in found])
    torch.testing.assert_close(ours, scores, atol=0.01, rtol=0)
