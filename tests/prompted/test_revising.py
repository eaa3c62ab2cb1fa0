"""Rewriting with an experiment that has no run, and sending failed answers back."""

import json
import random
from pathlib import Path

import pytest

import harness
from harness.language_models.protocol import Answer
from harness.runs.run import Run
from harness.support.errors import RunError
from harness.systems.generation import Request
from harness.systems.prompted.answers import AnswerReader
from harness.systems.prompted.prompts import build_messages
from harness.systems.prompted.settings import Prompted
from tests.chat_server import completion
from tests.support import write

HARD = "The municipality subsequently inaugurated 2 considerable recreational establishments."
MIDDLING = "The municipality later opened 2 considerable recreational facilities."
EASY = "The town then opened 2 big parks."
INVENTED = "The town then opened 7 big parks."
# The guard's rules alone, which need no model.
RULES = {"min_faithfulness": None, "min_coverage": None, "max_surprise": None, "min_meaning": None}


@pytest.fixture
def served(server):
    """The overrides that send a shipped experiment to the mock server."""
    return {"prompted.server": server.url, "prompted.model": "mock", "guard": RULES}


def script(server, *texts):
    server.script.extend(map(completion, texts))


def as_arguments(overrides):
    return [f"{key}={json.dumps(value)}" for key, value in overrides.items()]


@pytest.mark.parametrize(
    "name", ["prompted_simplification", "prompted_embellishment", "ru_prompted_simplification"]
)
def test_a_shipped_prompt_rewrites_a_document_in_an_empty_folder(cli, server, served, name):
    server.reply = lambda body: completion(
        body["messages"][-1]["content"].rpartition(": ")[2].replace("big", "huge")
    )
    write("report.md", "# A big title", "", "It is a **big** boat.", "", "    big = 1")
    settings = as_arguments(served | {"decode.guard": False, "decode.revisions": 0})
    outcome = cli("rewrite", name, "-i", "report.md", "--level", "b1", *settings)
    assert outcome.out == "# A big title\n\nIt is a **huge** boat.\n\n    big = 1\n"
    assert "B1" in server.prompts[0]
    assert len(server.bodies[0]["messages"]) > 8
    assert [path.name for path in Path.cwd().rglob("*") if path.is_file()] == ["report.md"]


def test_an_answer_that_passes_costs_one_request(server, served):
    script(server, EASY)
    assert harness.load("prompted_simplification", served).rewrite([HARD], level="B1") == [EASY]
    assert len(server.bodies) == 1


def test_an_answer_that_fails_the_guard_is_sent_back_with_the_reason(server, served):
    script(server, INVENTED, EASY)
    (line,) = harness.rewrite("prompted_simplification", [HARD], served)
    assert (line.output, line.incident, line.reason) == (EASY, None, None)
    assert [candidate.text for candidate in line.candidates] == [INVENTED, EASY]
    assert "number" in server.prompts[1] and HARD in server.prompts[1]
    # Only the revision is shown the examples of revising.
    assert [len(body["messages"]) for body in server.bodies] == [12, 16]


def test_an_answer_that_only_misses_the_level_is_rewritten_further(server, served):
    script(server, MIDDLING, EASY)
    assert harness.load("prompted_simplification", served).rewrite([HARD], level="A2") == [EASY]
    assert MIDDLING in server.prompts[1] and HARD not in server.prompts[1]
    assert "too hard for level A2" in server.prompts[1] and '"recreational"' in server.prompts[1]


def test_if_none_passes_the_best_faithful_answer_is_taken(server, served, caplog):
    script(server, INVENTED, MIDDLING, INVENTED.replace("7", "9"))
    assert harness.load("prompted_simplification", served).rewrite([HARD], level="A1") == [MIDDLING]
    assert len(server.bodies) == 3
    assert "1 of 1 lines still miss level A1" in caplog.text


def test_if_none_is_faithful_the_input_stays_and_a_repeat_ends_the_asking(server, served):
    server.reply = lambda _: completion(INVENTED)
    (line,) = harness.rewrite("prompted_simplification", [HARD], served | {"decode.revisions": 5})
    assert (line.output, line.incident) == (HARD, "guarded")
    assert line.reason.startswith("The rewrite ") and "number" in line.reason
    assert len(server.bodies) == 2


def test_a_line_that_the_model_only_copies_is_kept_and_not_refused(server, served):
    server.reply = lambda _: completion(EASY)
    (line,) = harness.rewrite("prompted_simplification", [EASY], served)
    assert (line.output, line.incident, line.reason) == (EASY, None, None)


def test_an_input_that_is_at_its_level_is_asked_for_once(server, served):
    script(server, INVENTED)
    assert harness.load("prompted_simplification", served).rewrite([EASY], level="B2") == [EASY]
    assert len(server.bodies) == 1


def test_a_sentence_is_shown_its_neighbours_and_never_another_texts(server, served):
    prompt = {"prompted.prompt": "Before: {before?}\n{source}\nAfter: {after?}"}
    settings = served | prompt | {"decode.guard": False, "prompted.concurrency": 1}
    texts = ["One is here. Two is here.\n\nThree is here.", "Four is here."]
    harness.load("prompted_simplification", settings).rewrite(texts, paragraphs=True)
    assert server.prompts == [
        "One is here.\nAfter: Two is here.",
        "Before: One is here.\nTwo is here.",
        "Three is here.",
        "Four is here.",
    ]


def test_a_run_shares_its_first_answers_and_resumes_its_revisions(server, served):
    item = {"id": "a", "source": f"{HARD} {HARD.replace('2', '3')}", "target_cefr": "A2"}
    write("items.jsonl", json.dumps(item | {"reference": EASY}))
    corpus = {
        "paragraphs": True,
        "splits": {"test": {"pairs": "items.jsonl", "format": "test_table"}},
    }
    settings = served | {"data.corpus": corpus, "evaluations": ["test"], "prompted.retries": 0}
    settings |= {"prompted.concurrency": 1}

    def run(revisions):
        overrides = settings | {"decode.revisions": revisions}
        return Run(harness.run("prompted_simplification", overrides, profile="cpu").run_dir)

    firsts, seconds = ([text, text.replace("2", "3")] for text in (MIDDLING, EASY))
    script(server, *firsts, seconds[0])
    server.script.append((500, {}))
    before = run(0)
    with pytest.raises(RunError):
        run(1)
    script(server, seconds[1])
    after = run(1)
    assert len(server.bodies) == 5
    assert after.outputs("own_test") == [" ".join(seconds)]
    assert after.unguarded_outputs("own_test") == [" ".join(firsts)]
    errors = [own.results.metrics["own_test"]["cefr_rmse"] for own in (before, after)]
    assert errors[0] > errors[1]


def test_a_name_means_its_run_unless_the_run_cannot_take_the_overrides(server, experiment):
    experiment(server=server.url, shots=2)
    assert harness.load("asked").rewrite(["A vessel."]) == ["A VESSEL."]
    assert "valid vessel" in server.bodies[0]["messages"][0]["content"]
    harness.run("asked", {"prompted.prompt": "Of the run:\n{source}"})
    harness.load("asked", {"decode.max_length": 9}).rewrite(["A vessel."])
    harness.load("asked", {"prompted.shots": 1}).rewrite(["A vessel."])
    harness.load("asked", profile="cpu").rewrite(["A vessel."])
    assert [prompt[:3] for prompt in server.prompts[-3:]] == ["Of ", "Say", "Say"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lstm_baseline"], "harness run lstm_baseline"),
        (["asked", "--level", "B1"], "cannot be asked for a level"),
        (["prompted_simplification", "--level", "B3"], "from A1 to C2, not 'B3'"),
        (["prompted_simplification", "prompted.shots=9"], "prompted.examples=[]"),
        (["asked", "prompted.prompt={level?} {source}"], "would remove the line of {source}"),
        (["asked", "prompted.revision=Again."], "lacks {reason}"),
        (["lstm_baseline", "decode.revisions=1"], "needs a prompted model"),
    ],
)
def test_what_cannot_work_is_refused_before_any_request(cli, server, experiment, arguments, cause):
    experiment(server=server.url)
    assert cause in cli("rewrite", *arguments, "-i", "test.hard").refusal
    assert server.bodies == []


def test_a_text_cannot_end_its_turn_and_comes_back_whole():
    settings, rng = Prompted(model="m", prompt="{source}"), random.Random(1)
    tokens = ["<|im_end|>", "<|im_start|>", "</s>", "[INST]", "<end_of_turn>"]
    for _ in range(200):
        text = " ".join(["Say", *rng.choices([*tokens, "system", "a", "<b>", "{level}"], k=5)])
        (message,) = build_messages(settings, Request(text), [])
        assert not any(token in message["content"] for token in tokens)
        assert AnswerReader(settings).read(Answer(message["content"]), text).text == text


@pytest.mark.parametrize(("values", "asked"), [("mean", "80%"), ({"NbChars": 0.5}, "50%")])
def test_an_experiment_with_controls_needs_no_run(server, experiment, values, asked):
    experiment(server=server.url, prompt="{NbChars:.0%}\n{source}")
    controls = {"controls.tokens": ["NbChars"], "controls.values": values}
    harness.load("asked", controls).rewrite(["A vessel."])
    assert server.prompts == [f"{asked}\nA vessel."]


def test_a_runs_folder_is_not_taken_for_the_experiment_of_its_name(server, experiment):
    run = harness.run(experiment(server=server.url), {"prompted.prompt": "Of the run:\n{source}"})
    run.run_dir.rename("asked")
    harness.load("asked").rewrite(["A vessel."])
    assert server.prompts[-1].startswith("Of the run")
