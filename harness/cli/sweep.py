"""`harness sweep`, `harness status` and `harness cancel`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from harness.cli import shared
from harness.report.tables import Grid, as_text

if TYPE_CHECKING:
    from harness.runs.selection import Ranking
    from harness.runs.sweep_folder import SweepFolder
    from harness.sweeps.launching import PlannedSweep
    from harness.sweeps.states import Status

SweepName = Annotated[str, Argument(help="A sweep's name or YAML file.")]
FAILURES_SHOWN = 10


def sweep(
    name: SweepName,
    executor: shared.ExecutorName = "local",
    profile: shared.ProfileName = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only show the runs and their stages.")
    ] = False,
    smoke: shared.Smoke = False,
    retry: shared.Retry = False,
    wait: shared.Wait = False,
    site: shared.Site = None,
    runs_dir: shared.RunsDir = None,
    data_dir: shared.DataDir = None,
    offline: shared.Offline = False,
    as_json: shared.AsJson = False,
) -> None:
    """Run many settings, here or on Slurm, and choose the best on validation data."""
    from harness.execution.planning import check_headers
    from harness.store.workspace import Workspace
    from harness.sweeps import launching
    from harness.sweeps.expansion import load_sweep

    workspace = Workspace.open(runs_dir, data_dir, offline)
    on_slurm = executor == "slurm"
    loaded = load_sweep(name, profile, site, on_slurm)
    planned = launching.plan_sweep(loaded, workspace)
    if dry_run:
        check_headers(*planned.plans.values())
        _print_plan(planned, on_slurm, retry, as_json)
        return
    if smoke:
        from harness.cli.summary import print_smoke_result
        from harness.sweeps.smoke import smoke_sweep

        print_smoke_result(smoke_sweep(planned, executor), as_json)
        return
    statuses = launching.launch(planned, executor, retry, wait)
    _print({planned.sweep_folder: statuses}, as_json)
    has_ended = wait or executor == "local"
    if has_ended and any(status.state in ("failed", "cancelled") for status in statuses):
        raise Exit(1)


def status(
    name: Annotated[str | None, Argument(help="A sweep's name or file. [default: all]")] = None,
    runs_dir: shared.RunsDir = None,
    as_json: shared.AsJson = False,
) -> None:
    """Show each run's state, why any failed, and the best setting on validation data."""
    from harness.runs.sweep_folder import all_sweeps, find_sweep
    from harness.store.workspace import runs_folder
    from harness.sweeps.states import survey

    folder = runs_folder(runs_dir)
    sweep_folders = [find_sweep(name, folder)] if name else all_sweeps(folder)
    _print({sweep_folder: survey(sweep_folder) for sweep_folder in sweep_folders}, as_json)
    if not (sweep_folders or as_json):
        print(f"No sweeps in {folder}")


def cancel(
    name: SweepName,
    runs: Annotated[list[str] | None, Argument(help="The ids of runs. [default: all]")] = None,
    runs_dir: shared.RunsDir = None,
    as_json: shared.AsJson = False,
) -> None:
    """Stop a sweep's jobs. Each training saves a checkpoint, from which `sweep` resumes."""
    from harness.runs.sweep_folder import find_sweep
    from harness.store.workspace import runs_folder
    from harness.sweeps import states

    sweep_folder = find_sweep(name, runs_folder(runs_dir))
    states.cancel(sweep_folder, runs or ())
    _print({sweep_folder: states.survey(sweep_folder)}, as_json)


def _print(sweeps: dict["SweepFolder", list["Status"]], as_json: bool) -> None:
    from harness.runs.selection import rank
    from harness.sweeps.states import preparation_status

    rankings = {folder: rank(folder) for folder in sweeps}
    preparations = {folder: list(filter(None, [preparation_status(folder)])) for folder in sweeps}
    if as_json:
        best = [run_id for ranking in rankings.values() for run_id in _best_ids(ranking)]
        shared.print_json(
            {"runs": _records(sweeps), "preparations": _records(preparations), "best": best}
        )
        return
    for sweep_folder, statuses in sweeps.items():
        name, jobs = sweep_folder.id, [*preparations[sweep_folder], *statuses]
        print(_table(jobs, rankings[sweep_folder]))
        failed = [status for status in jobs if status.error]
        for status in failed[:FAILURES_SHOWN]:
            print(f"\n{status.id} failed: {status.error}\nThe job's log is {status.log}")
        counts = Counter(status.state for status in statuses)
        advice = " `sweep --retry` starts the failed ones again." if failed else ""
        print(f"\n{name}: {', '.join(f'{n} {state}' for state, n in counts.items())}.{advice}")
        _print_choice(rankings[sweep_folder])


def _print_choice(ranking: "Ranking") -> None:
    from harness.comparison.standings import standings
    from harness.report import selection

    if ranked := standings(ranking):
        print(f"\n{as_text(selection.validation_grid(ranking, ranked))}")
    if (test_scores := selection.held_out_grid(ranking, ranked)).rows:
        print(f"\nTest scores, to report and not to choose by:\n{as_text(test_scores)}")
    if ranking.scores or test_scores.rows:
        print(f"\n{selection.verdict(ranking)}")


def _best_ids(ranking: "Ranking") -> list[str]:
    return [run.id for run in ranking.best.runs_best_first] if ranking.best else []


def _records(sweeps: dict["SweepFolder", list["Status"]]) -> list[dict[str, object]]:
    return [s._asdict() | {"sweep": folder.id} for folder, found in sweeps.items() for s in found]


def _table(statuses: list["Status"], ranking: "Ranking") -> str:
    from harness.report.scores import number
    from harness.runs.sweep_labels import setting_label

    labels = {r.id: setting_label(r.shown) for setting in ranking.settings for r in setting.runs}
    metric = f"validation {ranking.scores[0].metric if ranking.scores else 'score'}"
    header = ["run", "settings", "state", "job", "step", "best perplexity", metric]
    rows = [
        [
            *(s.id, labels.get(s.id, ""), s.state, s.job or ""),
            "" if s.step is None else f"{s.step}/{s.steps}",
            "" if s.best_perplexity is None else f"{s.best_perplexity:.2f}",
            "".join(number(*score) for score in (s.validation or {}).items()),
        ]
        for s in statuses
    ]
    return as_text(Grid(header, rows, text_columns=4))


def _print_plan(planned: "PlannedSweep", on_slurm: bool, retry: bool, as_json: bool) -> None:
    from harness.config.shipped import frozen_path
    from harness.runs.selection import rank
    from harness.stages.plan import STAGE_KINDS
    from harness.sweeps.launching import runs_to_start
    from harness.sweeps.slurm import SlurmExecutor

    sweep_folder, statuses = planned.sweep_folder, planned.survey()
    ranking = rank(sweep_folder, planned.members)
    stages = [stage for plan in planned.plans.values() for stage in plan.stages()]
    users, counts = Counter(stage.key for stage in stages), dict[str, Counter[str]]()
    for stage in sorted(
        {s.key: s for s in stages}.values(), key=lambda s: STAGE_KINDS.index(s.kind)
    ):
        counted = counts.setdefault(stage.kind, Counter())
        counted.update(distinct=1, shared=users[stage.key] > 1, cached=stage.is_built)
    starting, script = len(runs_to_start(statuses, retry)), None
    if on_slurm and starting:
        code = frozen_path(sweep_folder.folder / "code")
        script = SlurmExecutor(sweep_folder, planned.loaded.sweep.resources).script(starting, code)
    if as_json:
        runs, best = _records({sweep_folder: statuses}), _best_ids(ranking)
        shared.print_json({"runs": runs, "best": best, "stages": counts, "script": script})
        return
    rows = [[name, *(str(int(n)) for n in counted.values())] for name, counted in counts.items()]
    print(_table(statuses, ranking), end="\n\n")
    print(as_text(Grid(["stage", "needed", "of these, shared", "cached"], rows)))
    precision = planned.loaded.sweep.precision or "the precision of their experiments"
    print(f"\n{starting} of {len(statuses)} runs would start, in {precision}.")
    for metric, data, lines in dict.fromkeys(
        (own.metric, own.split.name, own.lines) for own in planned.validations.values()
    ):
        print(f"The sweep chooses by {metric}, on at most {lines:,} lines of {data}.")
    if script:
        print(
            "\n# The training jobs' script. Data is prepared in a separate job, which gets a GPU"
            " only if it runs Stanza."
            f"\n{script}"
        )
