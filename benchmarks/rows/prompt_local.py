"""`prompt_local`: lines per second of the shipped simplifier's prompt, without the guard."""

import shutil
from pathlib import Path
from typing import Any, Literal

from benchmarks import models
from benchmarks.contestants import llama_server
from benchmarks.inputs import compare_with_stock
from benchmarks.options import CHAT_MODEL, Options
from benchmarks.processes import Row, run_in_turns
from harness.experiments.loading import load_experiment
from harness.language_models.protocol import Answer, Messages
from harness.store.workspace import Workspace
from harness.systems.examples import PromptExample
from harness.systems.generation import Request
from harness.systems.kinds import build_system
from harness.systems.prompted.answers import AnswerReader
from harness.systems.prompted.prompts import build_messages, pick_examples
from harness.text.unicode import squeeze

EXPERIMENT = "prompted_simplification"
LINES, MAX_LENGTH = 16, 100
WARM_UP = "He departed."


def prompting_row(options: Options, folder: Path) -> Row:
    profile: Literal["cpu", "paper"] = "cpu" if options.device == "cpu" else "paper"
    experiment = load_experiment(EXPERIMENT, profile)
    settings: Any = build_system(experiment).settings
    examples = [PromptExample(**one.model_dump(), controls={}) for one in settings.examples]
    lines = models.sentences_of("turkcorpus_valid", "simplify", options.lines or LINES)
    name = str(Path(options.chat).absolute()) if Path(options.chat).is_dir() else options.chat

    def messages(line: str) -> Messages:
        request = Request(line)
        return build_messages(settings, request, pick_examples(examples, request, settings, 1))

    def as_text(answers: list[tuple[str, bool]]) -> list[str]:
        """Tidies a peer's answers as the harness does its own."""
        given = (Answer(text, incident="cut_short" if is_cut else None) for text, is_cut in answers)
        read = zip(map(AnswerReader(settings).read, given, lines), lines, strict=True)
        return [line if one.incident else squeeze(one.text) or line for one, line in read]

    overrides = {
        "prompted": {"model": name, "precision": "fp32"},
        "decode": {"guard": False, "revisions": 0, "max_length": MAX_LENGTH},
    }
    ours = {"model": EXPERIMENT, "profile": profile, "overrides": overrides}
    peer = {"lines": list(map(messages, lines)), "warm_up": [messages(WARM_UP)], "singly": False}
    peer["max_length"] = MAX_LENGTH
    stock = {"name": name, "device": options.device, "batch_size": experiment.decode.batch_size}
    setups = {
        "stock": ("generate_chat", peer | stock),
        "harness": ("rewriting", ours | {"lines": lines, "warm_up": [WARM_UP], "singly": False}),
    }
    # tools/make_gguf.py converts only SmolLM2.
    if options.device == "cpu" and name == CHAT_MODEL and shutil.which(llama_server.COMMAND):
        setups["llama_cpp_fp16"] = ("llama_server", peer | {"gguf": _as_gguf(name, folder)})
    return compare_with_stock(run_in_turns(setups, folder, options.rounds), lines, as_text)


def _as_gguf(name: str, folder: Path) -> str:
    from huggingface_hub import snapshot_download

    from tools.make_gguf import write_gguf

    files = Workspace.open().hub.find(name)
    stored = snapshot_download(
        name,
        revision=files.version,
        allow_patterns=["*.json", "model.safetensors"],
        local_files_only=files.offline,
    )
    write_gguf(Path(stored), path := folder / "model.gguf")
    return str(path)
