"""Writes the results of `harness rewrite` as text, a diff, a list of candidates or JSON."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.documents.files import Document, format_of
from harness.documents.pieces import Piece, raw_text
from harness.formats.lines import in_memory
from harness.rewriting.results import RewrittenBlock, RewrittenLine
from harness.support.errors import UserError
from harness.support.files import atomic, json_line
from harness.text.edits import differences

_STYLES = {"=": "", "-": "red strike", "+": "bold green"}
_MARKS = {"=": "%s", "-": "[-%s-]", "+": "{+%s+}"}


class Output(NamedTuple):
    """What the user's flags ask for. Without a `path`, the results go to standard output."""

    path: Path | None
    form: Literal["text", "jsonl", "json"]
    diff: bool
    n_best: int | None

    def check(self, kind: str | None) -> None:
        """Refuses flags that conflict. `kind` is the format of the input, if it is a document."""
        is_text, output_kind = self.form == "text", format_of(self.path)
        if self.path and self.path.suffix.lower() == ".gz":
            raise UserError("rewrite does not compress. Leave out -o, and pipe it through gzip.")
        if self.diff and (self.n_best or not is_text):
            raise UserError("--diff marks the text. Leave out --n-best, --format and --json.")
        if kind and self.n_best and is_text:
            raise UserError("A document has room for one candidate. Add --format jsonl for more.")
        if kind and output_kind and self.form == "json":
            raise UserError(f"--json would fill {self.path} with JSON. Use --format jsonl instead.")
        if kind == "word" and is_text and not output_kind:
            raise UserError("A Word file cannot be printed. Name one, as in -o rewritten.docx.")
        if output_kind and output_kind != (kind or "markdown"):
            raise UserError("rewrite does not convert documents. Give -o the suffix of the input.")

    def write_lines(self, lines: Iterable[RewrittenLine]) -> None:
        if self.form != "text":
            self._write_records(map(_as_record, lines))
        elif self.n_best:
            self._write(_encoded(_n_best_rows(lines, self.n_best)))
        else:
            self._write(_encoded(self._shown(line.source, line.output, "\n") for line in lines))

    def write_document(self, document: Document, blocks: Iterable[RewrittenBlock]) -> None:
        """Writes the document or its records, or both if the path has a document's suffix."""
        if self.form == "text" or format_of(self.path):
            self._write(document.content(map(self._revised, blocks)))
        else:
            self._write_records(record for block in blocks for record in _block_records(block))

    def _revised(self, block: RewrittenBlock) -> list[Piece]:
        """Gives a block's new pieces, after printing its changes or its records if asked to."""
        self._shown(raw_text(block.original), raw_text(block.revised), end="")
        if self.form != "text":
            self._replace(path=None)._write_records(_block_records(block))
        return block.revised

    def _shown(self, source: str, output: str, end: str) -> str:
        if self.diff:
            _print_changes(source, output, end)
        return output

    def _write_records(self, records: Iterable[dict[str, Any]]) -> None:
        if self.form == "json":
            records = [{"lines": in_memory(records, "With --json, the output")}]
        self._write(_encoded(map(json_line, records)))

    def _write(self, content: Iterable[bytes]) -> None:
        """Writes the whole file or nothing, or else prints each part as soon as it is ready."""
        if self.path:
            with atomic(self.path) as draft, draft.open("wb") as file:
                file.writelines(content)
            return
        for part in content:
            if not self.diff:
                sys.stdout.buffer.write(part)
                sys.stdout.buffer.flush()


def _encoded(lines: Iterable[str]) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in lines)


def _block_records(block: RewrittenBlock) -> list[dict[str, Any]]:
    return [_as_record(line) | place for line, place in block.passages]


def _as_record(line: RewrittenLine) -> dict[str, Any]:
    return line._asdict() | {"candidates": [candidate._asdict() for candidate in line.candidates]}


def _n_best_rows(lines: Iterable[RewrittenLine], n_best: int) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        for text, score, _ in line.candidates[:n_best]:
            yield "\t".join([str(number), "" if score is None else f"{score:.4f}", text])


def _print_changes(source: str, output: str, end: str) -> None:
    """Prints in colour on a terminal, and elsewhere with the marks of `git diff --word-diff`."""
    from rich.console import Console
    from rich.text import Text

    console, shown = Console(soft_wrap=True), Text()
    for mark, stretch in differences(source, output):
        words = stretch.rstrip()
        space = stretch[len(words) :]
        if console.color_system and not console.no_color:
            shown.append(words, _STYLES[mark]).append(" " if mark == "-" else space)
        else:
            shown.append(_MARKS[mark] % words + space)
    console.print(shown, end=end)
