"""`harness rewrite`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from harness.cli.shared import (
    AllowPlugins,
    AsJson,
    Encoding,
    EvaluationName,
    ModelName,
    ModelOverrides,
    Offline,
    Overwrite,
    ProfileName,
    RunsDir,
)
from harness.support.errors import UserError


def rewrite(
    run: ModelName,
    overrides: ModelOverrides = None,
    input_file: Annotated[
        Path | None,
        Option(
            "--input",
            "-i",
            help="A .md, .html or .docx file, or a sentence on each line. [default: stdin]",
        ),
    ] = None,
    output_file: Annotated[
        Path | None, Option("--output", "-o", help="The file to write. [default: stdout]")
    ] = None,
    level: Annotated[
        str | None,
        Option(help="The CEFR level to write for, from A1 to C2, if the model takes one."),
    ] = None,
    strength: Annotated[
        str | None,
        Option(help="How much to change, such as light, medium or bold, if the model names them."),
    ] = None,
    control: Annotated[
        list[str] | None,
        Option(help="A control value, as in NbChars=0.8. [default: those the run chose]"),
    ] = None,
    paragraphs: Annotated[
        bool, Option("--paragraphs", help="Read the input as prose, in plain text or Markdown.")
    ] = False,
    diff: Annotated[
        bool, Option("--diff", help="Mark the words removed and added. In Word, track the changes.")
    ] = False,
    n_best: Annotated[
        int | None,
        Option(min=1, help="List so many candidates: the line's number, a score and the text."),
    ] = None,
    form: Annotated[
        Literal["text", "jsonl"],
        Option(
            "--format",
            help="jsonl gives each line's or sentence's source, output and candidates, and as "
            "`incident` and `reason` why it was left unchanged.",
        ),
    ] = "text",
    overwrite: Overwrite = False,
    evaluation: EvaluationName = None,
    profile: ProfileName = None,
    encoding: Encoding = "utf-8",
    runs_dir: RunsDir = None,
    offline: Offline = False,
    allow_plugins: AllowPlugins = False,
    as_json: AsJson = False,
) -> None:
    """Rewrite a document, or a file of sentences."""
    from harness.api.rewriting import load
    from harness.cli.rewrite_output import Output
    from harness.corpora.examples import checked_level
    from harness.documents.files import arriving_lines, format_of, open_document
    from harness.experiments.loading import parse_overrides
    from harness.formats.lines import read_lines
    from harness.support.files import refuse_to_overwrite
    from harness.systems.system import LINES_AT_ONCE

    if not overwrite:
        refuse_to_overwrite(output_file, [input_file or "/dev/stdin"])
    kind = format_of(input_file) or ("markdown" if paragraphs else None)
    output = Output(output_file, "json" if as_json else form, diff, n_best)
    output.check(kind)
    level = level and checked_level(level, "--level")
    document = open_document(input_file, encoding, tracks_changes=diff) if kind else None
    controls, settings = _parse_controls(control or []), parse_overrides(overrides or [])
    settings |= {"decode.n_best": n_best} if n_best else {}
    model = load(
        run,
        settings,
        evaluation=evaluation,
        profile=profile,
        runs_dir=runs_dir,
        offline=offline,
        allow_plugins=allow_plugins,
    )
    controls = {**model.strength(strength), **controls} if strength else controls
    if document:
        blocks = model.rewrite_document(document.batches(), controls, level)
        # A Word file shows its own changes.
        output._replace(diff=diff and kind != "word").write_document(document, blocks)
    elif input_file:
        output.write_lines(
            model.candidates(read_lines(input_file, encoding), controls, level=level)
        )
    else:
        batches = arriving_lines(encoding, LINES_AT_ONCE)
        output.write_lines(model.rewrite_batches(batches, controls, level))


def _parse_controls(arguments: list[str]) -> dict[str, float | str]:
    controls: dict[str, float | str] = {}
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not equals:
            raise UserError(f"--control takes a name and a value, as in NbChars=0.8, not '{name}'.")
        controls[name] = value
    return controls
