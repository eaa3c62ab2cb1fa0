"""Finding the experiment, run or exported model that `data.teacher` names."""

from harness.config.documents import find_document, is_path, look_up, read_document
from harness.config.schema import Experiment
from harness.experiments.loading import load_experiment, pinned_profile
from harness.runs.finding import find_run
from harness.runs.saved import SavedModel, is_exported, model_of, open_model
from harness.runs.untrained import language_of
from harness.stages.plan import make_plan
from harness.stages.teach import Teacher
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.support.identity import file_sha256
from harness.systems.kinds import build_system
from harness.systems.trained import TrainedSystem
from harness.systems.training.records import TRAINING_FILE, TrainingSummary


def find_teacher(experiment: Experiment, workspace: Workspace) -> tuple[Experiment, Teacher | None]:
    """Gives the experiment as it is to be recorded, and its teacher if it has one."""
    name = experiment.data.teacher
    if not (name and build_system(experiment).is_trained):
        return experiment, None
    try:
        if untrained := _untrained_experiment(name, experiment):
            return experiment, _from_experiment(untrained, workspace)
        if is_exported(name):
            teacher = _from_model(open_model(name, None, workspace))
        else:
            # A name may come to fit several runs, so the id is recorded.
            run = find_run(name, workspace.runs_dir)
            is_here = run.folder.parent.resolve() == workspace.runs_dir.resolve()
            name = run.id if is_here else str(run.folder.resolve())
            teacher = _from_model(model_of(run, None, workspace))
            teacher = teacher._replace(learned_from=run.learned_from)
    except UserError as error:
        raise UserError(f"data.teacher: {error}") from None
    data = experiment.data.model_copy(update={"teacher": name})
    return experiment.model_copy(update={"data": data}), teacher


def _untrained_experiment(name: str, student: Experiment) -> Experiment | None:
    """Such an experiment is taken as its file stands, whether or not it has been run."""
    if is_exported(name) or not (is_path(name) or look_up("experiments", name)):
        return None
    if "base" in read_document(find_document("experiments", name)):  # It is a sweep's file.
        return None
    experiment = load_experiment(name, pinned_profile(name) or student.profile)
    return None if build_system(experiment).is_trained else experiment


def _from_experiment(experiment: Experiment, workspace: Workspace) -> Teacher:
    values = experiment.controls.values if experiment.controls.tokens else {}
    if not isinstance(values, dict):
        raise UserError(
            f"{experiment.name} has yet to choose its control values. Run it, and name that run's "
            "id, or write the values into controls.values."
        )
    language = language_of(experiment)
    system = build_system(experiment, language=language, hub=workspace.hub, is_trusted=True)
    system.check()
    examples = []
    if system.examples_wanted:
        plan = make_plan(experiment, workspace)
        system, examples = plan.system, [s for s in plan.stages() if s.kind == "examples"]
    controls = system.control_vocabulary().resolve(values, {})
    return Teacher(system, "best", experiment.decode, controls, stages=examples)


def _from_model(model: SavedModel) -> Teacher:
    system, evaluation, controls = model
    if model.plugins:
        raise UserError(
            f"{system.experiment.name} would run stored Python code ({', '.join(model.plugins)}). "
            "Name an experiment's file, or write the targets with `rewrite --allow-plugins`."
        )
    contents = file_sha256(system.examples_file) if system.examples_file else None
    if isinstance(system, TrainedSystem):
        training = TrainingSummary.load(system.folders.trained / TRAINING_FILE)
        contents = training.checkpoints[evaluation.checkpoint].weights_sha256
    return Teacher(system, evaluation.checkpoint, evaluation.decode, controls, contents)
