"""The child process: OpenNMT-py's `build_vocab` or `train`, run in the stage's folder.

It reads `<command>.yaml` there. Progress goes to standard output as lines of JSON, and the log
to standard error.
"""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from multiprocessing.pool import ThreadPool
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from harness.config.documents import dump_yaml, read_document
from harness.config.schema import Training
from harness.engines.checkpoints import Checkpoints
from harness.engines.loop import Regimen
from harness.engines.onmt.configuration import FINE_TUNING, batch_limit
from harness.engines.onmt.learner import OnmtLearner
from harness.engines.onmt.stock import onmt, parse_options
from harness.engines.precision import settle_precision
from harness.engines.protocol import Mode
from harness.engines.schedule import Schedule
from harness.engines.smoke_loops import LOOPS
from harness.errors import RunError, explaining_a_full_disk
from harness.files import write_text
from harness.gpus import torch_device


def build_vocab() -> None:
    configuration = read_document(Path("build_vocab.yaml"))
    # Its one worker gains nothing from a process, which could outlive this one.
    with patch("multiprocessing.Pool", ThreadPool):
        onmt.bin.build_vocab.build_vocab_main(parse_options("build_vocab", configuration))


def train(settings: Training, mode: Mode, must_stop: Callable[[], bool]) -> None:
    configuration = read_document(Path("train.yaml"))
    settings = settle_precision(settings, on_gpu=torch_device().type == "cuda")
    if settings.precision == "fp16":
        configuration["model_dtype"] = "fp16"
        write_text(Path("train.yaml"), dump_yaml(configuration))
    # OpenNMT-py would take the other run's options with its weights, and keep them on resuming.
    first_weights = configuration.get("train_from")
    options = parse_options(
        "train", {k: v for k, v in configuration.items() if k not in FINE_TUNING}
    )
    options.tensorboard_log_dir_dated = options.tensorboard_log_dir
    resumed = None
    if newest := Checkpoints(Path()).newest_sound():
        options.train_from = str(newest[0])
        resumed = {part: newest[1][part] for part in ("harness", "loss_scaler")}
        del newest

    def build_trainer(_: Any, device: int, model: Any, vocabs: Any, optim: Any, **__: Any) -> Any:
        stock = onmt.trainer.build_trainer(options, device, model, vocabs, optim)
        learner = OnmtLearner(stock, options, vocabs, settings)
        prepared = Path(configuration["data"]["train"]["path_src"]).parent
        loop = LOOPS[mode](learner, settings, _regimen(options), prepared, Path(), _tell_parent)

        def run(*_stock_iterators: object, **_stock_limits: object) -> None:
            if resumed:
                learner.restore_loss_scaler(resumed["loss_scaler"])
                loop.resume(resumed["harness"])
            elif first_weights:
                learner.start_from(Path(first_weights))
            loop.run(must_stop)

        return SimpleNamespace(train=run, report_manager=stock.report_manager)

    with patch.multiple(
        onmt.train_single,
        build_trainer=build_trainer,
        build_dynamic_dataset_iter=lambda *_, **__: None,
        build_model_saver=lambda *_: None,
    ):
        onmt.bin.train.train(options)


def _regimen(options: Namespace) -> Regimen:
    return Regimen(
        Schedule(options.train_steps, options.valid_steps),
        options.seed,
        batch=batch_limit(options.batch_size, options.batch_type),
        validation_batch=batch_limit(options.valid_batch_size, options.batch_type),
        batches_per_step=options.accum_count[0],
        report_every=options.report_every,
        lower_the_rate="Lower onmt.learning_rate",
        shrink_the_batch="Halve onmt.batch_size and double onmt.accum_count",
    )


def _tell_parent(event: dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)


def main(must_stop: Callable[[], bool], command: str, settings: str = "", mode: Any = "") -> None:
    try:
        with explaining_a_full_disk():
            if command == "train":
                train(Training.model_validate_json(settings), mode, must_stop)
            else:
                build_vocab()
    except RunError as error:
        _tell_parent({"error": str(error)})
        sys.exit(1)
