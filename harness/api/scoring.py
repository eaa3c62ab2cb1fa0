"""`harness.score`, which scores any system's output from lists or files."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.comparison.estimates import estimates_within
from harness.comparison.groups import Group, group_lines
from harness.config.scoring import scoring_settings
from harness.corpora.catalogue import find_split
from harness.corpora.own_files import File
from harness.formats.streams import Reading, Text
from harness.report.sentence_scores import write_sentence_scores
from harness.scoring.contamination import known_contamination
from harness.scoring.inputs import choose_test_set, fit_output, read_output, read_test_set
from harness.scoring.scorer import Scored, Scorer, Scores
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.support.files import refuse_to_overwrite
from harness.support.huggingface import Hub

log = logging.getLogger(__name__)


@dataclass
class GroupedScores(Scores):
    """The result of `harness.score`: the scores of the whole test set, and of any groups."""

    # For each key, its groups. Each has `group`, `lines`, and `metrics` with their intervals.
    by: dict[str, list[dict[str, Any]]] = field(default_factory=dict)


def score(
    output: Text,
    source: Text | None = None,
    refs: Sequence[Text] | File | None = None,
    *,
    test_set: str | None = None,
    output_column: str | None = None,
    source_column: str | None = None,
    target_column: str | Sequence[str] | None = None,
    lang: str | None = None,
    direction: str | None = None,
    metrics: str | Sequence[str] | None = None,
    sari: str | None = None,
    cased: bool | None = False,
    scorer: str = "harness",
    meaning_model: str | None = None,
    language_model: str | None = None,
    faithfulness_model: str | None = None,
    bertscore_model: str | None = None,
    bertscore_layer: int | None = None,
    meaningbert_model: str | None = None,
    sle_model: str | None = None,
    judge: dict[str, Any] | None = None,
    baselines: str | Sequence[str] | None = None,
    lists: str | None = None,
    allow_encoded: bool = False,
    allow_misaligned: bool = False,
    by: str | Sequence[str] | None = None,
    sentences: File | None = None,
    overwrite: bool = False,
    encoding: str = "utf-8",
    data_dir: File | None = None,
    offline: bool = False,
) -> GroupedScores:
    """Scores an output against `source` and `refs`, or on a named `test_set`.

    Each text is a file or a list of lines. `refs` has one text for each set of references, as
    sacrebleu has. A file may be a table or JSON, whose columns the `*_column` arguments name.
    `lists` says whether a list in a cell holds "references", or the "sentences" of one text.
    `by` also scores each group of lines: by "length", "level" or a column of `source`.
    `judge` has the keys of `score.judge`, as in {"model": NAME, "server": URL}.
    `sentences` names a CSV file for the scores of each line. It may replace one of the
    inputs only with `overwrite`.
    """
    settings = scoring_settings(
        metrics=metrics,
        sari=sari,
        cased=cased,
        scorer=scorer,
        meaning_model=meaning_model,
        language_model=language_model,
        faithfulness_model=faithfulness_model,
        bertscore_model=bertscore_model,
        bertscore_layer=bertscore_layer,
        meaningbert_model=meaningbert_model,
        sle_model=sle_model,
        judge=judge,
        baselines=baselines,
    )
    reading = Reading.from_options(
        encoding=encoding,
        source_column=source_column,
        target_column=target_column,
        output_column=output_column,
        lists=lists,
        allow_encoded=allow_encoded,
        allow_misaligned=allow_misaligned,
    )
    workspace = Workspace.open(None, data_dir, offline).naming(settings.judge_server)
    written = read_output(output, "output", reading)
    choice = choose_test_set(test_set, lang, direction)
    data = read_test_set(choice, source, refs, reading, workspace)
    if data is None:
        raise UserError("Give the input as --source FILE, or name a test set with --test-set.")
    groupings = group_lines(data, by)
    if groupings and settings.scorer == "easse":
        raise UserError("--by needs each line's counts, which EASSE lacks. Leave out --scorer.")
    outputs = fit_output(written, data, reading)
    if test_set and data.direction:
        log.info("Scoring on %s. --direction swaps its sources and references.", data.title)
    if sentences and not overwrite:
        listed = refs if isinstance(refs, Sequence) and not isinstance(refs, str) else [refs]
        named = [file.path(workspace) for file in find_split(test_set).files] if test_set else []
        refuse_to_overwrite(sentences, [output, source, *listed, test_set, *named])
    scoring = Scorer(data, settings, Hub(workspace.offline, named_servers=workspace.named_servers))
    scores, scored = scoring.score_one(outputs)
    if sentences:
        write_sentence_scores(Path(sentences), data, scored.lines, scoring.by_line(scored))
    scores.warnings = [*scores.warnings, *known_contamination([written.name], data)]
    groups = {g.key: [_group_scores(own, scored, scoring) for own in g.groups] for g in groupings}
    return GroupedScores(**vars(scores), by=groups)


def _group_scores(group: Group, scored: Scored, scorer: Scorer) -> dict[str, Any]:
    metrics = {
        name: {"value": estimate.value, "low": estimate.low, "high": estimate.high}
        for name, estimate in estimates_within(group, scored, scorer.formulas).items()
    }
    return {"group": group.label, "lines": len(group.positions), "metrics": metrics}
