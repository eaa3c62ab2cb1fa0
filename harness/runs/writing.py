"""Writing a run's folder: its settings before the stages are built, and its results after."""

import logging
import platform
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from harness.config.documents import dump_yaml
from harness.config.shipped import commit
from harness.rewriting.tally import report_incidents
from harness.runs.overlap import training_overlap
from harness.runs.records import CorpusUsed, PairCounts, Provenance, Results, TestSetUsed
from harness.runs.run import (
    CONFIG_FILE,
    CONTROLS_FILE,
    EVALUATIONS_FOLDER,
    METRICS_FILE,
    PROVENANCE_FILE,
    Run,
)
from harness.scoring.scorer import BEFORE_FINE_TUNING
from harness.stages import decode
from harness.stages.control_accuracy import ACCURACY_FILE
from harness.stages.corpus import EXAMPLES_FILE
from harness.stages.plan import Plan, PlannedEvaluation
from harness.stages.prepare import COUNTS_FILE
from harness.stages.score import ITEMS_FILE, SCORES_FILE
from harness.stages.train import Train
from harness.stages.tune import CHOICE_FILE
from harness.store.migrations import FORMAT_VERSION
from harness.store.store import CLAIMS_LOCK, DISCARDED
from harness.support.files import (
    copy_file,
    read_json,
    read_json_lines,
    write_json,
    write_json_lines,
    write_text,
)
from harness.support.machine import installed_version
from harness.support.plugin_loading import is_plugin
from harness.support.plugin_sources import copy_sources
from harness.systems.protocol import ANSWERS_FILE
from harness.systems.training.records import HISTORY_FILE

log = logging.getLogger(__name__)

# Under these keys a metric's signature names its models.
MODEL_KEYS = ("model", "meaning", "lm", "grader")
RECORDED_PACKAGES = (
    "harness OpenNMT-py torch numpy sentencepiece sacrebleu textstat rapidfuzz regex spacy stanza "
    "natasha wordfreq transformers ctranslate2"
).split()


def start_run_folder(plan: Plan) -> None:
    """Records a new run's stages before they exist, so that `gc` leaves them alone."""
    with plan.store.locked(CLAIMS_LOCK):
        if not Run(plan.run_dir).finished:
            _write_settings(plan).save(plan.run_dir / PROVENANCE_FILE)


def is_up_to_date(plan: Plan) -> bool:
    """Says whether the run is finished, and holds the results of just these stages."""
    run = Run(plan.run_dir)
    return (
        run.finished
        and run.provenance.stages.get("score") == stage_keys(plan)["score"]
        and run.provenance.direction == plan.direction
        and run.experiment.direction == plan.experiment.direction
    )


def finish_run_folder(plan: Plan, has_trained: bool) -> None:
    """Copies the results of the stages, which must all be built.

    A run that is only decoded or scored again keeps the record of how it was trained.
    """
    run = Run(plan.run_dir)
    provenance = _write_settings(plan)
    if not has_trained:
        origin = run.provenance.model_dump(include={"python", "packages", "commit"})
        provenance = provenance.model_copy(update=origin)
    if plan.train:
        _write_training(plan, plan.train, provenance)
    pinned = {name: plan.system.hub.pins.get(name) for name in _model_names(plan)}
    provenance.models = {name: version for name, version in pinned.items() if version}
    provenance.save(plan.run_dir / PROVENANCE_FILE)
    if examples := plan.system.examples_file:
        copy_file(examples, plan.run_dir / examples.name)
    _write_results(plan)


def _model_names(plan: Plan) -> Iterator[str]:
    """Yields the name of each model that the run's settings give it, or imply."""
    experiment, language = plan.experiment, plan.system.language
    yield from plan.system.model_names()
    if experiment.is_guarded:
        yield from experiment.guard.models_by_key(language, experiment.direction).values()
    for planned in plan.evaluations.values():
        for metric in planned.score.metrics.values():
            yield from (str(name) for key, name in metric.recipe.items() if key in MODEL_KEYS)


def set_results_aside(run: Run, outdated: Collection[str]) -> None:
    """Renames the records that came from these stages, so that they must be made again."""
    added = run.added_evaluations.items()
    records = {f"{EVALUATIONS_FOLDER}/{name}.json": own.stages for name, own in added}
    for name, stages in {**records, METRICS_FILE: run.provenance.stages}.items():
        is_outdated = any(key in outdated for key in stages.get("score", ()))
        if is_outdated and (path := run.folder / name).is_file():
            log.warning("%s came from the damaged model, and is set aside.", path)
            path.rename(f"{path}{DISCARDED}")


def _write_results(plan: Plan) -> None:
    run = Run(plan.run_dir)
    if plan.tune:
        controls = {
            **read_json(plan.tune.folder / CHOICE_FILE),
            "evaluations": {name: control_results(e) for name, e in plan.evaluations.items()},
            "curve": plan.curve and read_json(plan.curve.folder / ACCURACY_FILE),
        }
        write_json(run.folder / CONTROLS_FILE, controls)
    results = Results()
    for name, planned in plan.evaluations.items():
        results = results.joined(write_evaluation(run, name, planned))
        by_sentence = results.decoding[name].by_sentence
        if plan.train and (plan.experiment.train.start_from or by_sentence):
            results.overlap[name] = training_overlap(run, run.test_set(name).sources, by_sentence)
    results.save(run.folder / METRICS_FILE)


def write_evaluation(run: Run, name: str, planned: PlannedEvaluation) -> Results:
    """Copies one evaluation's outputs and test set into the run's folder, and gives its results."""
    score, decoded = planned.score, planned.score.outputs.folder
    copy_file(decoded / decode.OUTPUT_FILE, run.outputs_file(name))
    if score.evaluation.decode.guard:
        copy_file(decoded / decode.UNGUARDED_FILE, run.unguarded_file(name))
    if (decoded / ANSWERS_FILE).is_file():
        copy_file(decoded / ANSWERS_FILE, run.answers_file(name))
    copy_file(score.folder / EXAMPLES_FILE, run.test_set_file(name))
    _write_items(run, name, score.folder / ITEMS_FILE)
    found = read_json(score.folder / SCORES_FILE)
    if before := planned.parent_score:
        copy_file(before.outputs.folder / decode.OUTPUT_FILE, run.parent_outputs_file(name))
        row = {BEFORE_FINE_TUNING: read_json(before.folder / SCORES_FILE)["metrics"]}
        found["baselines"] = row | found["baselines"]
    found["incidents"] = read_json(decoded / decode.INCIDENTS_FILE)
    found["decoding"] = read_json(decoded / decode.DECODING_FILE)
    unit = "items, in at least one sentence" if "by_sentence" in found["decoding"] else "lines"
    report_incidents(found["incidents"], len(run.outputs(name)), unit, in_an_evaluation=True)
    return Results.model_validate({kind: {name: value} for kind, value in found.items()})


def _write_items(run: Run, name: str, items_file: Path) -> None:
    """Stores a test set's ids and levels, and the outputs by id, as TSAR 2025 took them."""
    # An interrupted evaluation of this name may have left them.
    for path in (run.items_file(name), run.outputs_with_ids_file(name)):
        path.unlink(missing_ok=True)
    if items_file.is_file():
        copy_file(items_file, run.items_file(name))
        if any(ids := [item["id"] for item in read_json_lines(items_file)]):
            key = "simplified" if run.experiment.direction == "simplify" else "output"
            rows = (
                {"text_id": i, key: text} for i, text in zip(ids, run.outputs(name), strict=True)
            )
            write_json_lines(run.outputs_with_ids_file(name), rows)


def test_set_used(planned: PlannedEvaluation) -> TestSetUsed:
    split, direction = planned.score.test.corpus.split, planned.score.direction
    return TestSetUsed(test_set=split.name, synthetic=split.corpus.synthetic, direction=direction)


def stage_keys(plan: Plan) -> dict[str, list[str]]:
    keys: dict[str, list[str]] = {}
    for stage in plan.stages():
        keys.setdefault(stage.kind, []).append(stage.key)
    return keys


def control_results(planned: PlannedEvaluation) -> dict[str, Any] | None:
    """An evaluation's entry in controls.json."""
    if not planned.control_accuracy:
        return None
    is_oracle = planned.controls.is_oracle
    asked = next(read_json_lines(planned.score.outputs.folder / decode.ASKED_FILE))
    accuracy: dict[str, Any] = read_json(planned.control_accuracy.folder / ACCURACY_FILE)
    return {"oracle": is_oracle, "values": None if is_oracle else asked} | accuracy


def _write_settings(plan: Plan) -> Provenance:
    """Writes config.yaml and the plug-ins, and gives the provenance as far as it is known."""
    experiment, corpus = plan.experiment, plan.splits.corpus
    stages = stage_keys(plan)
    if plan.train and (parent := plan.train.system.parent) and parent.is_in_the_store:
        stages["start_from"] = [folder.name for folder in parent.folders]
    provenance = Provenance(
        format_version=FORMAT_VERSION,
        python=platform.python_version(),
        packages={name: installed_version(name) for name in RECORDED_PACKAGES},
        commit=commit(),
        language=plan.system.language,
        direction=plan.direction,
        corpus=CorpusUsed(name=corpus.name, synthetic=corpus.synthetic),
        data_sha256={
            s.name: [file.checksum(plan.workspace) for file in s.files] for s in plan.splits
        },
        evaluations={name: test_set_used(planned) for name, planned in plan.evaluations.items()},
        stages=stages,
        teacher=plan.teacher.description if plan.teacher else None,
        inherited=sorted(set(_inherited(plan))),
    )
    rewriting = (name for d in experiment.decodings for name in plan.system.plugins(d))
    metrics = (name for e in experiment.evaluations for name in e.score.metrics if is_plugin(name))
    copy_sources([*experiment.controls.plugins, *rewriting, *metrics], plan.run_dir)
    write_text(plan.run_dir / CONFIG_FILE, dump_yaml(experiment.as_file()))
    return provenance


def _inherited(plan: Plan) -> Iterator[str]:
    if plan.train and (parent := plan.train.system.parent):
        yield from parent.learned_from
    if teacher := plan.teacher:
        yield from (*teacher.system.model_names(), *teacher.learned_from)


def _write_training(plan: Plan, train: Train, provenance: Provenance) -> None:
    folder, training = plan.run_dir, train.summary()
    provenance.device, provenance.precision = training.device, training.precision
    checkpoint = plan.experiment.evaluations[0].checkpoint
    provenance.weights_sha256 = training.checkpoints[checkpoint].weights_sha256
    provenance.training = training
    provenance.pairs = PairCounts.load(train.prepare.folder / COUNTS_FILE)
    for name, script in plan.scripts().items():
        usage = f"# In this folder: {script.command_line(name)}\n"
        write_text(folder / "onmt" / name, usage + dump_yaml(script.configuration))
    for log in (*train.vocabulary.folder.glob("*.log"), *train.folder.glob("*.log")):
        copy_file(log, folder / "logs" / log.name)
    for events in train.folder.glob("tensorboard"):
        shutil.copytree(events, folder / events.name, dirs_exist_ok=True)
    copy_file(train.folder / HISTORY_FILE, folder / HISTORY_FILE)
