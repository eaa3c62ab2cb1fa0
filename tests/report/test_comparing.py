"""A report says which system is best, and shows where and how the systems differ."""

import re
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import expect

import harness
from tests.support import write

NOUNS = "cat dog bird horse sheep goat mouse rabbit frog duck".split()
SOURCES = [
    f"The {a} subsequently accompanied the enormous {b}{' to the old farm' * (n % 2)}."
    for a in NOUNS
    for n, b in enumerate(NOUNS[:4])
]
FAIR = [line.replace("enormous", "big") for line in SOURCES]
TARGETS = [line.replace("subsequently accompanied", "then went with") for line in FAIR]
HOSTILE = "A&B <i>=1 #2"
SYSTEMS = {
    "Weak": [*SOURCES[:30], "Unk", *FAIR[31:38], *TARGETS[38:]],
    "Close": FAIR[:2] + TARGETS[2:20] + FAIR[20:],
    "Best": TARGETS[:19] + FAIR[19:],
    HOSTILE: FAIR,
}
OPTIONS = {"source": "test.tsv", "target_column": "target", "allow_misaligned": True}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("comparing")):
        topics, levels = ["<b>pets"] * 35 + ["wild"] * 5, ["A2", "B1"] * 20
        rows = map("\t".join, zip(SOURCES, TARGETS, topics, levels, strict=True))
        write("test.tsv", "source\ttarget\ttopic\ttarget_cefr", *rows)
        files = [write(name, *lines) for name, lines in SYSTEMS.items()]
        harness.write_report(files, by="topic", **OPTIONS)
    return folder


@pytest.fixture
def report(folder, page):
    page.goto((folder / "report.html").as_uri())
    return page


def line_numbers(page):
    cells = page.locator(".sentences tbody td:first-child").all_inner_texts()
    return [int(cell.split()[0]) for cell in cells]


def picker(page, name):
    return page.get_by_role("combobox", name=name)


def table(page, selector):
    rows = page.locator(selector).first.locator("tr").all_inner_texts()
    return [[" ".join(cell.split()) for cell in row.split("\t")] for row in rows]


def test_the_systems_are_ranked_and_the_best_is_tested_against_each(folder, report):
    with chdir(folder):
        rows = harness.compare(list(SYSTEMS), baseline="Best", metrics="sari", **OPTIONS)["rows"]
    tie = rows[1]["metrics"]["sari"]["p_holm"]
    assert tie > 0.05
    assert (
        f"Of 4 systems, Best has the highest SARI. It cannot be told from Close (p = {tie:.3f}). "
        f"It beats {HOSTILE} (p ≤ 0.003) and Weak (p ≤ 0.003)."
    ) in report.inner_text(".summary")
    names = [row[0] for row in table(report, ".scores")[1:]]
    assert names[:3] == ["1 Best", "2 Close tied with the best", f"3 {HOSTILE}"]
    assert names[3].startswith("4 Weak† baseline for p")
    assert report.locator(".baselines dt").all_inner_texts() == names[4:]
    assert all(report.locator(".baselines dd").all_inner_texts())


def test_two_systems_stand_side_by_side_in_the_order_of_their_difference(report):
    report.get_by_role("link", name="Compare the first two").click()
    expect(picker(report, "Beside")).to_have_value("Close")
    expect(report.locator(".order")).to_be_in_viewport()
    assert sorted(line_numbers(report)[:2]) == [1, 2]
    report.get_by_label("Plain text").check()
    report.get_by_role("button", name="Worst").click()
    assert line_numbers(report)[0] == 20
    first = report.locator(".sentences tbody tr").first
    assert first.locator("bdi").all_inner_texts() == [FAIR[19], TARGETS[19]]
    left, right = (output.bounding_box() for output in first.locator(".output").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    ours, theirs = (
        harness.score([lines[19]], [SOURCES[19]], [[TARGETS[19]]], metrics="sari").metrics["sari"]
        for lines in (FAIR, TARGETS)
    )
    shown = re.findall(r"-?[\d.]+", first.locator("td").nth(2).inner_text().replace("−", "-"))
    assert list(map(float, shown)) == pytest.approx([ours - theirs, ours, theirs], abs=0.01)


def test_the_address_holds_the_view(report):
    picker(report, "System").select_option(HOSTILE)
    picker(report, "Beside").select_option("Weak")
    report.get_by_role("button", name="FKGL").click()
    report.get_by_label("Hide outputs that equal").check()
    report.get_by_role("searchbox").fill("Old farm")
    colleague = report.context.new_page()
    colleague.goto(report.url)
    expect(colleague.locator(".order")).to_be_in_viewport()
    assert colleague.inner_text(".viewer") == report.inner_text(".viewer")
    assert "20 of 20 lines, and 20 more" in colleague.inner_text(".count")
    assert picker(colleague, "System").input_value() == HOSTILE
    assert colleague.get_by_role("searchbox").input_value() == "Old farm"
    colleague.goto(report.url.partition("#")[0] + "#system=gone&versus=%&sort=x&order=y")
    expect(picker(colleague, "System")).to_have_value("Best")
    assert line_numbers(colleague) == list(range(1, 21))


def test_each_test_set_has_its_own_view_in_the_address(first_release, page):
    page.goto(harness.write_report(["controlled"]).as_uri())
    cards = page.locator(".sentences")
    cards.last.get_by_role("button", name="Worst").click()
    page.reload()
    assert cards.locator("[aria-pressed=true]").all_inner_texts() == ["In order", "Worst"]


def test_after_back_the_picker_names_the_system_of_the_rows(report):
    def assert_shows(system):
        expect(picker(report, "System")).to_have_value(system)
        expect(report.locator(".sentences bdi")).to_have_text(SYSTEMS[system][:20])

    report.get_by_label("Plain text").check()
    picker(report, "System").select_option("Weak")
    picker(report, "System").select_option("Close")
    report.goto(write("elsewhere.html", "<p>Another page").absolute().as_uri())
    for system in ("Close", "Weak", "Best"):
        report.go_back()
        assert_shows(system)
    report.go_forward()
    assert_shows("Weak")


def test_worst_opens_with_the_faults_and_filters_combine(report):
    picker(report, "System").select_option("Weak")
    report.get_by_role("button", name="Worst").click()
    assert sorted(line_numbers(report)) == list(range(31, 39)) and line_numbers(report)[0] == 31
    expect(report.get_by_label("Hide copies")).to_be_checked()
    report.get_by_label("Only suspicious").check()
    assert line_numbers(report) == [31]
    report.get_by_label("Only suspicious").uncheck()
    for label in ("Hide copies", "Hide outputs that equal"):
        report.get_by_label(label).uncheck()
    report.get_by_role("button", name="Show more").click()
    tags = report.locator(".sentences .tag").all_inner_texts()
    assert tags == ["copy of the input"] * 30 + ["equals a reference"] * 2
    expect(report.get_by_text("A corpus score is not the mean")).to_be_visible()


def test_the_scores_are_broken_down(folder, report):
    with chdir(folder):
        found = harness.compare(list(SYSTEMS), by=["topic", "length", "level"], **OPTIONS)["by"]
    for key, metric, decimals in [("length", "sari", 2), ("level", "cefr_rmse", 3)]:
        header, best, *_ = table(report, f"[data-by={key}] table")
        assert header[1:] == [f"{group['group']} 20 lines" for group in found[key]]
        for cell, group in zip(best[1:], found[key], strict=True):
            estimate = group["rows"][2]["metrics"][metric]
            value, low, high = (f"{estimate[k]:.{decimals}f}" for k in ("value", "low", "high"))
            assert cell.startswith(f"{value} [{low}, {high}] p ")
    header, best, *_ = table(report, "[data-by=topic] table")
    assert header[1:] == ["<b>pets 35 lines", "wild 5 lines"] and "[" not in best[2]
    assert "under 10 lines has no interval" in report.inner_text("[data-by=topic]")
    assert "under 10 lines" not in report.inner_text("[data-by=length]")


def test_the_kinds_of_edit_and_the_commonest_replacements(folder, report):
    header, *rows = table(report, ".kinds")
    assert header[1:] == ["replacing", "deleting", "inserting", "splitting", "joining"]
    assert rows[-2:] == [["Weak", "25%", *["0%"] * 4], ["human references", "100%", *["0%"] * 4]]
    best = report.locator(".replacements div").first.locator("dd").all_inner_texts()
    assert best == ["enormous → big\xa040", "subsequently accompanied → then went with\xa019"]
    with chdir(folder):
        private = harness.write_report(["Best"], "private.html", no_text=True, **OPTIONS)
    assert "replacing" in private.read_text() and "enormous" not in private.read_text()


def test_a_printed_page_has_every_column_and_names_the_system(report):
    picker(report, "System").select_option("Close")
    report.emulate_media(media="print")
    report.set_viewport_size({"width": 680, "height": 960})  # A4, less margins of 15 mm.
    edges = report.locator("th:visible, td:visible, img").evaluate_all(
        "(parts) => parts.map((part) => part.getBoundingClientRect().right)"
    )
    assert len(edges) > 200 and max(edges) <= 680
    expect(report.locator("form")).to_be_hidden()
    assert "output of Close" in report.inner_text(".sentences thead")


def test_without_scripts_only_the_sentences_are_missing_and_the_page_says_why(report, browser):
    assert "JavaScript" not in report.inner_text("main")
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        preview = context.new_page()
        preview.goto(report.url)
        assert "need JavaScript" in preview.inner_text(".sentences")
        assert preview.locator(":is(button, input, select):visible").count() == 0
        assert table(preview, ".scores") == table(report, ".scores")


def test_without_references_the_systems_keep_their_order(cli):
    files = [write(name, *SYSTEMS[name]) for name in ("Weak", "Best")]
    cli("report", *files, "--source", write("source", *SOURCES), "--allow-misaligned")
    page = Path("report.html").read_text()
    assert 'class="rank"' not in page and page.index("<th>Weak") < page.index("<th>Best")
