"""A table for a terminal, Markdown, LaTeX or a spreadsheet. Its text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_LATEX = str.maketrans(
    {mark: rf"\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        # After the \\ that ends a row, these two would be read as its arguments.
        "[": "{[}",
        "*": "{*}",
    }
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    # The first so many columns are set to the left, and the rest, being numbers, to the right.
    text_columns: int = 1


def as_text(grid: Grid) -> str:
    """Never wrapped or cut to fit the terminal, since a cut number reads as another."""
    widths = [max(map(len, column)) for column in zip(grid.header, *grid.rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = (
            cell.ljust(width) if column < grid.text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return "  ".join(padded).rstrip()

    rule = ["─" * width for width in widths]
    return "\n".join([*map(line, [grid.header, rule, *grid.rows]), *grid.notes])


def escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def as_markdown(grid: Grid) -> str:
    rule = ["---" if column < grid.text_columns else "---:" for column in range(len(grid.header))]
    rows = [list(map(escape_markdown, row)) for row in (grid.header, rule, *grid.rows)]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    return "\n\n".join([table, *map(escape_markdown, grid.notes)])


def as_latex(grid: Grid) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(" ".join(cell.split()).translate(_LATEX) for cell in cells) + r" \\"

    alignment = "l" * grid.text_columns + "r" * (len(grid.header) - grid.text_columns)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            *(f"% {' '.join(note.split())}" for note in grid.notes),
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line(grid.header),
            r"\midrule",
            *map(line, grid.rows),
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA_STARTS) else c for c in row]
        for row in rows
    )
    return buffer.getvalue().removesuffix("\n")
