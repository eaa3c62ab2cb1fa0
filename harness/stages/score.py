"""The `score` stage: the metrics of one evaluation's outputs, beside the trivial baselines."""

from dataclasses import dataclass
from pathlib import Path

from harness.config.keys import key_settings
from harness.config.manifest import Direction
from harness.config.schema import Evaluation
from harness.corpora.examples import evaluation_examples
from harness.files import stored_lines, write_json, write_json_lines
from harness.metrics import cefr, real_easse, scoring
from harness.stages.annotate import FindMentions
from harness.stages.corpus import EXAMPLES_FILE
from harness.stages.decode import OUTPUT_FILE, UNGUARDED_FILE
from harness.store.stage import Stage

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
    offline: bool

    @property
    def subject(self) -> str:
        return self.outputs.subject

    def settings(self) -> object:
        """Planning calls this, so a mistake in the metrics shows before any training."""
        settings, language = self.evaluation.score, self.test.language
        if settings.scorer == "easse":
            real_easse.check_installed()
        metrics = scoring.choose_metrics(settings, language, self.direction)
        recipes = [[name, dict(metric.signature)] for name, metric in metrics.items()]
        if self.test.corpus.split.has_levels:
            recipes.append(["grader", cefr.grader_name(settings.cefr_models)])
        return key_settings(settings) | {"language": language, "recipes": recipes}

    def inputs(self) -> list[Stage]:
        return [self.outputs, self.test.corpus]

    def build(self, workspace: Path) -> None:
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
        scorer = scoring.Scorer(test_set, self.evaluation.score, self.offline)
        write_json(workspace / SCORES_FILE, scorer.score_one(outputs, unguarded)[0]._asdict())
        write_json_lines(workspace / EXAMPLES_FILE, ([s, *texts] for s, texts in examples))
        if test_set.ids or test_set.levels:
            write_json_lines(workspace / ITEMS_FILE, (item._asdict() for item in items))
