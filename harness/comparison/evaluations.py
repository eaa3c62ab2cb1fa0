"""Chooses the evaluation that represents each run in a comparison, and decodes a missing one."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from harness.comparison.names import SystemArgument, runs_of
from harness.runs.evaluating import evaluate_run
from harness.runs.run import Run
from harness.scoring.scorer import TestSet
from harness.store.workspace import Workspace
from harness.support.errors import UserError

log = logging.getLogger(__name__)


def choose_evaluations(
    runs: Sequence[Run], evaluation: str | None, test_set: TestSet | None
) -> dict[Run, str]:
    """Names each run's evaluation. RUN@EVALUATION comes before `evaluation` and the test set."""
    chosen = {run: name for run in runs if (name := run.chosen_evaluation or evaluation)}
    if len(chosen) == len(runs):
        return chosen
    if chosen and not test_set:
        first, name = next(iter(chosen.items()))
        test_set = first.test_set(str(first.evaluation(name).name))
    if not test_set:
        return dict.fromkeys(runs, _only_shared_evaluation(runs))
    return {run: chosen.get(run) or _required_evaluation_on(run, test_set) for run in runs}


def evaluated_on(
    named: Sequence[SystemArgument], test_set: TestSet, workspace: Workspace
) -> list[SystemArgument]:
    """Decodes a named test set with each run that has no outputs on it yet."""
    for run in runs_of(named):
        if run.chosen_evaluation or _evaluation_on(run, test_set):
            continue
        if test_set.direction and run.experiment.direction != test_set.direction:
            raise UserError(
                f"{run.id} has the direction '{run.experiment.direction}', and {test_set.name} is "
                f"read with '{test_set.direction}'. Compare systems of one direction, and name it "
                "with --direction."
            )
        log.info("Decoding %s with %s.", test_set.name, run.id)
        evaluate_run(run, test_set.name, None, {}, workspace)
    return _reopened(named)


def evaluated_on_own_split(
    named: Sequence[SystemArgument], split: str, workspace: Workspace
) -> tuple[list[SystemArgument], TestSet]:
    """Evaluates each run on a split of its own corpus, such as `valid`, which all must share."""
    first, *others = runs_of(named)

    def decoded(run: Run) -> TestSet:
        name = evaluate_run(run, split, None, {}, workspace).name
        return Run(run.folder).test_set(name)

    test_set = decoded(first)
    for run in others:
        if run.chosen_evaluation or _evaluation_on(run, test_set):
            continue
        if decoded(run).fingerprint != test_set.fingerprint:
            raise UserError(
                f"{first.id} and {run.id} have different '{split}' sets, so their scores do not "
                "compare. Name one test set for both, as in --test-set asset_valid."
            )
    return _reopened(named), test_set


def _reopened(named: Sequence[SystemArgument]) -> list[SystemArgument]:
    """Copies each run, since a Run remembers the evaluations that it has read."""
    return [entry._replace(runs=[replace(run) for run in entry.runs]) for entry in named]


def _evaluation_on(run: Run, test_set: TestSet) -> str | None:
    """Finds the evaluation named after the test set, or else the experiment's first one on it.

    It skips evaluations that were added under other names, since they override the run's settings.
    """
    own = (name for name in run.provenance.evaluations if run.evaluation(name).controls != "oracle")
    names = [name for name in (test_set.name, *own) if name in run.evaluations]
    return next((n for n in names if run.test_set(n).fingerprint == test_set.fingerprint), None)


def _required_evaluation_on(run: Run, test_set: TestSet) -> str:
    same = (n for n in run.evaluations if run.test_set(n).fingerprint == test_set.fingerprint)
    if name := _evaluation_on(run, test_set) or next(same, None):
        return name
    raise UserError(
        f"The sentences of {run.id} are not those of {test_set.name}, so their scores do not "
        f"compare. Decode them first, with `harness evaluate {run.id}`."
    )


def _only_shared_evaluation(runs: Sequence[Run]) -> str:
    shared = [n for n in runs[0].reported_evaluations if all(n in r.evaluations for r in runs)]
    # An evaluation that was added later must not make a command ambiguous that worked before.
    shared = [name for name in shared if name in runs[0].provenance.evaluations] or shared
    if not shared:
        listed = "".join(f"\n  {run.id}: {', '.join(run.reported_evaluations)}" for run in runs)
        raise UserError(
            f"These runs share no test set. Name one with --test-set, to decode it:{listed}"
        )
    if len(shared) > 1:
        raise UserError(f"Choose one with --evaluation: {', '.join(shared)}.")
    return shared[0]
