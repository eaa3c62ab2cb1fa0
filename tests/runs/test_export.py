import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml

import harness
from harness.runs.run import Run
from harness.support.files import read_json
from harness.text.unicode import squeeze
from tests.support import in_new_process, write


@pytest.fixture(scope="module")
def transformer(models, runs_dir):
    decoders = {
        "converted": {},
        "stock": {"decoder": "stock"},
        "int8": {"precision": "int8"},
        "greedy": {"beam_size": 1},
        "stock_greedy": {"beam_size": 1, "decoder": "stock"},
    }
    evaluations = [{"name": name, "decode": decode} for name, decode in decoders.items()]
    settings = {"evaluations": evaluations, "description": "A <b>*demo*</b>"}
    result = harness.run("transformer_baseline", settings, profile="demo", runs_dir=runs_dir)
    return Run(result.run_dir)


def test_the_transformer_learns_the_demo_and_every_decoder_agrees(cli, transformer):
    sari = {name: metrics["sari"] for name, metrics in transformer.results.metrics.items()}
    assert transformer.results.metrics["converted"]["bleu"] > 80
    assert transformer.outputs("greedy") == transformer.outputs("stock_greedy")
    assert sari["converted"] == pytest.approx(sari["stock"], abs=0.3)
    assert sari["int8"] == pytest.approx(sari["stock"], abs=0.5)
    for name, note in {"int8": "ctranslate2 decoder, int8", "stock": "stock decoder, fp32"}.items():
        compared = cli("compare", transformer.folder, "--evaluation", name, "--json").json
        assert note in compared["rows"][0]["origin"]


@pytest.mark.parametrize("form", ["native", "ctranslate2"])
def test_an_exported_model_needs_no_run(cli, transformer, runs_dir, form):
    cli("export", transformer.folder, "-o", "first", "--format", form)
    assert "not empty" in cli("export", transformer.folder, "-o", "first").refusal
    folder = Path(shutil.move("first", "my model"))
    names = {path.name for path in folder.rglob("*")}
    assert ("best.pt" in names) == (form == "native") and "train.src" not in names
    assert str(runs_dir) not in (folder / "model.json").read_text()
    card = (folder / "README.md").read_text()
    assert "synthetic" in card and "copy the input" in card and "<b>" not in card

    write("in.txt", *transformer.test_set("converted").sources)
    imported = in_new_process(
        "import harness.__main__", "rewrite", folder, "-i", "in.txt", "-o", "out"
    )
    assert Path("out").read_text().splitlines() == transformer.outputs("converted")
    assert ("torch" in imported) == (form == "native")

    write(folder / "model.json", json.dumps({"format_version": 99}))
    assert "newer harness" in cli("rewrite", folder, "-i", "in.txt").refusal


def test_decoding_leaves_torch_its_threads(transformer):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        harness.load(transformer.folder).rewrite(["The house was big."])
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_an_lstm_exports_as_it_is(cli, tiny):
    run = tiny().run_dir
    assert "only Transformers" in cli("export", run, "-o", "m", "--format", "ctranslate2").refusal
    assert not Path("m").exists()
    assert "only Transformers" in cli("run", "lstm_baseline", "decode.precision=int8").refusal
    cli("export", run, "-o", "m")
    lines = Run(run).test_set("demo_test").sources[:5]
    assert harness.load("m").rewrite(lines) == harness.load(run).rewrite(lines)


def run_the_cards_example(folder, line):
    """Gives what the example prints, in a process that cannot import the harness."""
    card = (Path(folder) / "README.md").read_text()
    code = card.partition("```python\n")[2].partition("```")[0]
    code = code.replace("THIS_FOLDER", folder).replace("Your sentence.", line)
    command = [sys.executable, "-c", f"import sys; sys.modules['harness'] = None\n{code}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return squeeze(done.stdout)


def test_a_chat_model_writes_the_same_under_transformers(cli, tune_chat, tiny_chat):
    run = Run(tune_chat(controls__tokens=["CEFRgrade", "NbChars"]).run_dir)
    outcome = cli("export", run.folder, "-o", "hub", "--format", "huggingface")
    assert "leaves behind: the splitting of paragraphs" in outcome.err
    assert [path.name for path in Path("hub").glob("*.safetensors")] == ["model.safetensors"]
    line, output = run.test_set("own_test").sources[0], run.outputs("own_test")[0]
    assert run_the_cards_example("hub", line) == f"{output} {output}"

    # transformers 4 knows only these names.
    config, tokeniser = (read_json(Path(f"hub/{n}config.json")) for n in ("", "tokenizer_"))
    assert config["rope_theta"] and tokeniser["tokenizer_class"] == "PreTrainedTokenizerFast"
    assert tokeniser["padding_side"] == "left"

    card = Path("hub/README.md").read_text()
    header = yaml.safe_load(card.split("---\n")[1])
    assert (header["library_name"], header["language"]) == ("transformers", ["en"])
    assert "before fine-tuning" in card and "licence still applies" in card
    texts = (path.read_text() for path in Path("hub").iterdir() if path.suffix != ".safetensors")
    assert not any(str(tiny_chat.parent) in text for text in texts)


def test_mbart_writes_the_same_under_transformers(cli, fine_tune):
    decoding = {"decode__decoder": "stock", "decode__beam_size": 1, "decode__max_length": 6}
    run = Run(fine_tune(**decoding).run_dir)
    assert cli("export", run.folder, "-o", "hub", "--format", "huggingface").status == 0
    line, output = run.test_set("own_test").sources[0], run.outputs("own_test")[0]
    assert run_the_cards_example("hub", line) == output
    assert 'tokenizer("<LevSim_' in Path("hub/README.md").read_text()


def test_only_transformers_models_go_to_the_hub(cli, copying):
    outcome = cli("export", copying().run_dir, "-o", "hub", "--format", "huggingface")
    assert "Only a fine-tuned model of transformers" in outcome.refusal
    assert not Path("hub").exists()
