"""Planning a run in a runs folder."""

from pathlib import Path

from harness.config.schema import Experiment
from harness.corpora.data_files import DataFiles
from harness.runs.fine_tuning import find_parent
from harness.stages.plan import Plan, make_plan
from harness.store.store import Store


def plan_run(experiment: Experiment, runs_dir: Path, data_files: DataFiles) -> Plan:
    """Looks up the run that the experiment starts from, if any, and plans its stages."""
    experiment, parent = find_parent(experiment, runs_dir)
    return make_plan(experiment, Store(runs_dir), data_files, parent)
