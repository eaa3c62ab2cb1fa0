"""Downloading the data and models that a plan needs, before any stage starts."""

from collections.abc import Sequence
from functools import partial

from harness.config.schema import Experiment
from harness.corpora.catalogue import CorpusFile
from harness.guard.checker import RewriteChecker
from harness.rewriting.building import build_chooser
from harness.scoring.catalogue import models_for
from harness.stages.corpus import ReadCorpus
from harness.stages.plan import Plan
from harness.store.workspace import Workspace
from harness.support.caching import caching_reads
from harness.support.huggingface import Hub
from harness.systems.system import System
from harness.text.annotators import check_annotator, download_annotator
from harness.text.parsers import download_parser


def fetch_for_plans(plans: Sequence[Plan]) -> bool:
    """Downloads what the pending stages need. Says if that may have changed the plans."""
    missing: dict[CorpusFile, Workspace] = {}
    scored_untuned = [plan.system.scores_untuned for plan in plans]
    # The models come first, since one that cannot work here is refused at once.
    with caching_reads():
        for plan in plans:
            pending, workspace = plan.pending(), plan.workspace
            kinds = {stage.kind for stage in pending}
            _fetch_models(plan.system, kinds, workspace)
            if plan.teacher and "teach" in kinds:
                _fetch_models(plan.teacher.system, {"annotate", "decode"}, workspace)
                build_chooser(plan.teacher.system, plan.teacher.decoding)
            for split in (stage.split for stage in pending if isinstance(stage, ReadCorpus)):
                missing |= dict.fromkeys(split.missing_files(workspace), workspace)
    for file, workspace in missing.items():
        file.path(workspace)
    return bool(missing) or scored_untuned != [plan.system.scores_untuned for plan in plans]


def fetch_annotators(system: System, workspace: Workspace) -> None:
    """Downloads the models of the tagger and the parser, or if offline checks their libraries."""
    masking, parser, language = system.masking, system.experiment.parser, system.language
    fetch = check_annotator if workspace.offline else download_annotator
    caching_reads.get(repr([masking, language]), partial(fetch, masking, language))
    if system.needs_parser and parser.annotator and not workspace.offline:
        download = partial(download_parser, parser.annotator, language, parser.model)
        caching_reads.get(repr([parser, language]), download)


def fetch_checking_models(experiment: Experiment, language: str, hub: Hub) -> None:
    """Loads the neural models of the guard and the metrics, downloading any that are missing."""
    if experiment.is_guarded:
        RewriteChecker(experiment.guard, language, experiment.direction, hub).load()
    for evaluation in experiment.evaluations:
        for model in models_for(evaluation.score, language, hub):
            model.load()


def _fetch_models(system: System, pending: set[str], workspace: Workspace) -> None:
    """`pending` has the kinds of the stages that are still to be built."""
    system.verify()
    if "annotate" in pending:
        fetch_annotators(system, workspace)
    is_revised = any(decoding.revisions for decoding in system.experiment.decodings)
    generating = {"tune", "decode", "rerank"} if is_revised else {"tune", "decode"}
    if pending & ({"train"} if system.is_trained else generating):
        system.fetch()
    if "score" in pending:
        fetch_checking_models(system.experiment, system.language, system.hub)
        # This imports the plug-ins, so that a mistake in one shows before any training.
        system.measurer()
        for decoding in system.experiment.decodings:
            build_chooser(system, decoding)
