"""Bringing the data and models that a plan needs, before any stage starts."""

from collections.abc import Callable, Sequence
from functools import partial

from harness.config.schema import Experiment
from harness.corpora.archive import Archive
from harness.corpora.catalogue import CorpusFile
from harness.metrics import inspection, meaning, usefulness
from harness.pipeline.plan import Plan
from harness.text.annotators import check_annotator, download_annotator
from harness.text.parsers import download_parser


def fetch_for_plans(plans: Sequence[Plan], archive: Archive) -> bool:
    """Bring what the stages still to be built will need. Says whether any data came."""
    missing: dict[CorpusFile, None] = {}
    # By the settings that decide what is fetched, so that a sweep loads no model twice.
    fetches: dict[str, Callable[[], None]] = {}
    for plan in plans:
        experiment = plan.experiment
        unbuilt = [stage for stage in plan.stages() if not plan.store.has(stage)]
        kinds = {stage.name for stage in unbuilt}
        unread = {stage.subject for stage in unbuilt if stage.name == "corpus"}
        for split in plan.splits:
            missing |= dict.fromkeys(split.missing_files(archive) if split.name in unread else ())
        if "annotate" in kinds:
            key = [experiment.masking, experiment.needs_parser and experiment.parser, plan.language]
            fetches[repr(key)] = partial(fetch_annotators, experiment, plan.language, archive)
        if "train" in kinds and (model := experiment.pretrained):
            loaded = [model.model, model.language_code, sorted(model.config), plan.language]
            fetches[repr(loaded)] = partial(plan.engine.fetch, archive.offline)
        if "score" in kinds:
            fetch_judges(experiment, plan.language, archive.offline)
    for file in missing:
        file.path(archive)
    for fetch in fetches.values():
        fetch()
    return bool(missing)


def fetch_annotators(experiment: Experiment, language: str, archive: Archive) -> None:
    fetch = check_annotator if archive.offline else download_annotator
    fetch(experiment.masking, language)
    if experiment.needs_parser and (name := experiment.parser.annotator) and not archive.offline:
        download_parser(name, language, experiment.parser.model)


def fetch_judges(experiment: Experiment, language: str, offline: bool) -> None:
    if experiment.is_guarded:
        inspection.Inspector(experiment.guard, language, experiment.direction, offline).load()
    for scoring in (evaluation.score for evaluation in experiment.evaluations):
        if "meaning" in scoring.metrics:
            meaning.load_encoder(scoring.meaning_model, offline)
        if usefulness.is_asked_for(scoring) and language in inspection.LANGUAGES:
            usefulness.inspector_for(scoring, language, experiment.direction, offline).load()
