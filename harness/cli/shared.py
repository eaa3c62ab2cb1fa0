"""Options that several commands take, and printing results."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

if TYPE_CHECKING:
    from harness.execution.smoke import SmokeResult

AsJson = Annotated[bool, Option("--json", help="Print the result as one JSON document.")]
RunsDir = Annotated[
    Path | None, Option(help="Where runs are kept. [default: HARNESS_RUNS or runs]")
]
DataDir = Annotated[Path | None, Option(help="A folder of corpora. [default: HARNESS_DATA]")]
Offline = Annotated[bool, Option("--offline", help="Download nothing. [default: HARNESS_OFFLINE]")]
Encoding = Annotated[str, Option(help="The encoding of files that have no byte order mark.")]
ProfileName = Annotated[str | None, Option(help="demo, cpu or paper.")]
EvaluationName = Annotated[str | None, Option(help="Which of a run's evaluations.")]
Seed = Annotated[int, Option(min=0, help="The seed of the random draws.")]
Resamples = Annotated[int, Option(min=10, max=1_000_000, help="Bootstrap resamples.")]

AllowPlugins = Annotated[
    bool,
    Option("--allow-plugins", help="Run the Python code that the model came with. Read it first."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Allow the file that is written to replace an input file.")
]
Smoke = Annotated[
    bool,
    Option(
        "--smoke",
        help="Try every stage on a few hundred pairs, and estimate time and memory. Keeps no run.",
    ),
]
ExecutorName = Annotated[Literal["local", "slurm"], Option(help="Where the runs go.")]
Retry = Annotated[bool, Option("--retry", help="Also take up the failed runs.")]
Wait = Annotated[bool, Option("--wait", help="Return when Slurm's jobs have ended.")]
Site = Annotated[
    Path | None, Option(help="The cluster's settings. [default: HARNESS_SITE, or your own]")
]

Source = Annotated[Path | None, Option(help="The input that was rewritten.")]
References = Annotated[list[Path] | None, Option(help="One or more files of references.")]
TestSetName = Annotated[str | None, Option(help="In place of --source and --refs: asset_test, ...")]
Lang = Annotated[str | None, Option(help="An ISO language code. [default: the test set's, or en]")]
Direction = Annotated[
    str | None,
    Option(help="embellish or simplify: the way that was asked. It turns --test-set round."),
]
Metrics = Annotated[
    list[str] | None, Option(help="Names of metrics; 'default' is all that need no neural model.")
]
Sari = Annotated[
    str | None, Option(help="easse (default), deletion_precision, paper, legacy or rsse.")
]
Cased = Annotated[
    bool | None,
    Option("--cased/--uncased", help="Whether case counts in BLEU and EASSE's features."),
]
MeaningModel = Annotated[str | None, Option(help="The sentence encoder of the metric 'meaning'.")]
LanguageModel = Annotated[str | None, Option(help="The reader of the metric 'useful_rewrites'.")]
AllowEncoded = Annotated[
    bool, Option("--allow-encoded", help="Score text that is still masked or segmented.")
]


def print_json(document: object) -> None:
    print(json.dumps(document, ensure_ascii=False, indent=2, default=str))


def print_smoke_result(result: "SmokeResult", as_json: bool) -> None:
    from harness.report.smoke import smoke_summary

    if as_json:
        print_json(asdict(result))
    else:
        print(smoke_summary(asdict(result)))
