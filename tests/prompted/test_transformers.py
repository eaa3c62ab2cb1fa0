"""Prompting tiny real models of each kind, held against transformers' own results."""

import shutil
from pathlib import Path

import pytest

import harness
from harness.config.decoding import Decoding
from harness.language_models.protocol import Answer, Query
from harness.support.huggingface import Hub, import_transformers
from harness.systems.prompted.settings import Prompted

LINES = ["кот", "большой кот сидит на окне", "он читал старую книгу"]
CHAT = "{% for m in messages %}{{ m.role }}: {{ m.content }}. {% endfor %}ответ:"


@pytest.fixture(scope="module")
def folders(tiny_t5, tmp_path_factory):
    import torch

    transformers, found = import_transformers(), {"seq2seq": tiny_t5}
    tokeniser = transformers.AutoTokenizer.from_pretrained(tiny_t5)
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 96, "initializer_range": 0.5}
    config = transformers.GPT2Config(
        vocab_size=len(tokeniser), bos_token_id=None, eos_token_id=tokeniser.eos_token_id, **sizes
    )
    torch.manual_seed(0)
    model = transformers.GPT2LMHeadModel(config)
    model.generation_config.repetition_penalty = 50.0
    for kind, tokeniser.chat_template in {"plain": None, "chat": CHAT}.items():
        found[kind] = tmp_path_factory.mktemp(kind)
        model.save_pretrained(found[kind])
        tokeniser.save_pretrained(found[kind])
    return found


def answers(folder, lines, **decoding):
    from harness.language_models.local import LocalModel

    queries = [Query([{"role": "user", "content": line}], len(line), line) for line in lines]
    prompted = Prompted(model=str(folder), prompt="{source}", precision="fp32")
    model, found = LocalModel(prompted, hub=Hub(offline=True)), {}
    settings = Decoding(**{"max_length": 6} | decoding)
    model.answer(queries, settings, lambda query, own: found.update({query.key: own}))
    return [found[query.key] for query in queries]


@pytest.mark.parametrize("kind", ["seq2seq", "plain", "chat"])
def test_a_beam_and_its_scores_are_those_of_transformers(folders, kind):
    from harness.language_models.local import load_pretrained

    tokeniser, model = load_pretrained(str(folders[kind]), hub=Hub(offline=True))
    ours = answers(folders[kind], LINES, beam_size=3, n_best=2, length_penalty="none")
    for line, own in zip(LINES, ours, strict=True):
        text = f"user: {line}. ответ:" if kind == "chat" else line
        inputs = tokeniser(text, add_special_tokens=kind != "chat", return_tensors="pt")
        theirs = model.generate(
            **inputs,
            num_beams=3,
            num_return_sequences=2,
            max_new_tokens=6,
            length_penalty=0.0,
            repetition_penalty=1.0,
            return_dict_in_generate=True,
            output_scores=True,
        )
        written = theirs.sequences[:, 1 if kind == "seq2seq" else inputs["input_ids"].shape[1] :]
        assert [a.text for a in own] == tokeniser.batch_decode(written, skip_special_tokens=True)
        scores = theirs.sequences_scores.tolist()
        assert [a.log_probability for a in own] == pytest.approx(scores, abs=1e-3)


@pytest.mark.parametrize("kind", ["seq2seq", "chat"])
def test_a_sample_does_not_depend_on_its_batch(folders, kind):
    def texts(lines, **decoding):
        return [own[0].text for own in answers(folders[kind], lines, **decoding)]

    sampled, greedy = texts(LINES, sample=True), texts(LINES, beam_size=1)
    assert sampled == texts(LINES[::-1], sample=True, batch_size=1)[::-1] != greedy
    for narrow in ({"top_k": 1}, {"top_p": 1e-6}, {"temperature": 1e-4}):
        assert texts(LINES, sample=True, **narrow) == greedy


@pytest.mark.parametrize("family", ["gpt2", "llama", "qwen2", "qwen3"])
@pytest.mark.parametrize("search", [{"beam_size": 1}, {"beam_size": 3}, {"sample": True}])
def test_reading_a_shared_prefix_once_changes_no_answer(folders, family, search, monkeypatch):
    import torch

    from harness.language_models import prefix

    transformers = import_transformers()
    tokeniser = transformers.AutoTokenizer.from_pretrained(folders["chat"])
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 16, "num_key_value_heads": 2, "initializer_range": 0.5}
    ends = {"bos_token_id": None, "eos_token_id": tokeniser.eos_token_id}
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokeniser), **sizes, **ends)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(family)
    monkeypatch.setattr("harness.support.huggingface.ModelFiles.tokeniser", lambda _: tokeniser)
    # From batch to batch, the shared prefix shrinks, grows and changes.
    lines = [f"{start} {line}" for start in (LINES[2], LINES[1], "он") for line in LINES]
    assert family in prefix.TESTED_MODELS
    shared = answers(family, lines, batch_size=2, **search)
    monkeypatch.setattr(prefix, "TESTED_MODELS", ())
    plain = answers(family, lines, batch_size=2, **search)
    assert len({own[0].text for own in plain}) > 1
    for (ours,), (theirs,) in zip(shared, plain, strict=True):
        assert ours.text == theirs.text
        assert ours.log_probability == pytest.approx(theirs.log_probability, abs=1e-3)


@pytest.mark.parametrize("kind", ["seq2seq", "chat"])
@pytest.mark.parametrize("search", [{"beam_size": 1}, {"beam_size": 3}, {"sample": True}])
def test_scoring_takes_no_pass_beyond_the_search(folders, kind, search):
    import torch

    passes = []
    with torch.nn.modules.module.register_module_forward_hook(lambda m, *_: passes.append(m)):
        answers(folders[kind], LINES, max_length=3, **search)
    stacks = [module for module in passes if type(module).__name__ in ("T5Stack", "GPT2Model")]
    # The encoder or the shared prefix takes one pass, and so does each token.
    assert 2 <= len(stacks) <= 1 + 3


@pytest.mark.parametrize("search", [{"beam_size": 1}, {"beam_size": 2}, {"sample": True}])
@pytest.mark.parametrize("failing", [[1], [3, 4]])
def test_running_out_of_memory_changes_no_answer(folders, search, failing, caplog):
    """The first pass reads the shared prefix, and fails when it has cached that in one layer."""
    import torch

    expected, passes = answers(folders["chat"], LINES, **search), []

    def run_out(module, *_):
        if type(module).__name__ == "GPT2Block":
            passes.append(module)
            if len(passes) in failing:
                raise torch.cuda.OutOfMemoryError

    with torch.nn.modules.module.register_module_forward_hook(run_out):
        found = answers(folders["chat"], LINES, **search)
    assert caplog.text.count("Memory ran out") == len(failing)
    for (ours,), (theirs,) in zip(found, expected, strict=True):
        assert ours.text == theirs.text
        assert ours.log_probability == pytest.approx(theirs.log_probability, abs=1e-3)


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_drafts_save_passes_and_change_no_answer(models, family):
    """Each draft is the model's own answer, with some of its tokens replaced."""
    import random

    import torch

    from harness.language_models.drafting import write_with_drafts
    from harness.language_models.prefix import SharedPrefix

    transformers, rng, passes = import_transformers(), random.Random(1), []
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": 40}
    sizes |= {"intermediate_size": 16, "initializer_range": 0.5}
    config = transformers.AutoConfig.for_model(family, bos_token_id=None, eos_token_id=0, **sizes)
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval().requires_grad_(False)
    prompts = [[5, 6, 7, *rng.choices(range(1, 40), k=count)] for count in (1, 4, 9, 2, 6)]
    expected = [
        model.generate(torch.tensor([own]), max_new_tokens=20)[0, len(own) :].tolist()
        for own in prompts
    ]
    drafts = [[rng.randrange(40) if rng.random() < 0.15 else t for t in own] for own in expected]
    prefix = SharedPrefix(model)
    assert prefix.update(prompts) == [5, 6, 7]
    with model.register_forward_hook(lambda *_: passes.append(1)):
        found = write_with_drafts(model, prefix, [own[3:] for own in prompts], drafts, {0}, 20)
    assert [one.tokens for one in found] == expected
    assert len(passes) < max(map(len, expected))
    for prompt, one in zip(prompts, found, strict=True):
        logits = model(torch.tensor([prompt + one.tokens])).logits[0, len(prompt) - 1 : -1]
        best = logits.log_softmax(dim=1).amax(dim=1).tolist()
        assert one.log_probabilities == pytest.approx(best, abs=1e-3)


def test_repeats_are_blocked_in_the_answer_alone():
    import torch

    from harness.language_models.processors import RepeatBlocker

    scores = RepeatBlocker(2, prompt_length=2)(torch.tensor([[1, 2, 1, 3, 1]]), torch.zeros(1, 4))
    assert scores.isinf().tolist() == [[False, False, False, True]]


def test_a_model_that_only_continues_text_stops_after_its_first_paragraph(folders):
    import torch
    from tokenizers import Tokenizer, decoders, models

    transformers = import_transformers()
    tokens = ["<end>", "?", "\n\n", "Yes", ".\n", "\n", "More"]
    characters = Tokenizer(models.WordLevel({token: n for n, token in enumerate(tokens)}, "?"))
    characters.decoder = decoders.Fuse()
    tokeniser = transformers.PreTrainedTokenizerFast(tokenizer_object=characters, eos_token="<end>")
    sizes = {"vocab_size": len(tokens), "n_embd": len(tokens), "n_layer": 1, "n_head": 1}
    config = transformers.GPT2Config(
        bos_token_id=0, eos_token_id=0, initializer_range=1e-6, tie_word_embeddings=False, **sizes
    )
    # After each token, this model writes the next of the list.
    model, identity = transformers.GPT2LMHeadModel(config), torch.eye(len(tokens))
    model.transformer.wte.weight.data, model.lm_head.weight.data = identity, identity.roll(1, 0)
    for part in (model, tokeniser):
        part.save_pretrained("continuer")
    for beam_size in (1, 2):
        ((short,), (long,)) = answers("continuer", ["Yes", "?"], beam_size=beam_size)
        assert (long.text, long.tokens, long.incident) == ("Yes.", 4, None)
        assert (short.text, short.tokens, short.incident) == (".", 2, None)


def test_a_prompt_that_does_not_fit_is_reported(folders):
    long, short = answers(folders["chat"], ["кот " * 100, "кот"], beam_size=1)
    assert (long[0].incident, short[0].incident) == ("too_long", "cut_short")


def test_a_reader_loses_no_character_that_the_tokeniser_lacks(folders, experiment, monkeypatch):
    generate = "harness.language_models.local.LocalModel._generate"
    monkeypatch.setattr(generate, lambda _, rows, **__: [[Answer("он")]] * len(rows))
    result = harness.run(experiment(model=str(folders["seq2seq"])))
    known, unknown = harness.rewrite(result, ["он", "он 猫"])
    assert (known.output, known.incident) == ("он", None)
    assert (unknown.output, unknown.incident) == ("он 猫", "unspelled")


def test_an_export_carries_a_model_that_is_a_folder(cli, folders, experiment):
    shutil.copytree(folders["seq2seq"], "mine")
    result = harness.run(experiment(model="mine"), {"decode.max_length": 4, "decode.sample": True})
    assert "converted" in cli("export", "asked", "-o", "x", "--format", "ctranslate2").refusal
    assert cli("export", "asked", "-o", "model").status == 0
    shutil.rmtree("mine")
    outputs = (result.run_dir / "outputs" / "boats_test.txt").read_text()
    # An untrained model's outputs are cut, so only its candidates show what it wrote.
    listed = cli("rewrite", "model", "-i", "test.hard", "--n-best", 1).out.splitlines()
    assert [row.split("\t")[2] for row in listed] == outputs.splitlines()
    assert str(Path.cwd()) not in Path("model/model.json").read_text()
    assert "Cannot load" in cli("rewrite", "asked", "-i", "test.hard").refusal


def test_a_download_is_announced_with_its_size(models, caplog, monkeypatch, tmp_path):
    """Finding a model fetches only its configuration."""
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    caplog.set_level("INFO", "harness")
    try:
        Hub().find(name)
    except harness.UserError as error:
        pytest.skip(str(error))
    assert f"Downloading {name}, 0.27 GB, to {tmp_path / 'hub'}." in caplog.text
    caplog.clear()
    next(tmp_path.glob("hub/*/snapshots/*")).joinpath("model.safetensors").touch()
    Hub().find(name)
    assert "Downloading" not in caplog.text
