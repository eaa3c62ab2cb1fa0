"""Trains a baseline at the paper's size for a fixed time, and prints how far it came."""

import json
import sys
import tempfile
import time
from pathlib import Path

from harness.execution.planning import plan_run
from harness.experiments.loading import load_experiment
from harness.stages.train import check_devices
from harness.store.workspace import Workspace
from harness.systems.protocol import PROGRESS_FILE
from harness.systems.training.checkpoints import Checkpoints
from harness.systems.training.loop import State
from harness.systems.training.outputs import VALIDATION_FILE

# The copying phase is left out, since its batches are not like the corpus's.
BRIEF = {
    "masking.annotator": "rules",
    "train.copy_steps": 0,
    "train.validate_every": 200,
    "train.average": 1,
    "onmt.report_every": 1,
    "evaluations": ["valid"],
}
LAST_STEPS_AVERAGED = 20


def train(name: str, corpus: str, devices: int, seconds: float, runs_dir: str) -> State:
    """The time counts from the end of the first step."""
    overrides = BRIEF | {"data.corpus": corpus, "train.devices": devices}
    plan = plan_run(load_experiment(name, "paper", overrides), Workspace.open(runs_dir))
    assert plan.train
    # A small corpus has fewer subwords, so this pads the vocabulary to the paper profile's size.
    system = plan.train.system.for_a_smoke_test()
    check_devices(system)
    for stage in plan.pending_preparation():
        stage.ensure()
    with tempfile.TemporaryDirectory(dir=plan.store.root) as folder:
        work_dir, started = Path(folder), list[float]()

        def is_time_up() -> bool:
            if not started and (work_dir / PROGRESS_FILE).is_file():
                started.append(time.monotonic())
            return bool(started) and time.monotonic() - started[0] >= seconds

        plan.train.validation_set().save(work_dir / VALIDATION_FILE)
        system.train(work_dir, is_time_up, "full")
        checkpoints = Checkpoints(work_dir)
        return State(**checkpoints.load(checkpoints.steps()[-1])["harness"]["state"])


def describe(name: str, state: State) -> str:
    recipe = load_experiment(name, "paper").train
    steps, speed = recipe.copy_steps + (recipe.steps or 0), state.step / state.seconds
    last = [point["loss"] for point in state.training[-LAST_STEPS_AVERAGED:]]
    lines = [
        f"{state.step:,} steps in {state.seconds:.1f} s: {speed:.2f} steps per second",
        f"the recipe's {steps:,} steps would take {steps / speed / 3600:.1f} hours",
        f"training loss from {state.training[0]['loss']:.2f} to {sum(last) / len(last):.2f}",
        *(
            f"validation perplexity {point['perplexity']:.1f} at step {point['step']:,}"
            for point in state.validation[-1:]
        ),
        f"{state.batches_out_of_memory} batches did not fit the memory",
    ]
    return "\n".join(lines)


if __name__ == "__main__":
    settings = json.loads(sys.argv[1])
    print(describe(settings[0], train(*settings)))
