"""Printing one evaluation of a run: its headline scores and a few outputs."""

from harness.report.scores import control_accuracy_grid, evaluation_grid
from harness.report.tables import as_text
from harness.runs.run import Run

EXAMPLES_SHOWN = 3


def print_evaluation(run: Run, name: str) -> None:
    test_set = run.test_set(name)
    label = "" if name == test_set.name else f"{name}: "
    print(f"\n{label}{test_set.title}; {run.decoding_note(name)}".removesuffix("; "))
    print(as_text(evaluation_grid(run, name)))
    if run.controls:
        print(f"\n{run.controls_note(name)}")
        print(as_text(control_accuracy_grid(run.controls["evaluations"][name])))
    lines = list(zip(test_set.sources, run.outputs(name), strict=True))
    changed = [(source, output) for source, output in lines if source != output]
    for source, output in (changed or lines)[:EXAMPLES_SHOWN]:
        print(f"\n  in:  {source}\n  out: {output}")
