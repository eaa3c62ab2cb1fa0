"""The warnings that stand beside a run's scores. They need only the run's own folder."""

from harness.metrics import cefr
from harness.runs.run import Run
from harness.scoring.contamination import known_contamination
from harness.scoring.degenerate import output_warnings


def score_warnings(run: Run, evaluation: str) -> list[str]:
    """Gives all warnings about an evaluation's stored scores."""
    of_outputs = run.results.warnings.get(evaluation)
    if of_outputs is None:  # Earlier releases stored none.
        test_set, outputs = run.test_set(evaluation), run.outputs(evaluation)
        cut = lines_cut_short(run, evaluation)
        of_outputs = output_warnings(test_set.sources, outputs, test_set.references, cut)
    return [*of_outputs, *system_warnings(run, evaluation)]


def lines_cut_short(run: Run, evaluation: str) -> int:
    return run.results.incidents.get(evaluation, {}).get("cut_short", 0)


def system_warnings(run: Run, evaluation: str) -> list[str]:
    """Gives the warnings that outputs cannot show, such as training on the test set."""
    system, test_set = run.system, run.test_set(evaluation)
    warnings = _overlap_warnings(run, evaluation) + known_contamination(run.learned_from, test_set)
    if run.controls and run.controls["evaluations"][evaluation]["oracle"]:
        warnings.append("it took its control values from the references, which inflates its scores")
    is_graded = run.results.metrics[evaluation].get(cefr.RMSE) is not None
    is_ours = not run.evaluations[evaluation].score.cefr_models
    if is_graded and is_ours and system.is_trained and "CEFRgrade" in run.experiment.controls.names:
        warnings.append("it was trained on labels from the same grader that judges its CEFR levels")
    return warnings


def _overlap_warnings(run: Run, evaluation: str) -> list[str]:
    if not run.system.is_trained:
        return []
    if (overlap := run.overlap(evaluation)) is None:
        return ["how many of the inputs occur in its training pairs is not known"]
    share = f"{overlap:.1%}" if overlap >= 0.001 else "under 0.1%"
    return [f"{share} of the inputs occur in its training pairs"] if overlap else []
