import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import harness
from harness.config.sweep import Selection
from harness.execution.planning import plan_run
from harness.execution.running import run_experiment
from harness.experiments.loading import load_experiment
from harness.runs.run import Run
from harness.stages.corpus import read_columns, read_examples
from harness.store.workspace import Workspace
from harness.sweeps.validation import plan_validation
from tests import support
from tests.chat_server import completion
from tests.support import wait_until, write

ANIMALS = "cat dog hen fox cow owl ant bee pig ram elk bat eel yak ape".split()
LINES = [f"The big {a} saw the {b} by the road." for a in ANIMALS for b in ANIMALS[:4]]


def enrich(body):
    text = body["messages"][-1]["content"]
    return completion("" if "big yak" in text else text.replace("big", "enormous"))


@pytest.fixture
def teacher(server):
    server.reply = enrich
    prompted = {"server": server.url, "model": "mock", "prompt": "{source}", "concurrency": 1}
    write("teacher.yaml", yaml.safe_dump({"prompted": prompted, "decode": {"beam_size": 1}}))
    write("plain.txt", *LINES)
    return server


def teach(splits=None, **overrides):
    """Builds the stages up to the teacher's, and gives the folder of each split that it wrote."""
    corpus = {"splits": splits or {"train": {"source": "plain.txt"}}}
    settings = {"data.corpus": corpus, "data.teacher": "teacher.yaml"} | overrides
    plan = plan_run(load_experiment("lstm_baseline", "demo", settings), Workspace.open())
    for stage in plan.pending_preparation():
        if stage.kind in ("corpus", "examples", "teach"):
            stage.ensure()
    return {stage.split.role: stage.folder for stage in plan.stages() if stage.kind == "teach"}


def pairs_in(folder):
    return {source: target for source, (target,) in read_examples(folder)}


def test_one_command_distils_plain_text_and_a_kill_repeats_no_answer(cli, teacher, in_process):
    settings = support.arguments(support.TINY | {"data.teacher": "teacher.yaml"})
    command = ["run", "lstm_baseline", "--profile", "demo", "--source", "plain.txt", *settings]
    answered = []

    def ten_answers(body):
        if len(answered) == 10:
            return "stall"
        answered.append(body["messages"][-1]["content"])
        return enrich(body)

    teacher.reply = ten_answers
    with subprocess.Popen([sys.executable, "-m", "harness", *command]) as process:
        wait_until(lambda: len(teacher.bodies) > 10)
        process.kill()
    teacher.bodies.clear()
    teacher.reply = enrich
    run = Run(Path(cli(*command, "--json").json["run_dir"]))
    asked, tests = answered + teacher.prompts, run.test_set("own_test").sources
    assert sorted(asked) == sorted(set(LINES) - set(tests))
    assert len(tests) == 3
    (counts,) = run.provenance.pairs.cleanings
    assert (counts.read, counts.removed["held_out"]) == (60, 6)
    assert run.provenance.pairs.kept == counts.kept == 54 - counts.removed["empty"] < 54
    assert run.provenance.direction == "embellish"
    assert cli("export", run.id, "-o", "student").status == 0
    assert "written by teacher (prompted: mock" in Path("student/README.md").read_text()
    planned = cli(*command, "evaluations=[test, demo_test]", "--dry-run")
    assert f"harness evaluate {run.id} --test-set demo_test" in planned.err


def test_no_held_out_sentence_reaches_the_teacher_even_inside_a_paragraph(teacher):
    write("plain.txt", *LINES[:5], f"{LINES[5]} {LINES[6]}", LINES[7].upper())
    write("valid.txt", LINES[0])
    write("valid.ref", LINES[1])
    write("test.txt", f"{LINES[6]} {LINES[7]}")
    valid = {"source": "valid.txt", "references": "valid.ref"}
    splits = {"train": {"source": "plain.txt"}, "valid": valid, "test": {"source": "test.txt"}}
    taught = teach(splits)
    assert list(taught) == ["train"]
    assert teacher.prompts == LINES[2:5]
    assert pairs_in(taught["train"]) == {s: s.replace("big", "enormous") for s in LINES[2:5]}
    assert read_columns(taught["train"]).cleanings[0]["removed"] == {"held_out": 4}


def test_more_text_or_another_choice_of_answers_asks_only_what_is_new(teacher):
    teach()
    write("plain.txt", *LINES, "A big day began.")
    teach()
    write("picky.py", "def rerank(_, found): return [c * ('cat' not in c[0].text) for c in found]")
    write("picky.yaml", "extends: teacher.yaml", "decode: {rerankers: 'picky:rerank'}")
    kept = pairs_in(teach(**{"data.teacher": "picky.yaml"})["train"])
    assert kept
    assert not [source for source in kept if "cat" in source]
    assert len(teacher.prompts) == len(set(teacher.prompts))
    assert "A big day began." in teacher.prompts


def test_a_smaller_batch_keeps_the_answers(teacher):
    first = pairs_in(teach()["train"])
    teacher.bodies.clear()
    write("small.yaml", "extends: teacher.yaml", "decode: {batch_size: 2}")
    assert pairs_in(teach(**{"data.teacher": "small.yaml"})["train"]) == first
    assert not teacher.bodies


def test_another_prompt_is_another_teacher(teacher):
    first = pairs_in(teach()["train"])
    write("other.yaml", "extends: teacher.yaml", "prompted: {system: Be grand.}")
    teacher.reply = lambda body: completion(body["messages"][-1]["content"].replace("big", "vast"))
    second = pairs_in(teach(**{"data.teacher": "other.yaml"})["train"])
    assert all("enormous" in target for target in first.values())
    assert all("vast" in target for target in second.values())


def test_only_what_passes_the_guard_is_kept(teacher, judges):
    sound = {"Cow paid her fare.": "Cow dutifully paid her fare."}
    answers = sound | {"The dog chased the cat.": "The feline pursued the dog."}
    write("plain.txt", *answers)
    write("held.txt", "A big day began.")
    write("guarded.yaml", "extends: teacher.yaml", "decode: {guard: true}")
    teacher.reply = lambda body: completion(answers[body["messages"][-1]["content"]])
    held = {"source": "held.txt", "references": "held.txt"}
    splits = {"train": {"source": "plain.txt"}, "valid": held, "test": held}
    folder = teach(splits, **{"data.teacher": "guarded.yaml"})["train"]
    assert pairs_in(folder) == sound
    assert read_columns(folder).cleanings[0]["removed"] == {"guarded": 1}


def test_a_corpus_of_the_other_direction_gives_its_references_as_sources(teacher):
    write("hard.txt", *(line.replace("big", "large") for line in LINES))
    corpus = {"train": {"source": "hard.txt", "references": "plain.txt"}}
    taught = teach(**{"data.corpus": {"direction": "simplify", "splits": corpus}})
    assert list(taught) == ["train"]
    assert set(pairs_in(taught["train"])) < set(LINES)


def test_a_document_gives_its_prose_without_markup(teacher):
    write("book.md", "# Title\n\nThe **big** cat\nsat down.\n\n```\nx = 1.\n```\n\n* By: A B C D")
    held = {"source": "plain.txt", "references": "plain.txt"}
    splits = {"train": {"source": "book.md", "format": "document"}, "valid": held, "test": held}
    assert pairs_in(teach(splits)["train"]) == {
        "The big cat sat down.": "The enormous cat sat down."
    }


def test_a_held_out_sentence_is_found_in_a_document_with_decomposed_accents(teacher):
    write("book.md", "The big cafe\u0301 closed.", "", LINES[0])
    write("held.txt", "The big caf\u00e9 closed.")
    held = {"source": "held.txt", "references": "held.txt"}
    teach({"train": {"source": "book.md", "format": "document"}, "valid": held, "test": held})
    assert teacher.prompts == LINES[:1]


def test_a_trained_run_teaches_and_is_recorded_by_its_id(demo, runs_dir):
    settings = support.few_pairs() | {"data.teacher": str(demo.run_dir)}
    plan = plan_run(load_experiment("lstm_baseline", "demo", settings), Workspace.open(runs_dir))
    assert plan.experiment.data.teacher == demo.run_dir.name
    for stage in plan.pending_preparation():
        stage.ensure()
    pairs = pairs_in(plan.train.prepare.train.corpus.folder)
    assert len(pairs) > 100
    assert list(pairs.values()) == harness.load(demo).rewrite(pairs)


def test_a_sweep_validates_on_plain_text_against_what_the_teacher_wrote(teacher, in_process):
    corpus = {"splits": {"train": {"source": "plain.txt"}}}
    settings = support.TINY | {"data.corpus": corpus, "data.teacher": "teacher.yaml"}
    plan = plan_run(load_experiment("lstm_baseline", "demo", settings), Workspace.open())
    run_experiment(plan.experiment, plan.workspace)
    teacher.bodies.clear()
    validation = plan_validation(plan, Selection())
    assert 0 <= validation.score().value <= 100
    scored = Run(plan.run_dir).test_set(validation.name)
    assert [list(own) for own in scored.references] == [
        [source.replace("big", "enormous")] for source in scored.sources
    ]
    assert not teacher.bodies
    # A metric that needs no references is given the same lines whichever model teaches.
    assert not plan_validation(plan, Selection(metric="fkgl", better="higher")).taught


def test_a_smoke_test_asks_about_few_sources(cli, teacher, in_process):
    settings = support.arguments(support.TINY | {"data.teacher": "teacher.yaml"})
    flags = ["--profile", "demo", "--source", "plain.txt", "--smoke", "--json"]
    assert cli("run", "lstm_baseline", *flags, *settings).json["stages"]["teach"] == "ran"
    assert 0 < len(teacher.bodies) <= 40


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.teacher=null", "own_train has no targets"),
        ("data.teacher=nobody", "data.teacher: Cannot find 'nobody'"),
        ("data.teacher=transformer_baseline", "run it first"),
        ("data.teacher=prompted_simplification", "is made to simplify 'en', and this"),
    ],
)
def test_a_mistake_is_refused_before_any_request(cli, teacher, override, message):
    flags = ["--profile", "demo", "--source", "plain.txt", "--dry-run"]
    assert message in cli("run", "lstm_baseline", *flags, override).refusal


def test_a_teacher_that_leaves_nothing_says_why(teacher):
    write("plain.txt", *LINES, "The end.")
    teacher.reply = lambda body: completion("")
    with pytest.raises(harness.UserError, match=r"leave 0 of .* empty"):
        teach()


def test_the_teacher_stays_when_the_corpus_is_changed():
    experiment = load_experiment("distilled_embellishment", "cpu", {"data.corpus": "simpa"})
    assert experiment.data.teacher == "prompted_embellishment"


def test_fetching_for_an_experiment_includes_its_teacher(cli):
    write("absent.yaml", "prompted: {model: nobody/absent, prompt: '{source}'}")
    write("student.yaml", "extends: lstm_baseline", "data: {teacher: absent.yaml}")
    flags = ["--for", "student.yaml", "--profile", "demo", "--offline"]
    assert "nobody/absent" in cli("corpora", "fetch", *flags).refusal


def test_a_test_sentence_is_not_sent_with_a_validation_set_either(teacher):
    write("valid.txt", "A big day began.", "A big night fell. It was dark.")
    write("test.txt", "It was dark.")
    splits = {role: {"source": f"{role}.txt"} for role in ("valid", "test")}
    taught = teach(splits | {"train": {"source": "plain.txt"}})
    assert list(pairs_in(taught["valid"])) == ["A big day began."]
    assert not [prompt for prompt in teacher.prompts if "dark" in prompt]
