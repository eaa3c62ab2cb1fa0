"""The package as plain pip installs it. `.ci/installed` makes that environment and runs these."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from zipfile import is_zipfile

import pytest
import torch

from tests.chat_server import chat_server
from tests.serving.process import answer, outputs, serving
from tests.support import ROOT, TINY, arguments, write
from tests.test_safe_loading import MakesAFolder

PYTHON = os.environ.get("HARNESS_TEST_PYTHON")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not PYTHON, reason="`.ci/installed` runs these tests"),
]

PLAIN = "About 12 people found the old boat near Oslo."
RICH = "Approximately 12 people discovered the ancient vessel near Oslo."
FEW = {"generate": "demo_en", "first": 3}
THREE_LINES = {"splits": {"train": FEW | {"first": 40}, "valid": FEW, "test": FEW}}


def environment():
    """Nothing of the checkout is on the path, and models may be downloaded."""
    ours = ("PYTHONPATH", "HARNESS_OFFLINE")
    return {name: value for name, value in os.environ.items() if name not in ours}


def python(*argv):
    command = [PYTHON, *map(str, argv)]
    return subprocess.run(command, env=environment(), capture_output=True, text=True, input="")


def harness(*argv):
    done = python("-m", "harness", *argv)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) if "--json" in argv else done.stdout


def run(**settings):
    """Runs an experiment on a few made-up lines, and gives its folder."""
    usual = {"profile": "demo", "data": {"corpus": THREE_LINES}, "decode": {"max_length": 8}}
    write("mine.yaml", json.dumps(usual | settings))
    return Path(harness("run", "mine.yaml", "--json")["run_dir"])


@pytest.fixture(scope="module")
def baselines(tmp_path_factory):
    """Gives the runs folder of both demos, and their results."""
    folder = tmp_path_factory.mktemp("installed") / "runs"
    names = ("lstm_baseline", "transformer_baseline")
    options = ["--profile", "demo", "--runs-dir", folder, "--json"]
    return folder, [harness("run", name, *options) for name in names]


def test_it_is_the_installed_package_on_the_old_torch():
    said = python("-c", "import harness, torch; print(harness.__file__, torch.__version__)").stdout
    assert "site-packages" in said and " 2.2." in said


def test_both_baselines_learn_rewrite_and_compare(baselines):
    folder, results = baselines
    runs = [result["run_dir"] for result in results]
    assert all(result["metrics"]["demo_test"]["bleu"] > 90 for result in results)
    files = ["--source", write("plain.txt", PLAIN), "--refs", write("rich.txt", RICH)]
    for name in runs:
        assert harness("rewrite", name, "-i", "plain.txt") == f"{RICH}\n"
    evaluated = harness("evaluate", runs[0], *files, "decode.decoder=stock", "--json")
    scored = harness("score", "--output", evaluated["output"], *files, "--json")
    assert scored["metrics"]["bleu"] == evaluated["metrics"]["bleu"] == pytest.approx(100)
    rows = harness("compare", *runs, "--runs-dir", folder, "--json")["rows"]
    assert [row["system"] for row in rows[:2]] == ["lstm_baseline", "transformer_baseline"]


def test_documents_need_no_extra(baselines):
    run = baselines[1][0]["run_dir"]
    assert harness("rewrite", run, "-i", write("a.md", f"> {PLAIN}")) == f"> {RICH}\n"
    harness("rewrite", run, "-i", ROOT / "tests/documents/report.docx", "-o", "new.docx")
    assert is_zipfile("new.docx")


def test_a_local_sweep(baselines):
    write("beams.yaml", "base: lstm_baseline", "profile: demo", "grid: {decode.beam_size: [1, 2]}")
    found = harness("sweep", "beams.yaml", "--runs-dir", baselines[0], "--json")
    assert [member["state"] for member in found["runs"]] == ["finished"] * 2


def test_a_checkpoint_runs_no_code():
    model = Path(shutil.copytree(ROOT / "tests/stored/release_2bd41ac/exported", "model"))
    torch.save({"model": MakesAFolder()}, model / "weights" / "best.pt")
    for command in ("rewrite model", "import model/weights/best.pt -o imported"):
        assert "could run any code" in python("-m", "harness", *command.split()).stderr
    assert not Path("ran").exists()


def test_the_extra_parquet():
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"output": [RICH]}), "outputs.parquet")
    files = ["--source", write("plain.txt", PLAIN), "--refs", write("rich.txt", RICH)]
    scores = harness("score", "--output", "outputs.parquet", *files, "--json")
    assert scores["metrics"]["bleu"] == pytest.approx(100)


def test_the_extra_serve(baselines, tmp_path):
    with serving(tmp_path, baselines[1][0]["run_dir"], python=PYTHON, env=environment()) as server:
        assert outputs(server.ask(PLAIN)) == [RICH]
        assert "<textarea" in answer(server.send("GET", "/"))[1]


def test_the_extras_mlflow_and_wandb_and_tensorboard(baselines, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('mlflow.db').absolute()}")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    options = ["--profile", "demo", "--runs-dir", baselines[0], "track=[mlflow,wandb]"]
    done = python("-m", "harness", "run", "lstm_baseline", *options)
    assert done.returncode == 0 and "Not everything" not in done.stderr
    assert b"scores/demo_test/sari" in Path("mlflow.db").read_bytes()
    assert len(list(Path("wandb").glob("offline-run-*"))) == 1
    command = [PYTHON, "-m", "harness", "watch", "--runs-dir", baselines[0], "--port", "0"]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as board:
        said = board.stdout.readline()
        board.terminate()
    assert said.startswith("TensorBoard is at http://127.0.0.1:")


def test_the_extra_stanza(stanza_models):
    write("pairs.tsv", "source\ttarget", *(f"Ada left Acme in Oslo.\tAda {n}" for n in range(9)))
    own = {"pairs": str(Path("pairs.tsv").absolute())}
    folder = run(
        extends="lstm_baseline",
        data={"corpus": THREE_LINES | {"splits": THREE_LINES["splits"] | {"train": own}}},
        masking={"annotator": "stanza", "model": stanza_models},
        controls={"tokens": ["DepTreeDepth"], "values": "mean", "curve_lines": 0},
        train={"steps": 2, "copy_steps": 0},
    )
    (prepared,) = folder.parent.glob("store/prepare-*/train.src")
    assert re.match(r"<DepTreeDepth_\S+> PERSON@1 ", prepared.read_text())


def test_the_extra_natasha():
    files = ["--source", write("a.txt", "Кошка, которую мы нашли в саду, спит.")]
    files += ["--target", write("b.txt", "Кошка спит."), "--lang", "ru"]
    found = harness("controls", "measure", *files, "--annotator", "natasha", "--json")
    assert 0 < found["means"]["DepTreeDepth"] < 1


def test_the_extra_meaning_and_the_default_guard(baselines, judges):
    write("plain.txt", PLAIN)
    guarded = ["decode.guard=true", "-i", "plain.txt", "--json"]
    # A rewrite that passes has been read by each of the guard's models.
    (passed,) = harness("rewrite", baselines[1][0]["run_dir"], *guarded)["lines"]
    strict = ["guard.max_surprise=-99", *guarded]
    (line,) = harness("rewrite", baselines[1][0]["run_dir"], *strict)["lines"]
    assert (line["output"], line["incident"], passed["output"]) == (PLAIN, "guarded", RICH)


@pytest.mark.parametrize("kind", ["llama", "qwen3"])
def test_the_extra_prompted_with_a_local_model(tiny_t5, kind):
    import transformers

    (tokeniser := transformers.AutoTokenizer.from_pretrained(tiny_t5)).save_pretrained("model")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "head_dim": 4}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 2, "vocab_size": len(tokeniser)}
    config = transformers.AutoConfig.for_model(kind, **sizes, **heads)
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained("model")
    folder = run(prompted={"model": "model", "prompt": "{source}"})
    assert len((folder / "answers" / "own_test.jsonl").read_text().splitlines()) == 3


def test_the_extra_prompted_with_a_server():
    with chat_server() as server:
        folder = run(prompted={"model": "mock", "server": server.url, "prompt": "{source}"})
    assert (folder / "outputs" / "own_test.txt").read_text().isupper()


def test_a_modernbert_scores_meaning(tiny_encoder):
    import transformers

    (tokeniser := transformers.AutoTokenizer.from_pretrained(tiny_encoder)).save_pretrained("model")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "pad_token_id": 0}
    config = transformers.ModernBertConfig(vocab_size=len(tokeniser), num_hidden_layers=1, **sizes)
    transformers.ModernBertModel(config).save_pretrained("model")
    files = ["--source", write("a.txt", "the of a"), "--output", "a.txt", "--metrics", "meaning"]
    scores = harness("score", *files, "--meaning-model", "model", "--json")
    assert scores["metrics"]["meaning"] == pytest.approx(1)


FINE_TUNING = "run ru_mbart --profile paper data.corpus=demo_ru evaluations=[valid] train.steps=2"
SMALL = [*FINE_TUNING.split(), "pretrained.accumulate=1", "decode.max_length=3", "--json"]


def test_the_extra_pretrained(tiny_mbart):
    assert harness(*SMALL, f"pretrained.model={tiny_mbart}")["stages"]["train"] == "ran"


def test_bin_weights_are_refused_at_once_with_a_command_that_helps(tiny_mbart):
    """It changes the environment, and so comes last."""
    from safetensors.torch import load_file

    shutil.copytree(tiny_mbart, "model", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(load_file(tiny_mbart / "model.safetensors"), "model/pytorch_model.bin")
    refused = python("-m", "harness", *SMALL, "pretrained.model=model")
    assert refused.returncode == 2 and not Path("runs").exists()
    (commands,) = re.findall("`(pip .*?)`", refused.stderr)
    for command in commands.split("&&"):
        assert python("-m", *shlex.split(command)).returncode == 0
    assert harness(*SMALL, "pretrained.model=model")["stages"]["train"] == "ran"
    tiny = harness("run", "lstm_baseline", "--profile", "demo", *arguments(TINY), "--json")
    assert tiny["stages"]["decode"] == "ran"
