"""Lines up the runs, files and published systems that a user named, on each test set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.comparison.estimates import SystemOutputs
from harness.comparison.evaluations import choose_evaluations
from harness.comparison.lineups import Lineup, gather_runs
from harness.comparison.names import TEST_SET_FIELD, SystemArgument, runs_of
from harness.comparison.outside import ExternalOutputReader, available_on, check_outside_outputs
from harness.runs.run import Run
from harness.scoring.scorer import TestSet
from harness.support.errors import UserError


def gather(
    named: Sequence[SystemArgument],
    evaluation: str | None,
    test_set: TestSet | None,
    reader: ExternalOutputReader,
) -> Lineup:
    """Gives the systems on one test set, by default the runs' own, in the order given."""
    if runs := runs_of(named):
        lineup = gather_runs(choose_evaluations(runs, evaluation, test_set), test_set)
    elif not any(entry.path or entry.published for entry in named):
        raise UserError("Name at least one run, file of outputs or published system.")
    elif test_set:
        lineup = Lineup(test_set, [], [])
    else:
        raise UserError("Output files need their input: add --test-set NAME, or --source FILE.")

    test_set = lineup.test_set
    file_labels = _file_labels(named, lineup)
    systems: list[SystemOutputs] = []
    for entry in named:
        found = _systems_of_runs(entry.runs, lineup.systems)
        found += [reader.read_published(system, test_set) for system in entry.published]
        if entry.label and len(found) > 1:
            raise UserError(
                f"'{entry.label}' would name {len(found)} systems: "
                f"{', '.join(system.name for system in found)}. Give each a name of its own."
            )
        systems += [replace(system, name=entry.label or system.name) for system in found]
        for file in entry.files(test_set.name):
            label = entry.label or file_labels[file]
            same_label = [e for e in named if e.label == label] if entry.label else []
            seeds = [f for e in same_label for f in e.files(test_set.name)] or [file]
            if not any(system.name == label and file in system.members for system in systems):
                systems.append(reader.read_files(label, seeds, test_set))
    return replace(lineup, systems=_distinct(systems))


def gather_each(
    named: Sequence[SystemArgument],
    evaluation: str | None,
    test_sets: Sequence[TestSet],
    reader: ExternalOutputReader,
    every_evaluation: bool = False,
) -> list[Lineup]:
    """Gives the systems on each test set.

    With no test set and `every_evaluation`, it uses all those that the runs were evaluated on.
    A published system is left out of the test sets that it has no outputs for.
    """
    runs = runs_of(named)
    if len(test_sets) > 1:
        if evaluation:
            raise UserError("--evaluation goes with one --test-set at most.")
        check_outside_outputs(named, test_sets)
        return [gather(available_on(t, named), None, t, reader) for t in test_sets]
    has_chosen = evaluation or any(run.chosen_evaluation for run in runs)
    if test_sets or has_chosen or not (runs and every_evaluation):
        return [gather(named, evaluation, next(iter(test_sets), None), reader)]

    own = {name: run.test_set(name) for run in runs for name in run.reported_evaluations}
    check_outside_outputs(named, list(own.values()))
    lineups = []
    for name, test_set in own.items():
        evaluated = [e._replace(runs=[r for r in e.runs if name in r.evaluations]) for e in named]
        lineups.append(gather(available_on(test_set, evaluated), name, None, reader))
    return lineups


def _systems_of_runs(runs: Sequence[Run], systems: Sequence[SystemOutputs]) -> list[SystemOutputs]:
    ids = {run.id_with_evaluation for run in runs}
    return [system for system in systems if ids.intersection(system.members)]


def _file_labels(named: Sequence[SystemArgument], lineup: Lineup) -> dict[str, str]:
    """Labels each file that has no label by its name, or by its path if that name is taken."""
    short = {
        # The same on every test set, so that the system has one row in a table of several.
        file: Path(entry.path if entry.path and TEST_SET_FIELD in entry.path else file)
        for entry in named
        if not entry.label
        for file in entry.files(lineup.test_set.name)
    }
    uses = Counter([*(path.name for path in short.values()), *(s.name for s in lineup.systems)])
    return {file: path.name if uses[path.name] == 1 else str(path) for file, path in short.items()}


def _distinct(systems: Sequence[SystemOutputs]) -> list[SystemOutputs]:
    """Removes duplicate systems, and refuses two different systems of one name."""
    by_name: dict[str, SystemOutputs] = {}
    for system in systems:
        if by_name.setdefault(system.name, system).members != system.members:
            raise UserError(
                f"Two systems are named '{system.name}': {by_name[system.name].members[0]} and "
                f"{system.members[0]}. Only files, or runs that differ by their seed, can share a "
                "name. Rename one, as in Name=RUN."
            )
    return list(by_name.values())
