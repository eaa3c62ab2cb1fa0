"""Choosing the best setting of a sweep, from the validation scores that its jobs have stored."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from harness.config.documents import setting_text
from harness.runs.records import ValidationScore
from harness.runs.run import Run
from harness.runs.sweep_folder import Member, SweepFolder
from harness.runs.sweep_labels import apart_from_seed, setting_label, with_short_values
from harness.scoring.degenerate import MOSTLY
from harness.support.errors import UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Setting:
    """The runs of a sweep that differ only in their seed."""

    runs: Sequence[Run]
    # By run id, the validation scores that there are so far.
    scores: dict[str, ValidationScore]

    @property
    def shown(self) -> dict[str, Any]:
        return apart_from_seed(self.runs[0].shown)

    @property
    def label(self) -> str:
        return setting_label(self.shown) or self.runs[0].experiment_name

    @property
    def values(self) -> list[float]:
        return [score.value for score in self.scores.values() if score.value is not None]

    @property
    def degenerate(self) -> float:
        return fmean(score.degenerate for score in self.scores.values()) if self.scores else 0

    @property
    def is_complete(self) -> bool:
        return len(self.values) == len(self.runs)

    @property
    def can_win(self) -> bool:
        """One lucky seed must not beat the mean of several, nor broken text beat sound text."""
        return self.is_complete and self.degenerate <= MOSTLY

    @property
    def merit(self) -> float:
        return fmean(score.merit for score in self.scores.values())

    @property
    def runs_best_first(self) -> list[Run]:
        return sorted(self.runs, key=lambda run: -self.scores[run.id].merit)


@dataclass(frozen=True)
class Ranking:
    sweep_id: str
    # In the order of the sweep's file, which also breaks a tie.
    settings: Sequence[Setting]
    # Whether the sweep was started with validation for all its runs.
    validates: bool

    @cached_property
    def scores(self) -> list[ValidationScore]:
        return [score for setting in self.settings for score in setting.scores.values()]

    @property
    def awaited(self) -> int:
        """The number of runs that have not been validated."""
        return sum(len(setting.runs) - len(setting.scores) for setting in self.settings)

    @cached_property
    def is_comparable(self) -> bool:
        return len({score.basis for score in self.scores}) == 1

    @cached_property
    def best(self) -> Setting | None:
        eligible = [setting for setting in self.settings if setting.can_win]
        if not (self.validates and self.is_comparable and eligible):
            return None
        return max(eligible, key=lambda setting: setting.merit)

    @property
    def why_undecided(self) -> str:
        """Says why no setting is the best, and what to do about it."""
        if not self.validates:
            return (
                "Its runs have no validation scores. `harness sweep` adds them without training, "
                "if the runs have a validation set and the sweep does not set 'select: false'."
            )
        if self.scores and not self.is_comparable:
            return (
                "Its runs differ in their validation data or in how it is scored, so they cannot "
                "be ranked. Name one validation set in select.valid, and do not sweep 'score'."
            )
        if failed := next((score for score in self.scores if score.value is None), None):
            return (
                f"{failed.metric} cannot be computed on {failed.data}: {failed.unavailable}. "
                "Change select.metric or select.valid."
            )
        if self.awaited:
            return "No sound setting has a validation score for all its seeds yet."
        return "The outputs of every setting are mostly degenerate. Read them in `harness report`."


def rank(sweep_folder: SweepFolder, members: Sequence[Member] | None = None) -> Ranking:
    """Groups the sweep's runs, or these `members`, into settings. It decodes and scores nothing."""
    members = sweep_folder.members() if members is None else members
    groups: dict[str, tuple[list[Run], dict[str, ValidationScore]]] = {}
    for member, run in zip(members, runs_of(members, sweep_folder.runs_dir), strict=True):
        runs, scores = groups.setdefault(setting_text(apart_from_seed(member.swept)), ([], {}))
        runs.append(run)
        if score := run.validation(member.validation):
            scores[run.id] = score
    settings = [Setting(*group) for group in groups.values()]
    return Ranking(sweep_folder.id, settings, all(member.validation for member in members))


def runs_of(members: Sequence[Member], runs_dir: Path) -> list[Run]:
    """Gives each member's run, with the settings that set it apart."""
    shown = with_short_values([member.shown or member.swept for member in members])
    return [Run(runs_dir / m.id, m.swept, own) for m, own in zip(members, shown, strict=True)]


def runs_with_the_choice(ranking: Ranking) -> list[Run]:
    """Gives every run. If several settings competed, each run says whether its own has won."""
    is_decided = ranking.best and len(ranking.settings) > 1
    return [
        replace(run, is_chosen=setting is ranking.best if is_decided else None)
        for setting in ranking.settings
        for run in setting.runs
    ]


def winning_run(sweep_folder: SweepFolder) -> Run:
    """Gives the run that a sweep's name stands for: the best seed of the best setting."""
    first, *others = sweep_folder.members()
    if not others:
        return Run(sweep_folder.runs_dir / first.id)
    ranking = rank(sweep_folder)
    if not ranking.best:
        raise UserError(
            f"The sweep {sweep_folder.id} has no best run. {ranking.why_undecided} "
            f"Or name a run by the id that `harness status {sweep_folder.id}` shows."
        )
    run = ranking.best.runs_best_first[0]
    log.info("%s chose %s on validation data: %s.", sweep_folder.id, ranking.best.label, run.id)
    if ranking.awaited:
        log.warning("%d of its runs have no validation score, so this may change.", ranking.awaited)
    return Run(run.folder)
