"""Groups runs into the systems of a comparison, and chooses one way to score them all."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from harness.comparison.estimates import SystemOutputs
from harness.config.scoring import Scoring, scoring_settings
from harness.config.sweep import VARIANT
from harness.runs.run import Run
from harness.runs.score_warnings import lines_cut_short, system_warnings
from harness.runs.sweep_labels import apart_from_seed, setting_label
from harness.scoring.scorer import Scorer, TestSet
from harness.support.errors import UserError
from harness.support.files import digest
from harness.support.huggingface import Hub

# Runs that differ only in these keys are seeds of one system.
_NOT_THE_METHOD = {"seed", "description", "changes_from_paper", "evaluations", "decode", "score"}
# Runs must share every other scoring setting to be compared.
_MAY_DIFFER = ("metrics", "baselines", "cefr_models")


@dataclass(frozen=True)
class Lineup:
    """The outputs of several systems on one test set."""

    test_set: TestSet
    systems: list[SystemOutputs]
    # The scoring settings of the runs among them.
    protocols: list[Scoring]
    # The runs themselves, and the name of their evaluations if it is the same for all.
    runs: Sequence[Run] = ()
    evaluation: str | None = None

    def outputs_by_run(self) -> dict[str, Sequence[str]]:
        """Gives the outputs by system, or by run id where a system has several seeds."""
        return {
            system.name if len(system.outputs) == 1 else member: outputs
            for system in self.systems
            for member, outputs in zip(system.members, system.outputs, strict=True)
        }

    def scorer(self, hub: Hub, **asked: Any) -> Scorer:
        """Gives a scorer with the runs' own settings, apart from those that are `asked` for."""
        # Resampling needs the counts of each line, which EASSE does not give.
        protocols = [
            scoring_settings(protocol, **asked, scorer="harness")
            for protocol in self.protocols or [Scoring()]
        ]
        for key in Scoring.model_fields:
            values = {str(getattr(protocol, key)) for protocol in protocols}
            if len(values) > 1 and key not in _MAY_DIFFER:
                flag = "--cased or --uncased" if key == "cased" else f"--{key.replace('_', '-')}"
                raise UserError(
                    f"These runs differ in score.{key} ({' and '.join(sorted(values))}), "
                    f"so their scores do not compare. Score them alike with `compare` and {flag}."
                )
        return Scorer(self.test_set, protocols[0], hub)


def gather_runs(evaluations: Mapping[Run, str], test_set: TestSet | None = None) -> Lineup:
    """Takes each run with one of its evaluations. Those that differ only by seed are one system."""
    groups: dict[str, list[Run]] = {}
    for run, evaluation in evaluations.items():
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
        prepared = run.provenance.stages.get("prepare")
        group = groups.setdefault(digest([method, decoding, prepared, run.chosen_evaluation]), [])
        # The same model scored twice is not a second seed.
        if all(other.experiment.seed != run.experiment.seed for other in group):
            group.append(run)
    assert test_set
    shared = Counter(_label(group[0]) for group in groups.values())
    systems = [
        _system(seeds, evaluations, is_label_taken=shared[_label(seeds[0])] > 1)
        for seeds in groups.values()
    ]
    protocols = [run.evaluation(name).score for run, name in evaluations.items()]
    names = set(evaluations.values())
    runs = list(dict.fromkeys(replace(run, chosen_evaluation=None) for run in evaluations))
    return Lineup(test_set, systems, protocols, runs, names.pop() if len(names) == 1 else None)


def _system(
    seeds: Sequence[Run], evaluations: Mapping[Run, str], is_label_taken: bool
) -> SystemOutputs:
    first = seeds[0]
    warnings = (warning for run in seeds for warning in system_warnings(run, evaluations[run]))
    return SystemOutputs(
        name=first.id_with_evaluation if is_label_taken else _label(first),
        outputs=[run.outputs(evaluations[run]) for run in seeds],
        origin=_origin(seeds, evaluations),
        members=tuple(run.id_with_evaluation for run in seeds),
        swept=apart_from_seed(first.swept),
        shown=apart_from_seed(first.shown),
        is_chosen=first.is_chosen,
        unguarded=first.unguarded_outputs(evaluations[first]),
        before_fine_tuning=first.parent_outputs(evaluations[first]),
        warnings=list(dict.fromkeys(warnings)),
        cut_short=sum(lines_cut_short(run, evaluations[run]) for run in seeds),
    )


def _label(run: Run) -> str:
    """Gives the experiment's name, or the variant's in its place, and then the swept settings."""
    settings = apart_from_seed(run.shown)
    has_several_bases = settings.pop("experiment", None)
    name = run.experiment.name if has_several_bases else settings.pop(VARIANT, run.experiment.name)
    name = "@".join(filter(None, [name, run.chosen_evaluation]))
    return f"{name} {setting_label(settings)}".strip()


def _origin(seeds: Sequence[Run], evaluations: Mapping[Run, str]) -> str:
    decoders = sorted({run.decoding_note(evaluations[run]) for run in seeds})
    controls = {run.controls_note(evaluations[run]) for run in seeds}
    shared = controls.pop() if len(controls) == 1 else "controls chosen for each seed"
    return "; ".join(filter(None, [seeds[0].origin, *decoders, shared]))
