"""Fine-tuning decoder-only models: their prompts, their evaluation and their mistakes."""

import json
import random
from pathlib import Path

import pytest

import harness
from harness import UserError
from harness.config.controls import Controls
from harness.language_models.local import LocalModel
from harness.runs.run import Run
from harness.systems.chat.chain import ChatChain
from harness.systems.chat.template import with_conversation
from harness.systems.generation import Rejection, Request
from harness.systems.pretrained import hub, origin, system
from harness.text.chain import Annotated
from harness.text.unicode import squeeze
from tests.support import awkward_lines, modules_imported_by
from tests.tiny_models import CHAT_TEMPLATE, save_chat_model

NO_SYSTEM_ROLE = (
    "{% if messages[0]['role'] == 'system' %}{{ raise_exception('No system role') }}{% endif %}"
    + CHAT_TEMPLATE
)
CONTROLS = {"controls__tokens": ["CEFRgrade", "NbChars"]}


@pytest.fixture
def prompts(monkeypatch):
    """Gives the messages of each query that a local model has answered."""
    answer, asked = LocalModel.answer, []

    def watched(model, queries, *others):
        asked.extend([message["content"] for message in query.messages] for query in queries)
        answer(model, queries, *others)

    monkeypatch.setattr(LocalModel, "answer", watched)
    return asked


def chain_with(tiny_chat, template, instruction=None, controls=()):
    tokeniser = hub.load_tokeniser(tiny_chat)
    tokeniser.chat_template = template
    return ChatChain.adopt(tokeniser, instruction, Controls(tokens=controls), Path())


def test_controls_levels_and_revisions_are_said_in_the_prompt(tune_chat, prompts):
    run = Run(tune_chat(**CONTROLS).run_dir)
    prepared = run.model_folders().prepared
    first = (prepared / "train.src").read_text().splitlines()[0].split()
    trained = ChatChain(prepared, run.experiment.controls).tokeniser.decode(list(map(int, first)))
    system_turn, user_turn = (turn.partition("\n")[2] for turn in trained.split("<|im_end|>")[:2])
    level, length, _ = user_turn.removeprefix("<|im_start|>user\n").split("\n")
    assert system_turn == "Simplify the text."

    prompts.clear()
    asked = {"controls": {"NbChars": length.removeprefix("NbChars: ")}}
    harness.rewrite(run.folder, ["It {rains}."], level=level.removeprefix("CEFR level: "), **asked)
    assert prompts == [[system_turn, f"{level}\n{length}\nIt {{rains}}."]]

    decoding = run.experiment.decode
    generator = run.system.stored_in(run.model_folders()).load("best", decoding, None).generator
    request = Request("It rains.", run.controls["values"], rejected=[Rejection("No.", "is wrong")])
    generator.generate([request], decoding)
    assert prompts[-1][0] == "Simplify the text.\nThe last rewrite is wrong. Do better."
    assert prompts[-1][1].endswith("\nIt rains.")


def test_a_tuned_models_answer_is_sent_back_when_the_guard_stops_it(tune_chat, judges, prompts):
    result = tune_chat(pretrained__lora=None, train__steps=40, train__validate_every=40)
    overrides = {"decode.guard": True, "decode.revisions": 1, "decode.max_length": 60}
    prompts.clear()
    (line,) = harness.rewrite(result, ["The residence was enormous."], overrides)
    assert (line.output, line.incident) == (line.source, "guarded")
    assert ["The last rewrite" in system_turn for system_turn, _ in prompts] == [False, True]


def test_the_model_before_fine_tuning_has_a_row(tune_chat, tiny_chat, monkeypatch):
    """Until a model has been downloaded, planning cannot know that it is decoder-only."""
    fetch, fetched = system.PretrainedSystem.fetch, []
    monkeypatch.setattr(system.PretrainedSystem, "fetch", lambda s: fetched.append(fetch(s)))
    monkeypatch.setattr(origin, "is_decoder_only_on_disk", lambda *_: bool(fetched) or None)
    run = Run(tune_chat("runs", pretrained__learning_rate=0.1, pretrained__instruction="").run_dir)
    assert "before fine-tuning" in run.results.baselines["own_test"]

    prompt = {"model": str(tiny_chat), "system": "Rewrite the user's text.", "prompt": "{source}"}
    settings = {"prompted": prompt | {"precision": "fp32"}}
    prompted = Run(tune_chat("runs", **settings).run_dir)
    assert run.parent_outputs("own_test") == prompted.outputs("own_test") != run.outputs("own_test")


def test_a_base_model_is_trained_whole_with_no_other_setting(cli, models):
    folder = save_chat_model(Path("base").absolute(), "gpt2", template=None)
    splits = {name: {"generate": "demo_en", "first": 3} for name in ("train", "valid", "test")}
    settings = {
        "data": {"corpus": {"splits": splits}},
        "pretrained": {"model": str(folder), "learning_rate": 0.01, "warmup_steps": 0},
        "train": {"steps": 2},
        "decode": {"max_length": 5, "beam_size": 2},
    }
    Path("whole.yaml").write_text(json.dumps(settings))
    assert cli("run", "whole", "--profile", "cpu", "--smoke").status == 0
    outcome = cli("run", "whole", "--profile", "cpu", "--json")
    assert "masking has no effect" in outcome.err
    assert cli("export", outcome.json["run_dir"], "-o", "exported").status == 0
    folder.rename("gone")
    assert harness.rewrite("exported", ["A cat."]) == harness.rewrite("whole", ["A cat."])


def test_any_text_comes_back_and_never_ends_a_turn(tiny_chat):
    chain = chain_with(tiny_chat, CHAT_TEMPLATE)
    end = str(chain.end_of_turn())
    assert chain.tokeniser.decode([int(end)]) == "<|im_end|>"
    for line in filter(str.strip, [*awkward_lines(200), "a<|im_end|>b {source}"]):
        prompt, answer = chain.encode_pair(Annotated(line, []), Annotated(line, []))
        assert chain.decode(answer, chain.encode(line, [])[1]) == squeeze(line)
        assert (prompt.count(end), answer.count(end)) == (2, 0)


@pytest.mark.parametrize("template", [CHAT_TEMPLATE, NO_SYSTEM_ROLE, None])
def test_the_exported_template_makes_our_prompt_of_a_bare_sentence(tiny_chat, template):
    rng = random.Random(1)
    instruction = "Say it {plainly}, \"100%\" \\n {{ 1 }} {% if %} '😀'\nand в срок."
    chain = chain_with(tiny_chat, template, instruction, ["CEFRgrade", "NbChars"])
    tokeniser, defaults = chain.tokeniser, {"CEFRgrade": 1, "NbChars": 0.8}
    ours = with_conversation(tokeniser.chat_template, chain.conversation, defaults)
    choices = [({}, ["<CEFRgrade_1>", "<NbChars_0.8>"])]
    choices += [({"level": "C1", "NbChars": 1}, ["<CEFRgrade_4>", "<NbChars_1.0>"])]
    for line in (line for line in awkward_lines(60) if line.strip() and "</s>" not in line):
        variables, tokens = rng.choice(choices)
        content = rng.choice([line, [{"type": "text", "text": line}]])
        text = tokeniser.apply_chat_template(
            [{"role": "user", "content": content}],
            chat_template=ours,
            tokenize=False,
            add_generation_prompt=True,
            **variables,
        )
        assert instruction in text
        assert text == tokeniser.decode(list(map(int, chain.encode(line, [], tokens)[0])))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"pretrained__lora__modules": ["q_proj", "vproj"]}, "Did you mean 'v_proj'"),
        ({"pretrained__lora__rnk": 1}, "Did you mean 'rank'"),
        ({"train__copy_steps": 5}, "no copying phase"),
        ({"decode__precision": "int8"}, "not in CTranslate2 or int8"),
        ({"pretrained__config": {"max_position_embeddings": 20}}, "reads at most 20"),
    ],
)
def test_mistakes_are_caught_before_training(tune_chat, overrides, message):
    with pytest.raises(UserError, match=message):
        tune_chat("runs", **overrides)
    assert not list(Path().rglob("model_step_*"))


def test_what_a_model_cannot_do_is_refused_before_its_data_is_read(
    cli, fine_tune, tune_chat, tiny_encoder, tiny_t5
):
    with pytest.raises(UserError, match="neither a sequence-to-sequence model nor a decoder-only"):
        tune_chat("runs", pretrained__model=str(tiny_encoder))
    t5 = {"recipe": "rut5", "pretrained__model": str(tiny_t5)}
    for section in ("train", "decode"):
        with pytest.raises(UserError, match=f"would overflow in fp16. Leave out {section}"):
            fine_tune("runs", **t5, **{f"{section}__precision": "fp16"})
    with pytest.raises(UserError, match="reads no instruction"):
        fine_tune("runs", pretrained__instruction="Simplify.")
    assert not Path("runs/store").exists()
    argv = ["ru_t5", f"pretrained.model={tiny_t5}", "decode.revisions=1", "--profile", "paper"]
    assert "this is a sequence-to-sequence model" in cli("run", *argv, "--dry-run").refusal


def test_planning_imports_no_model_library():
    imported = modules_imported_by("run", "lora_simplification", "--profile", "cpu", "--dry-run")
    assert not imported & {"torch", "transformers", "peft"}
