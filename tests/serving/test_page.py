"""The server's page, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.chat_server import chat_server
from tests.serving.process import prompting, serving
from tests.support import HOSTILE, wait_until

STORY = "The dog was big.\n\nIt had a secret.\n\nIt slept.\n\n```\nbig code\n```\n"


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, or a request that leaves this machine."""
    context = browser.new_context()
    page, problems = context.new_page(), []
    page.on("pageerror", problems.append)
    page.on("request", lambda r: "://127.0.0.1:" in r.url or problems.append(r.url))
    yield page
    context.close()
    assert problems == []


def rewrite(page, text):
    page.get_by_label("Your text").fill(text)
    page.get_by_role("button", name="Rewrite").click()


def test_a_person_reads_the_changes_and_the_reasons_for_what_was_kept(server, page):
    page.goto(server.url)
    rewrite(page, STORY)
    expect(page.get_by_role("status")).to_have_text("1 changed, 2 kept.")
    changed, refused, kept = page.get_by_role("listitem").all()
    expect(changed.get_by_role("deletion")).to_have_text("big")
    expect(changed.get_by_role("insertion")).to_have_text("enormous")
    expect(page.get_by_text("X1, X2 and so on")).to_be_hidden()
    expect(refused).to_contain_text("refused")
    expect(kept).to_contain_text("The model kept this as it was.")
    expect(page.get_by_label("Rewritten text")).to_have_value(STORY.replace("big", "enormous", 1))


def test_the_keyboard_alone_chooses_a_level_and_a_strength(server, page):
    page.goto(server.url)
    expect(page.get_by_label("Your text")).to_be_focused()
    for typed in ["Use options.", "A2", "bold"]:
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Rewritten text")).to_have_value("Use CEFRgrade 1 NbChars 1.5.")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Rewritten text")).to_be_focused()


def test_a_second_press_sends_nothing_while_the_model_works(server, page):
    page.goto(server.url)
    with server.busy() as batches:
        rewrite(page, "A big dog.")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("Rewriting…")
        wait_until(lambda: server.health()["waiting"])
    assert batches == [["A big dog."]]


def test_a_persons_text_stays_text(server, page):
    page.goto(server.url)
    text = "\n\n".join(f"A big `{own}` and {own} here." for own in HOSTILE)
    rewrite(page, text + "\n\nA big \\<b>bold\\</b> claim.")
    expect(page.get_by_role("listitem").last).to_contain_text("<b>bold</b>")
    expect(page.get_by_text("X1, X2 and so on")).to_be_visible()
    expect(page.locator("main b, main script")).to_have_count(0)
    assert page.title().startswith("Rewrite")


@pytest.mark.parametrize(("scheme", "ink"), [("light", "28, 35, 48"), ("dark", "227, 231, 238")])
def test_it_fits_a_phone_in_either_colour_scheme(server, page, scheme, ink):
    page.set_viewport_size({"width": 390, "height": 700})
    page.emulate_media(color_scheme=scheme)
    page.goto(server.url)
    rewrite(page, f"A big {'long' * 40} word.")
    expect(page.get_by_role("listitem")).to_have_css("color", f"rgb({ink})")
    for box in page.locator("html, .card").all():
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_model_without_choices_offers_none_and_every_failure_is_explained(tmp_path, page):
    with chat_server() as chat, serving(tmp_path, prompting(chat)) as server:
        chat.reply = lambda _: (401, {})
        page.goto(server.url)
        expect(page.get_by_role("combobox")).to_have_count(0)
        rewrite(page, "A big dog.")
        expect(page.get_by_role("alert")).to_contain_text("The model failed")
        rewrite(page, "    only code")
        expect(page.get_by_role("status")).to_have_text("This text has no prose to rewrite.")
        expect(page.get_by_role("alert")).to_be_hidden()
    rewrite(page, "A big dog.")
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    expect(page.get_by_label("Your text")).to_have_value("A big dog.")


def test_a_page_of_another_origin_cannot_use_the_server(server, page):
    """The mock stands for any other site: a different port makes a different origin."""
    send = """([url, mode]) => fetch(url, {
        method: "POST", mode, headers: {"Content-Type": "application/json"},
        body: JSON.stringify({texts: ["From elsewhere."]}),
    }).then((response) => response.type, () => "blocked")"""
    before = server.calls()
    with chat_server() as other:
        other.listing = (200, "Another site.")
        page.goto(other.url)
        seen = [
            page.evaluate(send, [f"{server.url}/rewrite", mode]) for mode in ("cors", "no-cors")
        ]
    assert seen == ["blocked", "opaque"] and server.calls() == before
