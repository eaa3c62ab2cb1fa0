"""`harness rewrite`."""

from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.cli.shared import AllowPlugins, Encoding, EvaluationName, Offline, Overwrite, RunsDir
from harness.errors import UserError

_STYLES = {"=": "", "-": "red strike", "+": "bold green"}
_MARKS = {"=": "%s", "-": "[-%s-]", "+": "{+%s+}"}


def rewrite(
    run: Annotated[str, Argument(help="A run, or the folder of an exported model.")],
    input_file: Annotated[Path | None, Option("--input", "-i", help="[default: stdin]")] = None,
    output_file: Annotated[Path | None, Option("--output", "-o", help="[default: stdout]")] = None,
    control: Annotated[
        list[str] | None, Option(help="As in NbChars=0.8. [default: the values that the run chose]")
    ] = None,
    paragraphs: Annotated[
        bool, Option("--paragraphs", help="The input is prose, not a sentence on each line.")
    ] = False,
    overwrite: Overwrite = False,
    diff: Annotated[bool, Option("--diff", help="Show what changed.")] = False,
    evaluation: EvaluationName = None,
    encoding: Encoding = "utf-8",
    runs_dir: RunsDir = None,
    offline: Offline = False,
    allow_plugins: AllowPlugins = False,
) -> None:
    """Rewrite text with a trained model, line for line."""
    from harness.api.running import load
    from harness.files import refuse_to_overwrite, write_lines
    from harness.text.lines import read_input
    from harness.text.prose import unwrap

    if output_file and output_file.suffix.lower() == ".gz":
        raise UserError("rewrite writes plain text. Leave out -o, and pipe it through gzip.")
    if not overwrite:
        refuse_to_overwrite(output_file, [input_file or "/dev/stdin"])
    controls = _parse_controls(control or [])
    model = load(
        run, evaluation=evaluation, runs_dir=runs_dir, offline=offline, allow_plugins=allow_plugins
    )
    lines = read_input(input_file, encoding)
    lines = unwrap(lines) if paragraphs else lines
    # A copy that is never read would hold the whole input.
    lines, originals = tee(lines) if diff else (lines, iter(()))
    outputs = model.stream(lines, controls, paragraphs=paragraphs)
    if diff:
        outputs = _showing_changes(originals, outputs)
    if output_file:
        write_lines(output_file, outputs)
        return
    for line in outputs:
        if not diff:
            print(line)


def _showing_changes(sources: Iterable[str], outputs: Iterable[str]) -> Iterator[str]:
    """In colour on a terminal, and elsewhere with the marks of `git diff --word-diff`."""
    from rich.console import Console
    from rich.text import Text

    from harness.text.edits import differences

    console = Console(soft_wrap=True)
    for output, source in zip(outputs, sources, strict=True):
        shown = Text()
        for mark, stretch in differences(source, output):
            words = stretch.rstrip()
            space = stretch[len(words) :]
            if console.color_system and not console.no_color:
                shown.append(words, _STYLES[mark]).append(" " if mark == "-" else space)
            else:
                shown.append(_MARKS[mark] % words + space)
        console.print(shown)
        yield output


def _parse_controls(arguments: list[str]) -> dict[str, str]:
    controls = {}
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if not equals:
            raise UserError(f"--control takes a name and a value, as in NbChars=0.8, not '{name}'.")
        controls[name] = value
    return controls
