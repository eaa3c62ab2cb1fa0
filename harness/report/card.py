"""The model card of an exported model."""

from contextlib import suppress
from pathlib import Path

from harness.config.documents import dump_yaml
from harness.report.scores import control_accuracy_grid, control_slope_grid, evaluation_grid
from harness.report.tables import as_markdown, escape_markdown
from harness.runs.run import Run
from harness.stages.splits import find_splits
from harness.support.errors import UserError
from harness.systems.system import Published

_PURPOSES = {
    "simplify": "It makes text in '{}' simpler.",
    "embellish": "It makes text in '{}' richer.",
    None: "It rewrites text in '{}' as its training pairs do.",
}
_TAGS = {"simplify": ["text-simplification"], "embellish": ["text-embellishment"], None: []}


def model_card(run: Run, evaluation: str, plugins: list[str]) -> str:
    """Gives the card as Markdown, with that evaluation's scores and the model's plug-ins."""
    about = _about(run)
    if run.system.examples_wanted:
        about.append(
            "The prompt's examples are in this folder, under the terms of their corpus "
            f"({next(iter(run.provenance.data_sha256))})."
        )
    if plugins:
        about.append(f"It runs Python code ({', '.join(plugins)}), so it needs --allow-plugins.")
    parts = [
        *_opening(run, about),
        "```sh\nharness rewrite THIS_FOLDER -i input.txt\n```",
        *_scores(run, evaluation),
    ]
    if run.evaluations[evaluation].decode.guard:
        parts += [
            "## Guard",
            "A line comes back unchanged unless a candidate passes every check. "
            "The checks use the models in `guard/`, which keep their own licences.",
        ]
    parts += [*_controls(run, evaluation, "Set one with `--control NAME=VALUE`."), *_limits(run)]
    return "\n\n".join(filter(None, parts))


def hub_card(run: Run, evaluation: str, published: Published) -> str:
    """Gives the card of a folder for transformers, with the header that the hub reads."""
    header = {
        "library_name": "transformers",
        "pipeline_tag": "text-generation",
        "language": [run.provenance.language],
        # The terms of the pretrained model and of the corpus apply together.
        "license": "other",
        "base_model": [n.partition("@")[0] for n in run.system.model_names() if _is_on_the_hub(n)],
        "tags": _TAGS[run.provenance.direction],
    }
    parts = [
        f"---\n{dump_yaml({key: value for key, value in header.items() if value})}---",
        *_opening(run, _about(run)),
        f"```python\n{published.example}\n```",
        *_scores(run, evaluation),
        "The harness decoded these outputs with parts that this folder lacks:",
        "\n".join(f"- {part}" for part in published.left_behind),
        *_controls(run, evaluation, "The example shows how to set them, with their defaults."),
        *_limits(run),
    ]
    return "\n\n".join(filter(None, parts))


def _is_on_the_hub(name: str) -> bool:
    return not Path(name).is_absolute()


def _about(run: Run) -> list[str]:
    provenance = run.provenance
    about = [_PURPOSES[provenance.direction].format(provenance.language), run.description.terms]
    if provenance.pairs:
        about.append(f"It learned from {provenance.pairs.kept:,} pairs ({run.origin}).")
        about.append("The terms of that corpus may bind the model too.")
        with suppress(UserError):  # A user's manifest may have moved since.
            if licence := find_splits(run.experiment).corpus.manifest.licence:
                about.append(f"They are: {licence.rstrip('.')}.")
    return about


def _opening(run: Run, about: list[str]) -> list[str]:
    return [
        f"# {escape_markdown(run.experiment.name)}",
        escape_markdown(run.experiment.description),
        escape_markdown(" ".join(filter(None, about))),
    ]


def _scores(run: Run, evaluation: str) -> list[str]:
    return [
        "## Scores",
        escape_markdown(f"On {run.test_set(evaluation).title}; {run.decoding_note(evaluation)}."),
        as_markdown(evaluation_grid(run, evaluation)),
    ]


def _controls(run: Run, evaluation: str, how_to_set: str) -> list[str]:
    if not run.controls:
        return []
    accuracy = as_markdown(control_accuracy_grid(run.controls["evaluations"][evaluation]))
    return ["## Controls", how_to_set, accuracy, as_markdown(control_slope_grid(run))]


def _limits(run: Run) -> list[str]:
    return [
        "## Limits",
        "A rewrite can lose or change what its input says, whatever the scores. Read the outputs.",
        f"Run `{run.id}`, with harness {run.provenance.packages['harness']}.",
    ]
