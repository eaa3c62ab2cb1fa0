"""The rating page records only what the rater meant, on a phone and on a desktop."""

import csv
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support import write

LONG = " It goes on for long enough to take several lines on the screen of a phone."


def visit(page):
    (path,) = Path("human_study/raters").rglob("*.html")
    page.goto(path.absolute().as_uri())
    expect(page.get_by_role("status")).not_to_be_empty()
    return page


@pytest.fixture
def start(cli, sized_page):
    def open_page(*argv, past_introduction=True, count=3, rater="ann"):
        source = write("source", *(f"Sentence {n} is here.{LONG}" for n in range(count)))
        output = write("output", *(f"Line {n} is here.{LONG}" for n in range(count)))
        cli("human", "export", output, "--source", source, "--groups=1", "--raters", rater, *argv)
        visit(sized_page)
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


def test_a_number_key_answers_the_question_that_has_the_focus(start):
    page = start("--rubric", "simplify")
    for _ in range(11):
        page.keyboard.press("Tab")
    expect(choice(page, 2, 0)).to_be_focused()
    page.keyboard.press("2")
    assert saved(page)[0] == ",,2"
    # The focus has moved on with the highlight, so Tab and Space answer Fluency.
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert saved(page)[0] == "1,,2"


def test_two_taps_on_the_arrow_under_the_introduction_rate_nothing(start):
    page = start("--rubric", "simplify", past_introduction=False)
    arrow = page.get_by_role("button", name="Next")
    arrow.scroll_into_view_if_needed()
    box = arrow.bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert saved(page) == [",,"] * 3
    assert status(page) == "Sentence 3 of 3, 0 rated"


def test_the_buttons_keep_their_places_as_the_counts_grow(start):
    page = start("--rubric", "simplify", count=12, rater="rater_01")
    if page.viewport_size["width"] < 400:
        page.set_viewport_size({"width": 390, "height": 844})
    buttons = [page.locator(name) for name in ("#previous", "#next", "#save")]
    places = [button.bounding_box() for button in buttons]
    assert places[0]["y"] == places[1]["y"] and places[0]["x"] < places[1]["x"]
    for _ in range(12):
        page.keyboard.type("333")
        assert [button.bounding_box() for button in buttons] == places


def test_a_second_tab_follows_the_first(start):
    first = start("--rubric", "simplify")
    second = visit(first.context.new_page())
    first.keyboard.type("543" + "2")
    expect(second.get_by_role("status")).to_have_text("Sentence 2 of 3, 1 rated")
    expect(choice(second, 0, 1)).to_have_attribute("aria-pressed", "true")
    second.keyboard.type("11")
    expect(first.get_by_role("status")).to_have_text("Sentence 3 of 3, 2 rated")
    assert saved(first) == ["5,4,3", "2,1,1", ",,"]


def test_a_tab_that_slept_overwrites_no_answer(start):
    first = start("--rubric", "simplify")
    second = first.context.new_page()
    second.add_init_script("addEventListener('storage', (e) => e.stopImmediatePropagation())")
    visit(second)
    first.keyboard.press("5")
    second.wait_for_function("localStorage.length > 0")
    choice(second, 0, 0).click()
    assert saved(first)[0] == "5,,"
    expect(second.get_by_role("alert")).to_contain_text("in another tab")
    choice(second, 0, 3).click()  # Now the rater has seen the answer, and means to change it.
    assert saved(second)[0] == "4,,"


def test_a_save_is_confirmed_and_a_later_change_is_marked(start):
    page = start("--rubric", "simplify")
    page.keyboard.type("555" * 3)
    expect(page.get_by_text("CSV not saved")).to_be_in_viewport()
    saved(page)
    expect(page.get_by_role("alert")).to_contain_text("rated and saved")
    expect(page.get_by_text("CSV saved")).to_be_in_viewport()
    choice(page, 0, 0).click()
    expect(page.get_by_text("Unsaved changes")).to_be_visible()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Save CSV again")
    assert saved(page)[2] == "1,5,5"
    page.reload()
    expect(page.get_by_text("CSV saved")).to_be_visible()


def test_without_scripts_the_page_says_only_why_it_cannot_work(start, browser):
    page = start()
    assert "JavaScript" not in page.locator("body").inner_text()
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        preview = context.new_page()
        preview.goto(page.url)
        text = preview.locator("body").inner_text()
        assert "needs JavaScript" in text and "ann.xlsx" in text
        assert preview.get_by_role("button").count() == 0


@pytest.mark.parametrize(
    ("rubric", "scores"),
    [("simplify", "Meaning 5 and Simplicity 3"), ("embellish", "Context 2 and Embellishment 1")],
)
def test_raters_are_told_how_to_rate_a_copy(cli, page, rubric, scores):
    # The system that copies is lower-cased and tokenised, so no rewrite is shown as it was written.
    files = [write("copy", "the cat , alas , sat ."), write("other", "The cat sat.")]
    source = write("source", "The cat, alas, sat.")
    cli(
        "human",
        "export",
        *files,
        "--source",
        source,
        "--groups=1",
        "--raters=ann",
        "--rubric",
        rubric,
    )
    expect(visit(page).locator("#introduction")).to_contain_text(scores)
    is_advised = {}
    for _ in files:
        is_advised[page.inner_text("#output")] = scores in page.inner_text("#pair")
        page.keyboard.press("ArrowRight")
    assert is_advised == {"the cat, alas, sat.": True, "the cat sat.": False}
    guide = openpyxl.load_workbook("human_study/raters/group_1/ann.xlsx")["rubrics"]
    assert any(scores in row[1] for row in guide.values)


# The pages of releases 2bd41ac and 57d11ba stored these keys, and both saved this file.
@pytest.mark.parametrize("key", ["a1cb45a77021cebd", "2a0363498303ef43"])
def test_progress_and_files_of_earlier_releases_still_work(cli, start, key):
    earlier_file = (
        b"\xef\xbb\xbfitem,system,rater,source_score,grammar,context,embellishment\r\n"
        b"2,XHHGBK,ann,2,2,1,0\r\n3,XRBLFB,ann,2,,,\r\n1,WXVHZL,ann,,,,\r\n"
    )
    page = start()
    page.evaluate(
        f"localStorage['harness-ratings-{key}'] = '[2,2,1,0,2,null,null,null,null,null,null,null]'"
    )
    page.reload()
    expect(page.get_by_role("status")).to_have_text("Sentence 2 of 3, 1 rated")
    saved(page)
    assert Path("returned.csv").read_bytes() == earlier_file
    result = cli("human", "score", "returned.csv", "--key", "human_study/key.csv", "--json").json
    assert result["counts"]["rated"] == 1
    page.keyboard.type("222")
    page.reload()
    expect(page.get_by_role("status")).to_have_text("Sentence 3 of 3, 2 rated")
