"""The last stage: scoring one evaluation's outputs."""

from pathlib import Path

from harness.config.manifest import Direction
from harness.config.schema import Evaluation
from harness.corpora.examples import evaluation_examples
from harness.files import stored_lines, write_json, write_json_lines
from harness.metrics import real_easse, scoring
from harness.pipeline.data_stages import EXAMPLES_FILE, AnnotatedSplit, read_examples
from harness.pipeline.model_stages import OUTPUT_FILE, UNGUARDED_FILE
from harness.pipeline.store import Stage

SCORES_FILE = "scores.json"


def score_stage(
    decode: Stage,
    test: AnnotatedSplit,
    evaluation: Evaluation,
    direction: Direction | None,
    offline: bool,
) -> Stage:
    store, corpus, language = test.store, test.corpus, test.language
    settings = evaluation.score
    # Mistakes are to show now, not after the training.
    families = scoring.choose_metrics(settings, language, direction)
    if settings.scorer == "easse":
        real_easse.check_installed()

    def build(workspace: Path) -> None:
        examples = evaluation_examples(read_examples(store.folder(corpus)), test.turned)
        sources, references = zip(*examples, strict=True)
        test_set = scoring.TestSet(
            corpus.subject, language, sources, references, direction=direction
        )
        outputs = list(stored_lines(store.folder(decode) / OUTPUT_FILE))
        first_choices = store.folder(decode) / UNGUARDED_FILE
        unguarded = list(stored_lines(first_choices)) if evaluation.decode.guard else None
        scores, _ = scoring.Scorer(test_set, settings, offline).score_one(outputs, unguarded)
        write_json(workspace / SCORES_FILE, scores._asdict())
        write_json_lines(workspace / EXAMPLES_FILE, ([s, *texts] for s, texts in examples))

    recipes = [[name, dict(family.signature)] for name, family in families.items()]
    decisive = {**settings.plain(), "language": language, "recipes": recipes}
    return Stage("score", scoring.VERSION, decisive, [decode, corpus], build, decode.subject)
