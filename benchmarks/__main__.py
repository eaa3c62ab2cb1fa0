"""The harness beside stock OpenNMT-py and Eole. `docs/performance.md` has the method."""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

import harness
from benchmarks import eole, training
from benchmarks.processes import Measurement, run, take_turns
from harness.config.documents import dump_yaml
from harness.config.schema import Decoding, Training
from harness.corpora.catalogue import find_split
from harness.corpora.data_files import DataFiles
from harness.engines.generation import Request
from harness.engines.onmt import configuration
from harness.engines.onmt.child import KEEP_MEMORY
from harness.engines.training.precision import resolve_precision
from harness.files import stored_lines, write_json, write_lines, write_text
from harness.gpus import has_gpu
from harness.inference.trained import TrainedGenerator
from harness.machine import has_bf16
from harness.report.tables import Grid, as_text
from harness.runs.finding import find_run, runs_folder
from harness.runs.run import Run

MODELS = ("lstm", "transformer")
FLOPS_FOR_EACH_WEIGHT_AND_TOKEN = 6

Row = dict[str, Any]


def product_rate(device: str, precision: str) -> float:
    """The operations a second of a large matrix product."""
    size = 8192 if device == "cuda" else 2048
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    matrix, rates = torch.randn(size, size, device=device, dtype=dtype), []
    for _ in range(5):
        started = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        rates.append(2 * size**3 / (time.perf_counter() - started))
    return max(rates)


def training_row(model: str, data: Run, options: argparse.Namespace, folder: Path) -> Row:
    steps = (training.GPU_STEPS if options.device == "cuda" else training.CPU_STEPS)[model]
    onmt = training.paper_size(model, data, steps)
    weights = []

    def train(tuned: bool) -> Measurement:
        precision = options.precision if tuned else "fp32"
        settings = {"steps": steps, "tuned": tuned, "precision": precision}
        write_json(folder / "setup.json", {"configuration": onmt, "settings": settings})
        command = [sys.executable, "-m", "benchmarks.training", "setup.json"]
        done = run(command, folder, KEEP_MEMORY if tuned else {})
        result = json.loads(done.said.splitlines()[-1])
        weights.append(result["weights"])
        return Measurement(result["speed"], done.peak_megabytes)

    contestants: dict[str, Callable[[], Measurement]] = {
        "stock": partial(train, False),
        "harness": partial(train, True),
    }
    if options.eole:
        contestants["eole"] = partial(eole.train, options.eole.absolute(), onmt, steps, folder)
    row = take_turns(f"train_{model}", contestants, options.rounds)
    rates = {kind: product_rate(options.device, kind) for kind in {"fp32", options.precision}}
    for name, found in row.items():
        operations = found["median"] * FLOPS_FOR_EACH_WEIGHT_AND_TOKEN * weights[0]
        found["share_of_limit"] = (
            operations / rates[options.precision if name == "harness" else "fp32"]
        )
    return row


def decoding_row(model: str, trained: Run, options: argparse.Namespace, folder: Path) -> Row:
    """Stock reads and writes segmented text. The harness also masks, segments and restores."""
    examples = find_split("turkcorpus_valid").read(DataFiles.open()).examples
    lines = list(dict.fromkeys(example.references[0] for example in examples))
    generator = TrainedGenerator(trained.experiment, "en", trained.model_folders(), "best")
    generator.decoder(Decoding())  # This converts the model, which is done only once.
    encoded = generator.encode([Request(line) for line in lines])
    write_lines(folder / "plain.txt", lines)
    write_lines(folder / "segmented.txt", (" ".join(pieces) for pieces, _ in encoded))
    checkpoint = str(trained.model_folders().trained / "best.pt")
    stock = configuration.for_translate(checkpoint, "segmented.txt", "stock.txt", Decoding())
    write_text(folder / "translate.yaml", dump_yaml(stock))

    def decode(*arguments: object) -> Measurement:
        done = run(
            [sys.executable, "-m", *arguments], folder, {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
        )
        return Measurement(len(lines) / done.seconds, done.peak_megabytes)

    contestants = {
        "stock": partial(decode, "onmt.bin.translate", "-config", "translate.yaml"),
        "harness": partial(
            decode, "harness", "rewrite", trained.folder, "-i", "plain.txt", "-o", "ours.txt"
        ),
    }
    row = take_turns(f"decode_{model}", contestants, options.rounds)
    segmented, ours = (list(stored_lines(folder / name)) for name in ("stock.txt", "ours.txt"))
    theirs = [
        generator.chain.decode(pieces.split(), restore_map) or line
        for pieces, (_, restore_map), line in zip(segmented, encoded, lines, strict=True)
    ]
    row["harness"]["same_lines"] = sum(map(str.__eq__, ours, theirs)) / len(lines)
    return row


def measure(options: argparse.Namespace) -> dict[str, Any]:
    trained = {
        model: find_run(name, runs_folder())
        if (name := getattr(options, model))
        else Run(harness.run(f"{model}_baseline", profile="cpu").run_dir)
        for model in MODELS
    }
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        # The generated YAML names its data from two folders below a runs folder.
        folder = Path(scratch, "benchmark", "onmt")
        folder.mkdir(parents=True)
        Path(scratch, "store").symlink_to(trained["lstm"].folder.parent / "store")
        for model in MODELS:
            rows[f"train_{model}"] = training_row(model, trained["lstm"], options, folder)
            rows[f"decode_{model}"] = decoding_row(model, trained[model], options, folder)
    return {
        "bf16": has_bf16(),
        "device": options.device,
        "precision": options.precision,
        "torch": torch.__version__,
        "threads": torch.get_num_threads(),
        "gflops": product_rate(options.device, options.precision) / 1e9,
        "ratios": {
            key: row["harness"]["median"] / row["stock"]["median"] for key, row in rows.items()
        },
        "rows": rows,
    }


def as_table(result: dict[str, Any]) -> str:
    header = ["", "", "a second", "range", "over stock", "of the limit", "peak MB"]
    cells = [
        [
            *(
                key,
                name,
                f"{found['median']:,.0f}",
                f"{found['lowest']:,.0f}-{found['highest']:,.0f}",
            ),
            f"{found['median'] / row['stock']['median']:.2f}",
            f"{found['share_of_limit']:.0%}" if "share_of_limit" in found else "",
            f"{found['peak_megabytes']:,.0f}",
        ]
        for key, row in result["rows"].items()
        for name, found in row.items()
    ]
    note = f"A matrix product: {result['gflops']:,.0f} GFLOP/s in {result['precision']}."
    return as_text(Grid(header, cells, [note], text_columns=2))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--eole", type=Path, help="the python of an environment that has Eole")
    for model in MODELS:
        parser.add_argument(f"--{model}", help=f"a run of {model}_baseline [default: train one]")
    options = parser.parse_args()
    if options.device == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    elif not has_gpu():
        parser.error("there is no GPU here")
    options.precision = resolve_precision(Training(steps=1), has_gpu(), allow_fp16=False).precision
    result = measure(options)
    print(json.dumps(result, indent=2) if options.json else as_table(result))


if __name__ == "__main__":
    main()
