"""What browsers do differently: stored progress, downloads and Back. Other tests use Chromium.

Playwright drives only its own build of Firefox, so these tests use Mozilla's Marionette client.
"""

import csv
import shutil
from pathlib import Path

import pytest

import harness
from tests.support import wait_until, write

pytestmark = pytest.mark.slow

SOURCES = [f"The vessel number {n} was enormous." for n in range(3)]


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(downloads, tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    from marionette_driver.marionette import Marionette

    folder = tmp_path_factory.mktemp("firefox")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        # Firefox must not reach its own services.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
    }
    client = Marionette(
        bin=program,
        port=0,
        headless=True,
        prefs=preferences,
        workspace=str(folder),
        gecko_log=str(folder / "gecko.log"),
    )
    try:
        client.start_session()
        yield client
    finally:
        client.cleanup()


def find(firefox, selector):
    return firefox.find_element("css selector", selector)


def press(firefox, keys):
    firefox.actions.sequence("key", "keyboard").send_keys(keys).perform()


def test_ratings_outlast_the_browser_and_are_downloaded(cli, firefox, downloads):
    output = write("output", *(line.replace("enormous", "big") for line in SOURCES))
    argv = ["--source", write("source", *SOURCES), "--groups=1", "--raters=ann"]
    cli("human", "export", output, *argv, "--rubric", "simplify")
    (page,) = Path("human_study/raters").absolute().rglob("*.html")

    def visit():
        firefox.navigate(page.as_uri())
        wait_until(lambda: find(firefox, "#status").text)

    visit()
    find(firefox, "#start").send_keys(" ")
    press(firefox, "543" + "2")
    firefox.restart(in_app=True)
    visit()
    assert find(firefox, "#status").text == "Sentence 2 of 3, 1 rated"
    press(firefox, "11" + "333" + "s")
    wait_until(lambda: any(path.stat().st_size for path in downloads.glob("*.csv")))
    (saved,) = downloads.glob("*.csv")
    rows = list(csv.reader(saved.read_text("utf-8-sig").splitlines()))
    assert [",".join(row[3:]) for row in rows[1:]] == ["5,4,3", "2,1,1", "3,3,3"]
    scored = cli("human", "score", saved, "--key", "human_study/key.csv", "--json").json
    assert scored["counts"]["rated"] == 3


def test_after_back_the_picker_names_the_system_of_the_rows(firefox):
    words = ("big", "huge", "large")
    files = [write(word, *(line.replace("enormous", word) for line in SOURCES)) for word in words]
    firefox.navigate(harness.write_report(files, source=write("source", *SOURCES)).as_uri())

    def shows(word):
        picked = find(firefox, "[name=system]").get_property("value")
        return picked == word == find(firefox, ".sentences tbody ins").text

    for word in words[1:]:
        find(firefox, f"[name=system] [value={word}]").click()
    firefox.refresh()
    assert shows("large")
    firefox.navigate(write("elsewhere.html", "<p>Another page").absolute().as_uri())
    for word in reversed(words):
        firefox.go_back()
        wait_until(lambda word=word: shows(word), seconds=20)
