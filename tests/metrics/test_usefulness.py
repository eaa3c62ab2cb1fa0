import pytest

import harness
from harness.config.guard import Guard
from harness.inference.guard import first_sound
from harness.metrics import fluency, logic
from harness.metrics.rewrite_checks import RewriteChecker
from harness.text.edits import edits
from tests.support import write

pytestmark = pytest.mark.usefixtures("judges")

PLAIN = "Some people did not use the old bridge in Oslo, which is about 90 metres long."
RICH = PLAIN.replace("about", "approximately")
FAULTS = [
    (RICH, None),
    (PLAIN, "unmoved"),
    ("", "unmoved"),
    (PLAIN.replace("people", "folk"), "unmoved"),
    (RICH.replace("Oslo", "Stavanger"), "entity"),
    (RICH.replace("90", "91"), "entity"),
    (RICH.replace("did not", "did really"), "logic"),
    (RICH.replace("Some", "Many"), "logic"),
    (RICH.replace("use", "use use"), "repetition"),
    (RICH.replace("old", "approximately old"), "repetition"),
    (RICH.replace("use", "utilizinging"), "non_word"),
    (RICH.replace("bridge", "hospital"), "meaning"),
    (RICH.replace("the old", "old the"), "fluency"),
]


def test_each_kind_of_damage_fails_its_own_check():
    checker = RewriteChecker(Guard(), "en", "embellish")
    assert checker.faults([(PLAIN, output) for output, _ in FAULTS]) == [f for _, f in FAULTS]


def test_entailment_sees_one_wrong_word_that_the_embeddings_miss():
    pairs = [(PLAIN, RICH), (PLAIN, RICH.replace("long", "wide"))]
    lenient = Guard(min_meaning=0.9, max_surprise=9)
    strict = lenient.model_copy(update={"min_entailment": 0.9})
    assert RewriteChecker(lenient, "en", "embellish").faults(pairs) == [None, None]
    assert RewriteChecker(strict, "en", "embellish").faults(pairs) == [None, "entailment"]


def test_the_direction_decides_which_way_is_useful():
    checker = RewriteChecker(Guard(), "en", "simplify")
    assert checker.faults([(RICH, PLAIN), (PLAIN, RICH)]) == [None, "unmoved"]


def test_a_guard_can_forbid_added_and_lost_words():
    strict = RewriteChecker(Guard(max_insertions=0, max_words_lost=0), "en", "embellish")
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


def test_a_texts_surprise_does_not_depend_on_its_batch():
    model, texts = Guard().language_model_for("en"), ["A cat.", PLAIN, "<|endoftext|>"]
    together = fluency._read(texts, model, offline=True)
    alone = {text: fluency._read([text], model, offline=True)[text] for text in texts}
    assert together == pytest.approx(alone, abs=1e-3)


def test_the_guard_takes_the_first_sound_candidate_or_none():
    junk = [output for output, fault in FAULTS if fault]
    other = RICH.replace("Some", "Several")
    candidates = [[*junk, RICH, other], junk, []]
    chosen = first_sound(RewriteChecker(Guard(), "en", "embellish"), [PLAIN] * 3, candidates)
    assert chosen == [RICH, None, None]


def test_edits_go_by_words():
    assert edits("It is big. It is very very old.", "It is big, and is ancient.") == {
        ("it", "and"),
        ("very very old", "ancient"),
    }


def test_useful_rewrites_never_stands_alone(cli):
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
