"""Running what a paper needs, as sweeps."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness.config.documents import available, is_path, name_of, read_document
from harness.config.paper import PREFIX, Paper
from harness.config.records import validate
from harness.config.schema import Profile
from harness.config.sweep import Sweep
from harness.experiments.loading import check_profile, load_experiment
from harness.experiments.resolving import choose_profile
from harness.runs.finding import PAPERS_FOLDER
from harness.runs.run import Run
from harness.store.workspace import Workspace
from harness.support.errors import RunError, UserError, suggest
from harness.support.files import digest
from harness.support.gpus import are_alike, survey
from harness.support.machine import usable_cores
from harness.sweeps import launching
from harness.sweeps.expansion import Variant, resolve_sweep, site_settings
from harness.sweeps.launching import ExecutorName, PlannedSweep

log = logging.getLogger(__name__)

# By experiment.
Runs = dict[str, Run]


def papers() -> dict[str, Path]:
    found = available("experiments").items()
    return {name.removeprefix(PREFIX): path for name, path in found if name.startswith(PREFIX)}


def find_paper(name: str) -> tuple[Paper, Path]:
    """Reads and checks the paper of that name or path, and gives it with its file."""
    if not (path := Path(name).absolute() if is_path(name) else papers().get(name.lower())):
        raise UserError(f"Unknown paper '{name}'. {suggest(name, papers())}")
    paper = validate(Paper, read_document(path), str(path))
    for exhibit in paper.exhibits:
        for used, known in (
            (
                {cell.experiment for cell in exhibit.scores + exhibit.examples},
                set(paper.experiments),
            ),
            ({score.condition for score in exhibit.scores}, set(paper.conditions)),
        ):
            for key in sorted(used - known):
                raise UserError(f"{path}: {exhibit.name} names '{key}'. {suggest(key, known)}")
    return paper, path


def kept_checkpoints(run: Run) -> list[str]:
    """The names of the checkpoints that were kept at validations, in the order of training."""
    saved = run.provenance.training.checkpoints if run.provenance.training else {}
    return sorted(saved.keys() - {"best", "last"}, key=lambda name: saved[name].steps)


def evaluation_name(condition: str, checkpoint: str) -> str:
    return condition if checkpoint == "best" else f"{condition}_{checkpoint}"


@dataclass(frozen=True)
class Reproduction:
    """A paper's runs, as two sweeps: the trainings, and then decoding at each kept checkpoint."""

    paper: Paper
    path: Path
    profile: Profile
    where: ExecutorName
    overrides: Mapping[str, Any]
    site: Path | None
    workspace: Workspace

    @property
    def name(self) -> str:
        return name_of(self.path).removeprefix(PREFIX)

    def trainings(self) -> PlannedSweep:
        """Plans the first sweep, which trains each experiment and scores its best checkpoint."""
        evaluations = {
            experiment: self._evaluations(self.paper.conditions_of(experiment), ["best"])
            for experiment in self.paper.experiments
        }
        return self._plan(self.name, evaluations)

    def folder(self, trainings: PlannedSweep) -> Path:
        """The report's folder. It depends on the runs, so that ratings stay with their models."""
        ids = [member.id for member in trainings.members]
        return (
            self.workspace.runs_dir
            / PAPERS_FOLDER
            / f"{self.name}-{self.profile}-{digest(ids)[:8]}"
        )

    def advance(self, trainings: PlannedSweep, retry: bool, wait: bool) -> tuple[Runs, Runs] | None:
        """Starts what is missing. When all is done, gives the runs of the two sweeps."""

        def finish(planned: PlannedSweep) -> Runs:
            statuses = launching.launch(planned, self.where, retry, wait)
            if failed := next((status for status in statuses if status.state == "failed"), None):
                raise RunError(
                    f"{failed.id} failed: {failed.error}\nThe job's log is {failed.log}. "
                    "Add --retry to start it again."
                )
            runs = {
                s.overrides["experiment"]: Run(self.workspace.runs_dir / s.id) for s in statuses
            }
            return runs if all(run.finished for run in runs.values()) else {}

        if not (chosen := finish(trainings)):
            return None
        evaluations = {
            experiment: self._evaluations(conditions, kept)
            for experiment, run in chosen.items()
            if (conditions := self.paper.conditions_of(experiment, oracle=True))
            and (kept := kept_checkpoints(run))
        }
        if not evaluations:
            return chosen, {}
        at_each = finish(self._plan(f"{self.name}_checkpoints", evaluations))
        return (chosen, at_each) if at_each else None

    def _evaluations(self, names: Sequence[str], checkpoints: Sequence[str]) -> list[Any]:
        # The demo downloads nothing, so its own test set stands in for every other.
        stand_in = {"test_set": "test"} if self.profile == "demo" else {}
        return [
            self.paper.conditions[name].plain()
            | stand_in
            | {"name": evaluation_name(name, checkpoint), "checkpoint": checkpoint}
            for name in names
            for checkpoint in checkpoints
        ]

    def _devices(self) -> int:
        """Gives the paper's number of GPUs if this machine has as many, and otherwise one."""
        if (self.profile, self.where) != ("paper", "local"):
            return 1
        if site_settings(self.site).model_fields_set & {"gpus", "cpus"}:
            return 1  # The site's own numbers decide.
        gpus, wanted = survey().usable, self.paper.gpus
        return wanted if min(len(gpus), len(usable_cores())) >= wanted and are_alike(gpus) else 1

    def _plan(self, name: str, evaluations: Mapping[str, list[Any]]) -> PlannedSweep:
        overrides = {**self.paper.overrides, **self.overrides}
        if (devices := self._devices()) > 1:
            overrides.setdefault("train.devices", devices)
        document = {"name": name, "base": list(evaluations), "overrides": overrides}
        document["precision"] = overrides.pop("train.precision", None)
        sweep = validate(Sweep, document, name)
        loaded = resolve_sweep(
            sweep, self.profile, self.site, Path.cwd() / name, self.where == "slurm"
        )
        variants = [
            Variant(
                experiment, {"experiment": experiment}, variant.overrides | {"evaluations": own}
            )
            for variant, (experiment, own) in zip(loaded.variants, evaluations.items(), strict=True)
        ]
        return launching.plan_sweep(loaded._replace(variants=variants), self.workspace)


def plan_reproduction(
    name: str,
    profile: str | None,
    where: ExecutorName,
    overrides: Mapping[str, Any],
    site: Path | None,
    workspace: Workspace,
) -> Reproduction:
    """Finds the paper and chooses the profile. It starts nothing."""
    paper, path = find_paper(name)
    if "evaluations" in overrides:
        raise UserError("A paper has its own evaluations. Leave out 'evaluations'.")
    if where == "slurm":
        if not profile:
            raise UserError("The profile cannot be chosen for a cluster's nodes. Give --profile.")
        return Reproduction(paper, path, check_profile(profile), where, overrides, site, workspace)
    first = next(iter(paper.experiments))
    size, explanation = choose_profile(first, profile, partial(load_experiment, first), workspace)
    log.info(explanation)
    return Reproduction(paper, path, size, where, overrides, site, workspace)
