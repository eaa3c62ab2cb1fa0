"""The rating page records only what the rater meant, on a phone and on a desktop."""

import csv
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support import write

LONG = " It goes on for long enough to take several lines on the screen of a phone."


@pytest.fixture
def start(cli, sized_page):
    def open_page(*argv, past_introduction=True):
        source = write("source", *(f"Sentence {n} is here.{LONG}" for n in range(3)))
        output = write("output", *(f"Line {n} is here.{LONG}" for n in range(3)))
        cli("human", "export", output, "--source", source, "--groups=1", "--raters", "ann", *argv)
        sized_page.goto(Path("human_study/raters/group_1/ann.html").absolute().as_uri())
        expect(sized_page.get_by_role("status")).not_to_be_empty()
        if past_introduction:
            sized_page.get_by_role("button", name="Start rating").press("Enter")
        return sized_page

    return open_page


def choice(page, question, level):
    return page.get_by_role("group").nth(question).get_by_role("button").nth(level)


def status(page):
    return page.get_by_role("status").inner_text()


def saved(page):
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as("returned.csv")
    rows = list(csv.reader(Path("returned.csv").read_text("utf-8-sig").splitlines()))
    return [",".join(row[3:]) for row in rows[1:]]


def assert_pair_is_in_view(page):
    for side in ("#source", "#output"):
        expect(page.locator(side)).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize("slip", ["double click", "double tap", "click, Space", "Space, Space"])
def test_a_repeated_press_does_not_rate_the_next_sentence(start, slip):
    page = start("--rubric", "simplify")
    page.keyboard.type("55")
    last = choice(page, 2, 3)
    if slip == "double click":
        last.dblclick()
    elif slip == "double tap":
        box = last.bounding_box()
        for _ in range(2):
            page.mouse.click(box["x"] + 9, box["y"] + 9)
    else:
        last.click() if slip == "click, Space" else last.press("Space")
        page.keyboard.press("Space")
        page.keyboard.press("Enter")
    assert status(page) == "Sentence 2 of 3, 1 rated"
    assert saved(page) == ["5,5,4", ",,", ",,"]


def test_only_a_fully_rated_sentence_is_left_behind(start):
    page = start()
    choice(page, 3, 1).click()
    assert status(page) == "Sentence 1 of 3, 0 rated"
    page.keyboard.type("220")
    assert status(page) == "Sentence 2 of 3, 1 rated"
    page.keyboard.press("ArrowRight")
    page.keyboard.type("2222")
    assert status(page) == "Sentence 2 of 3, 2 rated"
    page.keyboard.type("2111" + "0")  # The last key is one too many.
    expect(page.get_by_text("Everything is rated")).to_be_in_viewport()
    assert saved(page) == ["2,2,0,1", "2,1,1,1", "2,2,2,2"]
    assert "unrated" not in page.locator("main").inner_text()


def test_saving_warns_of_unrated_sentences(start):
    page = start()
    page.keyboard.type("2222" + "222")
    page.keyboard.press("ArrowRight")
    saved(page)
    expect(page.get_by_role("alert")).to_contain_text("2 of 3 sentences are still unrated")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Go to the first unrated").click()
    assert status(page) == "Sentence 2 of 3, 1 rated"


def test_the_sentence_and_the_question_stay_on_the_screen(start):
    page = start()
    for _ in range(5):
        assert_pair_is_in_view(page)
        expect(page.locator(".current")).to_be_in_viewport(ratio=0.99)
        pair, question = (page.locator(name).bounding_box() for name in ("#pair", ".current"))
        assert pair["y"] + pair["height"] <= question["y"] + 1
        page.keyboard.press("2")
    for question in (1, 2, 3):
        choice(page, question, 0).click()
    assert status(page) == "Sentence 3 of 3, 2 rated"
    assert_pair_is_in_view(page)
    expect(choice(page, 0, 0)).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_introduction_one_name_for_the_original_and_the_dark_theme(start):
    page = start(past_introduction=False)
    expect(page.get_by_role("heading", name="Example")).to_be_in_viewport()
    text = page.locator("main").inner_text().lower()
    assert "original" in text and "source" not in text
    # On a phone the introduction hides the first pair, which a key must not rate unseen.
    page.keyboard.press("2")
    is_phone = page.viewport_size["width"] < 400
    assert page.locator("[aria-pressed=true]").count() == (0 if is_phone else 1)
    page.keyboard.press("2")
    page.reload()
    expect(page.get_by_role("heading", name="Example")).to_be_hidden()
    page.get_by_role("button", name="How to rate").click()
    expect(page.get_by_role("heading", name="Example")).to_be_in_viewport()
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 22, 30)")


def test_a_simplification_is_rated_for_fluency_meaning_and_simplicity(cli, start):
    page = start("--direction", "simplify")
    titles = [group.get_attribute("aria-label") for group in page.get_by_role("group").all()]
    assert titles == ["Fluency", "Meaning", "Simplicity"]
    page.keyboard.type("0" + "541" + "432" + "323")  # There is no score 0.
    saved(page)
    result = cli("human", "score", "returned.csv", "--key", "human_study/key.csv", "--json").json
    assert result["systems"] == {"output": {"fluency": 4, "meaning": 3, "simplicity": 2}}
    sheet = openpyxl.load_workbook("human_study/raters/group_1/ann.xlsx")["ratings"]
    (allowed,) = sheet.data_validations.dataValidation
    assert (str(allowed.sqref), allowed.formula1) == ("F2:H4", '"1,2,3,4,5"')


def test_stored_answers_are_read_only_once_the_browser_has_registered_the_page(start):
    page = start()
    page.keyboard.type("2222")
    # Chromium loses this race on about one load in 200. Here the registration always comes late.
    page.add_init_script("""
        const real = Object.getOwnPropertyDescriptor(window, "localStorage").get.bind(window);
        let isRegistered = false, given;
        indexedDB.databases = () => new Promise((done) => setTimeout(done, 100))
          .then(() => (isRegistered = true));
        Object.defineProperty(window, "localStorage", {
          get: () => (given ??= isRegistered ? real() : { getItem: () => null, setItem() {} }),
        });
    """)
    page.reload()
    expect(page.get_by_role("status")).to_have_text("Sentence 2 of 3, 1 rated")
