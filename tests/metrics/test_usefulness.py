import re

import pytest

import harness
from harness.config.guard import Guard
from harness.guard import fluency, logic
from harness.guard.checker import RewriteChecker
from harness.metrics import neural
from harness.rewriting.guard import CandidateGuard
from harness.support.huggingface import Hub
from harness.systems.generation import Candidate, Request
from harness.text.edits import edits
from tests.support import write

PLAIN = "Some people did not use the old bridge in Oslo, which is about 90 metres long."
RICH = PLAIN.replace("about", "approximately")
FAULTS = [
    (RICH, None),
    (PLAIN, "unmoved"),
    ("", "unmoved"),
    (PLAIN.replace("people", "folk"), "unmoved"),
    (RICH.replace("Oslo", "Stavanger"), "invented_entity"),
    (RICH.replace("Oslo", "the capital"), "lost_entity"),
    (RICH.replace("90", "91"), "invented_entity"),
    (RICH.replace("did not", "did really"), "logic"),
    (RICH.replace("Some", "Many"), "logic"),
    (RICH.replace("use", "use use"), "loop"),
    (RICH.replace("old", "approximately old"), "doubled_word"),
    (RICH.replace("use", "utilizinging"), "non_word"),
    (RICH.replace("bridge", "hospital"), "meaning"),
    (RICH.replace("the old", "old the"), "fluency"),
]


def test_each_kind_of_damage_fails_its_own_check(judges):
    checker = RewriteChecker(Guard(version=1), "en", "embellish")
    assert checker.faults([(PLAIN, output) for output, _ in FAULTS]) == [f for _, f in FAULTS]


def test_entailment_sees_one_wrong_word_that_the_embeddings_miss(judges):
    pairs = [(PLAIN, RICH), (PLAIN, RICH.replace("long", "wide"))]
    lenient = Guard(version=1, min_meaning=0.9, max_surprise=9)
    strict = lenient.model_copy(update={"min_entailment": 0.9})
    assert RewriteChecker(lenient, "en", "embellish").faults(pairs) == [None, None]
    assert RewriteChecker(strict, "en", "embellish").faults(pairs) == [None, "entailment"]


def test_the_direction_decides_which_way_is_useful(judges):
    checker = RewriteChecker(Guard(version=1), "en", "simplify")
    assert checker.faults([(RICH, PLAIN), (PLAIN, RICH)]) == [None, "unmoved"]


def test_a_guard_can_forbid_added_and_lost_words():
    strict = RewriteChecker(Guard(version=1, max_insertions=0, max_words_lost=0), "en", "embellish")
    outputs = [RICH, RICH.replace("old", "old wooden"), RICH.replace("old bridge", "one")]
    assert [strict.broken_rule(PLAIN, o) for o in outputs] == [None, "insertion", "words_lost"]


@pytest.mark.parametrize(
    ("source", "output", "language", "flips"),
    [
        ("He didn't go.", "He did not go.", "en", False),
        ("He didn’t go.", "He did go.", "en", True),
        ("It has a lot of rooms.", "It has numerous rooms.", "en", False),
        ("It has two rooms.", "It has three rooms.", "en", True),
        ("Он не пришёл.", "Он пришёл.", "ru", True),
        ("Пришли только дети.", "Пришли лишь дети.", "ru", False),
    ],
)
def test_negations_and_quantifiers(source, output, language, flips):
    assert logic.flips(source, output, language) == flips


def test_inference_passes_a_bold_rewrite_and_stops_a_timid_wrong_one(nli_model, judges):
    source = "The bridge was built in 1901. It is very old. Trains still go over it."
    bold = "Although it dates from 1901 and is very old, the bridge still carries trains."
    wrong = "The bridge was demolished in 1901. It is very old. Trains still go over it."
    shorter = "The bridge, constructed in 1901, is very old."
    guard = Guard(min_shift=0, max_surprise=9)
    checker = RewriteChecker(guard, "en", "embellish")
    faults = checker.faults([(source, output) for output in (bold, wrong, shorter)])
    assert faults == [None, "faithfulness", "coverage"]
    assert checker.load().keys() == {"language_model", "faithfulness_model"}


def test_the_fluency_check_allows_more_for_each_changed_word(judges):
    pairs = [(PLAIN, RICH.replace("the old", "old the"))]
    for allowance, fault in ((0.1, "fluency"), (20, None)):
        guard = Guard(version=1, min_meaning=None, surprise_per_word=allowance)
        assert RewriteChecker(guard, "en", "embellish").faults(pairs) == [fault]


def test_a_simplifier_may_be_allowed_to_drop_a_name_but_never_to_invent_one():
    guard = Guard(
        version=1, min_meaning=None, max_surprise=None, skip_rules=["lost_entity", "logic"]
    )
    checker = RewriteChecker(guard, "ru", "simplify")
    source = "Некоторые путешественники останавливались в Твери по дороге в Москву."
    pairs = [(source, f"Люди ехали в {city}.") for city in ("Москву", "Казань")]
    assert checker.faults(pairs) == [None, "invented_entity"] and not checker.load()


def test_the_rise_in_loss_is_that_of_the_whole_texts(judges):
    import torch

    model = fluency.LanguageModel(Guard(version=1).language_model_for("en"), Hub(offline=True))
    tokeniser, reader = model.load()

    def loss(text):
        encoded = tokeniser(text, split_special_tokens=True).input_ids
        ids = torch.tensor([[tokeniser.eos_token_id, *encoded]])
        with torch.no_grad():
            return float(reader(ids, labels=ids).loss) * len(encoded)

    pairs = [(PLAIN, RICH), ("A cat", "A cat sat."), ("<|endoftext|>", "A cat"), ("A", "A")]
    expected = [loss(output) - loss(source) for source, output in pairs]
    assert fluency.loss_rises(pairs, model) == pytest.approx(expected, abs=2e-3)


def test_a_verdict_at_the_threshold_is_that_of_full_precision(monkeypatch, judges):
    monkeypatch.setattr(neural, "quickest_precision", lambda: "bfloat16")
    model = fluency.LanguageModel(Guard(version=1).language_model_for("en"))
    (rise,) = fluency.loss_rises([(PLAIN, RICH)], model)
    for limit, fault in ((rise + 1e-3, None), (rise - 1e-3, "fluency")):
        checker = RewriteChecker(
            Guard(version=1, min_meaning=None, max_surprise=limit), "en", "embellish"
        )
        assert checker.faults([(PLAIN, RICH)]) == [fault]


def test_the_guard_takes_the_first_sound_candidate_or_none(judges):
    junk = [Candidate(output) for output, fault in FAULTS if fault]
    sound, other = Candidate(RICH), Candidate(RICH.replace("Some", "Several"))
    candidates = [[*junk, Candidate(RICH, None, "cut_short"), sound, other], junk]
    guard = CandidateGuard(RewriteChecker(Guard(version=1), "en", "embellish"))
    assert [v.passed for v in guard([Request(PLAIN)] * 2, candidates)] == [sound, None]


def test_the_guard_shows_which_check_it_is_at(progress_lines, judges):
    guard = CandidateGuard(RewriteChecker(Guard(version=1), "en", "embellish"))
    guard([Request(PLAIN)] * 2, [[Candidate(RICH)], [Candidate(PLAIN)]])
    assert all(line.startswith("guard 1/2") for line in progress_lines)
    assert any("meaning 1/1" in line for line in progress_lines)
    assert any("fluency 0/1  batch 1/1" in line for line in progress_lines)


def test_useful_rewrites_has_one_bar_for_the_system_and_its_baselines(progress_lines, judges):
    harness.score([RICH], [PLAIN], metrics="useful_rewrites", direction="embellish")
    counts = [re.match(r"useful_rewrites (\d)/4", line)[1] for line in progress_lines]
    assert counts == sorted(counts) and counts[-1] == "4"


def test_edits_go_by_words():
    assert edits("It is big. It is very very old.", "It is big, and is ancient.") == {
        ("it", "and"),
        ("very very old", "ancient"),
    }


def test_useful_rewrites_never_stands_alone(cli, judges):
    sources = [PLAIN, PLAIN.replace("90", "80"), "Sea snakes live mainly in the ocean.", "He ran."]
    outputs = [RICH, RICH.replace("90", "80"), sources[2].replace("mainly", "primarily"), "He ran."]
    asked = {"metrics": "useful_rewrites", "direction": "embellish"}
    scores = harness.score(outputs, sources, [[*outputs[:1], *sources[1:]]], **asked)
    assert scores.metrics.keys() == {"useful_rewrites", "commonest_edit", "sari_add"}
    assert (scores.metrics["useful_rewrites"], scores.metrics["commonest_edit"]) == (3 / 4, 2 / 3)
    assert scores.baselines["copy the input"]["useful_rewrites"] == 0
    assert "a fixed opening word" in scores.baselines
    assert scores.baselines["human references"] == {
        "useful_rewrites": 1 / 4,
        "commonest_edit": 1,
        "sari_add": None,
    }

    files = [write("out", *outputs), "--source", write("src", *sources), "--refs", "out"]
    table = cli("compare", *files, "--metrics", "useful_rewrites", "--direction", "embellish").out
    assert "0.750" in table and "–" in next(row for row in table.split("\n") if "human" in row)
    lost = harness.score(outputs, sources, metrics="useful_rewrites")
    assert lost.unavailable["useful_rewrites"] == "needs --direction"
