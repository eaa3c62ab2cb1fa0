"""The report explains itself to a new reader, on a phone and on a desktop."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

import harness
from harness.cli.app import main
from harness.experiments.loading import load_experiment
from harness.metrics.descriptions import describe_metric
from harness.papers.reproducing import find_paper
from harness.report import paper, plots
from harness.report.sentences import spaced_differences
from harness.report.settings import changed_settings
from harness.runs.run import Run
from harness.systems.training.records import History, Point
from tests.support import ROOT, awkward_lines, write

# The source, its reference, and a system's output.
LINES = [
    ("The cat sat.", "The cat sat.", "The cat sat."),
    ("The old vessel was huge", "The old ship was big", "The old ship was"),
    ("She purchased a large house.", "She bought a big house.", "She purchased a small hut."),
    ("They commenced the work early.", "They began the work early.", "They began the work early."),
]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The address of each kind of report, made without training."""
    folder = tmp_path_factory.mktemp("pages")
    runs = shutil.copytree(ROOT / "tests/stored/release_2bd41ac/runs", folder / "runs")
    source, refs, mine = (
        write(folder / name, *lines)
        for name, lines in zip(("source", "refs", "mine"), zip(*LINES, strict=True), strict=True)
    )
    commands = {
        "run": [runs / "controlled-demo-497f3691"],
        "sweep": ["beams", "--runs-dir", runs],
        "comparison": [f"Mine={mine}", f"Idle={source}", "--source", source, "--refs", refs],
    }
    for name, arguments in commands.items():
        with pytest.raises(SystemExit, match="0"):
            main(["report", *map(str, arguments), "-o", str(folder / f"{name}.html")])
    published = find_paper("russian")[0]
    exhibit = next(exhibit for exhibit in published.exhibits if exhibit.oracle)
    cells = [paper.Cell(s.label, s.published, 30.0, ["the demo profile"]) for s in exhibit.scores]
    cells[0] = cells[0]._replace(unlike=[])
    paper.write_page(folder / "paper.html", published, [paper.Filled(exhibit, cells)], {})
    copying = harness.run(
        "lstm_baseline", {"generator": "tests.support:Copier"}, profile="demo", runs_dir=runs
    )
    found = {path.stem: path for path in folder.glob("*.html")}
    found["copying"] = copying.run_dir / "report.html"
    return {name: path.as_uri() for name, path in found.items()}


def column(page, position):
    return page.locator(f".sentences tbody td:nth-child({position})").all_inner_texts()


def test_the_report_opens_with_the_answer(pages, sized_page):
    page = sized_page
    page.goto(pages["run"])
    summary = page.locator(".summary").first
    expect(summary).to_be_in_viewport(ratio=0.99)
    text = summary.inner_text()
    assert text.startswith("controlled beats copying the input: its SARI is 88.73 against 13.44")
    difference, low, high = map(float, re.findall(r"\+([\d.]+\d)", text))
    assert 0 < low < difference < high and difference == pytest.approx(88.73 - 13.44, abs=0.011)
    assert "changed 12 of 12 lines" in text and "does not follow its control NbChars" in text

    page.goto(pages["copying"])
    text = page.inner_text(".summary")
    # Only a paired interval has no width here, since copying's own SARI varies with the sample.
    assert "not clearly better or worse" in text and "(95% interval +0.00 to +0.00)" in text
    assert "changed 0 of 200 lines" in text and "100% of the outputs are copies" in text
    assert "first half of each input" in text

    page.goto(pages["comparison"])
    text = page.inner_text(".summary")
    assert "Of 2 systems, Mine has the highest SARI" in text and "changed 3 of 4 lines" in text
    assert "Idle: 100% of the outputs are copies" in text

    page.goto(pages["paper"])
    assert "1 of them can be compared" in page.inner_text(".summary")
    assert page.locator(".paper td:last-child").all_inner_texts()[:2] == ["yes", "no (1)"]
    expect(page.get_by_text("(1) the demo profile")).to_be_visible()


@pytest.mark.parametrize(
    ("references", "sentence"),
    [(["--refs", "source"], "does worse than copying"), ([], "There are no references")],
)
def test_a_system_is_not_said_to_beat_copying_without_evidence(cli, references, sentence):
    write("source", *(source for source, _, _ in LINES))
    write("output", *["Then again and again and again and again."] * len(LINES))
    assert cli("report", "output", "--source", "source", *references).status == 0
    page = Path("report.html").read_text()
    assert sentence in page and "changed 4 of 4 lines" in page
    assert "100% of the outputs repeat a phrase" in page


def test_every_column_has_its_name_direction_and_definition(pages, sized_page):
    page = sized_page
    page.goto(pages["sweep"])
    defined = page.locator(".definitions div:visible").all_inner_texts()
    headings = page.locator(".scores thead .number, .sentences thead .number:not(:first-child)")
    titles = {title.replace("\xa0", " ") for title in headings.all_inner_texts()}
    assert {"SARI ↑", "Repetition ↓", "Length ratio"} <= titles
    directions = {"↑": "higher is better", "↓": "lower is better"}
    for heading in titles:
        start = (
            f"{heading.rstrip(' ↑↓')} ({directions.get(heading[-1], 'no preferred direction')}) "
        )
        assert any(line.startswith(start) and line.endswith(".") for line in defined), heading
    page.goto(pages["paper"])
    expect(page.get_by_text(describe_metric("sari").definition)).to_be_visible()


def test_only_values_that_the_paper_states_are_marked(pages, sized_page):
    sized_page.goto(pages["copying"])
    rows = sized_page.locator(".changes tr").all_inner_texts()
    assert "paper profile" in rows[0]
    assert {row.split("\t")[0] for row in rows if "stated" in row} == {
        "data.corpus",
        "onmt.layers",
        "onmt.hidden_size",
    }
    assert "onmt.word_vec_size\t300\t64" in rows


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        (
            "transformer_baseline",
            "data.corpus onmt.layers onmt.hidden_size onmt.word_vec_size onmt.heads",
        ),
        ("ru_mbart_cefr8", "data.corpus pretrained.model"),
        ("ru_t5", "data.corpus pretrained.model decode.block_ngram_repeat"),
        (
            "ru_mbart_nbchars_levsim",
            "data.corpus pretrained.model controls.values.NbChars controls.values.LevSim",
        ),
        ("controlled_simplification", ""),
    ],
)
def test_a_papers_model_is_recognised_under_any_name(name, stated):
    found = changed_settings(load_experiment(name, "demo", {"name": "renamed"}))
    assert {change.key for change in found.changes if change.is_stated} == set(stated.split())
    assert bool(found.paper) == bool(stated)


def test_worst_says_what_it_sorts_by_and_has_no_perfect_output(pages, sized_page):
    page = sized_page
    page.goto(pages["comparison"])
    page.get_by_role("button", name="Worst").click()
    assert "Sorted by each line's SARI, lowest first" in page.inner_text(".order")
    assert column(page, 1) == ["3", "2"]
    scores = page.locator(".sentences tbody td:nth-child(3)")
    for cell, (source, reference, output) in zip(scores.all(), (LINES[2], LINES[1]), strict=True):
        sari = harness.score([output], [source], [[reference]], metrics=["sari"]).metrics["sari"]
        assert float(cell.inner_text()) == pytest.approx(sari, abs=0.01)
        cell.scroll_into_view_if_needed()
        assert (
            cell.bounding_box()["x"] + cell.bounding_box()["width"] <= page.viewport_size["width"]
        )


def test_an_output_reads_as_a_spaced_diff_or_as_plain_text(pages, sized_page):
    page = sized_page
    page.goto(pages["comparison"])
    shown = page.locator(".sentences bdi")
    assert shown.all_inner_texts()[1:3] == [
        "The old vessel ship was huge",
        "She purchased a large house small hut.",
    ]
    page.get_by_label("Plain text").check()
    assert shown.all_inner_texts() == [output for _, _, output in LINES]
    assert page.locator(".sentences :is(del, ins)").count() == 0


@pytest.mark.parametrize("kind", ["run", "sweep"])
def test_plots_fit_the_screen_at_a_legible_size(pages, sized_page, kind):
    sized_page.goto(pages[kind])
    images = sized_page.evaluate(
        """[...document.images].map((image) => ({
          scale: image.width / image.naturalWidth, right: image.getBoundingClientRect().right
        }))"""
    )
    width = sized_page.viewport_size["width"]
    assert len(images) >= 3
    assert all(image["scale"] > 0.9 and image["right"] < width for image in images)


def test_a_run_accounts_for_its_steps(pages, page):
    page.goto(pages["run"])
    run = Run(ROOT / "tests/stored/release_2bd41ac/runs/controlled-demo-497f3691")
    train, text = run.experiment.train, page.inner_text(".columns")
    assert f"steps\t{train.copy_steps + train.steps}\n" in text
    assert f"(train.copy_steps)\t{train.copy_steps}\n" in text
    assert f"(train.steps)\t{train.steps}\n" in text


def test_the_curves_mark_the_copying_phase_and_the_chosen_checkpoint():
    points = [
        Point(step=n, loss=1, perplexity=n, accuracy=0.5, sari=n / 10) for n in (50, 100, 150)
    ]
    history = History(training=points, validation=points)
    figure = plots.training_curves({"a": plots.Training(history, 60, [100])})
    assert [axes.get_title() for axes in figure.axes][-1] == "Validation SARI"
    for axes, value in zip(figure.axes[1:], (100, 0.5, 10), strict=True):
        (star,), (phase,) = (line for line in axes.lines if line.get_marker() == "*"), axes.patches
        assert star.get_xydata().tolist() == [[100, value]]
        assert (phase.get_x(), phase.get_width()) == (0, 60)
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert sorted(labels) == ["a", "chosen checkpoint", "copying phase"]


def test_the_spaces_of_a_diff_leave_the_output_whole():
    lines = [" ".join(line.split()) for line in awkward_lines(600)]
    for source, output in zip(lines[::2], lines[1::2], strict=True):
        spans = spaced_differences(source, output)
        assert "".join(text for mark, text in spans if mark in ("=", "+")) == output


@pytest.mark.parametrize("kind", ["run", "comparison", "sweep", "paper"])
def test_row_labels_stay_in_view_and_the_page_has_a_dark_theme(pages, sized_page, kind):
    page = sized_page
    page.goto(pages[kind])
    labels = page.evaluate(
        """() => {
          for (const part of document.querySelectorAll("details")) part.open = true;
          for (const part of document.querySelectorAll(".card, .scroll")) part.scrollLeft = 9999;
          return [...document.querySelectorAll("tbody th")].map((label) => {
            const { left, right } = label.getBoundingClientRect();
            return { left, right, overflows: label.scrollWidth > label.clientWidth + 1 };
          });
        }"""
    )
    width = page.viewport_size["width"]
    assert labels and all(0 <= label["left"] < label["right"] < width for label in labels)
    assert not any(label["overflows"] for label in labels)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 22, 30)")
