"""Prompts, their examples, and the reading of answers, with no model."""

import random

import pytest

from harness.experiments.loading import parse_overrides
from harness.language_models.protocol import Answer, Query, as_plain_text
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.sweeps.expansion import load_sweep
from harness.sweeps.launching import plan_sweep
from harness.systems.examples import PromptExample
from harness.systems.generation import Request
from harness.systems.prompted.answers import AnswerReader
from harness.systems.prompted.journal import StageJournal
from harness.systems.prompted.prompts import build_messages, pick_examples
from harness.systems.prompted.settings import Prompted
from tests.support import write

LABELLED = "Rewrite the sentence so that a child can read it.\n\n{examples}Hard: {source}\nEasy:"
SHOWN = [PromptExample("A vessel.", "A boat.", {"NbChars": 0.75}, "A1")]


def test_examples_stand_where_the_prompt_lists_them():
    settings = Prompted(model="m", prompt=LABELLED, example="Hard: {source}\nEasy: {target}")
    (message,) = build_messages(settings, Request("Keep {source} and {0}."), SHOWN)
    assert message["content"] == (
        "Rewrite the sentence so that a child can read it.\n\n"
        "Hard: A vessel.\nEasy: A boat.\n\nHard: Keep {source} and {0}.\nEasy:"
    )


def test_otherwise_each_example_is_a_turn_with_its_own_controls_and_level():
    settings = Prompted(model="m", prompt="{level}, {NbChars:.0%}: {source}", system="Be brief.")
    messages = build_messages(settings, Request("A domicile.", {"NbChars": 0.9}, level="B1"), SHOWN)
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    text = "Be brief.\n\nA1, 75%: A vessel.\nA boat.\n\nB1, 90%: A domicile."
    assert as_plain_text(messages) == text


def test_an_input_with_no_level_takes_the_experiments():
    settings = {"model": "m", "prompt": "{level}: {source}"}
    assert (
        build_messages(Prompted(**settings, level="a2"), Request("x"), [])[0]["content"] == "A2: x"
    )
    with pytest.raises(UserError, match=r"prompted\.level=B1"):
        build_messages(Prompted(**settings), Request("x"), [])


def test_an_input_is_never_its_own_example_and_gets_those_of_its_level():
    pool = [PromptExample(f"s{n}", f"t{n}", level=["A2", "B1"][n % 2]) for n in range(6)]
    settings = Prompted(model="m", prompt="{source}", shots=2)
    picked = pick_examples(pool, Request("s1", level="B1"), settings, seed=1)
    assert [example.source for example in picked] == ["s3", "s5"]


@pytest.mark.parametrize(
    ("written", "text", "incident"),
    [
        ("It left.\n\nIt was old.\r\n", "It left. It was old.", None),
        ('Sure! Here is an easier version:\n\n"It left."', "It left.", None),
        ("<think>Short words.</think>\nEasy: It left.\n\nHard: More.\nEasy: x", "It left.", None),
        ('"Go," he said. "Now."', '"Go," he said. "Now."', None),
        ("Here is the boat: it left.", "Here is the boat: it left.", None),
        ("<think>Let me see", "", "empty"),
        ("[THINK]Short words.[/THINK]It left.", "It left.", None),
        ("<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>Go.", "Go.", None),
        ("It left.<|im_end|>\n<|im_start|>user\nThanks", "It left.", None),
        ("It left.<end_of_turn>", "It left.", None),
        ("It left.</s>", "It left.", None),
        ("It left. (Note: 'left' is easier.)", "It left.", None),
        ("It left.\n\n**Explanation:**\n- a shorter word", "It left.", None),
        ("It left.\n\nI replaced 'departed' with 'left'.", "It left.", None),
        ("Оно ушло.\n\nПримечание: я заменил слово.", "Оно ушло.", None),
        (" \n", "", "empty"),
        ("I'm sorry, but I can't help with that.", None, "refused"),
        ("As an AI, I have no opinion.", None, "refused"),
        ("К сожалению, я не могу помочь.", None, "refused"),
        ("rewrite the sentence so that a child can read it. It left.", None, "echoed"),
    ],
)
def test_reading_an_answer(written, text, incident):
    read = AnswerReader(Prompted(model="m", prompt=LABELLED)).read(Answer(written), "It departed.")
    assert read.incident == incident and text in (None, read.text)


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ("Regrettably, I am incapable of assisting.", "Sorry, I can't help."),
        (
            "He writes so that a child can read it quickly.",
            "He writes so that a child can read it.",
        ),
        ('"It departed."', '"It left."'),
        ("It departed. (Note: it was tardy.)", "It left. (Note: it was late.)"),
        ("The token </s> terminates a text.", "The token </s> ends a text."),
        ("Conclude with </think> here.", "End with </think> here."),
    ],
)
def test_a_faithful_rewrite_is_left_alone(source, written):
    read = AnswerReader(Prompted(model="m", prompt=LABELLED)).read(Answer(written), source)
    assert (read.text, read.incident) == (written, None)


def test_any_answer_becomes_one_line():
    pieces = ["Easy:", "Hard:", "Sure:", "<think>", "</think>", "boat", *'"«» \t\n\r\x85\u2028']
    reader, rng = AnswerReader(Prompted(model="m", prompt=LABELLED)), random.Random(1)
    for _ in range(2000):
        written = "".join(rng.choices(pieces, k=rng.randrange(10)))
        text, _, incident = reader.read(Answer(written), "It departed.")
        assert text == " ".join(text.split()) and (incident == "empty") == (not text), written


def test_the_journal_survives_a_line_that_was_cut(tmp_path):
    first, second = (Query([{"role": "user", "content": text}], 7) for text in ("я\u2028", "b"))
    StageJournal(path := tmp_path / "answers.jsonl").keep(first, [Answer("one\ntwo", -1.0, 2)])
    path.write_bytes(path.read_bytes() + '{"messages": "я'.encode()[:-1])
    StageJournal(path).keep(second, [Answer("three")])
    found = list(map(StageJournal(path).look_up, (first, second)))
    assert found == [[Answer("one\ntwo", -1.0, 2)], [Answer("three")]]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("prompted.prompt=Simplify.", "lacks {source}"),
        ("prompted.prompt={source} {sorce}", "Did you mean 'source'?"),
        ("prompted.prompt={source} {NbChars}", "must be in controls.tokens"),
        ("prompted.prompt={source} {source.__class__}", "unknown placeholder"),
        ("prompted.prompt={source} {", "brace is not matched"),
        ("prompted.prompt={source:.0%}", "no format"),
        ("prompted.example={source}", "both {source} and {target}"),
        ("prompted.server=v1", "whole address"),
        ("prompted.request.stream=true", "sets 'stream' itself"),
        ("generator=mine:Copier", "Give one of them"),
    ],
)
def test_a_mistake_shows_while_planning(cli, experiment, override, message):
    assert message in cli("run", experiment(), override, "--dry-run").refusal


def test_a_sweep_fixes_the_precision_unless_the_experiment_does(experiment):
    experiment()
    grid = "grid: {prompted.precision: [auto, bf16]}"
    sweep = write("both.yaml", "base: asked.yaml", "profile: cpu", "precision: fp32", grid)
    planned = plan_sweep(load_sweep(str(sweep), None, None, on_slurm=False), Workspace.open())
    assert [p.experiment.prompted.precision for p in planned.plans.values()] == ["fp32", "bf16"]


def test_a_prompt_on_the_command_line_is_text():
    given = parse_overrides(["prompted.prompt=Easy: {source}", r'prompted.system="a\nb"'])
    assert given == {"prompted.prompt": "Easy: {source}", "prompted.system": "a\nb"}
