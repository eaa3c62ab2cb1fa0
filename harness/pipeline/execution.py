"""Carrying out a plan, and writing its run's folder."""

import platform
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from harness.config.documents import dump_yaml
from harness.config.shipped import commit
from harness.corpora.archive import Archive
from harness.engines.protocol import HISTORY_FILE, TRAINING_FILE
from harness.errors import UserError, explaining_a_full_disk
from harness.files import (
    copy_file,
    read_json,
    read_json_lines,
    remove_drafts,
    write_json,
    write_text,
)
from harness.machine import installed_version
from harness.pipeline import runs
from harness.pipeline.data_stages import EXAMPLES_FILE
from harness.pipeline.model_stages import (
    ASKED_FILE,
    DECODING_FILE,
    INCIDENTS_FILE,
    OUTPUT_FILE,
    UNGUARDED_FILE,
)
from harness.pipeline.obedience_stages import OBEDIENCE_FILE
from harness.pipeline.plan import Plan
from harness.pipeline.prepare_stage import COUNTS_FILE
from harness.pipeline.runs import Run
from harness.pipeline.score_stage import SCORES_FILE
from harness.pipeline.store import CLAIMS_LOCK, Stage
from harness.pipeline.tune_stage import CHOICE_FILE

Outcome = Literal["ran", "cached"]

RECORDED_PACKAGES = (
    "harness OpenNMT-py torch numpy sentencepiece sacrebleu textstat rapidfuzz regex spacy stanza "
    "natasha wordfreq transformers ctranslate2"
).split()


def execute(
    plan: Plan, archive: Archive, write_report: Callable[[Run], object]
) -> tuple[Run, dict[str, Outcome]]:
    """Build what is missing. Gives the finished run, and for each kind of stage whether it ran."""
    run = Run(plan.run_dir)
    outcomes: dict[str, Outcome] = {}
    with explaining_a_full_disk(), plan.store.locked(plan.run_id):
        claimed = claim(plan, archive)
        remove_drafts(run.folder)
        try:
            for stage in plan.stages():
                if plan.store.ensure(stage):
                    outcomes[stage.name] = "ran"
                outcomes.setdefault(stage.name, "cached")
        except UserError:
            if "train" not in outcomes and not run.finished:
                shutil.rmtree(run.folder)
            raise
        if "ran" in outcomes.values() or not run.finished:
            (run.folder / runs.REPORT_FILE).unlink(missing_ok=True)
            _finish(plan, run.folder, claimed or _planned_provenance(plan, archive))
        if not (run.folder / runs.REPORT_FILE).is_file():
            write_report(run)
    return run, outcomes


def claim(plan: Plan, archive: Archive) -> dict[str, Any] | None:
    """Start the run's folder. It names its stages before they exist, so `gc` leaves them alone.

    Gives the provenance that it wrote, which took hashing the user's files.
    """
    with plan.store.locked(CLAIMS_LOCK):
        if Run(plan.run_dir).finished:
            return None
        provenance = _planned_provenance(plan, archive)
        write_text(plan.run_dir / runs.CONFIG_FILE, dump_yaml(plan.experiment.as_file()))
        write_json(plan.run_dir / runs.PROVENANCE_FILE, provenance)
        return provenance


def _planned_provenance(plan: Plan, archive: Archive) -> dict[str, Any]:
    stages: dict[str, list[str]] = {}
    for stage in plan.stages():
        stages.setdefault(stage.name, []).append(stage.key)
    if plan.parent:
        stages["start_from"] = [folder.name for folder in plan.parent.folders]
    corpus = plan.splits.corpus
    return {
        "format_version": runs.FORMAT_VERSION,
        "python": platform.python_version(),
        "packages": {name: installed_version(name) for name in RECORDED_PACKAGES},
        "commit": commit(),
        "language": plan.language,
        "corpus": {"name": corpus.name, "synthetic": corpus.synthetic},
        "data_sha256": {
            split.name: [file.checksum(archive) for file in split.files] for split in plan.splits
        },
        "evaluations": {
            name: {
                "test_set": planned.split.name,
                "synthetic": planned.split.corpus.synthetic,
                "direction": planned.direction,
            }
            for name, planned in plan.evaluations.items()
        },
        "stages": stages,
    }


def _finish(plan: Plan, folder: Path, provenance: dict[str, Any]) -> None:
    run, store, folders = Run(folder), plan.store, plan.folders
    training = read_json(folders.trained / TRAINING_FILE)
    decoded = next(iter(plan.evaluations.values())).settings.checkpoint
    provenance = provenance | {
        "device": training["device"],
        "precision": training["precision"],
        "weights_sha256": training["checkpoints"][decoded]["weights_sha256"],
        "training": training,
        "pairs": read_json(folders.prepared / COUNTS_FILE),
    }
    write_json(folder / runs.PROVENANCE_FILE, provenance)

    for name, script in plan.scripts().items():
        usage = f"# In this folder: {script.command_line(name)}\n"
        write_text(folder / "onmt" / name, usage + dump_yaml(script.configuration))
    for log in (*folders.vocabulary.glob("*.log"), *folders.trained.glob("*.log")):
        copy_file(log, folder / "logs" / log.name)
    shutil.copytree(folders.trained / "tensorboard", folder / "tensorboard", dirs_exist_ok=True)
    copy_file(folders.trained / HISTORY_FILE, folder / HISTORY_FILE)

    if plan.tune:
        write_json(folder / runs.CONTROLS_FILE, _controls(plan, plan.tune))

    results: dict[str, dict[str, Any]] = {}
    for name, planned in plan.evaluations.items():
        decode, score = store.folder(planned.decode), store.folder(planned.score)
        copy_file(decode / OUTPUT_FILE, run.outputs_file(name))
        if planned.settings.decode.guard:
            copy_file(decode / UNGUARDED_FILE, run.unguarded_file(name))
        copy_file(score / EXAMPLES_FILE, run.test_set_file(name))
        found = read_json(score / SCORES_FILE)
        found["incidents"] = read_json(decode / INCIDENTS_FILE)
        found["decoding"] = read_json(decode / DECODING_FILE)
        for kind, value in found.items():
            results.setdefault(kind, {})[name] = value
    write_json(folder / runs.METRICS_FILE, results)


def _controls(plan: Plan, tune: Stage) -> dict[str, Any]:
    def read(stage: Stage | None, name: str = OBEDIENCE_FILE) -> Any:
        return stage and read_json(plan.store.folder(stage) / name)

    evaluations = {}
    for name, planned in plan.evaluations.items():
        is_oracle = planned.asking.settings == "oracle"
        asked = next(read_json_lines(plan.store.folder(planned.decode) / ASKED_FILE))
        described = {"oracle": is_oracle, "values": None if is_oracle else asked}
        evaluations[name] = described | read(planned.obedience)
    return {**read(tune, CHOICE_FILE), "evaluations": evaluations, "curve": read(plan.curve)}
