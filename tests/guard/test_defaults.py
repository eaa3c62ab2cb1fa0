"""What the guard does when no key is set."""

import random
import re

import pytest

from harness.config.guard import Guard
from harness.experiments.loading import load_experiment
from harness.guard.checker import RewriteChecker
from harness.guard.colour import without_added_colour
from harness.guard.faults import FAULTS
from harness.support.errors import UserError

DOSE = "Take 2 tablets every 8 hours."
GOAT = "Goat runs away from the sound of a car."
NOTICE = "Add an appropriate copyright notice to the documentation."
APPLES = "Mara purchased a considerable quantity of apples."
CODE = "Execute X1 to initialise the repository, as described in X2."


def rule_broken(source, output, language="en", direction="simplify"):
    """Damage is named whichever way it moves the grade level."""
    guard = Guard().model_copy(update={"min_shift": -99})
    return RewriteChecker(guard, language, direction).broken_rule(source, output)


@pytest.mark.parametrize("direction", ["simplify", "embellish"])
@pytest.mark.parametrize(
    ("source", "output", "fault"),
    [
        (DOSE, "Take 8 tablets every 2 hours.", "swapped_number"),
        (DOSE, "Take eight pills every two hours.", "swapped_number"),
        (DOSE, "Take 3 tablets every 8 hours.", "invented_entity"),
        (DOSE, "Every 8 hours, take two pills.", None),
        ("It rose from 5% to 10%.", "It went from 10% to 5%.", "swapped_number"),
        ("It opened on 23 October 2007.", "It opened on October 23, 2007.", None),
        (APPLES, "Maria bought a lot of apples.", "altered_name"),
        ("She thanked Mara.", "She praised Maria.", "altered_name"),
        ("She thanked Mara.", "She praised Susan.", "invented_entity"),
        (APPLES, "Mara bought a lot of apples.", None),
        ("Tourism is common here.", "Tourists often come here.", None),
        ("Residents must pay.", "Resident families must pay.", None),
        ('Greedy Anansi said, "Come in!"', 'Avaricious Anansi declared, "Enter!"', None),
        ("He left the United States.", "He left the U.S.", None),
        ("The drug isn't safe for children.", "The drug is safe for kids.", "negation"),
        ("The drug is safe for children.", "The drug is not safe for kids.", "negation"),
        ("Dogs are not allowed.", "Dogs are banned.", None),
        (GOAT, "Goat runs away. the sound of a car, …", "fragment"),
        (GOAT, "Goat flees from the noise of the", "fragment"),
        ("It costs approx. ten pounds, and", "It is approx. ten pounds, and", None),
        ("What are you doing?", "I am rewriting your sentence.", "reply"),
        (NOTICE, "Sure! Add a copyright notice to the docs.", "reply"),
        (NOTICE, "Here is a simpler sentence: add a copyright notice.", "reply"),
        (NOTICE, "Add a copyright notice to the docs.", None),
        (CODE, "X1 sets up the repository. See X2.", None),
        (CODE, "Run X1 to set up the repository.", "placeholder"),
    ],
)
def test_the_rules_in_english(source, output, fault, direction):
    assert rule_broken(source, output, "en", direction) == fault
    assert fault is None or fault in FAULTS


@pytest.mark.parametrize(
    ("source", "output", "fault"),
    [
        ("Пейте 2 таблетки каждые 8 часов.", "Пейте 8 таблеток каждые 2 часа.", "swapped_number"),
        ("Мара приобрела яблоки.", "Мария купила яблоки.", "altered_name"),
        ("Яблоки куплены Марией и Юрием.", "Мария и Юрий купили яблоки.", None),
        ("Соловьёв приобрёл яблоки.", "Соловьев купил яблоки.", None),
        ("Препарат не подходит детям.", "Препарат подходит детям.", "negation"),
    ],
)
def test_the_rules_in_russian(source, output, fault):
    assert rule_broken(source, output, "ru") == fault


def test_only_a_simplification_may_lose_a_name():
    pair = ("He travelled to the coast with Anna.", "He went to the coast.")
    assert rule_broken(*pair) is None
    assert rule_broken(*pair, direction="embellish") == "lost_entity"
    keeping = RewriteChecker(Guard(skip_rules=[]), "en", "simplify")
    assert keeping.broken_rule(*pair) == "lost_entity"


@pytest.mark.parametrize(
    ("output", "plain"),
    [
        ("Slowly and carefully, he climbed the tree.", "He climbed the tree."),
        ("He eagerly climbed the towering, leafy tree.", "He climbed the tree."),
        ("He climbed the tree swiftly.", "He climbed the tree."),
        ("He illegally climbed the tree.", None),
        ("He climbed the tree, which was beautiful.", None),
        ("He climbed the warm tree.", None),
    ],
)
def test_only_added_manner_and_colour_are_set_aside(output, plain):
    assert without_added_colour("He climbed the warm tree.", output) == (plain or output)


def test_any_text_gets_a_known_verdict_and_a_copy_breaks_no_other_rule():
    draw = random.Random(1)
    words = 'Mara Maria 2 8 two not не Мара X1 U.S. " « : . ? , … gently warm and ² ٣ İ _'.split()
    for _ in range(300):
        source, output = (" ".join(draw.choices(words, k=draw.randint(1, 9))) for _ in range(2))
        language = draw.choice(["en", "ru"])
        assert rule_broken(source, output, language, "embellish") in (None, *FAULTS)
        assert rule_broken(source, f"{source} ", language, "embellish") in (None, "loop")
        assert without_added_colour(source, source) == source


@pytest.mark.parametrize(
    ("direction", "verdicts"),
    [
        (
            "simplify",
            [
                (NOTICE, "Add a copyright notice to the docs.", None),
                (NOTICE, "All rights are kept.", "faithfulness"),
                (CODE, "Run X1 to set up the repository. See X2.", None),
                ("Germany was defeated by France.", "France beat Germany.", None),
                ("Germany was defeated by France.", "Germany beat France.", "faithfulness"),
                (
                    "The landlord must compensate the tenant for the damage.",
                    "The tenant must pay the landlord for the damage.",
                    "faithfulness",
                ),
                (
                    "The medication is not recommended for children.",
                    "The drug is good for children.",
                    "faithfulness",
                ),
                (
                    "Dennis Hopper, who was born in 1936, is an American actor.",
                    "Dennis Hopper is an actor.",
                    None,
                ),
                (GOAT, "Goat runs away. The sound of a car.", "fluency"),
            ],
        ),
        (
            "embellish",
            [
                ("Cow paid her fare.", "Cow dutifully paid her fare.", None),
                (GOAT, "Goat hastily flees from the noise of a vehicle.", None),
                ("The dog chased the cat.", "The feline pursued the dog.", "faithfulness"),
                (
                    "Cow paid her fare.",
                    "Cow dutifully paid her fare, and afterwards returned home.",
                    "faithfulness",
                ),
                (
                    "She found her necklace and hurried home. But she got lost in the dark.",
                    "She recovered her necklace and hastened homeward.",
                    "coverage",
                ),
            ],
        ),
    ],
)
def test_the_whole_guard(judges, direction, verdicts):
    checker = RewriteChecker(Guard(), "en", direction)
    assert checker.faults([row[:2] for row in verdicts]) == [row[2] for row in verdicts]


def test_a_stated_key_leaves_the_other_defaults_alone():
    guard = Guard(min_faithfulness=0.5)
    assert guard.limits("en", "embellish") == Guard().limits("en", "embellish")._replace(
        min_faithfulness=0.5
    )
    assert list(guard.models_by_key("ru", "simplify")) == ["faithfulness_model"]


@pytest.mark.parametrize(
    ("key", "value", "advice"),
    [
        ("min_faithfulness", 2, "less than or equal to 1"),
        ("max_surprise", "high", "valid number"),
        ("skip_rules", ["logik"], "'logic'"),
        ("version", 3, "1 or 2"),
    ],
)
def test_a_bad_limit_is_refused_by_its_key(key, value, advice):
    with pytest.raises(UserError, match=rf"guard\.{key}(\.0)?: .*{re.escape(advice)}"):
        load_experiment("lstm_baseline", "demo", {f"guard.{key}": value})


@pytest.mark.parametrize("profile", ["demo", "cpu", "paper"])
@pytest.mark.parametrize(
    "name",
    [
        "controlled_embellishment",
        "controlled_simplification",
        "asset_simplification",
        "ru_simplification",
    ],
)
def test_a_model_for_readers_has_the_default_guard(name, profile):
    experiment = load_experiment(name, profile)
    assert experiment.guard == Guard()
    assert {decoding.guard for decoding in experiment.decodings} == {profile != "demo"}


def test_one_invented_sentence_in_a_long_rewrite_counts(judges):
    source = " ".join(f"Room {n} of the museum displays ancient coins." for n in range(1, 13))
    plain = source.replace("displays ancient", "shows old")
    checker = RewriteChecker(Guard(min_faithfulness=0.5, max_surprise=None), "en", "simplify")
    pairs = [(source, plain), (source, f"{plain} The roof fell in last year.")]
    assert checker.faults_by_models(pairs) == [None, "faithfulness"]


def test_another_language_is_refused_before_any_model_loads():
    with pytest.raises(UserError, match="defined for en and ru only"):
        RewriteChecker(Guard(), "de", "simplify").load()
