import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers

import harness
from harness import UserError
from harness.config.decoding import Decoding
from harness.controls.measurer import ControlMeasurer
from harness.controls.tokens import true_values
from harness.corpora import demo
from harness.runs.run import Run
from harness.support.huggingface import Hub
from harness.systems.generation import Request
from harness.systems.pretrained import hub
from harness.systems.pretrained.embeddings import add_controls
from harness.systems.pretrained.segmenter import PretrainedSegmenter
from harness.systems.pretrained.train_step import PretrainedTrainStep
from harness.text.chain import TextChain, normalise
from tests.support import awkward_lines, modules_imported_by, write
from tests.tiny_models import FEW

T5 = "google-t5/t5-small"


@pytest.fixture(scope="module")
def t5(models):
    try:
        hub.load_model(T5, hub=Hub())
        return hub.load_tokeniser(T5, hub=Hub())
    except UserError as error:
        pytest.skip(str(error))


def assert_all_decoders_agree(run, lines):
    generator = run.system.stored_in(run.model_folders()).generator("best")
    requests = [Request(line, run.controls["values"]) for line in lines]
    stock, *others = (
        generator.generate(requests, Decoding(beam_size=1, max_length=60, decoder=name))
        for name in ("stock", "guided", "ctranslate2")
    )
    # The guided decoder sums the unlikely tokens in int8, so its error grows with their share.
    for found, tolerance in zip(others, [{"abs": 0.05, "rel": 0.005}, {"abs": 0.01}], strict=True):
        for (theirs,), (ours,) in zip(stock, found, strict=True):
            assert (ours.text, ours.incident) == (theirs.text, theirs.incident)
            assert ours.incident or ours.score == pytest.approx(theirs.score, **tolerance)


def test_mbart_learns_its_pairs_and_loads_in_transformers(cli, fine_tune):
    quiet = {"pretrained__config": {"dropout": 0, "attention_dropout": 0}}
    result = fine_tune(
        **quiet,
        train__steps=150,
        train__validate_every=150,
        pretrained__label_smoothing=0,
        pretrained__decay_steps=150,
    )
    sources, targets = [e.source for e in FEW], [e.references[0] for e in FEW]
    asked = true_values(
        ControlMeasurer("ru", controls=Run(result.run_dir).experiment.controls), sources, targets
    )
    ours = harness.load(result)
    outputs = [ours.rewrite([s], values)[0] for s, values in zip(sources, asked, strict=True)]
    assert sum(map(str.__eq__, outputs, targets)) >= 10

    assert_all_decoders_agree(Run(result.run_dir), sources)
    assert cli("export", result.run_dir, "-o", "model", "--format", "ctranslate2").status == 0
    assert not list(Path("model").rglob("*.safetensors"))
    for overrides in (None, {"decode.decoder": "auto"}):
        assert harness.load("model", overrides).rewrite(sources[:1], asked[0]) == outputs[:1]

    folder = Run(result.run_dir).model_folders().trained / "best"
    tokeniser = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    prefix = "".join(f"<{name}_{value}>" for name, value in asked[0].items())
    inputs = tokeniser(prefix + sources[0], return_tensors="pt")
    pieces = tokeniser.convert_ids_to_tokens(inputs.input_ids[0])
    assert "".join(pieces[:2]) == prefix and pieces[-2:] == ["</s>", "ru_RU"]
    (written,) = model.generate(**inputs, num_beams=5, max_new_tokens=60)
    assert tokeniser.convert_ids_to_tokens(written)[0] == "ru_RU"
    assert tokeniser.decode(written, skip_special_tokens=True) == outputs[0]


def test_any_epoch_can_be_scored_and_an_interrupted_run_ends_the_same(fine_tune, monkeypatch):
    evaluations = [{"name": name, "checkpoint": name} for name in ("epoch_1", "epoch_4", "last")]
    unbroken = Run(fine_tune(evaluations=evaluations).run_dir)
    kept = unbroken.provenance.training.checkpoints
    assert kept["epoch_1"].weights_sha256 != kept["epoch_4"].weights_sha256
    assert kept["epoch_4"] == kept["last"]
    assert unbroken.outputs("epoch_1") != unbroken.outputs("epoch_4") == unbroken.outputs("last")

    learn, taken = PretrainedTrainStep.update, []

    def interrupted(self, batches, step):
        taken.append(step)
        if len(taken) == 3:
            raise KeyboardInterrupt
        return learn(self, batches, step)

    monkeypatch.setattr(PretrainedTrainStep, "update", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fine_tune("runs")
    assert Run(fine_tune("runs").run_dir).provenance.training.checkpoints == kept
    assert taken == [1, 2, 3, 3, 4]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"pretrained__language_code": "ru-RU"}, "Did you mean 'ru_RU'"),
        ({"pretrained__config": {"drop_out": 0}}, "Did you mean 'dropout'"),
        ({"pretrained__model": "no/such-model"}, "Cannot load 'no/such-model'"),
        ({"onmt__layers": 2}, "two kinds of system"),
        ({"decode__length_penalty": "wu"}, "no length penalty"),
    ],
)
def test_mistakes_in_a_recipe(fine_tune, overrides, message):
    with pytest.raises(UserError, match=message):
        fine_tune(**overrides)


def test_a_folder_is_keyed_by_what_it_holds(cli, tiny_mbart):
    def run_id(folder):
        argv = ["ru_mbart", "--profile", "paper", f"pretrained.model={folder}"]
        return cli("run", *argv, "--dry-run", "--json").json["run_dir"]

    copy = Path(shutil.copytree(tiny_mbart, "copy"))
    assert run_id(copy) == run_id(tiny_mbart)
    write(copy / "config.json", json.dumps({"d_model": 1}))
    assert run_id(copy) != run_id(tiny_mbart)


def test_planning_imports_no_model_library():
    imported = modules_imported_by("run", "ru_mbart_cefr6", "--profile", "paper", "--dry-run")
    assert not imported & {"torch", "transformers", "onmt"}


def test_any_text_comes_back_from_t5s_tokeniser(t5, tmp_path):
    pieces = PretrainedSegmenter.adopt([], ["<NbChars_0.8>"], hub.load_tokeniser(T5), T5, tmp_path)
    chain = TextChain(pieces)
    for line in [*awkward_lines(300), "<NbChars_0.8> <extra_id_0> <pad> ½ ﬁ [NAME] a…b"]:
        if "-LRB-" not in line and "@" not in line:
            encoded, restore_map = chain.encode(line, [], ["<NbChars_0.8>"])
            assert chain.decode(encoded, restore_map) == normalise(line)
            assert not set(pieces.ids(encoded[1:])) & {*t5.all_special_ids, len(t5)}


def test_a_tokeniser_that_cannot_spell_the_corpus_is_refused(t5, tmp_path):
    lines = [example.source.split() for example in FEW]
    with pytest.raises(UserError, match=r"turns \d+% of the corpus's letters into unknowns"):
        PretrainedSegmenter.adopt(lines, [], hub.load_tokeniser(T5), T5, tmp_path)


def test_neighbouring_buckets_start_close_together(tiny_mbart):
    model = hub.load_model(tiny_mbart)
    size = model.config.vocab_size
    add_controls(model, [f"<NbChars_{n}>" for n in range(41)], range(size, size + 41), {})
    rows = model.get_input_embeddings().weight[size:]
    assert (rows[20] - rows[21]).norm() < (rows[20] - rows[30]).norm() / 3


def test_buckets_with_many_pairs_start_further_apart(tiny_mbart):
    model, tokens = hub.load_model(tiny_mbart), [f"<WordRank_{n}>" for n in range(41)]
    size = model.config.vocab_size
    add_controls(model, tokens, range(size, size + 41), dict.fromkeys(tokens[19:22], 1000))
    rows = model.get_input_embeddings().weight[size:]
    assert (rows[20] - rows[21]).norm() > 10 * (rows[30] - rows[31]).norm() > 0


def test_t5_small_is_fine_tuned_with_controls_and_rewrites(cli, t5):
    pairs = list(demo.generate("demo_en", "test"))[:20]
    write("pairs.tsv", "source\ttarget", *(f"{rich}\t{plain}" for plain, (rich,) in pairs))
    settings = "train.steps=2 pretrained.batch_tokens=64 controls.values=mean evaluations=[test]"
    argv = [*settings.split(), "recipe=t5_small", "controls.curve_lines=0", "decode.max_length=20"]
    name, argv = "controlled_simplification", [*argv, "decode.guard=false"]
    result = cli("run", name, *argv, "--profile", "cpu", "--pairs", "pairs.tsv", "--json").json
    trained = Run(Path(result["run_dir"])).model_folders().trained / "best"
    before, after = (hub.load_model(n).decoder.final_layer_norm.weight for n in (T5, trained))
    assert not torch.equal(before, after)
    rewritten = cli("rewrite", name, "-i", write("f", "The cat sat.", ""), "--control", "NbChars=1")
    assert rewritten.status == 0 and len(rewritten.out.splitlines()) == 2
    assert_all_decoders_agree(Run(Path(result["run_dir"])), [rich for _, (rich,) in pairs[:6]])


def test_a_second_fine_tuning_keeps_the_first_ones_control_embeddings(fine_tune):
    first = Run(fine_tune().run_dir)
    frozen = {"pretrained__freeze_embeddings": True, "train__epochs": 1}
    second = Run(fine_tune(train__start_from=first.id, seed=2, **frozen).run_dir)
    before, after = (hub.load_model(r.model_folders().trained / "best") for r in (first, second))
    with pytest.raises(UserError, match="and google-t5/t5-small here"):
        fine_tune(train__start_from=first.id, pretrained__model=T5)
    assert torch.equal(before.model.shared.weight, after.model.shared.weight)
    assert first.provenance.weights_sha256 != second.provenance.weights_sha256


@pytest.mark.parametrize("name", ["tiny_t5", "tiny_mbart"])
def test_adding_controls_leaves_the_other_logits_as_they_were(models, request, name):
    model = hub.load_model(request.getfixturevalue(name))
    size, ids = model.config.vocab_size, torch.tensor([[5, 9, 20, 7]])
    before = model(input_ids=ids, decoder_input_ids=ids).logits
    add_controls(model, [f"<NbChars_{n}>" for n in range(60)], range(size, size + 60), {})
    model.save_pretrained("saved")
    for grown in (model, hub.load_model("saved")):
        after = grown(input_ids=ids, decoder_input_ids=ids).logits
        assert after.shape[-1] == size + 60
        torch.testing.assert_close(after[..., :size], before)


def test_training_ends_when_the_learning_rate_would_be_zero(fine_tune):
    run = Run(fine_tune(pretrained__warmup_steps=1, pretrained__decay_steps=3).run_dir)
    assert run.provenance.training.steps == 3
