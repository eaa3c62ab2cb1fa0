"""The child process: OpenNMT-py's `build_vocab` or `train`, run in the stage's folder.

It reads `<command>.yaml` there, and logs to standard error.
"""

from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from harness.config.documents import dump_yaml, read_document
from harness.config.schema import Training
from harness.support.files import write_text
from harness.support.gpus import torch_device
from harness.support.workarounds import with_threads_for_a_pool
from harness.systems.onmt.configuration import FINE_TUNING, batch_limit
from harness.systems.onmt.stock import onmt, parse_options
from harness.systems.onmt.subwords import Subwords
from harness.systems.onmt.train_step import OnmtTrainStep
from harness.systems.onmt.transforms import Transforms, has_transforms
from harness.systems.protocol import Mode
from harness.systems.training import replicas
from harness.systems.training.checkpoints import Checkpoints
from harness.systems.training.children import tell_parent
from harness.systems.training.precision import resolve_precision
from harness.systems.training.schedule import TrainingSchedule
from harness.systems.training.smoke_loops import LOOPS


def build_vocab() -> None:
    configuration = read_document(Path("build_vocab.yaml"))
    with with_threads_for_a_pool():
        onmt.bin.build_vocab.build_vocab_main(parse_options("build_vocab", configuration))


def train(must_stop: Callable[[], bool], settings: Training, mode: Mode) -> None:
    configuration = read_document(Path("train.yaml"))
    settings = resolve_precision(settings, on_gpu=torch_device().type == "cuda")
    if settings.precision == "fp16":
        configuration["model_dtype"] = "fp16"
        if replicas.is_first():
            write_text(Path("train.yaml"), dump_yaml(configuration))
    # OpenNMT-py would take the other run's options with its weights, and keep them on resuming.
    options = parse_options(
        "train", {k: v for k, v in configuration.items() if k not in FINE_TUNING}
    )
    options.tensorboard = replicas.is_first()
    options.tensorboard_log_dir_dated = options.tensorboard_log_dir
    if newest := Checkpoints(Path()).newest_intact():
        options.train_from = str(newest[0])
    onmt.utils.logging.init_logger(options.log_file)
    with closing(OnmtTrainStep(options, settings)) as train_step:
        prepared = Path(configuration["data"]["train"]["path_src"]).parent
        segmenter = Transforms(prepared) if has_transforms(prepared) else Subwords(prepared)
        loop = LOOPS[mode](
            train_step,
            segmenter,
            settings,
            _schedule(options),
            prepared,
            Path(),
            tell_parent,
        )
        if newest:
            train_step.restore_loss_scaler(newest[1]["loss_scaler"])
            loop.resume(newest[1]["harness"])
            del newest
        elif parent_weights := configuration.get("train_from"):
            train_step.start_from(Path(parent_weights))
        loop.run(must_stop)


def _schedule(options: Namespace) -> TrainingSchedule:
    return TrainingSchedule(
        options.train_steps,
        options.valid_steps,
        options.seed,
        batch=batch_limit(options.batch_size, options.batch_type),
        validation_batch=batch_limit(options.valid_batch_size, options.batch_type),
        batches_per_step=options.accum_count[0],
        report_every=options.report_every,
        advice_on_divergence="Lower onmt.learning_rate",
        advice_on_memory="Halve onmt.batch_size and double onmt.accum_count",
    )


def main(must_stop: Callable[[], bool], command: str, *arguments: Any) -> None:
    if command == "train":
        train(must_stop, *arguments)
    else:
        build_vocab()
