"""`harness rewrite` on documents and pipes, with a generator that changes a few words."""

import gc
import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import docx
import pytest

import harness
from harness.documents.files import open_document
from harness.formats import lines
from tests.support import write

REPORT = Path(__file__).with_name("report.docx")
BOM = "\ufeff"
STORY = ["# The big boat", "", "It was", "big.", "", "- It sank.", "- A **big** boat left."]


@pytest.fixture(scope="module")
def run(runs_dir):
    settings = {"name": "enriching", "generator": "tests.documents.rewriters:Enricher"}
    return harness.run("lstm_baseline", settings, profile="demo", runs_dir=runs_dir)


@pytest.fixture
def rewrite(cli, run):
    return lambda *flags: cli("rewrite", run.run_dir, "--allow-plugins", *flags)


def test_the_closing_line_counts_sentences(rewrite):
    outcome = rewrite("-i", write("a.md", *STORY, "", "It was old. It was big."))
    assert outcome.out.splitlines() == [
        *STORY[:3],
        "large.",
        *STORY[4:],
        "",
        "It was ancient. It was large.",
    ]
    assert "1 of 5 sentences: left unchanged: the rewrite would have moved" in outcome.err
    assert outcome.err.endswith("Sentences: 3 changed, 1 kept, 1 refused.\n")
    closing = rewrite("-i", write("a.txt", "It was big.", "", "It sank.")).err
    assert closing == "Lines: 1 changed, 1 kept, 0 refused.\n"


def test_records_give_the_reason_and_the_place(rewrite):
    command = ["-i", write("a.md", *STORY), "--format", "jsonl"]
    printed = rewrite(*command).out
    records = list(map(json.loads, printed.splitlines()))
    assert [(r["line"], r["source"], r["output"], r["incident"]) for r in records] == [
        (3, "It was big.", "It was large.", None),
        (6, "It sank.", "It sank.", None),
        (7, "A big boat left.", "A big boat left.", "markup"),
    ]
    assert records[-1]["candidates"][0]["text"] == "A large sailing vessel left."
    assert rewrite("-i", "a.md", "--json").json == {"lines": records}
    assert rewrite(*command, "-o", "b.md").out == printed
    assert Path("b.md").read_text() == rewrite("-i", "a.md").out
    page = write("a.html", "<div>", "<p", ">", "It sank.</p>")
    assert json.loads(rewrite("-i", page, "--format", "jsonl").out)["line"] == 4


@pytest.mark.parametrize("name", ["a.md", "a.HTML", "a.txt"])
@pytest.mark.parametrize(
    ("encoding", "start"),
    [("utf-8", ""), ("utf-8", BOM), ("utf-16le", BOM), ("cp1251", "")],
)
def test_the_encoding_and_the_line_ends_stay(rewrite, name, encoding, start):
    text = f"{start}Мельница was\r\nbig.\r\n\r\nIt sank."
    Path(name).write_bytes(text.encode(encoding))
    flags = ["--encoding", "utf-8" if start else encoding, "--paragraphs", "--overwrite"]
    assert rewrite("-i", name, "-o", name, *flags).status == 0
    assert Path(name).read_bytes() == text.replace("big", "large").encode(encoding)


def test_a_document_that_cannot_be_read_to_its_end_is_not_replaced(rewrite):
    content = b"It was big.\n\n" * 6000 + b"\xff"
    Path("a.md").write_bytes(content)
    assert "a.md, line 12001" in rewrite("-i", "a.md", "-o", "a.md", "--overwrite").refusal
    assert Path("a.md").read_bytes() == content


def test_a_diff_marks_a_text_and_tracks_changes_in_word(rewrite):
    shown = rewrite("-i", write("a.md", "# big", "", "It is *big*."), "--diff", "-o", "b.md").out
    assert shown == "# big\n\nIt is *[-big-]{+large+}*.\n"
    assert Path("b.md").read_text() == "# big\n\nIt is *large*.\n"
    assert rewrite("-i", REPORT, "-o", "b.docx", "--diff").out == ""
    assert docx.Document("b.docx").element.xpath("//w:delText")[0].text == "found"
    first, *_ = rewrite("-i", REPORT, "--format", "jsonl").out.splitlines()
    assert json.loads(first)["paragraph"] == 2


@pytest.mark.parametrize(
    ("flags", "refusal"),
    [
        (["-i", REPORT], "-o rewritten.docx"),
        (["-i", REPORT, "-o", "b.txt"], "-o rewritten.docx"),
        (["-i", "a.md", "-o", "b.docx"], "does not convert"),
        (["-i", "a.md", "-o", "b.md", "--json"], "--format jsonl"),
        (["-i", "a.md", "--n-best", 2], "--format jsonl"),
        (["-i", "a.md", "--diff", "--json"], "Leave out"),
        (["-i", "a.md", "--encoding", "elvish"], "Unknown encoding"),
        (["-i", "a.pdf"], "not supported"),
    ],
)
def test_what_cannot_work_is_refused(rewrite, flags, refusal):
    write("a.md", *STORY)
    assert refusal in rewrite(*flags).refusal


def test_python_takes_each_text_as_a_document(run):
    texts = ["```\nIt was big.", "", "It was\n*big*.\n\n- It was `old`.", "It was old."]
    outputs = [texts[0], "", texts[2].replace("big", "large"), "It was ancient."]
    assert harness.load(run).rewrite(texts, paragraphs=True) == outputs


@pytest.mark.parametrize(("flags", "end"), [([], b"\n"), (["--paragraphs"], b"\n\n")])
def test_a_pipe_is_answered_before_it_closes(run, flags, end):
    # If the answer waits for more input, `timeout` ends the command and the read gives nothing.
    command = ["timeout", "120", sys.executable, "-m", "harness", "rewrite", run.run_dir, *flags]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, "--allow-plugins"], **pipes) as process:
        for source, output in [(b"It is big.", b"It is large."), (b"So old.", b"So ancient.")]:
            process.stdin.write(source + end)
            process.stdin.flush()
            assert process.stdout.read(len(output + end)) == output + end
    assert process.returncode == 0


@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_memory_does_not_grow_with_the_document(run, monkeypatch, name):
    monkeypatch.setattr(lines, "CHUNK_BYTES", 512)
    model = harness.load(run)

    def peak(paragraphs):
        path = write(name, *["It is <b>big</b>.</p>\n"] * paragraphs)
        tracemalloc.start()
        try:
            for _ in model.rewrite_document(open_document(path, "utf-8").batches()):
                gc.collect(0)  # Each batch's progress bar leaves a cycle.
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, short, long = map(peak, (10, 100, 1000))
    assert long < 2 * short
