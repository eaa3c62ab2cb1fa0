"""`harness.run` and `harness.load`."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.api.fetching import fetch_for_plans
from harness.api.own_data import File, Files, own_corpus
from harness.api.preflight import check_device
from harness.api.profiles import choose_profile
from harness.config.loading import load_experiment
from harness.config.manifest import Manifest
from harness.config.schema import Experiment, Profile
from harness.corpora.archive import Archive
from harness.corpora.catalogue import OWN
from harness.errors import UserError
from harness.pipeline import exported
from harness.pipeline.execution import Outcome, execute
from harness.pipeline.model import Model
from harness.pipeline.plan import engine_for, find_splits, make_plan
from harness.pipeline.rewriter import Rewriter
from harness.pipeline.runs import REPORT_FILE, Run, find_run, runs_folder
from harness.pipeline.store import Store
from harness.text.chain import MentionFinder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    run_dir: Path
    profile: Profile
    stages: dict[str, Outcome]
    metrics: dict[str, dict[str, float | None]]


def run(
    experiment: File,
    overrides: Mapping[str, Any] | None = None,
    *,
    profile: str | None = None,
    source: File | None = None,
    target: File | None = None,
    pairs: File | None = None,
    valid_source: File | None = None,
    valid_refs: Files | None = None,
    test_source: File | None = None,
    test_refs: Files | None = None,
    lang: str | None = None,
    encoding: str = "utf-8",
    runs_dir: File | None = None,
    data_dir: File | None = None,
    offline: bool = False,
) -> RunResult:
    """Run every stage of an experiment that has not been run. Overrides have dotted keys."""
    valid, test = (valid_source, valid_refs), (test_source, test_refs)
    own = own_corpus(source, target, pairs, valid, test, encoding)
    archive = Archive.open(data_dir, offline)
    if not isinstance(overrides, Mapping | None):
        raise UserError('Give the overrides as a mapping, as in {"train.steps": 200}.')
    settings = resolve(str(experiment), overrides, lang, profile, own, archive)
    return carry_out(settings, archive, runs_folder(runs_dir))


def load(
    run: File | RunResult,
    *,
    evaluation: str | None = None,
    runs_dir: File | None = None,
    offline: bool = False,
) -> Model:
    """An exported model, or a finished run's, which decodes as that evaluation does.

    With none named it decodes as the first, and its controls take the values that the run chose.
    """
    name = run.run_dir if isinstance(run, RunResult) else run
    if not exported.is_exported(Path(name)):
        trained = exported.trained_in(find_run(name, runs_folder(runs_dir)), evaluation)
    elif evaluation:
        raise UserError(
            f"{name} is an exported model, which decodes in one way. Name no evaluation."
        )
    else:
        trained = exported.open_exported(Path(name))
    experiment, language, folders, settings, controls = trained
    engine = engine_for(experiment, language)
    rewriter = Rewriter(
        experiment,
        language,
        engine,
        folders,
        settings.checkpoint,
        settings.decode,
        Archive.open(None, offline).offline,
    )
    return Model(MentionFinder(experiment.masking, language, on_gpu=True), rewriter, controls)


def resolve(
    name: str,
    overrides: Mapping[str, Any] | None,
    lang: str | None,
    profile: str | None,
    own_data: Manifest | None,
    archive: Archive,
) -> Experiment:
    changes = {**(overrides or {}), **({"language": lang} if lang else {})}

    def load_for(size: Profile) -> Experiment:
        return load_experiment(name, size, changes, own_data)

    chosen, explanation = choose_profile(name, profile, load_for, archive)
    experiment = load_for(chosen)
    log.info(explanation)
    if experiment.stand_in:
        log.info("This profile trains %s.", experiment.stand_in)
    if own_data:
        splits = find_splits(experiment)
        used = {split.name for split in (splits.train, splits.valid)}
        used |= {split.name for _, split in splits.tests.values()}
        if unused := [role for role in own_data.splits if f"{OWN}_{role}" not in used]:
            raise UserError(
                f"Your {unused[0]} files would not be used, as the experiment names other data. "
                f"Name '{unused[0]}' in {'data.valid' if unused[0] == 'valid' else 'evaluations'}."
            )
    return experiment


def carry_out(experiment: Experiment, archive: Archive, runs_dir: Path) -> RunResult:
    # Planning checks every setting. It is done again if a download has changed a key.
    plan = make_plan(experiment, Store(runs_dir), archive)
    if fetch_for_plans([plan], archive):
        plan = make_plan(experiment, Store(runs_dir), archive)
    check_device(plan, archive)

    def report(finished: Run) -> None:
        from harness.api.reporting import write_report  # Plotting takes a second to import.

        write_report([finished], finished.folder / REPORT_FILE, archive.offline)

    finished, stages = execute(plan, archive, report)
    return RunResult(finished.folder, experiment.profile, stages, finished.results["metrics"])
