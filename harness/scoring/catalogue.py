"""Lists the built-in metrics, and finds the metrics that a user asks for by name."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from harness.config.manifest import Direction
from harness.config.scoring import Scoring, nli_model_for
from harness.guard import usefulness
from harness.metrics import (
    bertscore,
    cefr,
    d_sari,
    entities,
    faithfulness,
    judge,
    meaning,
    overlap,
    readability,
    regression,
    repetition,
    sari,
    surface,
)
from harness.metrics.entailment import NliModel
from harness.metrics.metric import Metric
from harness.metrics.neural import NeuralModel
from harness.metrics.regression import RegressionModel
from harness.metrics.tokens import tokeniser_for
from harness.support.errors import UserError
from harness.support.huggingface import Hub
from harness.support.plugin_loading import is_plugin, load_plugin
from harness.support.plugin_sources import source_hash

# The scores that `default` leaves out.
ON_REQUEST = (
    "meaning",
    d_sari.NAME,
    *usefulness.NAMES,
    *faithfulness.NAMES,
    bertscore.NAME,
    *bertscore.NAMES,
    *regression.NAMES,
    judge.NAME,
    *judge.NAMES,
)
# Each of these names stands for several scores.
_GROUPS = {bertscore.NAME: bertscore.NAMES, judge.NAME: judge.NAMES}
_DEFAULT_SETTINGS = Scoring()


def built_in_metrics(
    settings: Scoring = _DEFAULT_SETTINGS,
    language: str = "en",
    direction: Direction | None = None,
    hub: Hub = Hub(),
    levels: Sequence[str | None] = (),
) -> dict[str, Metric]:
    """Maps the name of each built-in score to the metric that computes it."""
    classifiers = [cefr.LevelClassifier(name, hub) for name in settings.cefr_models]
    nli_model = NliModel(settings.faithfulness_model or nli_model_for(language), hub)
    metrics = [
        sari.metric(settings.sari, tokeniser_for(language)),
        d_sari.metric(language),
        cefr.metric(levels, classifiers, language),
        *overlap.metrics(settings.cased, tokeniser_for(language)),
        *readability.metrics(language),
        *surface.metrics(language, settings.cased),
        entities.metric(language),
        repetition.metric(language),
        bertscore.metric(settings, language, hub),
        meaning.metric(meaning.SentenceEncoder(settings.meaning_model, hub)),
        *faithfulness.metrics(nli_model, language),
        usefulness.metric(settings, language, direction, hub),
        regression.meaningbert(RegressionModel(settings.meaningbert_model, hub), language),
        regression.sle(RegressionModel(settings.sle_model, hub), language),
        judge.metric(settings.judge, hub),
    ]
    return {name: metric for metric in metrics for name in metric.formulas}


def choose_metrics(
    settings: Scoring,
    language: str,
    direction: Direction | None,
    hub: Hub = Hub(),
    levels: Sequence[str | None] = (),
    plugin_folder: Path | None = None,
) -> dict[str, Metric]:
    """Maps each score that the settings ask for to its metric, and imports any plug-ins."""
    known = built_in_metrics(settings, language, direction, hub, levels)
    chosen: dict[str, Metric] = {}
    for name in _score_names(settings, known, has_levels=bool(levels)):
        if name in known:
            chosen[name] = known[name]
        elif is_plugin(name):
            own = load_plugin(
                name, Metric, "a function under the decorator @line_metric", plugin_folder
            )
            for taken in own.formulas.keys() & (known | chosen).keys():
                raise UserError(f"{name}: there is a metric named '{taken}' already. Rename yours.")
            signature = {
                "plugin": name,
                "source": source_hash(name, plugin_folder),
                **own.signature,
            }
            chosen |= dict.fromkeys(own.formulas, replace(own, signature=signature))
        else:
            choices = sorted([*known, *_GROUPS, "default"])
            nearest = "".join(f"Did you mean '{n}'? " for n in get_close_matches(name, choices, 1))
            raise UserError(
                f"Unknown metric '{name}'. {nearest}Choose from: {', '.join(choices)}. "
                "Name a metric of your own as module:object."
            )
    if not chosen.keys().isdisjoint(judge.NAMES):
        judge.check_settings(settings.judge)
    if regression.SLE in chosen:
        chosen[regression.SLE_DELTA] = known[regression.SLE_DELTA]
    if usefulness.NAME in chosen:
        chosen |= {name: known[name] for name in usefulness.COMPANIONS}
    if faithfulness.FAITHFULNESS in chosen:
        # An output that says nothing is perfectly faithful.
        chosen[faithfulness.COVERAGE] = known[faithfulness.COVERAGE]
    return chosen


def models_for(settings: Scoring, language: str, hub: Hub) -> list[NeuralModel]:
    """Lists the neural models that the settings' built-in metrics may need, on any test set."""
    known = built_in_metrics(settings, language, hub=hub)
    names = _score_names(settings, known, has_levels=True)
    return [model for name in names if name in known for model in known[name].models]


def _score_names(settings: Scoring, known: Iterable[str], has_levels: bool) -> list[str]:
    """Replaces `default` and each group by the names of the scores that they stand for."""
    not_default = ON_REQUEST if has_levels else (*ON_REQUEST, *cefr.NAMES)
    groups: dict[str, Sequence[str]] = {
        "default": [name for name in known if name not in not_default],
        **_GROUPS,
    }
    return [
        name for asked in dict.fromkeys(settings.metrics) for name in groups.get(asked, [asked])
    ]
