"""Resolves an argument of `compare` or `report` to runs, files or published outputs."""

import glob
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.config.documents import is_path
from harness.corpora.published_outputs import PublishedSystem, find_published
from harness.runs.exported_runs import run_of_exported
from harness.runs.finding import PAPERS_FOLDER, find_run
from harness.runs.run import Run
from harness.runs.saved import is_exported
from harness.runs.selection import Ranking, rank, runs_with_the_choice
from harness.runs.sweep_folder import SWEEPS_FOLDER, look_up_sweep
from harness.store.store import Store
from harness.store.workspace import Workspace
from harness.support.errors import UserError

log = logging.getLogger(__name__)

# In the path of a file, this stands for the name of each test set.
TEST_SET_FIELD = "{test_set}"
_NOT_RUNS = (Store.FOLDER, SWEEPS_FOLDER, PAPERS_FOLDER)


class SystemArgument(NamedTuple):
    """One argument. It has either runs, or the path of output files, or published systems."""

    # The name that the user gave the row, as in Name=FILE.
    label: str | None
    runs: Sequence[Run] = ()
    path: str | None = None
    published: Sequence[PublishedSystem] = ()
    # If it names a sweep, how that ranks its settings.
    ranking: Ranking | None = None

    def files(self, test_set: str) -> list[str]:
        if self.path is None:
            return []
        path = self.path.replace(TEST_SET_FIELD, Path(test_set).name)
        if found := _matching_files(path):
            return found
        raise UserError(f"There is no file {path}, for the outputs on {test_set}. Check the path.")

    def every_file(self) -> list[str]:
        return _matching_files(self.path.replace(TEST_SET_FIELD, "*")) if self.path else []


def resolve_name(argument: str, workspace: Workspace) -> SystemArgument:
    label, target = _split(argument)
    if _names_files(target):
        return SystemArgument(label, path=target)
    if published := find_published(target):
        return SystemArgument(label, published=published)
    name, evaluation = target, None
    if not os.path.exists(target) and (parts := re.fullmatch(r"(.+)@([^@/]+)", target)):
        name, evaluation = parts.groups()
    runs, ranking = find_runs(name, workspace)
    runs = [replace(run, chosen_evaluation=evaluation) for run in runs]
    return SystemArgument(label, runs, ranking=ranking)


def runs_of(named: Sequence[SystemArgument]) -> list[Run]:
    return list(dict.fromkeys(run for entry in named for run in entry.runs))


def find_runs(name: str, workspace: Workspace) -> tuple[list[Run], Ranking | None]:
    """Finds the run or exported model of that name, or a sweep's finished runs and its ranking."""
    if sweep_folder := look_up_sweep(name, workspace.runs_dir):
        members = runs_with_the_choice(ranking := rank(sweep_folder))
        finished = [run for run in members if run.finished]
        if not finished:
            raise UserError(f"No run of {sweep_folder.id} has finished. See `harness status`.")
        if len(finished) < len(members):
            log.warning("Only %d of %d runs have finished.", len(finished), len(members))
        return finished, ranking
    if is_exported(name):
        return [run_of_exported(Path(name), workspace)], None
    # These folders are skipped, so that the shell pattern runs/* works.
    if Path(name).is_dir() and Path(name).name in _NOT_RUNS:
        return [], None
    return [find_run(name, workspace.runs_dir)], None


def _split(argument: str) -> tuple[str | None, str]:
    """Gives the label, if any, and the rest. Both a label and a file's name may hold '='."""
    splits = [(argument[:n], argument[n + 1 :]) for n, mark in enumerate(argument) if mark == "="]
    if not splits or os.path.exists(argument):
        return None, argument
    label, target = next((s for s in splits if os.path.exists(s[1])), splits[0])
    if not (label.strip() and target):
        raise UserError(f"'{argument}' is not a file, nor of the form Name=FILE.")
    return label.strip(), os.path.expanduser(target)


def _names_files(target: str) -> bool:
    # A YAML file is a sweep's.
    return TEST_SET_FIELD in target or (not is_path(target) and bool(_matching_files(target)))


def _matching_files(path: str) -> list[str]:
    """Expands a pattern, which a shell leaves alone in an argument such as Name=seed*.txt."""
    return [path] if os.path.isfile(path) else sorted(filter(os.path.isfile, glob.glob(path)))
