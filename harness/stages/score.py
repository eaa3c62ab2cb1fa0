"""The `score` stage: scores one evaluation's outputs, and the trivial baselines."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from harness.config.keys import key_settings
from harness.config.language_model import CONNECTION_KEYS
from harness.config.manifest import Direction
from harness.config.schema import Evaluation
from harness.corpora.examples import evaluation_examples
from harness.metrics import cefr, real_easse
from harness.metrics.metric import Metric
from harness.scoring import scorer as scoring
from harness.scoring.catalogue import built_in_metrics, choose_metrics
from harness.stages.annotate import FindMentions
from harness.stages.corpus import EXAMPLES_FILE
from harness.stages.decode import INCIDENTS_FILE, OUTPUT_FILE, UNGUARDED_FILE
from harness.store import migrations
from harness.store.stage import Stage
from harness.support.files import read_json, stored_lines, write_json, write_json_lines
from harness.support.huggingface import Hub
from harness.support.identity import folder_identities

SCORES_FILE = "scores.json"
# The id and target level of each example. It is written only if some example has either.
ITEMS_FILE = "items.jsonl"


@dataclass(frozen=True, eq=False)
class Score(Stage):
    kind, version = "score", scoring.VERSION

    outputs: Stage
    test: FindMentions
    evaluation: Evaluation
    direction: Direction | None
    hub: Hub
    plugin_folder: Path | None

    @property
    def subject(self) -> str:
        return self.outputs.subject

    def settings(self) -> object:
        """Looks up the metrics, so planning reports a mistake in them before any training."""
        return self._settings_with([[name, m.recipe] for name, m in self.metrics.items()])

    @cached_property
    def lasting_key(self) -> str:
        """The key as the first release made it, so that correcting a metric changes no run's id."""
        settings, language = self.evaluation.score, self.test.language
        built_in = built_in_metrics(settings, language, self.direction)
        today = {name: metric.signature for name, metric in built_in.items()}
        signatures = [
            [name, migrations.first_signature(name, today) if name in today else metric.signature]
            for name, metric in self.metrics.items()
            if name not in migrations.LATER_DEFAULT_SCORES or name in settings.metrics
        ]
        return self.lasting_key_for(migrations.FIRST_SCORE_VERSION, self._settings_with(signatures))

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        if self.evaluation.score.scorer == "easse":
            real_easse.check_installed()
        settings, language = self.evaluation.score, self.test.language
        return choose_metrics(settings, language, self.direction, plugin_folder=self.plugin_folder)

    def _settings_with(self, recipes: list[list[Any]]) -> object:
        settings, language = self.evaluation.score, self.test.language
        if self.test.corpus.split.has_levels:
            recipes.append(["grader", cefr.grader_name(settings.cefr_models)])
        named = [name for key, name in settings if key.endswith("_model")]
        if settings.judge and not settings.judge.server:
            named.append(settings.judge.model)
        if folders := folder_identities([*named, *settings.cefr_models]):
            recipes.append(["models", folders])
        hashed = key_settings(settings)
        # A run keeps its id and its scores when the judge is given another time-out.
        for key in CONNECTION_KEYS:
            hashed.get("judge", {}).pop(key, None)
        return hashed | {"language": language, "recipes": recipes}

    def inputs(self) -> list[Stage]:
        return [self.outputs, self.test.corpus]

    def build(self, work_dir: Path) -> None:
        corpus, decoded = self.test.corpus, self.outputs.folder
        examples = evaluation_examples(corpus.examples(), self.test.swapped)
        sources, references = zip(*examples, strict=True)
        items = self.test.items()
        test_set = scoring.TestSet(
            corpus.subject, self.test.language, sources, references, direction=self.direction
        ).with_items(items)
        outputs = list(stored_lines(decoded / OUTPUT_FILE))
        is_guarded = self.evaluation.decode.guard
        unguarded = list(stored_lines(decoded / UNGUARDED_FILE)) if is_guarded else None
        scorer = scoring.Scorer(test_set, self.evaluation.score, self.hub, self.plugin_folder)
        cut_short = read_json(decoded / INCIDENTS_FILE).get("cut_short", 0)
        scores, _ = scorer.score_one(outputs, unguarded, cut_short)
        write_json(work_dir / SCORES_FILE, asdict(scores))
        write_json_lines(work_dir / EXAMPLES_FILE, ([s, *texts] for s, texts in examples))
        if test_set.ids or test_set.levels:
            write_json_lines(work_dir / ITEMS_FILE, (item._asdict() for item in items))
