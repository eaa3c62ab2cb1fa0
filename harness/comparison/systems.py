"""Finding what a user names for a comparison: runs, sweeps and files of outputs."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from harness.comparison.inputs import fit_output, read_text
from harness.config.documents import is_path
from harness.errors import UserError
from harness.metrics.comparison import SystemOutputs
from harness.metrics.scoring import TestSet
from harness.runs.exported_runs import run_of_exported
from harness.runs.finding import PAPERS_FOLDER, find_run
from harness.runs.run import Run
from harness.runs.saved import is_exported
from harness.runs.systems import Lineup, gather_runs
from harness.store.store import Store
from harness.sweeps.folder import SWEEPS_FOLDER, look_up_sweep

log = logging.getLogger(__name__)

_NOT_RUNS = (Store.FOLDER, SWEEPS_FOLDER, PAPERS_FOLDER)


def find_runs(names: Sequence[str], runs_dir: Path) -> list[Run]:
    """Each name is a run, an exported model, or a sweep, which stands for its finished runs."""
    runs = []
    for name in names:
        if sweep_folder := look_up_sweep(name, runs_dir):
            members = [Run(sweep_folder.runs_dir / m.id, m.swept) for m in sweep_folder.members()]
            finished = [run for run in members if run.finished]
            if not finished:
                raise UserError(f"No run of {sweep_folder.id} has finished. See `harness status`.")
            if len(finished) < len(members):
                log.warning("Only %d of %d runs have finished.", len(finished), len(members))
            runs += finished
        elif is_exported(name):
            runs.append(run_of_exported(Path(name), runs_dir))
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
) -> Lineup:
    """Each name is an output file, a run or a sweep. Files take the runs' test set by default."""
    # A YAML file is a sweep's.
    files = [name for name in dict.fromkeys(names) if Path(name).is_file() and not is_path(name)]
    found = {name: find_runs([name], runs_dir) for name in names if name not in files}
    runs = list(dict.fromkeys(run for listed in found.values() for run in listed))
    if runs:
        lineup = gather_runs(runs, evaluation or _only_evaluation(runs, test_set), test_set)
    elif test_set and files:
        lineup = Lineup(test_set, [], [])
    else:
        raise UserError("Output files need their input: add --test-set NAME, or --source FILE.")
    short = Counter([*(Path(name).name for name in files), *(s.name for s in lineup.systems)])
    outside = [
        SystemOutputs(
            Path(name).name if short[Path(name).name] == 1 else name,
            [fit_output(read_text(name, name, encoding), lineup.test_set, allow_encoded)],
            members=(name,),
        )
        for name in files
    ]
    # In the order given, since the first is the default baseline.
    ids = {name: [run.id for run in listed] for name, listed in found.items()}
    order = [member for name in names for member in ids.get(name, [name])]
    systems = sorted([*lineup.systems, *outside], key=lambda system: order.index(system.members[0]))
    return Lineup(lineup.test_set, systems, lineup.protocols)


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
