"""The stages that need the engine: vocab, train and decode."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness import signals
from harness.config.schema import Decoding, Evaluation, Experiment
from harness.controls.tokens import Values, as_tokens
from harness.engines.protocol import CHECKPOINTS_FOLDER, TRAINING_FILE, Engine, Folders, Mode
from harness.errors import RunError, UserError
from harness.files import write_json, write_json_lines, write_lines
from harness.gpus import has_gpu
from harness.machine import has_bf16
from harness.pipeline.data_stages import AnnotatedSplit
from harness.pipeline.rewriter import INCIDENTS, LINES_AT_ONCE, Rewriter, report_incidents
from harness.pipeline.store import Stage, Store
from harness.progress import in_batches

log = logging.getLogger(__name__)

INPUT_FILE = "input.txt"
OUTPUT_FILE = "output.txt"
UNGUARDED_FILE = "unguarded.txt"
ASKED_FILE = "asked.jsonl"
INCIDENTS_FILE = "incidents.json"
DECODING_FILE = "decoding.json"


@dataclass(frozen=True)
class Training:
    """A model that is, or will be, in the store."""

    experiment: Experiment
    language: str
    engine: Engine
    store: Store
    prepare: Stage
    train: Stage
    folders: Folders
    offline: bool

    def decisive(self, decoding: Decoding) -> dict[str, Any]:
        """Everything that decides how it decodes."""
        guard = self.experiment.guard.plain() | {"direction": self.experiment.direction}
        return decoding.plain() | {"guard": decoding.guard and guard}

    def load(self, checkpoint: str, decoding: Decoding) -> Rewriter:
        return Rewriter(
            self.experiment,
            self.language,
            self.engine,
            self.folders,
            checkpoint,
            decoding,
            self.offline,
        )


class Asking(NamedTuple):
    """How an evaluation comes by the control values of each of its lines."""

    settings: Any
    inputs: list[Stage]
    values: Callable[[int], list[Values]]


def check_precision(experiment: Experiment) -> None:
    precision = experiment.train.precision
    on_the_processor = precision in ("auto", "fp32") or (precision == "bf16" and has_bf16())
    if not (on_the_processor or has_gpu()):
        raise UserError(f"train.precision: this machine has no {precision}. Set it to auto.")


def training_stages(
    store: Store,
    experiment: Experiment,
    language: str,
    engine: Engine,
    prepare: Stage,
    offline: bool,
    mode: Mode,
) -> Training:
    vocab = Stage("vocab", 1, {}, [prepare], lambda here: engine.build_vocabulary(folders, here))

    def build(workspace: Path) -> None:
        check_precision(experiment)
        # Killed while it tidied up, a training is complete and has nothing to resume from.
        if not (workspace / TRAINING_FILE).is_file():
            with signals.postponed() as must_stop:
                engine.train(folders, workspace, must_stop, mode)
                if must_stop():
                    log.warning("Stopped. The same command goes on from here.")
        if not (workspace / TRAINING_FILE).is_file():
            raise RunError("The training process was told to stop. Give the same command again.")
        shutil.rmtree(workspace / CHECKPOINTS_FOLDER, ignore_errors=True)

    train = Stage("train", 1, engine.training_settings(), [prepare, vocab], build, resumes=True)
    folders: Folders = Folders(*map(store.folder, (prepare, vocab, train)))
    return Training(experiment, language, engine, store, prepare, train, folders, offline)


def decode_stage(
    training: Training, evaluation: Evaluation, test: AnnotatedSplit, asking: Asking
) -> Stage:
    def build(workspace: Path) -> None:
        rewriter = training.load(evaluation.checkpoint, evaluation.decode)
        lines = [example.source for example in test.examples()]
        asked = asking.values(len(lines))
        requests = list(zip(lines, asked, strict=True))
        results = list(in_batches("decode", rewriter, requests, LINES_AT_ONCE))
        inputs = (rewriter.chain.encode(*line, as_tokens(values))[0] for line, values in requests)
        write_lines(workspace / INPUT_FILE, map(" ".join, inputs))
        write_lines(workspace / OUTPUT_FILE, (result.text for result in results))
        if evaluation.decode.guard:
            write_lines(workspace / UNGUARDED_FILE, (result.first_choice for result in results))
        write_json_lines(workspace / ASKED_FILE, asked)
        incidents = Counter(result.incident for result in results)
        write_json(workspace / INCIDENTS_FILE, {name: incidents[name] for name in INCIDENTS})
        report_incidents(incidents)
        how = {"decoder": rewriter.decoder.name, "precision": evaluation.decode.precision}
        write_json(workspace / DECODING_FILE, how)

    settings = {
        "checkpoint": evaluation.checkpoint,
        "turned": test.turned,
        "controls": asking.settings,
        **training.decisive(evaluation.decode),
    }
    inputs = [training.train, test.annotate, *asking.inputs]
    return Stage("decode", 1, settings, inputs, build, evaluation.name or "")
