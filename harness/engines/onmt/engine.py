"""OpenNMT-py behind the Engine protocol. Only `load` imports torch into this process."""

import math
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.config.documents import dump_yaml
from harness.config.schema import Decoding, Evaluation, Experiment
from harness.engines.onmt import batching, configuration
from harness.engines.onmt.child import launch
from harness.engines.onmt.options import check_recipe, with_defaults
from harness.engines.onmt.subwords import Subwords
from harness.engines.protocol import Decoder, Folders, Script
from harness.errors import UserError
from harness.files import stored_lines, write_text
from harness.machine import has_gpu
from harness.progress import progress_bar

# The stock commands cannot load their own checkpoints under the safe loading of newer torch.
STOCK_LOADING = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1"


class OnmtEngine:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._recipe = check_recipe(experiment.onmt)

    def training_settings(self) -> dict[str, Any]:
        experiment = self._experiment
        options = with_defaults(self._recipe)
        return {"onmt": options, "train": experiment.train.plain(), "seed": experiment.seed}

    def learn_segmenter(self, token_lines: Iterable[Sequence[str]], folder: Path) -> Subwords:
        return Subwords.learn(token_lines, self._experiment.subwords.size, folder)

    def load_segmenter(self, folder: Path) -> Subwords:
        return Subwords(folder)

    def build_vocabulary(self, folders: Folders, workspace: Path) -> None:
        yaml = dump_yaml(configuration.for_build_vocab(folders))
        write_text(workspace / "build_vocab.yaml", yaml)
        launch("build_vocab", workspace)

    def train(self, folders: Folders, workspace: Path) -> None:
        settings = self._experiment.train
        if settings.precision in ("bf16", "fp16") and not has_gpu():
            raise UserError(f"train.precision: {settings.precision} needs a GPU. Set it to auto.")
        options = self._for_train(folders)
        write_text(workspace / "train.yaml", dump_yaml(options))
        with progress_bar("train", options["train_steps"]) as advance:

            def show(event: dict[str, Any]) -> None:
                advance(event["step"], f"loss {event['loss']:.2f}  {event['speed']:,.0f} tokens/s")

            launch("train", workspace, settings.model_dump_json(), on_progress=show)
        shutil.rmtree(workspace / "checkpoints")

    def load(self, folders: Folders, checkpoint: str, decoding: Decoding) -> Decoder:
        from harness.engines.onmt.decoder import OnmtDecoder

        model = folders.trained / f"{checkpoint}.pt"
        decoder = OnmtDecoder(configuration.for_translate(str(model), "-", "-", decoding))
        if not set(Subwords(folders.prepared).pieces) <= set(decoder.pieces):
            raise UserError(
                f"{model} was not trained with the subwords in {folders.prepared}. "
                "Put back the run's own files, or remove both folders and run it again."
            )
        return decoder

    def scripts(
        self, folders: Folders, inputs: Mapping[str, tuple[Path, Evaluation]]
    ) -> dict[str, Script]:
        scripts = {
            "build_vocab.yaml": Script("onmt_build_vocab", configuration.for_build_vocab(folders)),
            "train.yaml": Script("onmt_train", self._for_train(folders)),
        }
        for name, (source, evaluation) in inputs.items():
            model = folders.trained / f"{evaluation.checkpoint}.pt"
            options = configuration.for_stored_translate(model, source, name, evaluation.decode)
            scripts[f"translate_{name}.yaml"] = Script(f"{STOCK_LOADING} onmt_translate", options)
        return scripts

    def _for_train(self, folders: Folders) -> dict[str, Any]:
        seed, train = self._experiment.seed, self._experiment.train
        steps = train.copy_steps + (train.steps or self._steps_in_epochs(folders.prepared))
        return configuration.for_train(folders, self._recipe, seed, steps, train.validate_every)

    def _steps_in_epochs(self, prepared: Path) -> int:
        """Until the data is prepared, as in a dry run, this is 0."""
        if not prepared.is_dir():
            return 0
        options = with_defaults(self._recipe)
        sides = (stored_lines(prepared / f"train.{side}") for side in ("src", "tgt"))
        widths = [
            batching.width(len(s.split()), len(t.split())) for s, t in zip(*sides, strict=True)
        ]
        limit = batching.BatchSize(options["batch_size"], options["batch_type"])
        batches = len(batching.group(widths, range(len(widths)), limit))
        per_step: int = options["accum_count"][0]
        return math.ceil((self._experiment.train.epochs or 0) * batches / per_step)
