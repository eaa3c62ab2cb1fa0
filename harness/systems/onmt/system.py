"""The kind of system that OpenNMT-py trains, in a child process. Imported models are of it too."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field

from harness.config.decoding import Decoding
from harness.config.documents import dump_yaml
from harness.config.keys import key_settings
from harness.config.schema import Evaluation, Experiment
from harness.support.errors import UserError
from harness.support.files import copy_file, write_text
from harness.systems.onmt import configuration, sharing
from harness.systems.onmt.child import launch
from harness.systems.onmt.loader import ImportedLoader, OnmtLoader, check_decoding
from harness.systems.onmt.options import check_recipe, check_same_network, with_defaults
from harness.systems.onmt.subwords import MODEL_FILE, PIECES_FILE, Subwords
from harness.systems.onmt.transforms import Transforms, has_transforms, transform_files
from harness.systems.protocol import Loader, Mode, Parent, Script
from harness.systems.trained import TrainedSystem
from harness.systems.training.schedule import count_steps, show_training

# The stock commands cannot load their own checkpoints under the safe loading of newer torch.
STOCK_LOADING = "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD=1"
# The `vocab` stage keeps a copy of an imported parent's weights, which lie outside the store.
PARENT_WEIGHTS_FILE = "parent.pt"
# Room for placeholders, control tokens and special symbols, beside the subwords.
RESERVED_ENTRIES = 256

_MEANING = "Any of OpenNMT-py's training options, as `{layers: 2}`. They replace the recipe's."


@dataclass(frozen=True)
class OnmtSystem(TrainedSystem[dict[str, Any]]):
    section = "onmt"
    schema: ClassVar[tuple[Any, Any]] = (dict[str, Any], Field(default={}, description=_MEANING))

    # The other models that `decode.ensemble` names.
    ensemble: Sequence[Parent] = ()

    def check(self) -> None:
        for decoding in self.experiment.decodings:
            check_decoding(decoding, self._options, self._is_imported)
        if parent := self.parent:
            check_same_network(self._options, sharing.options_of(parent), parent.run_id)
        if self.experiment.train.devices > 1 and self._options.get("optim") == "sparseadam":
            raise UserError("onmt.optim: sparseadam works on one device only. Set it to adam.")

    def fitted_to(self, parent: Parent) -> Experiment:
        if not has_transforms(parent.folders.prepared):
            return self.experiment
        return sharing.fitted_to_import(self.experiment, self.settings, parent)

    def segmenter_settings(self) -> dict[str, Any]:
        if self.parent:
            return {"parent": self.parent.weights_sha256}
        return key_settings(self.experiment.subwords)

    def training_settings(self) -> dict[str, Any]:
        train = key_settings(self.experiment.train)
        if self.parent and not self.parent.is_in_the_store:
            train["start_from"] = self.parent.weights_sha256  # Its folder may be moved.
        return {"onmt": with_defaults(self._options), "train": train, "seed": self.experiment.seed}

    def learn_segmenter(
        self, token_lines: Iterable[Sequence[str]], reserved: Sequence[str], folder: Path
    ) -> Subwords | Transforms:
        if not self.parent:
            return Subwords.learn(token_lines, reserved, self.experiment.subwords.size, folder)
        theirs = self.parent.folders.prepared
        for name in transform_files(theirs) if self._is_imported else (MODEL_FILE, PIECES_FILE):
            copy_file(theirs / name, folder / name)
        return Transforms(folder) if self._is_imported else Subwords(folder)

    def build_vocabulary(self, prepared: Path, work_dir: Path) -> None:
        if parent := self.parent:
            for name in configuration.VOCABULARY_FILES:
                if (parent.folders.vocabulary / name).is_file():
                    copy_file(parent.folders.vocabulary / name, work_dir / name)
            if not parent.is_in_the_store:
                copy_file(parent.folders.trained / "best.pt", work_dir / PARENT_WEIGHTS_FILE)
            return
        yaml = dump_yaml(configuration.for_build_vocab(prepared))
        write_text(work_dir / "build_vocab.yaml", yaml)
        launch("build_vocab", work_dir)

    def train(self, work_dir: Path, must_stop: Callable[[], bool], mode: Mode) -> None:
        write_text(work_dir / "train.yaml", dump_yaml(self._for_train()))
        steps, _ = self._step_counts()
        with show_training(steps) as show:
            settings = self.experiment.train
            launch(
                "train",
                work_dir,
                settings,
                mode,
                devices=settings.devices,
                on_progress=show,
                must_stop=must_stop,
            )

    def for_a_smoke_test(self) -> Self:
        """So few pairs give fewer subwords, so the vocabulary is padded to its real size."""
        size = self.experiment.subwords.size + RESERVED_ENTRIES
        padded = self.settings | {"vocab_size_multiple": size}
        return self if self.parent else self.with_settings(padded)

    def scripts(self, inputs: Mapping[str, tuple[Path, Evaluation]]) -> dict[str, Script]:
        vocabulary = configuration.for_build_vocab(self.folders.prepared)
        scripts = {
            "build_vocab.yaml": Script("onmt_build_vocab", vocabulary),
            "train.yaml": Script("onmt_train", self._for_train()),
        }
        for name, (source, evaluation) in inputs.items():
            model = self.folders.trained / f"{evaluation.checkpoint}.pt"
            options = configuration.for_stored_translate(
                model, source, name, evaluation.decode, self._is_imported
            )
            scripts[f"translate_{name}.yaml"] = Script(f"{STOCK_LOADING} onmt_translate", options)
        return scripts

    def loader(self) -> Loader:
        others = [member.folders.trained / "best.pt" for member in self.ensemble]
        if self._is_imported:
            return ImportedLoader(self.folders, others)
        return OnmtLoader(self.settings, self.folders, others)

    def with_ensemble(self, members: Sequence[Parent]) -> Self:
        if not (self.folders.vocabulary / configuration.VOCABULARY_FILE).is_file():
            return super().with_ensemble(members)  # An export has no vocabulary to compare.
        sharing.check_same_vocabulary(self.folders, members)
        return replace(self, ensemble=members)

    def own_identity(self, decoding: Decoding) -> dict[str, Any]:
        members = [member.weights_sha256 for member in self.ensemble]
        return {"ensemble": members} if decoding.ensemble else {}

    def identity_as_parent(self) -> str | None:
        return sharing.identity_of_import(self.folders)

    @property
    def avoids_loops(self) -> bool:
        """An imported model writes just what onmt_translate would write."""
        return not self._is_imported

    @property
    def final_stop(self) -> str:
        """A model that was trained from scratch on sentences does not end its output without it."""
        return "" if self._is_imported else self.training_data.get("final_stop", ".")

    @property
    def stand_in(self) -> str | None:
        model, _ = self.experiment.changes_from_paper.get("pretrained.model", (None, None))
        return model and f"a small OpenNMT-py model in place of {model}"

    def dry_run_notes(self, run_dir: Path) -> str:
        folder = shlex.quote(str(run_dir / "onmt"))
        notes = f"# Once the run has finished, the commands work in {folder}\n"
        if self.experiment.train.epochs and not self.folders.prepared.is_dir():
            notes += "# train_steps leaves out the epochs, whose length is not known yet.\n"
        return notes

    @cached_property
    def _options(self) -> dict[str, Any]:
        return check_recipe(self.settings)

    @property
    def _is_imported(self) -> bool:
        """Whether it is an imported model, or is fine-tuned from one."""
        folders = self.parent.folders if self.parent else self._folders
        return bool(folders and has_transforms(folders.prepared))

    def _for_train(self) -> dict[str, Any]:
        seed, counts = self.experiment.seed, self._step_counts()
        options = configuration.for_train(self.folders, self._options, seed, *counts)
        if parent := self.parent:
            stored = parent.folders.trained / "best.pt"
            copied = self.folders.vocabulary / PARENT_WEIGHTS_FILE
            options |= configuration.for_fine_tuning(stored if parent.is_in_the_store else copied)
        return options

    def _step_counts(self) -> tuple[int, int]:
        options = with_defaults(self._options)
        limit = configuration.batch_limit(options["batch_size"], options["batch_type"])
        per_step = options["accum_count"][0]
        return count_steps(self.experiment.train, self.folders.prepared, limit, per_step)
