"""Declares the flags that several commands take, and prints their results."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

AsJson = Annotated[bool, Option("--json", help="Print the result as one JSON document.")]
RunsDir = Annotated[
    Path | None, Option(help="The folder in which runs are kept. [default: HARNESS_RUNS or runs]")
]
DataDir = Annotated[
    Path | None,
    Option(
        help="A folder in which to look for corpora before downloading. [default: HARNESS_DATA]"
    ),
]
Offline = Annotated[bool, Option("--offline", help="Download nothing. [default: HARNESS_OFFLINE]")]
Encoding = Annotated[
    str, Option(help="The text encoding of your files, unless they start with a byte order mark.")
]
ProfileName = Annotated[
    str | None,
    Option(help="The size of the run: demo (a minute), cpu (two cores) or paper (a GPU)."),
]
ModelName = Annotated[
    str, Argument(help="A run, an exported model's folder, or an experiment that trains nothing.")
]
ModelOverrides = Annotated[
    list[str] | None,
    Argument(help="Other settings, as in decode.beam_size=1 or prompted.model=NAME."),
]
EvaluationName = Annotated[
    str | None,
    Option(help="Use the checkpoint, decoding and control values of this evaluation of the run."),
]
Seed = Annotated[int, Option(min=0, help="The seed of the random draws.")]
Resamples = Annotated[int, Option(min=10, max=1_000_000, help="The number of bootstrap resamples.")]

AllowPlugins = Annotated[
    bool,
    Option("--allow-plugins", help="Run the Python code that came with the model. Read it first."),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Allow the file that is written to replace an input file.")
]
Smoke = Annotated[
    bool,
    Option(
        "--smoke",
        help="Try every stage on a few hundred pairs, and estimate the time and memory of the "
        "full run. No run is kept.",
    ),
]
ExecutorName = Annotated[
    Literal["local", "slurm"], Option(help="Run the jobs on this machine, or on a Slurm cluster.")
]
Retry = Annotated[bool, Option("--retry", help="Also start the runs that failed before.")]
Wait = Annotated[bool, Option("--wait", help="Wait until the Slurm jobs have ended.")]
Site = Annotated[
    Path | None,
    Option(
        help="A YAML file with the partition, account, time limit and other Slurm settings. "
        "[default: HARNESS_SITE, or site.yaml in your configuration folder]"
    ),
]

Source = Annotated[Path | None, Option(help="The file of inputs that were rewritten.")]
References = Annotated[list[Path] | None, Option(help="One or more files of references.")]
TestSetName = Annotated[
    str | None, Option(help="A test set such as asset_test, in place of --source and --refs.")
]
TestSetNames = Annotated[
    list[str] | None,
    Option(
        help="A test set such as asset_test, in place of --source and --refs. With runs, "
        "valid and test name the splits of their own corpus. It can be repeated."
    ),
]
Systems = Annotated[
    list[str],
    Argument(
        help="The systems: runs, sweeps, files of outputs, or published outputs such as "
        "bless:muss. "
        "RUN@NAME takes one of a run's evaluations. LABEL=FILE labels a row, and files with "
        "the same label count as one system trained with different seeds."
    ),
]
Baseline = Annotated[
    str | None, Option(help="The system that the others are tested against. [default: the first]")
]
Lang = Annotated[
    str | None,
    Option(help="The language of the text, as an ISO code. [default: the test set's, or en]"),
]
Direction = Annotated[
    str | None,
    Option(
        help="The task: embellish or simplify. If --test-set has the other direction, its "
        "sources and references are swapped."
    ),
]
AllowMisaligned = Annotated[
    bool,
    Option("--allow-misaligned", help="Score lines even if they seem to belong to other inputs."),
]


def print_json(document: object) -> None:
    print(json.dumps(document, ensure_ascii=False, indent=2, default=str))


def print_result(document: object, text: object, as_json: bool) -> None:
    """Prints the document for a program, or else the text for a person."""
    if as_json:
        print_json(document)
    else:
        print(text)
