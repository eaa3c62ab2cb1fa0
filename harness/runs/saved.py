"""Opening the model of a finished run, or one that was exported or imported."""

from pathlib import Path
from typing import NamedTuple

from harness.config.schema import Evaluation
from harness.controls.tokens import Values
from harness.runs.finding import find_run
from harness.runs.run import Run
from harness.store.checksums import find_damage
from harness.store.migrations import FORMAT_VERSION, check_format, with_guard_version
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.support.files import digest, read_json, write_json
from harness.support.huggingface import Hub
from harness.support.identity import file_sha256
from harness.systems.kinds import build_system, parse_experiment
from harness.systems.protocol import Folders, Parent
from harness.systems.system import System
from harness.systems.trained import TrainedSystem

MODEL_FILE = "model.json"
CARD_FILE = "README.md"
ANNOTATOR_FOLDER = "annotator"
GUARD_FOLDER = "guard"


class SavedModel(NamedTuple):
    """All that rewriting needs: a system, how it decodes, and its default control values."""

    system: System
    evaluation: Evaluation
    controls: Values

    @property
    def plugins(self) -> list[str]:
        """The user's code that rewriting with it would import."""
        system = self.system
        measured = [] if system.is_trained else system.experiment.controls.plugins
        return list(dict.fromkeys([*system.plugins(self.evaluation.decode), *measured]))

    def decoding_with(self, **changes: object) -> "SavedModel":
        decode = self.evaluation.decode.model_copy(update=changes)
        return self._replace(evaluation=self.evaluation.model_copy(update={"decode": decode}))


def is_exported(name: str | Path) -> bool:
    return (Path(name) / MODEL_FILE).is_file()


def open_model(name: str | Path, evaluation: str | None, workspace: Workspace) -> SavedModel:
    """`name` is an exported folder, or whatever `find_run` takes. No plug-in is imported."""
    if not is_exported(name):
        return model_of(find_run(name, workspace.runs_dir), evaluation, workspace)
    if evaluation:
        raise UserError(
            f"{name} is an exported model, which decodes in one way. Name no evaluation."
        )
    return _open_exported(Path(name), workspace.offline)


def model_of(
    run: Run, evaluation: str | None, workspace: Workspace, read_all: bool = False
) -> SavedModel:
    """Gives the run's model as it decodes for that evaluation, or else for its first."""
    if exported := run.provenance.exported_model:
        if not (is_exported(exported) and run.id.endswith(exported_identity(Path(exported))[:8])):
            raise UserError(
                f"{exported} no longer holds the model that {run.id} evaluated. "
                "Name the folder of an exported model in place of that run."
            )
        return _open_exported(Path(exported), workspace.offline)
    settings, language = run.evaluation(evaluation), run.provenance.language
    experiment, added = run.experiment, run.added_evaluations.get(evaluation or "")
    if added and added.guard:
        experiment = experiment.model_copy(update={"guard": added.guard})
    hub = workspace.with_runs_in(run.folder.parent).hub
    system = build_system(experiment, language=language, hub=hub).opened_from(run.folder)
    if isinstance(system, TrainedSystem):
        system = system.stored_in(run.model_folders(read_all))
    return SavedModel(system, settings, run.control_values(evaluation))


def find_weights(name: str, runs_dir: Path, key: str) -> Parent:
    """Finds the run or the imported model that a key of an experiment names."""
    if is_exported(name):
        return _imported_weights(Path(name).resolve(), key)
    run = find_run(name, runs_dir)
    if run.folder.parent.resolve() != runs_dir.resolve():
        raise UserError(f"{key}: {run.id} is in another runs folder. Use that one.")
    folders, training = run.model_folders(), run.provenance.training
    assert training
    weights = training.checkpoints["best"].weights_sha256
    return Parent(run.id, run.experiment, folders, weights, learned_from=run.learned_from)


def _imported_weights(folder: Path, key: str) -> Parent:
    system = _open_exported(folder, offline=True).system
    if not (isinstance(system, TrainedSystem) and (identity := system.identity_as_parent())):
        raise UserError(f"{key}: {folder} is an exported model. Name the run that it came from.")
    return Parent(str(folder), system.experiment, system.folders, identity, is_in_the_store=False)


def exported_identity(folder: Path) -> str:
    """Hashes the files that decide the outputs. A converted copy of the weights may come later."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    decisive = (p for p in files if p.name != CARD_FILE and p.parent.suffix != ".ctranslate2")
    return digest(list(map(file_sha256, decisive)))


def _open_exported(folder: Path, offline: bool) -> SavedModel:
    for part in dict.fromkeys(Folders.of_export(folder)):
        if damage := find_damage(part):
            raise UserError(f"This model is damaged: {damage}. Copy or export it again.")
    stored = read_json(folder / MODEL_FILE)
    check_format(stored, folder)
    if (folder / ANNOTATOR_FOLDER).is_dir():
        stored["experiment"]["masking"]["model"] = str(folder / ANNOTATOR_FOLDER)
    for model in (folder / GUARD_FOLDER).glob("*_model"):
        stored["experiment"]["guard"][model.name] = str(model.absolute())
    experiment = parse_experiment(
        with_guard_version(stored["experiment"]), str(folder / MODEL_FILE)
    )
    system = build_system(experiment, language=stored["language"], hub=Hub(offline))
    if isinstance(system, TrainedSystem):
        system = system.stored_in(Folders.of_export(folder))
    return SavedModel(system.opened_from(folder), experiment.evaluations[0], stored["controls"])


def write_model_file(folder: Path, language: str, controls: Values, settings: object) -> None:
    """Writes the file that makes a folder an exported model."""
    document = {"language": language, "controls": controls, "experiment": settings}
    write_json(folder / MODEL_FILE, {"format_version": FORMAT_VERSION, **document})
