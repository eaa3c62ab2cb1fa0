"""A name or number is the same however it is spelt, and another one is never taken for it."""

import random

import pytest

import harness
from harness.config.guard import Guard
from harness.guard.checker import RewriteChecker
from tests.support import write

UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
OURS = "fres fkgl smog entities_kept entities_invented sentence_splits repetition"


def kept_and_invented(source, output, language="en"):
    found = harness.score(
        [output], [source], lang=language, metrics="entities_kept entities_invented"
    )
    return tuple(found.metrics.values())


def in_words(number):
    for scale, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred and")):
        if number >= scale:
            rest = in_words(number % scale) if number % scale else ""
            return f"{in_words(number // scale)} {name} {rest}".strip().removesuffix(" and")
    if number < 20:
        return UNITS[number]
    return f"{TENS[number // 10 - 2]}-{UNITS[number % 10]}".removesuffix("-zero")


@pytest.mark.parametrize(
    ("one", "other", "language"),
    [
        ("Sixty-two sheep ran.", "62 sheep ran.", "en"),
        ("It is her twenty-third book.", "It is her 23rd book.", "en"),
        ("They cite the Twelfth Amendment.", "They cite the 12th Amendment.", "en"),
        ("It cost 2.5 million.", "It cost 2,500,000.", "en"),
        ("We saw a dozen, then a hundred.", "We saw 12, then 100.", "en"),
        ("It ended in nineteen eighty-four.", "It ended in 1984.", "en"),
        ("It began in World War II.", "It began in World War 2.", "en"),
        ("It took 3.50 hours on 07 May.", "It took 3.5 hours on 7 May.", "en"),
        ("She left Málaga for Łódź and Tromsø.", "She left Malaga for Lodz and Tromso.", "en"),
        ("He met Jürgen Strauß.", "He met Juergen Strauss.", "en"),
        ("He flew to Copen\u00adhagen and Ro\u200bme.", "He flew to Copenhagen and Rome.", "en"),
        ("Пришли двести сорок пять человек.", "Пришли 245 человек.", "ru"),
        ("Не хватило трёх тысяч пятисот рублей.", "Не хватило 3 500 рублей.", "ru"),
        ("Это было в XVIII веке.", "Это было в восемнадцатом веке.", "ru"),
        ("Это было в XVIII веке.", "Это было в 18 веке.", "ru"),
        (
            "Поэ\u0301т Ива\u0301н Бе\u0300лов жил в Ту\u0301ле.",
            "Поэт Иван Белов жил в Туле.",
            "ru",
        ),
    ],
)
def test_another_spelling_is_neither_lost_nor_invented(one, other, language):
    assert kept_and_invented(one, other, language) == (1, 0)
    assert kept_and_invented(other, one, language) == (1, 0)


@pytest.mark.parametrize(
    ("source", "output", "language"),
    [
        ("Sixty-two sheep ran.", "60 sheep ran.", "en"),
        ("Sixty-two sheep ran.", "2 sheep ran.", "en"),
        ("He had two, three at most.", "He had 5 at most.", "en"),
        ("It was five degrees.", "It was -5 degrees.", "en"),
        ("It cost two million.", "It cost 2,000.", "en"),
        ("Он жил в Бийске.", "Он жил в Бииске.", "ru"),
    ],
)
def test_another_value_is_invented(source, output, language):
    assert kept_and_invented(source, output, language)[1] == 1


def test_any_number_in_words_matches_its_own_digits_alone():
    rng = random.Random(0)
    numbers = [rng.randrange(10 ** rng.randint(1, 8)) for _ in range(300)]
    sources = [f"We counted {in_words(number)} birds." for number in numbers]
    for error in (0, 1):
        outputs = [f"We counted {number + error:,} birds." for number in numbers]
        found = harness.score(outputs, sources, metrics="entities_invented")
        assert found.metrics["entities_invented"] == error


@pytest.mark.parametrize("mark", ["\u00ad", "\u200b", "\u200d", "\u2060", "\ufeff"])
def test_invisible_characters_change_none_of_our_own_metrics(mark):
    line, rng = (
        "Вчера Татьяна Орлова привезла 1250 саженцев. Их посадили в Калуге.",
        random.Random(0),
    )
    marked = "".join(character + mark * (rng.random() < 0.3) for character in line)
    plain, *others = (
        harness.score([output], [source], lang="ru", metrics=OURS).metrics
        for source, output in [(line, line), (marked, line), (line, marked)]
    )
    assert others == [plain, plain]


def test_the_guard_lets_a_number_be_written_in_digits():
    checker = RewriteChecker(Guard(skip_rules=[]), "en", "simplify")
    source = "Approximately twenty-five individuals visited Orléans."
    outputs = [f"About {number} people visited Orleans." for number in (25, 26, "twenty-six")]
    assert [checker.broken_rule(source, o) for o in outputs] == [None, "invented_entity", "logic"]


def test_the_report_names_the_words(page):
    source = write("source", "Seventy guests met Inês Costa in 1998.", "Ten came from Malmö.")
    output = write("output", "70 guests met Ines McCoy in 1989.", "10 came from Malmo.")
    page.goto(harness.write_report([output], source=source).as_uri())
    assert page.locator(".flag").all_inner_texts() == [
        "loses “Costa”, “1998”",
        "invents “McCoy”, “1989”",
    ]
