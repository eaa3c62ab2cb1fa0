"""`harness run`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from harness.cli.shared import (
    AsJson,
    DataDir,
    Encoding,
    Offline,
    ProfileName,
    RunsDir,
    Smoke,
    print_json,
    print_smoke_result,
)

if TYPE_CHECKING:
    from harness.pipeline.plan import Plan
    from harness.pipeline.runs import Run

EXAMPLES_SHOWN = 3


def run(
    name: Annotated[str, Argument(help="An experiment's name, or its YAML file.")],
    overrides: Annotated[list[str] | None, Argument(help="As in seed=2 train.steps=200.")] = None,
    profile: ProfileName = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the stages, YAML and commands.")
    ] = False,
    smoke: Smoke = False,
    source: Annotated[Path | None, Option(help="Your own training inputs, one a line.")] = None,
    target: Annotated[Path | None, Option(help="Their rewrites, line for line.")] = None,
    pairs: Annotated[Path | None, Option(help="Or both, as TSV, CSV, XLSX or JSON Lines.")] = None,
    valid_source: Annotated[Path | None, Option(help="Your own validation inputs.")] = None,
    valid_refs: Annotated[list[Path] | None, Option(help="Files of their references.")] = None,
    test_source: Annotated[Path | None, Option(help="Your own test inputs.")] = None,
    test_refs: Annotated[list[Path] | None, Option(help="Files of their references.")] = None,
    lang: Annotated[str | None, Option(help="The same as language=CODE.")] = None,
    encoding: Encoding = "utf-8",
    runs_dir: RunsDir = None,
    data_dir: DataDir = None,
    offline: Offline = False,
    as_json: AsJson = False,
) -> None:
    """Train, decode and score an experiment. Whatever has been done before is not done again."""
    from harness.api import running
    from harness.api.own_data import own_corpus
    from harness.config.loading import parse_overrides
    from harness.corpora.archive import Archive
    from harness.pipeline.plan import make_plan
    from harness.pipeline.runs import Run, runs_folder
    from harness.pipeline.store import Store

    archive = Archive.open(data_dir, offline)
    valid, test = (valid_source, valid_refs), (test_source, test_refs)
    own = own_corpus(source, target, pairs, valid, test, encoding)
    experiment = running.resolve(
        name, parse_overrides(overrides or []), lang, profile, own, archive
    )
    if dry_run:
        _print_plan(make_plan(experiment, Store(runs_folder(runs_dir)), archive), as_json)
        return
    if smoke:
        from harness.api.smoke import smoke_run

        print_smoke_result(smoke_run(experiment, archive, runs_folder(runs_dir)), as_json)
        return
    result = running.carry_out(experiment, archive, runs_folder(runs_dir))
    if as_json:
        print_json(asdict(result))
    else:
        _print_summary(Run(result.run_dir))


def _print_plan(plan: "Plan", as_json: bool) -> None:
    from harness.config.documents import dump_yaml
    from harness.report.tables import Grid, as_text

    stages = plan.stages()
    states = {stage: "cached" if plan.store.has(stage) else "pending" for stage in stages}
    run_dir = plan.run_dir
    if as_json:
        pending = {stage.name for stage in stages if states[stage] == "pending"}
        document = {
            "run_dir": run_dir,
            "profile": plan.experiment.profile,
            "stages": {s.name: "pending" if s.name in pending else "cached" for s in stages},
            "metrics": {},
            "onmt": {name: script.configuration for name, script in plan.scripts().items()},
        }
        print_json(document)
        return
    rows = [[stage.key, stage.subject, states[stage]] for stage in stages]
    print(as_text(Grid(["stage", "of", "state"], rows, text_columns=3)))
    if pretrained := plan.experiment.pretrained:
        print(f"\n{dump_yaml({'pretrained': pretrained.plain()})}", end="")
        return
    print(
        f"\n# Once the run has finished, the commands work in {shlex.quote(str(run_dir / 'onmt'))}"
    )
    if plan.experiment.train.epochs and not plan.folders.prepared.is_dir():
        print(
            "# train_steps leaves out the epochs, whose length is known once the data is prepared."
        )
    for name, script in plan.scripts().items():
        print(f"\n# {script.command_line(name)}\n{dump_yaml(script.configuration)}", end="")


def _print_summary(finished: "Run") -> None:
    from harness.pipeline.runs import REPORT_FILE
    from harness.report.scores import obedience_grid, summary_grid
    from harness.report.tables import as_text

    print(f"\n{finished.experiment.name}: {finished.origin}")
    for name, metrics in finished.results["metrics"].items():
        rows = {finished.experiment.name: metrics, **finished.results["baselines"][name]}
        test_set = finished.test_set(name)
        label = "" if name == test_set.name else f"{name}: "
        print(f"\n{label}{test_set.title}; {finished.decoding_note(name)}")
        print(as_text(summary_grid(rows, "system")))
        if finished.controls:
            print(f"\n{finished.controls_note(name)}")
            print(as_text(obedience_grid(finished.controls["evaluations"][name])))
        lines = list(zip(test_set.sources, finished.outputs(name), strict=True))
        changed = [(source, output) for source, output in lines if source != output]
        for source, output in (changed or lines)[:EXAMPLES_SHOWN]:
            print(f"\n  in:  {source}\n  out: {output}")
    print(f"\nRun:    {finished.id}\nReport: {finished.folder / REPORT_FILE}")
