"""A paragraph with its markup, and how a rewrite of its plain text is carried into it."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from harness.documents.edits import Edit, find_edits, words
from harness.documents.passages import Passage, cut
from harness.documents.pieces import FLAGS, NOT_PROSE, PLACEHOLDER, Piece, protect

# A block of fewer words, in which no sentence ends, is a label and not prose.
FEWEST_WORDS = 4

_SENTENCE_END = re.compile(r"[.!?…。！？؟।](?![a-z\d])")


class Span(NamedTuple):
    """A slice of a block's text that has no markup inside, and so can be edited freely."""

    start: int
    end: int
    depth: int
    pieces: range

    @property
    def is_empty(self) -> bool:
        return self.start == self.end


# The edits of one passage, each with the span that it lies in.
Placed = list[tuple[Edit, Span]]


class Block:
    """A paragraph, a table cell, or the markup between two of them. Each format subclasses it."""

    protected = re.compile(NOT_PROSE, FLAGS)

    def __init__(self, pieces: Sequence[Piece], number: int) -> None:
        """`number` is that of the block's first line."""
        self.pieces = list(protect(pieces, self.protected))
        self.text = "".join(piece.text for piece in self.pieces)
        self._starts = [0, *accumulate(len(piece.text) for piece in self.pieces)]
        self._lines = list(accumulate((p.raw.count("\n") for p in self.pieces), initial=number))
        self._spans = list(self._find_spans())

    @property
    def has_sentences(self) -> bool:
        return bool(_SENTENCE_END.search(PLACEHOLDER.sub("", self.text)))

    def passages(self, language: str, may_fuse: bool) -> list[Passage]:
        """Gives the inputs for the model. Sentences with markup between them are not fused."""
        if len(words(PLACEHOLDER.sub("", self.text))) < FEWEST_WORDS and not self.has_sentences:
            return []
        found = cut(self.text, language, lambda a, b: may_fuse and bool(self._around(a - 1, b + 1)))
        return [own for own in found if any(map(str.isalpha, PLACEHOLDER.sub("", own.source)))]

    def place(self, passage: Passage) -> dict[str, int]:
        """Says where in the document a passage starts."""
        return {"line": self._lines[bisect_right(self._starts, passage.start) - 1]}

    def revise(self, outputs: Sequence[tuple[Passage, str]]) -> tuple[list[Piece], set[int]]:
        """Gives the edited pieces, and the positions of the outputs that had to be left out."""
        placed = {n: self._place(*output) for n, output in enumerate(outputs)}
        possible = {n: edits for n, edits in placed.items() if edits}
        accepted = self._accept({}, possible) if possible else {}
        refused = {n for n, edits in placed.items() if edits != [] and n not in accepted}
        return self._apply(accepted), refused

    def escape(self, text: str) -> str:
        """Writes a model's text in the format's own syntax."""
        return text

    def is_intact(self, pieces: Sequence[Piece]) -> bool:
        """Says whether the edited pieces would be read with the same markup as before."""
        return True

    def _find_spans(self) -> Iterator[Span]:
        for is_fixed, group in groupby(range(len(self.pieces)), lambda n: self.pieces[n].is_fixed):
            if not is_fixed:
                numbers = list(group)
                first, stop = numbers[0], numbers[-1] + 1
                depth = self.pieces[first].depth
                yield Span(self._starts[first], self._starts[stop], depth, range(first, stop))

    def _around(self, start: int, end: int) -> list[Span]:
        """Gives the spans that contain a slice. With the ends swapped, those that touch it."""
        first = bisect_left(self._spans, end, key=lambda span: span.end)
        return self._spans[first : bisect_right(self._spans, start, key=lambda span: span.start)]

    def _not_prose(self, text: str) -> list[str]:
        return [match[0] for own in (self.protected, PLACEHOLDER) for match in own.finditer(text)]

    def _place(self, passage: Passage, output: str) -> Placed | None:
        """Finds a span for each edit, or gives None if the markup's place would be a guess."""
        if self._not_prose(output) != self._not_prose(passage.source):
            return None
        own = self._around(passage.end - 1, passage.start + 1)
        outer = min((span.depth for span in own if not span.is_empty), default=0)
        placed: Placed = []
        for forms in find_edits(passage, output):
            fits = [(edit, span) for edit in forms for span in self._around(edit.start, edit.end)]
            if not fits:
                return None
            # New words beside a link stay outside it, unless the whole passage is inside.
            placed.append(min(fits, key=lambda fit: (abs(fit[1].depth - outer), fit[1].is_empty)))
        added = {word for edit, _ in placed for word in words(edit.text)}
        for edit, span in placed:
            old, new = words(self.text[edit.start : edit.end]), words(edit.text)
            has_moved = span.depth > outer and added & (set(old) - set(new))
            # A link or an emphasis that loses all its words must get one new word for each.
            is_emptied = len(own) > 1 and old == words(self.text[span.start : span.end])
            if has_moved or (span.depth and is_emptied and not 0 < len(old) == len(new)):
                return None
        return placed

    def _accept(self, accepted: dict[int, Placed], tried: dict[int, Placed]) -> dict[int, Placed]:
        """Adds those of `tried` that leave the block intact. Bisection finds the others."""
        if self.is_intact(self._apply(accepted | tried)):
            return accepted | tried
        if (half := len(tried) // 2) == 0:
            return accepted
        items = list(tried.items())
        return self._accept(self._accept(accepted, dict(items[:half])), dict(items[half:]))

    def _apply(self, accepted: dict[int, Placed]) -> list[Piece]:
        by_piece: dict[int, list[Edit]] = defaultdict(list)
        for edit, span in (pair for placed in accepted.values() for pair in placed):
            within = (span.pieces.start + 1, span.pieces.stop)
            first = bisect_right(self._starts, edit.start, *within) - 1
            last = max(first, bisect_left(self._starts, edit.end, *within) - 1)
            for n in range(first, last + 1):
                at, text = self._starts[n], edit.text if n == last else ""
                by_piece[n].append(Edit(max(edit.start - at, 0), edit.end - at, text))
        return [part for n, p in enumerate(self.pieces) for part in self._edit(p, by_piece[n])]

    def _edit(self, piece: Piece, edits: Sequence[Edit]) -> Iterator[Piece]:
        at = 0
        for start, end, text in edits:
            added = piece._replace(text=text, raw=self.escape(text), change="+")
            parts = (piece.part(at, start), piece.part(start, end)._replace(change="-"), added)
            yield from (part for part in parts if part.text)
            at = end
        if (rest := piece.part(at)).raw or not edits:
            yield rest
