"""Finding the settings that a user gave and that have no effect, so that they can be told."""

import logging
from collections.abc import Mapping
from functools import cache
from typing import Any

from harness.config.documents import flatten
from harness.config.schema import Experiment
from harness.systems.kinds import KINDS, build_system, experiment_schema

log = logging.getLogger(__name__)


def ignored_keys(experiment: Experiment, stated: Mapping[str, Any]) -> dict[str, str]:
    """Gives the reason for each of the `stated` dotted keys that has no effect."""
    is_fine_tuned, controls = bool(experiment.train.start_from), experiment.controls
    system, trained = build_system(experiment), [k.section for k in KINDS if k.is_trained]
    of_data = "data.filters data.augment data.teacher"
    of_training = " ".join([*trained, "train subwords masking", of_data])
    choices = [controls.values, *(evaluation.controls for evaluation in experiment.evaluations)]
    of_sampling = "decode.temperature decode.top_k decode.top_p"
    is_sampled = any(decoding.sample for decoding in experiment.decodings)
    uses_mbr = any(decoding.choose == "mbr" for decoding in experiment.decodings)
    rules = [
        (not system.is_trained, of_training, "this experiment trains no model"),
        *system.ignored_keys(),
        (is_fine_tuned, "subwords", "train.start_from takes over that run's vocabulary"),
        (is_fine_tuned, "train.copy_steps", "a trained model needs no copying phase"),
        (not experiment.train.scores_outputs, "train.criterion_lines", "it is for sari and bleu"),
        (not is_sampled, of_sampling, "decode.sample is off"),
        (not uses_mbr, "decode.mbr_metric", "decode.choose is not 'mbr'"),
        (not controls.tokens, "controls", "controls.tokens is empty"),
        ("CEFRgrade" not in controls.tokens, "controls.granularity", "it is CEFRgrade's scale"),
        ("search" not in choices, "controls.search", "controls.values is not 'search'"),
        (not experiment.is_guarded, "guard", "decode.guard is off"),
        (not system.needs_parser, "parsing", "no control or augmentation needs a parser"),
        (not experiment.masking.toolkit, "masking.model", "no tagger is used"),
    ]
    defaults = _defaults(experiment_schema())
    changed = [key for key, value in stated.items() if value not in (defaults.get(key), [])]
    return {
        key: reason
        for holds, sections, reason in reversed(rules)
        for key in changed
        if holds and any(f"{key}.".startswith(f"{section}.") for section in sections.split())
    }


def warn_of(ignored: Mapping[str, str]) -> None:
    for key, reason in ignored.items():
        log.warning("%s has no effect: %s.", key, reason)


@cache
def _defaults(schema: type[Experiment]) -> dict[str, Any]:
    return dict(flatten(schema.model_construct().plain()))
