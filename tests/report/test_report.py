import json
import shutil
from pathlib import Path

import pytest

from harness.runs.run import Run
from harness.text.edits import differences
from tests.support import HOSTILE, awkward_lines, write


@pytest.fixture
def run(demo):
    """The demo's run, away from its store, with hostile text and one loop among its outputs."""
    run = Run(Path(shutil.copytree(demo.run_dir, demo.run_dir.name)).absolute())
    sources, references = run.test_set("demo_test").sources, run.test_set("demo_test").references
    outputs = [texts[0] for texts in references]
    outputs[:3], outputs[50] = HOSTILE, outputs[50] + " again and again and again"
    write(run.outputs_file("demo_test"), *outputs)
    rows = [[source, *texts] for source, texts in zip(sources, references, strict=True)]
    rows[0].append("<!--<script>")
    write(run.test_set_file("demo_test"), *map(json.dumps, rows))
    return run


def line_numbers(page):
    return list(map(int, page.locator(".sentences tbody td:first-child").all_inner_texts()))


def test_the_page_in_a_browser(cli, run, page):
    page.goto(Path(cli("report", run.folder, "--json").json["path"]).as_uri())
    assert page.title() == "lstm_baseline"
    text = page.locator("main").inner_text()
    assert all(part in text for part in ("Synthetic data", "copy the input", "first half"))
    assert "6,000" in page.locator(".pairs").inner_text()
    assert "onmt.layers\t3 stated\t1" in page.locator(".changes").inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2

    cells = page.locator(".sentences bdi")
    for position, hostile in enumerate(HOSTILE):
        shown = "".join(cells.nth(position).locator("span, ins").all_text_contents())
        assert shown == hostile
    assert line_numbers(page) == list(range(1, 21))
    page.get_by_role("button", name="Show more").click()
    assert len(line_numbers(page)) == 120

    page.get_by_role("button", name="Worst").click()
    assert sorted(line_numbers(page)[:3]) == [1, 2, 3]
    page.get_by_role("button", name="Best").click()
    assert not {1, 2, 3, 51} & set(line_numbers(page))
    page.get_by_label("Only suspicious").check()
    assert 51 in line_numbers(page) and set(line_numbers(page)) <= {1, 2, 3, 51}
    page.get_by_label("Only suspicious").uncheck()
    page.get_by_role("button", name="In order").click()
    page.locator(".sentences thead button").first.click()
    assert line_numbers(page)[0] == 200
    page.get_by_role("searchbox").fill("AND AGAIN")
    assert line_numbers(page) == [51]
    assert page.locator(".flag").all_inner_texts() == ["loops"]


def test_a_report_of_several_runs(cli, tiny, demo, page):
    cli("report", demo.run_dir, tiny().run_dir, tiny(seed=2).run_dir, "-o", "out/all.html")
    page.goto(Path("out/all.html").absolute().as_uri())
    assert "2 seeds" in page.locator(".scores").inner_text()
    first = page.locator(".sentences tbody").inner_text()
    page.get_by_role("combobox", name="System").select_option(tiny().run_dir.name)
    assert page.locator(".sentences tbody").inner_text() != first
    plots = sorted(Path("out/all_plots").iterdir())
    assert [path.name for path in plots] == ["readability_demo_test.pdf", "training.pdf"]
    assert all(path.read_bytes().startswith(b"%PDF") for path in plots)


def test_no_text_leaves_every_sentence_out(cli, run):
    cli("report", run.folder, "-o", "with.html")
    cli("report", run.folder, "-o", "without.html", "--no-text")
    # The page would write an apostrophe as an escape.
    sources = [source.partition("'s ")[2] or source for source in run.test_set("demo_test").sources]
    private = ["again and again", "Although", *sources]
    assert all(text in Path("with.html").read_text() for text in private)
    assert not any(text in Path("without.html").read_text() for text in private)


def test_differences_hold_both_sentences():
    assert differences("a big cat.", "a huge cat.") == [
        ("=", "a "),
        ("-", "big "),
        ("+", "huge "),
        ("=", "cat."),
    ]
    lines = [" ".join(line.split()) for line in awkward_lines(600)]
    for source, output in zip(lines[::2], lines[1::2], strict=True):
        stretches = differences(source, output)
        assert "".join(text for mark, text in stretches if mark != "-") == output
        kept = "".join(text for mark, text in stretches if mark != "+")
        assert kept.replace(" ", "") == source.replace(" ", "")
