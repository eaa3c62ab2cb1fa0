"""The child process: OpenNMT-py's `build_vocab` or `train`, run in the stage's folder.

It reads `<command>.yaml` there. Progress goes to standard output as lines of JSON, and the log
to standard error.
"""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any
from unittest.mock import patch

from harness.config.documents import dump_yaml, read_document
from harness.config.schema import Training
from harness.engines.onmt import checkpoints
from harness.engines.onmt.precision import best_for_card
from harness.engines.onmt.stock import onmt, parse_options
from harness.engines.onmt.trainer import Trainer
from harness.errors import RunError
from harness.files import write_text


def build_vocab() -> None:
    configuration = read_document(Path("build_vocab.yaml"))
    onmt.bin.build_vocab.build_vocab_main(parse_options("build_vocab", configuration))


def train(settings: Training) -> None:
    configuration = read_document(Path("train.yaml"))
    if settings.precision == "auto":
        precision = best_for_card() if "gpu_ranks" in configuration else "fp32"
        settings = settings.model_copy(update={"precision": precision})
    if settings.precision == "fp16":
        configuration["model_dtype"] = "fp16"
        write_text(Path("train.yaml"), dump_yaml(configuration))
    options = parse_options("train", configuration)
    options.tensorboard_log_dir_dated = options.tensorboard_log_dir
    resumed = None
    if newest := checkpoints.newest_sound():
        options.train_from, resumed = str(newest[0]), newest[1]["harness"]
        del newest

    def build_trainer(
        _: Any, device: int, model: Any, vocabs: Any, optim: Any, **__: Any
    ) -> Trainer:
        stock = onmt.trainer.build_trainer(options, device, model, vocabs, optim)
        return Trainer(stock, options, vocabs, settings, resumed)

    with patch.multiple(
        onmt.train_single,
        build_trainer=build_trainer,
        build_dynamic_dataset_iter=lambda *_, **__: None,
        build_model_saver=lambda *_: None,
    ):
        onmt.bin.train.train(options)


def _exit_with_parent() -> None:
    """The parent holds our standard input open, so its end means that the parent is gone."""
    os.read(0, 1)
    os._exit(1)


def main(command: str, settings: str = "") -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        if command == "train":
            train(Training.model_validate_json(settings))
        else:
            build_vocab()
    except RunError as error:
        print(json.dumps({"error": str(error)}), flush=True)
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
