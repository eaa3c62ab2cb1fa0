"""LoRA for both families of models, against plain transformers with peft."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file

import harness
from harness import UserError
from harness.corpora import demo
from harness.runs.run import Run
from harness.systems.pretrained import hub, training
from harness.systems.pretrained.train_step import PretrainedTrainStep
from harness.systems.training.checkpoints import Checkpoints
from tests.tiny_models import FEW, save_chat_model

LINES = [example.references[0] for example in list(demo.generate("demo_en", "test"))[:3]]
KILLED_AT_THE_FOURTH_STEP = """
import os, signal, sys, harness
from harness.systems.pretrained.train_step import PretrainedTrainStep

def update(self, batches, step, learn=PretrainedTrainStep.update):
    if step == 4:
        os.kill(os.getpid(), signal.SIGKILL)
    return learn(self, batches, step)

PretrainedTrainStep.update = update
harness.run(sys.argv[1], runs_dir="runs")
"""


@pytest.fixture
def first_step(monkeypatch):
    """Gives a function that runs a training up to its first update, and gives what that saw."""
    update, seen = PretrainedTrainStep.update, {}

    def watched(train_step, batches, step):
        trained = {n: w for n, w in train_step.model.named_parameters() if w.requires_grad}
        for weights in trained.values():  # Half of them start at 0, and would hide the others.
            weights.data.normal_(std=0.1)

        def keep_gradients(_rate):
            seen["gradients"] = {name: weights.grad.clone() for name, weights in trained.items()}

        train_step._step = keep_gradients
        statistics = update(train_step, batches, step)
        seen.update(weights=trained, batches=batches, loss=statistics.loss / statistics.tokens)
        seen["tokeniser"] = train_step._family.tokeniser
        raise KeyboardInterrupt

    def run(start, **overrides):
        with pytest.raises(KeyboardInterrupt):
            start("runs", pretrained__accumulate=2, pretrained__batch_sentences=3, **overrides)
        return seen

    monkeypatch.setattr(PretrainedTrainStep, "update", watched)
    return run


def assert_same_as_peft(seen, model, inputs):
    lora = peft.LoraConfig(r=4, lora_alpha=8, target_modules="all-linear")
    peft.get_peft_model(model.eval(), lora)
    assert not model.load_state_dict(seen["weights"], strict=False).unexpected_keys
    loss = model(**inputs).loss
    loss.backward()
    gradients = {name: w.grad for name, w in model.named_parameters() if w.requires_grad}
    assert seen["loss"] == pytest.approx(loss.item(), rel=1e-5)
    assert all(gradient.any() for gradient in gradients.values())
    torch.testing.assert_close(seen["gradients"], gradients, rtol=1e-3, atol=1e-5)


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
@pytest.mark.parametrize(
    ("kind", "recomputes"), [("llama", False), ("qwen2", False), ("qwen3", True), ("gpt2", True)]
)
def test_a_chat_models_loss_and_gradients_are_pefts(tune_chat, first_step, kind, recomputes):
    folder = save_chat_model(Path("model").absolute(), kind)
    no_dropout = {f"{part}_pdrop": 0.0 for part in ("embd", "attn", "resid") if kind == "gpt2"}
    seen = first_step(
        tune_chat,
        pretrained__model=str(folder),
        pretrained__config=no_dropout,
        pretrained__gradient_checkpointing=recomputes,
    )
    tokeniser, rows = seen["tokeniser"], []
    sources = {e.references[0]: e.source for e in demo.generate("demo_en", "train")}
    for prompt, _ in (pair for batch in seen["batches"] for pair in batch):
        source = tokeniser.decode(prompt).split("user\n")[1].partition("<|im_end|>")[0]
        turns = {"system": "Simplify the text.", "user": source, "assistant": sources[source]}
        messages = [{"role": role, "content": content} for role, content in turns.items()]
        ids = tokeniser.encode(tokeniser.apply_chat_template(messages, tokenize=False).strip())
        rows.append({"input_ids": ids, "labels": [-100] * len(prompt) + ids[len(prompt) :]})
    assert len(rows) == 6
    inputs = transformers.DataCollatorForSeq2Seq(tokeniser)(rows)
    assert_same_as_peft(seen, transformers.AutoModelForCausalLM.from_pretrained(folder), inputs)


def test_t5s_loss_and_gradients_are_pefts(fine_tune, tiny_t5, first_step):
    seen = first_step(
        fine_tune,
        recipe="rut5",
        controls__tokens=[],
        pretrained__model=str(tiny_t5),
        pretrained__config={"dropout_rate": 0.0},
        pretrained__lora={"rank": 4},
        pretrained__gradient_checkpointing=True,
        train__precision="fp32",
    )
    end = seen["tokeniser"].eos_token_id
    pairs = (pair for batch in seen["batches"] for pair in batch)
    rows = [{"input_ids": [*source, end], "labels": [*target, end]} for source, target in pairs]
    inputs = transformers.DataCollatorForSeq2Seq(seen["tokeniser"])(rows)
    assert_same_as_peft(seen, transformers.AutoModelForSeq2SeqLM.from_pretrained(tiny_t5), inputs)


def test_a_killed_training_resumes_to_the_same_adapters(tune_chat, monkeypatch):
    unbroken = Run(tune_chat(pretrained__lora__dropout=0.1).run_dir)
    command = [sys.executable, "-c", KILLED_AT_THE_FOURTH_STEP, unbroken.folder / "config.yaml"]
    assert subprocess.run(command, check=False).returncode == -signal.SIGKILL
    (stopped,) = Path("runs/store").glob("train-*.partial")
    _, checkpoint = Checkpoints(stopped).newest_intact()
    assert all("lora_" in name for name in checkpoint["model"])

    update, taken = PretrainedTrainStep.update, []
    monkeypatch.setattr(PretrainedTrainStep, "update", lambda *a: taken.append(a[2]) or update(*a))
    changes = {"pretrained__lora__dropout": 0.1, "pretrained__gradient_checkpointing": True}
    resumed = Run(tune_chat("runs", **changes).run_dir)
    assert taken == [3, 4]
    assert resumed.provenance.training.checkpoints == unbroken.provenance.training.checkpoints
    best = resumed.model_folders().trained / "best"
    assert [path.name for path in best.glob("*.safetensors")] == ["adapter_model.safetensors"]


def test_mbarts_adapters_are_merged_with_its_control_tokens(cli, fine_tune, tiny_mbart):
    decoding = {"decode__max_length": 8, "decode__beam_size": 1}
    run = Run(fine_tune(pretrained__lora={"rank": 2, "alpha": 32}, **decoding).run_dir)
    best, lines = run.model_folders().trained / "best", [example.source for example in FEW[:2]]
    assert not (best / "model.safetensors").exists()
    assert cli("export", run.folder, "-o", "exported").status == 0
    rewritten = harness.rewrite("exported", lines)
    assert rewritten == harness.rewrite(run.folder, lines) and rewritten[0].candidates[0].score

    merged, tokeniser = hub.load_model("exported/weights/best"), hub.load_tokeniser(best)
    plain = hub.load_model(tiny_mbart)
    plain.resize_token_embeddings(len(tokeniser), mean_resizing=False)
    rows = load_file(best / "control_embeddings.safetensors")["rows"]
    plain.get_input_embeddings().weight.data[-len(rows) :] = rows
    ids = tokeniser(f"<LevSim_0.5><NbChars_0.8>{lines[0]}", return_tensors="pt").input_ids
    inputs = {"input_ids": ids, "decoder_input_ids": ids}
    before = plain(**inputs).logits
    expected = peft.PeftModel.from_pretrained(plain, best)(**inputs).logits
    torch.testing.assert_close(merged(**inputs).logits, expected, rtol=1e-3, atol=1e-4)
    assert not torch.allclose(before, expected, atol=1e-2)


def test_a_second_training_goes_on_with_the_adapters(tune_chat):
    first = Run(tune_chat().run_dir)
    second = Run(tune_chat(train__start_from=first.id, pretrained__learning_rate=1e-12).run_dir)
    best = min(point.loss for point in first.history.validation)
    assert second.history.validation[0].loss == pytest.approx(best)
    assert second.parent_outputs("own_test") == first.outputs("own_test")
    with pytest.raises(UserError, match=r"pretrained\.lora must be as in"):
        tune_chat(train__start_from=first.id, pretrained__lora__rank=2)


def test_adapters_are_never_put_on_another_model(tune_chat, tiny_chat):
    folder = Path(shutil.copytree(tiny_chat, "model")).absolute()
    result = tune_chat("runs", pretrained__model=str(folder))
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"rms_norm_eps": 1.0}))
    with pytest.raises(UserError, match="has changed since the adapters"):
        harness.rewrite(result, LINES)


def test_fp16_skips_a_step_that_overflows_and_then_learns_as_fp32_does(tune_chat, monkeypatch):
    """The processor computes in real fp16 here, which the harness itself asks only of a GPU."""
    update, scales, changed = PretrainedTrainStep.update, [], []
    in_fp32 = Run(tune_chat().run_dir).history.validation[-1].loss

    def watched(train_step, batches, step):
        if step == 1:
            before = [weights.clone() for weights in train_step._trained.values()]
            train_step.restore(
                train_step.checkpoint() | {"scaler": scaler_state(train_step, 2**40)}
            )
            update(train_step, batches, step)
            changed.extend(
                not w.equal(b) for w, b in zip(train_step._trained.values(), before, strict=True)
            )
            scales.append(train_step.checkpoint()["scaler"]["scale"])
            train_step.restore(
                train_step.checkpoint() | {"scaler": scaler_state(train_step, 2**10)}
            )
        return update(train_step, batches, step)

    def scaler_state(train_step, scale):
        return train_step.checkpoint()["scaler"] | {"scale": float(scale)}

    def fp16(settings, *_, **__):
        return settings.model_copy(update={"precision": "fp16"})

    monkeypatch.setattr(training, "resolve_precision", fp16)
    monkeypatch.setattr(PretrainedTrainStep, "update", watched)
    run = Run(tune_chat("runs").run_dir)
    assert scales == [2**39] and changed and not any(changed)
    assert run.provenance.precision == "fp16"
    assert run.history.validation[-1].loss == pytest.approx(in_fp32, rel=0.02)
