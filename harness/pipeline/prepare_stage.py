"""From annotated pairs to the segmented lines that an engine trains on."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.config.schema import Augmentation, Experiment
from harness.controls.meter import PROPERTY_BEHIND, Property, meter_for
from harness.corpora.augmentation import augment
from harness.corpora.examples import training_pairs
from harness.corpora.filters import Pair, Selection, select_pairs
from harness.corpora.splits import share_of_known_sources
from harness.disk import DiskDict
from harness.engines.protocol import CHAIN_FILE, Engine, Parent
from harness.errors import UserError
from harness.files import read_json, read_json_lines, write_json
from harness.pipeline import data_stages
from harness.pipeline.data_stages import AnnotatedSplit, read_examples
from harness.pipeline.encoding import PairEncoder
from harness.pipeline.store import Stage

log = logging.getLogger(__name__)

COUNTS_FILE = "counts.json"


def prepare_stage(
    experiment: Experiment,
    engine: Engine,
    train: AnnotatedSplit,
    valid: AnnotatedSplit,
    held_out: Sequence[Stage],
    parent: Parent | None,
) -> Stage:
    store, data, controls = train.store, experiment.data, experiment.controls
    properties = {
        name: data_stages.property_stage(
            store, train.corpus, name, experiment.parser, train.language
        )
        for name in _properties_needed(experiment)
    }
    distinct = sorted({stage.key: stage for stage in held_out}.values(), key=lambda s: s.key)

    def build(workspace: Path) -> None:
        contents = data_stages.read_columns(store.folder(train.corpus))
        meter = meter_for(experiment, train.language)
        for name, stage in properties.items():
            stored = read_json_lines(store.folder(stage) / data_stages.VALUES_FILE)
            meter.remember(name, DiskDict(stored))
        meter.remember("grade", contents.grades | valid.grades())
        tests = {stage.subject: list(read_examples(store.folder(stage))) for stage in distinct}
        known_sources = share_of_known_sources(tests, read_examples(store.folder(train.corpus)))
        selection = select_pairs(
            training_pairs(train.annotated(), train.turned),
            data.filters,
            meter,
            contents.alignments,
            (text for examples in tests.values() for s, texts in examples for text in (s, *texts)),
        )
        _insist_on_pairs(selection.counts())
        encoder = PairEncoder(experiment, engine, meter, selection.pairs, workspace)
        inherited = {}
        if parent:
            known = set(read_json(parent.folders.prepared / CHAIN_FILE)["placeholders"])
            selection.drop("unfamiliar", lambda *pair: not encoder.placeholders_of(pair) <= known)
            inherited = {"placeholders": sorted(known)}
        counts = _write(
            encoder, selection, augment(selection.pairs, data.augment, meter, data.seed)
        )
        examples = valid.examples()
        counts["valid"] = encoder.write_validation(examples)
        counts |= {"cleanings": contents.cleanings, "known_sources": known_sources}
        write_json(workspace / COUNTS_FILE, counts)
        write_json(workspace / CHAIN_FILE, encoder.describe(examples) | inherited)

    settings = {
        "filters": data.filters.plain(),
        "augment": [data.augment.plain(), data.seed] if data.augment != Augmentation() else None,
        "controls": controls.model_dump(include={"tokens", "form", "granularity"}),
        "segmenter": engine.segmenter_settings(),
        "turned": [train.turned, valid.turned],
    }
    inputs = [train.annotate, valid.annotate, *properties.values(), *distinct]
    return Stage("prepare", 2, settings, inputs, build)


def _properties_needed(experiment: Experiment) -> list[Property]:
    needed = {PROPERTY_BEHIND[n] for n in experiment.controls.tokens if n in PROPERTY_BEHIND}
    if experiment.data.filters.needs_grades:
        needed.add("grade")
    if experiment.data.augment.pruned:
        needed.add("optional_spans")
    return sorted(needed)


def _write(
    encoder: PairEncoder,
    selection: Selection,
    made_up: Mapping[str, Sequence[Pair]],
) -> dict[str, Any]:
    written = encoder.write_training({"real": selection.pairs, **made_up})
    counts, kept = selection.counts(), written.pop("real")
    removed = selection.removed | {"too_long": len(selection.pairs) - kept}
    counts |= {"removed": removed, "kept": kept, "made_up": written}
    _insist_on_pairs(counts)
    log.info("%9skept %s of %s", "", f"{kept:,}", _describe(counts))
    return counts


def _insist_on_pairs(counts: Mapping[str, Any]) -> None:
    if not counts["kept"]:
        raise UserError(
            f"Nothing is left of the {_describe(counts)}. Loosen data.filters, "
            "and give validation and test sentences that are not in the training data."
        )


def _describe(counts: Mapping[str, Any]) -> str:
    steps = ", ".join(f"{step} {count:,}" for step, count in counts["removed"].items() if count)
    return f"{counts['read']:,} pairs" + f" (removed: {steps})" * bool(steps)
