"""OpenNMT-py behind the Engine protocol. Only `load` imports torch into this process."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.config.documents import dump_yaml
from harness.config.schema import Decoding, Evaluation, Experiment
from harness.engines import converted
from harness.engines.onmt import configuration, shortcuts
from harness.engines.onmt.child import launch
from harness.engines.onmt.options import check_recipe, check_same_network, with_defaults
from harness.engines.onmt.subwords import MODEL_FILE, NOT_TEXT, PIECES_FILE, Subwords
from harness.engines.protocol import Decoder, Folders, Mode, Parent, Script
from harness.engines.schedule import Schedule, plan_schedule, show_training
from harness.errors import UserError
from harness.files import copy_file, read_json, write_text

# The stock commands cannot load their own checkpoints under the safe loading of newer torch.
STOCK_LOADING = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1"


class OnmtEngine:
    def __init__(self, experiment: Experiment, parent: Parent | None = None) -> None:
        self._experiment = experiment
        self._recipe = check_recipe(experiment.onmt)
        self._parent = parent
        self._obstacle = shortcuts.conversion_obstacle(self._recipe)
        # A decoder that cannot work is to be refused now, not after the training.
        for decoding in (experiment.decode, *(e.decode for e in experiment.evaluations)):
            converted.is_wanted(decoding, self._obstacle)
        if parent:
            check_same_network(self._recipe, parent.experiment.onmt, parent.run_id)

    def training_settings(self) -> dict[str, Any]:
        experiment = self._experiment
        options = with_defaults(self._recipe)
        return {"onmt": options, "train": experiment.train.plain(), "seed": experiment.seed}

    def segmenter_settings(self) -> dict[str, Any]:
        if self._parent:
            return {"parent": self._parent.weights_sha256}
        return self._experiment.subwords.plain()

    def fetch(self, offline: bool) -> None:
        """These models start from nothing."""

    def learn_segmenter(
        self, token_lines: Iterable[Sequence[str]], reserved: Sequence[str], folder: Path
    ) -> Subwords:
        if self._parent:
            for name in (MODEL_FILE, PIECES_FILE):
                copy_file(self._parent.folders.prepared / name, folder / name)
            return Subwords(folder)
        return Subwords.learn(token_lines, reserved, self._experiment.subwords.size, folder)

    def load_segmenter(self, folder: Path) -> Subwords:
        return Subwords(folder)

    def build_vocabulary(self, folders: Folders, workspace: Path) -> None:
        if self._parent:
            name = configuration.VOCABULARY_FILE
            copy_file(self._parent.folders.vocabulary / name, workspace / name)
            return
        yaml = dump_yaml(configuration.for_build_vocab(folders))
        write_text(workspace / "build_vocab.yaml", yaml)
        launch("build_vocab", workspace)

    def train(
        self, folders: Folders, workspace: Path, must_stop: Callable[[], bool], mode: Mode
    ) -> None:
        write_text(workspace / "train.yaml", dump_yaml(self._for_train(folders)))
        with show_training(self._schedule(folders)) as show:
            settings = self._experiment.train.model_dump_json()
            launch("train", workspace, settings, mode, on_progress=show, must_stop=must_stop)

    def load(self, folders: Folders, checkpoint: str, decoding: Decoding) -> Decoder:
        if converted.is_wanted(decoding, self._obstacle):
            folder = self._converted(folders, checkpoint)
            _check_vocabulary(read_json(folder / "shared_vocabulary.json"), folder, folders)
            conventions = converted.Conventions(not_text=NOT_TEXT)
            return converted.ConvertedDecoder(folder, conventions, decoding)
        from harness.engines.onmt.decoder import OnmtDecoder, TunedDecoder

        model = folders.trained / f"{checkpoint}.pt"
        options = configuration.for_translate(str(model), "-", "-", decoding)
        is_quick = decoding.decoder == "auto" and shortcuts.has_own_search(self._recipe, decoding)
        decoder = TunedDecoder(options, decoding) if is_quick else OnmtDecoder(options)
        _check_vocabulary(decoder.pieces, model, folders)
        return decoder

    def weight_files(self, folders: Folders, checkpoint: str, decoding: Decoding) -> list[Path]:
        if decoding.decoder == converted.NAME and converted.is_wanted(decoding, self._obstacle):
            return list(self._converted(folders, checkpoint).iterdir())
        return [folders.trained / f"{checkpoint}.pt"]

    def _converted(self, folders: Folders, checkpoint: str) -> Path:
        def convert(folder: Path) -> None:
            from harness.engines.onmt import conversion

            norm_eps = with_defaults(self._recipe)["norm_eps"]
            conversion.convert(folders.trained / f"{checkpoint}.pt", norm_eps, folder)

        return converted.convert_once(converted.folder_of(folders.trained, checkpoint), convert)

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
        seed, schedule = self._experiment.seed, self._schedule(folders)
        options = configuration.for_train(folders, self._recipe, seed, *schedule)
        if self._parent:
            options |= configuration.for_fine_tuning(self._parent.folders.trained / "best.pt")
        return options

    def _schedule(self, folders: Folders) -> Schedule:
        options = with_defaults(self._recipe)
        limit = configuration.batch_limit(options["batch_size"], options["batch_type"])
        per_step = options["accum_count"][0]
        return plan_schedule(self._experiment.train, folders.prepared, limit, per_step)


def _check_vocabulary(pieces: Sequence[str], model: Path, folders: Folders) -> None:
    if not set(Subwords(folders.prepared).pieces) <= set(pieces):
        raise UserError(
            f"{model} was not trained with the subwords in {folders.prepared}. "
            "Put back the run's own files, or remove both folders and run it again."
        )
