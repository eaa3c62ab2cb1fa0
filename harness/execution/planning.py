"""Planning a run in a runs folder."""

import logging
from contextlib import suppress

from harness.config.schema import Experiment
from harness.runs.finding import all_runs
from harness.runs.fine_tuning import find_parent
from harness.runs.teachers import find_teacher
from harness.stages.corpus import ReadCorpus
from harness.stages.plan import Plan, make_plan
from harness.stages.teach import Teach
from harness.store.workspace import Workspace
from harness.support.errors import UserError

log = logging.getLogger(__name__)

# These keys of an experiment do not change how it is trained.
_NOT_TRAINING = set("name description evaluations decode score guard changes_from_paper".split())


def plan_run(experiment: Experiment, workspace: Workspace) -> Plan:
    """Looks up any model that the experiment starts or learns from, and plans its stages."""
    if any(decoding.ensemble for decoding in experiment.decodings):
        raise UserError(
            "An ensemble is made of finished runs. Train this one without decode.ensemble, and "
            "then give that key to `harness evaluate` or `harness rewrite`."
        )
    experiment, parent = find_parent(experiment, workspace.runs_dir)
    experiment, teacher = find_teacher(experiment, workspace)
    return make_plan(experiment, workspace, parent, teacher=teacher)


def check_headers(*plans: Plan) -> None:
    """Makes a dry run fail over the columns of a user's table, as the real run would."""
    for stage in {stage.key: stage for plan in plans for stage in plan.pending()}.values():
        if isinstance(stage, ReadCorpus) and not stage.whole:
            stage.split.check_headers()


def warn_of_needless_training(plan: Plan) -> None:
    """Points to `evaluate` if a model is trained again only to hold out a new test set."""
    if not plan.train or plan.train.is_built:
        return
    experiment, corpus = plan.experiment, plan.train.prepare.train.corpus
    if isinstance(corpus, Teach):  # Its own key changes with the test sets.
        corpus = corpus.sources
    decisive = experiment.model_dump(exclude=_NOT_TRAINING)
    for run in all_runs(plan.run_dir.parent):
        with suppress(UserError):  # A damaged run is no reason to stop this one.
            if (
                run.finished
                and corpus.key in run.provenance.stages.get("corpus", ())
                and run.experiment.model_dump(exclude=_NOT_TRAINING) == decisive
                and (new := _test_sets(experiment) - _test_sets(run.experiment))
            ):
                log.warning(
                    "This trains again only because test sets are held out of the training pairs. "
                    "To score the model that you have: harness evaluate %s --test-set %s",
                    run.id,
                    min(new),
                )
                return


def _test_sets(experiment: Experiment) -> set[str]:
    return {evaluation.test_set for evaluation in experiment.evaluations}
