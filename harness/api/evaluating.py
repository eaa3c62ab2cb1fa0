"""`harness.evaluate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.comparison.names import find_runs
from harness.corpora.own_files import File, Files, as_paths, own_test_split
from harness.execution.running import RunResult
from harness.formats.columns import Columns
from harness.formats.streams import Reading
from harness.runs.evaluating import EvaluationResult, evaluate_run
from harness.scoring.inputs import TestSetChoice, read_own_test_set
from harness.store.workspace import Workspace
from harness.support.errors import UserError


def evaluate(
    run: File | RunResult,
    overrides: Mapping[str, Any] | None = None,
    *,
    test_set: str | None = None,
    source: File | None = None,
    refs: Files | None = None,
    source_column: str | None = None,
    target_column: str | Sequence[str] | None = None,
    paragraphs: bool = False,
    name: str | None = None,
    encoding: str = "utf-8",
    runs_dir: File | None = None,
    data_dir: File | None = None,
    offline: bool = False,
    allow_plugins: bool = False,
    allow_misaligned: bool = False,
) -> EvaluationResult | list[EvaluationResult]:
    """Decodes and scores a finished run or an exported model on a test set, without training.

    Give a `test_set`'s name, or your own `source` with any `refs`. `overrides` may change the keys
    of decode, guard and score, the checkpoint and controls.values. A sweep gives a list.
    `source` may be a table or a JSON file that also holds the references, ids and target levels.
    """
    if bool(test_set) == bool(source) or (refs and not source):
        raise UserError("Give either --test-set NAME, or --source FILE with any --refs.")
    if not isinstance(overrides, Mapping | None):
        raise UserError('Give the overrides as a mapping, as in {"decode.beam_size": 1}.')
    workspace = Workspace.open(runs_dir, data_dir, offline)
    given = str(run.run_dir if isinstance(run, RunResult) else run)
    columns, references = Columns.of(source_column, target_column), as_paths(refs)
    data = test_set or own_test_split(Path(source or ""), references, encoding, columns, paragraphs)
    if test_set and (any(columns) or paragraphs):
        raise UserError("--source-column, --target-column and --paragraphs go with --source.")
    if source and references not in ([], [Path(source)]) and not allow_misaligned:
        # This refuses references that are out of order, as `score` does.
        read_own_test_set(source, references, Reading(encoding=encoding), TestSetChoice())
    is_trusted = allow_plugins or isinstance(run, RunResult)
    runs, of_a_sweep = find_runs(given, workspace)
    results = [evaluate_run(r, data, name, overrides or {}, workspace, is_trusted) for r in runs]
    if not results:
        raise UserError(f"{given} is not a run, an exported model or a sweep.")
    return results if of_a_sweep else results[0]
