"""Prints the results of `run`, `evaluate` and a smoke test."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from harness.cli.shared import print_json
from harness.execution.smoke import SmokeResult
from harness.report import scores
from harness.report.tables import Grid, as_text
from harness.runs.evaluating import EvaluationResult
from harness.runs.run import REPORT_FILE, Run
from harness.runs.sweep_labels import setting_label

EXAMPLES_SHOWN = 3


def print_run(run: Run) -> None:
    """Prints a few outputs, then the scores, then the paths."""
    print(f"\n{run.experiment.name}: {run.origin}")
    for name in run.provenance.evaluations:
        _print_outputs(run, name)
    if run.controls and any(r.slope is not None for r in run.control_responses.values()):
        print(f"\n{as_text(scores.control_slope_grid(run))}")
    for name in run.provenance.evaluations:
        _print_scores(run, name)
    print(f"\nRun:    {run.id}\nFolder: {run.folder}\nReport: {run.folder / REPORT_FILE}")


def print_added_evaluation(result: EvaluationResult, swept: Mapping[str, Any]) -> None:
    """Prints what `evaluate` found. `swept` has the settings that a sweep gave this run."""
    run = Run(result.run_dir)
    print(f"\n{run.id}")
    _print_outputs(run, result.name)
    _print_scores(run, result.name, setting_label(swept))
    overlap = "an unknown share" if result.overlap is None else f"{result.overlap:.1%}"
    print(f"\nOf these inputs, {overlap} occur in the model's training pairs.")
    print(f"Evaluation: {result.name}\nOutputs:    {result.output}")


def print_smoke_result(result: SmokeResult, as_json: bool) -> None:
    if as_json:
        print_json(asdict(result))
        return
    memory = f"{result.host_memory_mb:,} MB in the largest process"
    if result.device != "cpu":
        memory = f"{result.peak_memory_mb:,} MB on the GPU, and {memory}"
    tried = ", ".join(result.tried)
    print(f"The smoke test passed on {result.device} in {result.precision}, for {tried}.")
    print(f"Peak memory: {memory}.\n")
    seconds = result.estimated_seconds | {"all": sum(result.estimated_seconds.values())}
    rows = [[name, str(timedelta(seconds=round(value)))] for name, value in seconds.items()]
    print(as_text(Grid(["stage", "estimated time at full size"], rows)))
    print("\nAfter so few steps, the scores show only that scoring works:\n")
    print(as_text(scores.summary_grid(result.metrics, "evaluation")))


def _print_outputs(run: Run, name: str) -> None:
    """Prints a few outputs, and how closely all of them follow the controls."""
    lines = list(zip(run.test_set(name).sources, run.outputs(name), strict=True))
    changed = [(source, output) for source, output in lines if source != output]
    print(f"\nExamples from {name}:")
    for source, output in (changed or lines)[:EXAMPLES_SHOWN]:
        print(f"\n  in:  {source}\n  out: {output}")
    if run.controls:
        print(f"\n{run.controls_note(name)}")
        print(as_text(scores.control_accuracy_grid(run.controls["evaluations"][name])))


def _print_scores(run: Run, name: str, settings: str = "") -> None:
    test_set = run.test_set(name)
    title = test_set.title if name == test_set.name else f"{name}: {test_set.title}"
    print("\n" + "; ".join(filter(None, [settings, title, run.decoding_note(name)])))
    print(as_text(scores.evaluation_grid(run, name)))
