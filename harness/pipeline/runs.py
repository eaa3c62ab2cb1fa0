"""A run's folder: opening one, and finding it from a folder, an id or an experiment's name."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.config.documents import read_document
from harness.config.records import validate
from harness.config.schema import Evaluation, Experiment
from harness.controls.tokens import describe
from harness.engines.protocol import HISTORY_FILE, Folders
from harness.errors import UserError, suggest
from harness.files import read_json, read_json_lines, stored_lines
from harness.metrics.scoring import TestSet
from harness.pipeline.store import Store

FORMAT_VERSION = 1
CONFIG_FILE = "config.yaml"
PROVENANCE_FILE = "provenance.json"
CONTROLS_FILE = "controls.json"
# Written last: a run is finished when this is there.
METRICS_FILE = "metrics.json"
REPORT_FILE = "report.html"
# In a runs folder, beside the runs.
PAPERS_FOLDER = "papers"


@dataclass(frozen=True)
class Run:
    folder: Path
    # When it was named through a sweep, the settings that set it apart there.
    swept: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def finished(self) -> bool:
        return (self.folder / METRICS_FILE).is_file()

    @cached_property
    def provenance(self) -> dict[str, Any]:
        provenance: dict[str, Any] = self._read(PROVENANCE_FILE)
        if provenance["format_version"] > FORMAT_VERSION:
            raise UserError(f"{self.folder} was written by a newer harness. Upgrade this one.")
        return provenance

    @cached_property
    def experiment(self) -> Experiment:
        path = self.folder / CONFIG_FILE
        return validate(Experiment, read_document(path), str(path))

    @cached_property
    def results(self) -> dict[str, dict[str, Any]]:
        """`metrics`, `signatures`, `unavailable`, `baselines`, `incidents` and `decoding`."""
        results: dict[str, dict[str, Any]] = self._read(METRICS_FILE)
        return results

    @cached_property
    def controls(self) -> dict[str, Any] | None:
        """The chosen `values` and their `method`; obedience in `evaluations` and the `curve`."""
        return self._read(CONTROLS_FILE) if self.experiment.controls.tokens else None

    def control_values(self, evaluation: str | None) -> dict[str, float]:
        """An evaluation's values, or else the run's. An oracle has none for new text."""
        if not self.controls:
            return {}
        own = evaluation and self.controls["evaluations"][evaluation]["values"]
        values: dict[str, float] = own or self.controls["values"]
        return values

    @property
    def history(self) -> dict[str, list[dict[str, float]]]:
        history: dict[str, list[dict[str, float]]] = self._read(HISTORY_FILE)
        return history

    @property
    def evaluations(self) -> dict[str, Evaluation]:
        names = self.provenance["evaluations"]
        return dict(zip(names, self.experiment.evaluations, strict=True))

    @property
    def origin(self) -> str:
        """What stands beside every score of the run."""
        corpus = self.provenance["corpus"]
        synthetic = ", synthetic" if corpus["synthetic"] else ""
        stand_in = f", {self.experiment.stand_in}" if self.experiment.stand_in else ""
        return f"{self.experiment.profile} profile, {corpus['name']} corpus{synthetic}{stand_in}"

    def decoding_note(self, evaluation: str) -> str:
        usual = {"decoder": "stock", "precision": "fp32"}
        how = self.results.get("decoding", {}).get(evaluation, usual)
        guarded = ", guarded" * self.evaluations[evaluation].decode.guard
        return f"{how['decoder']} decoder, {how['precision']}{guarded}"

    def controls_note(self, evaluation: str) -> str:
        if not self.controls:
            return ""
        if self.controls["evaluations"][evaluation]["oracle"]:
            return "oracle: each line's controls come from its reference"
        decoding = self.evaluations[evaluation].decode
        chosen = f", by the most obedient of {decoding.n_best}" * (decoding.choose == "obedient")
        return describe(self.control_values(evaluation)) + chosen

    def evaluation(self, name: str | None) -> Evaluation:
        """The evaluation of that name, or the first."""
        name = name or next(iter(self.evaluations))
        if name not in self.evaluations:
            raise UserError(
                f"{self.id} has no evaluation '{name}'. {suggest(name, self.evaluations)}"
            )
        return self.evaluations[name].model_copy(update={"name": name})

    def outputs_file(self, evaluation: str) -> Path:
        return self.folder / "outputs" / f"{evaluation}.txt"

    def unguarded_file(self, evaluation: str) -> Path:
        return self.folder / "outputs" / "unguarded" / f"{evaluation}.txt"

    def unguarded_outputs(self, evaluation: str) -> list[str] | None:
        is_guarded = self.evaluations[evaluation].decode.guard
        return list(stored_lines(self.unguarded_file(evaluation))) if is_guarded else None

    def test_set_file(self, evaluation: str) -> Path:
        return self.folder / "test_sets" / f"{evaluation}.jsonl"

    def outputs(self, evaluation: str) -> list[str]:
        return list(stored_lines(self.outputs_file(evaluation)))

    def test_set(self, evaluation: str) -> TestSet:
        rows = list(read_json_lines(self.test_set_file(evaluation)))
        described = self.provenance["evaluations"][evaluation]
        return TestSet(
            described["test_set"],
            self.provenance["language"],
            [row[0] for row in rows],
            [tuple(row[1:]) for row in rows],
            described["synthetic"],
            described["direction"],
        )

    def model_folders(self) -> Folders:
        store, keys = Store(self.folder.parent), self.provenance["stages"]
        folders = Folders(*(store.root / keys[name][0] for name in ("prepare", "vocab", "train")))
        if not (folders.prepared.is_dir() and folders.trained.is_dir()):
            raise UserError(
                f"The model of {self.id} is not in {store.root}. Move a runs folder as a whole, "
                f"or train it again with `harness run {self.folder / CONFIG_FILE}`."
            )
        return folders

    def _read(self, name: str) -> Any:
        try:
            return read_json(self.folder / name)
        except (OSError, ValueError) as error:
            raise UserError(
                f"{self.folder / name} is damaged or missing ({error}). "
                "Remove the run's folder and run it again; its stages are kept."
            ) from None


def runs_folder(given: str | Path | None = None) -> Path:
    folder = Path(given or os.environ.get("HARNESS_RUNS") or "runs").absolute()
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Give a folder as --runs-dir or HARNESS_RUNS.")
    return folder


def all_runs(runs_dir: Path) -> list[Run]:
    return [Run(path.parent) for path in sorted(runs_dir.glob(f"*/{PROVENANCE_FILE}"))]


def find_run(name: str | Path, runs_dir: Path) -> Run:
    folders = [f for f in (Path(name), runs_dir / name) if (f / PROVENANCE_FILE).is_file()]
    # An id is the experiment's name, the profile and a hash.
    names = {run: run.id.rsplit("-", 2)[0] for run in all_runs(runs_dir)}
    fitting = (
        [Run(folders[0].resolve())] if folders else [r for r in names if names[r] == str(name)]
    )
    finished = [run for run in fitting if run.finished]
    if len(finished) == 1:
        return finished[0]
    if finished:
        ids = "".join(f"\n  {run.id}" for run in finished)
        raise UserError(f"'{name}' fits {len(finished)} finished runs. Name one of them:{ids}")
    if fitting:
        config = fitting[0].folder / CONFIG_FILE
        raise UserError(f"{fitting[0].id} has not finished. Go on with `harness run {config}`.")
    if os.path.exists(name):
        raise UserError(f"{name} is not the folder of a run. `harness list` shows the runs.")
    advice = suggest(str(name), {*names.values(), *(run.id for run in names)})
    raise UserError(
        f"Cannot find '{name}', here or among the runs in {runs_dir}. "
        f"{advice or 'Check the name, or run it first.'}"
    )
