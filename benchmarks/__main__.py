"""Times the harness against the libraries that it wraps. `docs/performance.md` has the method."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks.contestants.timing import CPU_TIME
from benchmarks.options import CHAT_MODEL, Options
from benchmarks.processes import Row
from benchmarks.rows import (
    decode_onmt,
    decode_pretrained,
    finetune_lora,
    finetune_t5,
    guard,
    prompt_local,
    train_onmt,
)
from benchmarks.table import as_table
from harness.config.schema import Training
from harness.support.errors import UserError
from harness.support.gpus import has_gpu
from harness.support.machine import usable_threads
from harness.systems.training.precision import resolve_precision

# Each is given an empty folder. Every row has the contestants "stock" and "harness".
ROWS: dict[str, Callable[[Options, Path], Row]] = {
    "train_lstm": partial(train_onmt.training_row, "lstm"),
    "train_transformer": partial(train_onmt.training_row, "transformer"),
    "finetune_t5": finetune_t5.training_row,
    "finetune_lora": finetune_lora.training_row,
    "decode_lstm": partial(decode_onmt.decoding_row, "lstm"),
    "decode_transformer": partial(decode_onmt.decoding_row, "transformer"),
    "decode_t5": partial(decode_pretrained.t5_row, False),
    "decode_t5_line": partial(decode_pretrained.t5_row, True),
    "decode_bart": decode_pretrained.bart_row,
    "guard": guard.guard_row,
    "prompt_local": prompt_local.prompting_row,
}
# A round of these takes minutes on a CPU.
LONG_ROWS = {"finetune_lora", "decode_bart", "guard", "prompt_local"}
ROUNDS = 3
MODELS = {
    "lstm": "a run of lstm_baseline, or its export [default: the demo's]",
    "transformer": "a run of transformer_baseline, or its export [default: the demo's]",
    "t5": "a fine-tuned model, for decode_t5 and decode_t5_line [default: one of a few steps]",
    "bart": "an English embellisher, for decode_bart and guard [default: one of a few steps]",
}


def measure(keys: Sequence[str], options: Options, rounds: int | None) -> dict[str, Any]:
    rows = {}
    for key in keys:
        print(key, file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            own = options._replace(rounds=rounds or (1 if key in LONG_ROWS else options.rounds))
            rows[key] = ROWS[key](own, Path(scratch))
    return {
        "device": options.device,
        "torch": torch.__version__,
        "threads": usable_threads(),
        "cpu_time": CPU_TIME in os.environ,
        "ratios": _ratios(rows, "harness", over="stock"),
        "bf16_gains": _ratios(rows, "harness_bf16", over="harness"),
        "rows": rows,
    }


def _ratios(rows: dict[str, Row], contestant: str, over: str) -> dict[str, float]:
    return {
        key: row[contestant]["median"] / row[over]["median"]
        for key, row in rows.items()
        if contestant in row
    }


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", action="extend", choices=ROWS, help="the rows [default: all]")
    add("--json", action="store_true")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--rounds", type=positive, help=f"[default: {ROUNDS}, or 1 for a long row]")
    add("--lines", type=positive, help="how many lines to decode [default: the row's own number]")
    add("--decoder", choices=["auto", "guided", "ctranslate2", "stock"], default="auto")
    add("--cpu-time", action="store_true", help="use one thread and count its CPU time")
    for name, description in MODELS.items():
        add(f"--{name}", metavar="RUN", help=description)
    add("--chat", metavar="MODEL", default=CHAT_MODEL, help="for prompt_local [%(default)s]")
    asked = vars(parser.parse_args(argv))
    keys, as_json = asked.pop("only") or list(ROWS), asked.pop("json")
    rounds = asked.pop("rounds")
    if asked.pop("cpu_time"):
        if asked["device"] != "cpu":
            parser.error("--cpu-time cannot time a GPU")
        os.environ |= {CPU_TIME: "1", "OMP_NUM_THREADS": "1"}
    if asked["device"] == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif not has_gpu():
        parser.error("there is no GPU here")
    has_bf16 = resolve_precision(Training(steps=1), has_gpu()).precision == "bf16"
    try:
        result = measure(keys, Options(has_bf16=has_bf16, rounds=ROUNDS, **asked), rounds)
    except UserError as error:
        parser.error(str(error))
    print(json.dumps(result, indent=2) if as_json else as_table(result))


if __name__ == "__main__":
    main()
