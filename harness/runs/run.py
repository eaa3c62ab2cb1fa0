"""Reading a run's folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, TypeVar

from harness.config.documents import read_document
from harness.config.schema import Evaluation, Experiment
from harness.controls.response import ControlResponse, control_response
from harness.controls.tokens import describe
from harness.runs.records import (
    AddedEvaluation,
    DecoderUsed,
    Provenance,
    Results,
    ValidationScore,
)
from harness.scoring.scorer import TestSet
from harness.store.migrations import check_format, with_direction, with_guard_version
from harness.store.stage import stage_damage
from harness.store.store import Store
from harness.support.errors import UserError, suggest
from harness.support.files import read_json, read_json_lines, stored_lines
from harness.systems.kinds import build_system, parse_experiment
from harness.systems.protocol import Folders
from harness.systems.system import Description, System
from harness.systems.training.records import HISTORY_FILE, History

CONFIG_FILE = "config.yaml"
PROVENANCE_FILE = "provenance.json"
CONTROLS_FILE = "controls.json"
# It is written last, so a run is finished when this file exists.
METRICS_FILE = "metrics.json"
REPORT_FILE = "report.html"
EVALUATIONS_FOLDER = "evaluations"

Content = TypeVar("Content")


@dataclass(frozen=True)
class Run:
    folder: Path
    # If it was found through a sweep, the settings that set it apart from the sweep's other runs.
    swept: Mapping[str, Any] = field(default_factory=dict, compare=False)
    # Those settings as tables show them, with names in place of long values.
    shown: Mapping[str, Any] = field(default_factory=dict, compare=False)
    # Whether that sweep chose this run's setting. None if it made no choice.
    is_chosen: bool | None = field(default=None, compare=False)
    # If it was named as RUN@EVALUATION, that evaluation.
    chosen_evaluation: str | None = None

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def experiment_name(self) -> str:
        """An id is the experiment's name, the profile and a hash. This reads no file."""
        return self.id.rsplit("-", 2)[0]

    @property
    def id_with_evaluation(self) -> str:
        return f"{self.id}@{self.chosen_evaluation}" if self.chosen_evaluation else self.id

    @property
    def finished(self) -> bool:
        return (self.folder / METRICS_FILE).is_file()

    @cached_property
    def provenance(self) -> Provenance:
        def read(path: Path) -> Provenance:
            check_format(stored := read_json(path), self.folder)
            return Provenance.model_validate(
                with_direction(stored, lambda: self.experiment.direction)
            )

        return self._read(PROVENANCE_FILE, read)

    @cached_property
    def experiment(self) -> Experiment:
        path = self.folder / CONFIG_FILE
        return parse_experiment(with_guard_version(read_document(path)), str(path))

    @cached_property
    def system(self) -> System:
        """The system, for describing it. `saved.model_of` gives one that can also rewrite."""
        return build_system(self.experiment, language=self.provenance.language)

    @property
    def description(self) -> Description:
        corpus = self.provenance.corpus
        summary, terms = self.system.describe(corpus.name, corpus.synthetic)
        if teacher := self.provenance.teacher:
            summary += ", distilled"
            terms += f" Its targets were written by {teacher}, whose terms may bind it too."
        return Description(summary, terms)

    @property
    def learned_from(self) -> list[str]:
        """Names the pretrained models and the corpora behind the system, however far back."""
        provenance = self.provenance
        has_read_targets = self.system.is_trained and not provenance.teacher
        corpus = [provenance.corpus.name] if has_read_targets else []
        return [*self.system.model_names(), *corpus, *provenance.inherited]

    @cached_property
    def results(self) -> Results:
        added = (evaluation.results for evaluation in self.added_evaluations.values())
        return reduce(Results.joined, added, self._read(METRICS_FILE, Results.load))

    @cached_property
    def added_evaluations(self) -> dict[str, AddedEvaluation]:
        """Those that `harness evaluate` made, by name."""
        names = sorted(path.stem for path in (self.folder / EVALUATIONS_FOLDER).glob("*.json"))
        return {
            n: self._read(f"{EVALUATIONS_FOLDER}/{n}.json", AddedEvaluation.load) for n in names
        }

    def added_evaluation_file(self, name: str) -> Path:
        return self.folder / EVALUATIONS_FOLDER / f"{name}.json"

    def validation(self, name: str | None) -> ValidationScore | None:
        """The score that a sweep's job stored under that name, if it has done so."""
        added = self.added_evaluations.get(name) if name and self.finished else None
        return added.validation if added else None

    @property
    def history(self) -> History:
        return self._read(HISTORY_FILE, History.load)

    @cached_property
    def controls(self) -> dict[str, Any] | None:
        """The content of controls.json, which docs/controls.md describes."""
        if not self.experiment.controls.tokens:
            return None
        controls: dict[str, Any] = self._read(CONTROLS_FILE, read_json)
        controls["evaluations"] |= {n: e.controls for n, e in self.added_evaluations.items()}
        return controls

    @property
    def control_responses(self) -> dict[str, ControlResponse]:
        """Each control's slope, computed from the stored response curve if the run has one."""
        curve = self.controls and self.controls["curve"]
        return {
            name: control_response(name, curve["points"][name] if curve else [])
            for name in self.experiment.controls.names
        }

    def control_values(self, evaluation: str | None) -> dict[str, float]:
        """An evaluation's values, or else the run's. Oracle values need a reference."""
        if not self.controls:
            return {}
        own = evaluation and self.controls["evaluations"][evaluation]["values"]
        values: dict[str, float] = own or self.controls["values"]
        return values

    @property
    def evaluations(self) -> dict[str, Evaluation]:
        """The experiment's own, and then those that were added."""
        own = dict(zip(self.provenance.evaluations, self.experiment.evaluations, strict=False))
        return own | {name: added.settings for name, added in self.added_evaluations.items()}

    @property
    def reported_evaluations(self) -> list[str]:
        """Names the evaluations that the user asked for, which leaves out a sweep's validation."""
        return [name for name in self.evaluations if not self.validation(name)]

    @property
    def origin(self) -> str:
        """Says what the run was trained on. It is shown beside every score."""
        if self.provenance.exported_model:
            return f"the exported model {Path(self.provenance.exported_model).name}"
        return self.description.summary

    def decoding_note(self, evaluation: str) -> str:
        used = self.results.decoding.get(evaluation, DecoderUsed())
        decoding = self.evaluations[evaluation].decode
        notes = list(filter(None, [self.system.describe_decoder(used.decoder, used.precision)]))
        notes += ["sentence by sentence"] if used.by_sentence else []
        count = decoding.without_rerankers().n_best
        notes += [f"in an ensemble with {name}" for name in decoding.ensemble]
        notes += [f"sampled with seed {decoding.seed}"] if decoding.sample else []
        if decoding.choose == "mbr":
            notes += [f"minimum Bayes risk by {decoding.mbr_metric} among {count}"]
        notes += [f"reranked by {name}" for name in decoding.rerankers]
        notes += [f"revised up to {decoding.revisions} times"] if decoding.revisions else []
        return ", ".join([*notes, "guarded"] if decoding.guard else notes)

    def controls_note(self, evaluation: str) -> str:
        if not self.controls:
            return ""
        if self.controls["evaluations"][evaluation]["oracle"]:
            return "oracle: each line's controls come from its reference"
        decoding = self.evaluations[evaluation].decode
        shared = dict(self.control_values(evaluation))
        if self.controls["evaluations"][evaluation].get("target_levels"):
            del shared["CEFRgrade"]
            values = f"{describe(shared)} CEFRgrade=each item's target level".strip()
        else:
            values = describe(shared)
        if decoding.choose == "obedient":
            return f"{values}, by the nearest of {decoding.n_best} candidates"
        return values

    def evaluation(self, name: str | None) -> Evaluation:
        """The evaluation of that name, or the first."""
        name = name or next(iter(self.evaluations))
        if name not in self.evaluations:
            raise UserError(
                f"{self.id} has no evaluation '{name}'. {suggest(name, self.evaluations)}"
            )
        return self.evaluations[name].model_copy(update={"name": name})

    def overlap(self, evaluation: str) -> float | None:
        """The share of an evaluation's inputs that occur in the training pairs, if it is known."""
        if added := self.added_evaluations.get(evaluation):
            return added.overlap
        # The run's own test sets were held out of its pairs, but not of a parent's.
        is_held_out = self.system.is_trained and not self.experiment.train.start_from
        return self.results.overlap.get(evaluation, 0.0 if is_held_out else None)

    def outputs_file(self, evaluation: str) -> Path:
        return self.folder / "outputs" / f"{evaluation}.txt"

    def outputs_with_ids_file(self, evaluation: str) -> Path:
        return self.folder / "outputs" / f"{evaluation}.jsonl"

    def unguarded_file(self, evaluation: str) -> Path:
        return self.folder / "outputs" / "unguarded" / f"{evaluation}.txt"

    def unguarded_outputs(self, evaluation: str) -> list[str] | None:
        is_guarded = self.evaluations[evaluation].decode.guard
        return list(stored_lines(self.unguarded_file(evaluation))) if is_guarded else None

    def parent_outputs_file(self, evaluation: str) -> Path:
        return self.folder / "outputs" / "before_fine_tuning" / f"{evaluation}.txt"

    def parent_outputs(self, evaluation: str) -> list[str] | None:
        path = self.parent_outputs_file(evaluation)
        return list(stored_lines(path)) if path.is_file() else None

    def answers_file(self, evaluation: str) -> Path:
        """A prompted model's prompts, and its answers as it wrote them."""
        return self.folder / "answers" / f"{evaluation}.jsonl"

    def test_set_file(self, evaluation: str) -> Path:
        return self.folder / "test_sets" / f"{evaluation}.jsonl"

    def items_file(self, evaluation: str) -> Path:
        return self.folder / "test_sets" / "items" / f"{evaluation}.jsonl"

    def outputs(self, evaluation: str) -> list[str]:
        return list(stored_lines(self.outputs_file(evaluation)))

    def test_set(self, evaluation: str) -> TestSet:
        rows = list(read_json_lines(self.test_set_file(evaluation)))
        added = self.added_evaluations.get(evaluation)
        used = added.test_set if added else self.provenance.evaluations[evaluation]
        sources, references = [row[0] for row in rows], [tuple(row[1:]) for row in rows]
        language = self.provenance.language
        found = TestSet(
            used.test_set, language, sources, references, used.synthetic, used.direction
        )
        if not (items := self.items_file(evaluation)).is_file():
            return found
        return found.with_items((item["id"], item["level"]) for item in read_json_lines(items))

    def model_folders(self, read_all: bool = False) -> Folders:
        """Where the trained model lies in the store, once its files have been checked.

        `read_all` also verifies the checksums of large files that seem unmodified.
        """
        store, keys = Store(self.folder.parent), self.provenance.stages
        if "prepare" not in keys:
            raise UserError(f"{self.id} trained no model.")
        folders = Folders(*(store.root / keys[name][0] for name in ("prepare", "vocab", "train")))
        if not (folders.prepared.is_dir() and folders.trained.is_dir()):
            raise UserError(
                f"The model of {self.id} is not in {store.root}. Move a runs folder as a whole, "
                f"or train it again with `harness run {self.folder / CONFIG_FILE}`."
            )
        for folder in folders:
            if damage := stage_damage(folder, read_all):
                raise UserError(
                    f"The model of {self.id} is damaged: {damage}. Restore the file, or build it "
                    f"again with `harness run {self.folder / CONFIG_FILE}`."
                )
        return folders

    def _read(self, name: str, read: Callable[[Path], Content]) -> Content:
        try:
            return read(self.folder / name)
        except (OSError, ValueError) as error:
            raise UserError(
                f"{self.folder / name} is damaged or missing ({str(error).splitlines()[0]}). "
                "Remove the run's folder and run it again; its stages are kept."
            ) from None
