"""The model card of an exported model."""

from harness.pipeline.runs import Run
from harness.report.scores import obedience_grid, summary_grid
from harness.report.tables import as_markdown, escape_markdown

_PURPOSES = {"simplify": "simpler", "embellish": "richer"}


def model_card(run: Run, evaluation: str) -> str:
    experiment, provenance, results = run.experiment, run.provenance, run.results
    rows = {experiment.name: results["metrics"][evaluation], **results["baselines"][evaluation]}
    start = "nothing"
    if experiment.pretrained:
        start = f"{experiment.pretrained.model.rpartition('/')[2]}, whose licence still applies"
    sentences = [
        f"It makes text in '{provenance['language']}' {_PURPOSES[experiment.direction]}.",
        f"It was trained from {start}, on {provenance['pairs']['kept']:,} pairs ({run.origin}).",
        "The terms of that corpus may bind the model too.",
    ]
    parts = [
        f"# {escape_markdown(experiment.name)}",
        escape_markdown(experiment.description),
        escape_markdown(" ".join(sentences)),
        "```sh\nharness rewrite THIS_FOLDER -i input.txt\n```",
        "## Scores",
        escape_markdown(f"On {run.test_set(evaluation).title}; {run.decoding_note(evaluation)}."),
        as_markdown(summary_grid(rows, "system")),
    ]
    if run.evaluations[evaluation].decode.guard:
        parts += [
            "## Guard",
            "A line comes back unchanged unless a candidate passes every check. "
            "The models in `guard/` make them, and keep their own licences.",
        ]
    if run.controls:
        obedience = as_markdown(obedience_grid(run.controls["evaluations"][evaluation]))
        parts += ["## Controls", "Set one with `--control NAME=VALUE`.", obedience]
    parts += [
        "## Limits",
        "A rewrite can lose or change what its input says, whatever the scores. Read the outputs.",
        f"Run `{run.id}`, with harness {provenance['packages']['harness']}.",
    ]
    return "\n\n".join(filter(None, parts))
