"""Runs and outside output files, gathered as systems on one test set."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.api.scoring import fit_output, read_text
from harness.config.documents import is_path
from harness.config.scoring import Scoring
from harness.errors import UserError
from harness.files import digest
from harness.metrics.comparison import System
from harness.metrics.scoring import TestSet
from harness.pipeline.runs import PAPERS_FOLDER, Run, find_run
from harness.pipeline.store import Store
from harness.sweeps.expansion import describe
from harness.sweeps.ledger import SWEEPS_FOLDER, look_up_sweep

log = logging.getLogger(__name__)

# What two seeds of one experiment may differ in.
_NOT_THE_METHOD = {"seed", "description", "changes_from_paper", "evaluations", "decode", "score"}
_NOT_RUNS = (Store.FOLDER, SWEEPS_FOLDER, PAPERS_FOLDER)


@dataclass(frozen=True)
class Field:
    """Systems that can be set side by side."""

    test_set: TestSet
    systems: list[System]
    # The protocols that the runs among them were scored by.
    protocols: list[Scoring]

    def outputs_by_run(self) -> dict[str, Sequence[str]]:
        """Each output on its own. Those of several seeds go by the ids of their runs."""
        return {
            system.name if len(system.outputs) == 1 else member: outputs
            for system in self.systems
            for member, outputs in zip(system.members, system.outputs, strict=True)
        }


def find_runs(names: Sequence[str], runs_dir: Path) -> list[Run]:
    """Each name is a run, or a sweep, which stands for its finished runs."""
    runs = []
    for name in names:
        if ledger := look_up_sweep(name, runs_dir):
            members = [Run(ledger.runs_dir / m.id, m.swept) for m in ledger.members()]
            finished = [run for run in members if run.finished]
            if not finished:
                raise UserError(f"No run of {ledger.id} has finished. See `harness status`.")
            if len(finished) < len(members):
                log.warning("Only %d of %d runs have finished.", len(finished), len(members))
            runs += finished
        # These are passed over, so that the shell pattern runs/* works.
        elif not (Path(name).is_dir() and Path(name).name in _NOT_RUNS):
            runs.append(find_run(name, runs_dir))
    return list(dict.fromkeys(runs))


def gather(
    names: Sequence[str],
    runs_dir: Path,
    evaluation: str | None = None,
    test_set: TestSet | None = None,
    encoding: str = "utf-8",
    allow_encoded: bool = False,
) -> Field:
    """Each name is an output file, a run or a sweep. Files take the runs' test set by default."""
    # A YAML file is a sweep's.
    files = [name for name in dict.fromkeys(names) if Path(name).is_file() and not is_path(name)]
    found = {name: find_runs([name], runs_dir) for name in names if name not in files}
    runs = list(dict.fromkeys(run for listed in found.values() for run in listed))
    if runs:
        field = gather_runs(runs, evaluation or _only_evaluation(runs, test_set), test_set)
    elif test_set and files:
        field = Field(test_set, [], [])
    else:
        raise UserError("Output files need their input: add --test-set NAME, or --source FILE.")
    short = Counter([*(Path(name).name for name in files), *(s.name for s in field.systems)])
    outside = [
        System(
            Path(name).name if short[Path(name).name] == 1 else name,
            [fit_output(read_text(name, name, encoding), field.test_set, allow_encoded)],
            members=(name,),
        )
        for name in files
    ]
    # In the order given, since the first is the default baseline.
    ids = {name: [run.id for run in listed] for name, listed in found.items()}
    order = [member for name in names for member in ids.get(name, [name])]
    systems = sorted([*field.systems, *outside], key=lambda system: order.index(system.members[0]))
    return Field(field.test_set, systems, field.protocols)


def gather_runs(runs: Sequence[Run], evaluation: str, test_set: TestSet | None = None) -> Field:
    """Runs that differ only by their seed become one system."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        settings = run.evaluation(evaluation)
        own = run.test_set(evaluation)
        test_set = test_set or own
        if (own.fingerprint, own.language) != (test_set.fingerprint, test_set.language):
            raise UserError(
                f"The sentences of {run.id} ({own.name}) are not those of {test_set.name}, so "
                "their scores do not compare. Use one test set, in one direction and language."
            )
        method = run.experiment.model_dump(mode="json", exclude=_NOT_THE_METHOD)
        decoding = settings.model_dump(mode="json", include={"checkpoint", "controls", "decode"})
        prepared = run.provenance["stages"]["prepare"]
        group = groups.setdefault(digest([method, decoding, prepared]), [])
        # The same model scored twice is not a second seed.
        if all(other.experiment.seed != run.experiment.seed for other in group):
            group.append(run)
    assert test_set
    shared = Counter(_label(group[0]) for group in groups.values())
    systems = [
        System(
            group[0].id if shared[_label(group[0])] > 1 else _label(group[0]),
            [run.outputs(evaluation) for run in group],
            _origin(group, evaluation),
            tuple(run.id for run in group),
            _apart_from_seed(group[0]),
            group[0].unguarded_outputs(evaluation),
        )
        for group in groups.values()
    ]
    return Field(test_set, systems, [run.evaluation(evaluation).score for run in runs])


def _apart_from_seed(run: Run) -> dict[str, Any]:
    return {key: value for key, value in run.swept.items() if key != "seed"}


def _label(run: Run) -> str:
    settings = {key: value for key, value in _apart_from_seed(run).items() if key != "experiment"}
    return f"{run.experiment.name} {describe(settings)}".strip()


def _origin(seeds: Sequence[Run], evaluation: str) -> str:
    decoders = sorted({run.decoding_note(evaluation) for run in seeds})
    controls = {run.controls_note(evaluation) for run in seeds}
    shared = controls.pop() if len(controls) == 1 else "controls chosen for each seed"
    return "; ".join(filter(None, [seeds[0].origin, *decoders, shared]))


def _only_evaluation(runs: Sequence[Run], test_set: TestSet | None) -> str:
    shared = [name for name in runs[0].evaluations if all(name in r.evaluations for r in runs)]
    if test_set and test_set.name in shared:
        return test_set.name
    if not shared:
        listed = "".join(f"\n  {run.id}: {', '.join(run.evaluations)}" for run in runs)
        raise UserError(f"These runs share no test set, so their scores do not compare:{listed}")
    if len(shared) > 1:
        raise UserError(f"Choose one with --evaluation: {', '.join(shared)}.")
    return shared[0]
