"""Formatting a table as plain text, Markdown, LaTeX or CSV, with its cells escaped for each."""

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

# A line of a footnote is no longer than this, or it would stretch a narrow table.
FOOTNOTE_CHARACTERS = 80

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
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "†": r"$^{\dagger}$",
        "‡": r"$^{\ddagger}$",
        "…": r"\ldots{}",
        "–": "--",
        # After the \\ that ends a row, these two would be read as its arguments.
        "[": "{[}",
        "*": "{*}",
    }
)
_MINUS = re.compile(r"-(?=\d)")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Cell(NamedTuple):
    """A table cell with formatting. Plain text output ignores `bold`."""

    text: str
    bold: bool = False
    # A footnote's sign, such as * or †.
    mark: str = ""
    # This is printed after the text in small type, for example a confidence interval.
    detail: str = ""


class Grid(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    # In LaTeX the notes are comments, and the footnotes are printed.
    notes: Sequence[str] = ()
    # This many columns are aligned to the left, and the rest, being numbers, to the right.
    text_columns: int = 1
    footnotes: Sequence[str] = ()
    # A row above the header: each title, with the number of columns that it spans.
    groups: Sequence[tuple[str, int]] = ()
    # The index of the row above which LaTeX draws a horizontal rule.
    rule_before: int | None = None

    @property
    def flat_header(self) -> list[str]:
        """Prefixes each column's name with its group's title, where no cell can span columns."""
        titles = [title for title, span in self.groups for _ in range(span)]
        return [" ".join(filter(None, pair)) for pair in zip_longest(titles, self.header)]

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(c) if isinstance(c, str) else c for c in row] for row in self.rows]


def as_text(grid: Grid) -> str:
    """Aligns the columns. Lines are never wrapped or truncated, which would misstate a number."""
    header, rows = grid.flat_header, grid.cells
    mark_widths = [max((len(row[n].mark) for row in rows), default=0) for n in range(len(header))]
    texts = [
        [
            f"{cell.text}{cell.mark.ljust(width)} {cell.detail}".removesuffix(" ")
            for cell, width in zip(row, mark_widths, strict=True)
        ]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(header, *texts, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = (
            cell.ljust(width) if column < grid.text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return "  ".join(padded).rstrip()

    rule = ["─" * width for width in widths]
    return "\n".join([*map(line, [header, rule, *texts]), *grid.footnotes, *grid.notes])


def escape_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def as_markdown(grid: Grid) -> str:
    def render(cell: Cell) -> str:
        text, mark, detail = map(escape_markdown, (cell.text, cell.mark, cell.detail))
        return f"{f'**{text}**' if cell.bold else text}{mark} {detail}".rstrip()

    header = list(map(escape_markdown, grid.flat_header))
    rule = ["---" if column < grid.text_columns else "---:" for column in range(len(header))]
    rows = [header, rule, *(list(map(render, row)) for row in grid.cells)]
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    notes = filter(None, [*grid.footnotes, *grid.notes])
    return "\n\n".join([table, *map(escape_markdown, notes)])


def as_latex(grid: Grid) -> str:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    width = len(grid.header)
    rows = [
        line(_latex_cell(cell, column >= grid.text_columns) for column, cell in enumerate(row))
        for row in grid.cells
    ]
    if grid.rule_before and grid.rule_before < len(rows):
        rows.insert(grid.rule_before, r"\midrule")
    footnotes = [
        line([rf"\multicolumn{{{width}}}{{l}}{{\footnotesize {_escape_latex(part)}}}"])
        for footnote in grid.footnotes
        for part in textwrap.wrap(footnote, FOOTNOTE_CHARACTERS)
    ]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}.",
            *(f"% {' '.join(note.split())}" for note in grid.notes if note),
            rf"\begin{{tabular}}{{{'l' * grid.text_columns}{'r' * (width - grid.text_columns)}}}",
            r"\toprule",
            *_latex_groups(grid.groups),
            line(map(_escape_latex, grid.header)),
            r"\midrule",
            *rows,
            r"\bottomrule",
            *footnotes,
            r"\end{tabular}",
        ]
    )


def _escape_latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _latex_cell(cell: Cell, is_number: bool) -> str:
    text, detail = _escape_latex(cell.text), _escape_latex(cell.detail)
    if is_number:
        text, detail = (_MINUS.sub("$-$", part) for part in (text, detail))
    if cell.bold:
        text = rf"\textbf{{{text}}}"
    if cell.mark:
        mark = "$^{" + cell.mark.replace("†", r"\dagger").replace("‡", r"\ddagger") + "}$"
        # \rlap gives the mark no width, so the digits of a column stay aligned.
        text += rf"\rlap{{{mark}}}" if is_number and not detail else mark
    return rf"{text} {{\scriptsize {detail}}}" if detail else text


def _latex_groups(groups: Sequence[tuple[str, int]]) -> list[str]:
    titles, rules, last = [], [], 0
    for title, span in groups:
        if span:
            titles.append(rf"\multicolumn{{{span}}}{{c}}{{{_escape_latex(title)}}}")
            rules += [rf"\cmidrule(lr){{{last + 1}-{last + span}}}"] if title else []
            last += span
    return [" & ".join(titles) + r" \\", " ".join(rules)] if groups else []


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Gives CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(_FORMULA_STARTS) else c for c in row]
        for row in rows
    )
    return buffer.getvalue().removesuffix("\n")
