"""A trained model as one object: ordinary text in, ordinary text out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, tee

from harness.controls.tokens import Values
from harness.errors import UserError
from harness.pipeline.rewriter import LINES_AT_ONCE, Rewriter, report_incidents
from harness.text import prose
from harness.text.chain import Annotated, MentionFinder
from harness.text.lines import checked_lines

Asked = Mapping[str, float | str] | None


class Model:
    """What `harness.load` gives."""

    def __init__(self, find_mentions: MentionFinder, rewriter: Rewriter, controls: Values) -> None:
        self._find_mentions = find_mentions
        self._rewriter = rewriter
        # The value of each control that `rewrite` takes unless it is given another.
        self.controls = controls

    def rewrite(
        self, lines: Iterable[str], controls: Asked = None, *, paragraphs: bool = False
    ) -> list[str]:
        """One output for each line. A line that the model cannot rewrite comes back unchanged.

        With `paragraphs`, each line is prose, which is rewritten a sentence or two at a time.
        """
        return list(self.stream(lines, controls, paragraphs=paragraphs))

    def stream(
        self, lines: Iterable[str], controls: Asked = None, *, paragraphs: bool = False
    ) -> Iterator[str]:
        """The same as `rewrite`, in constant memory."""
        if not isinstance(controls, Mapping | None):
            raise UserError('Give the controls as a mapping, as in {"NbChars": 0.8}.')
        values = self._rewriter.repertoire.grant(controls or {}, self.controls)
        stream = self._stream_paragraphs if paragraphs else self._stream
        return stream(checked_lines(lines, "The input"), values)

    def _stream(self, lines: Iterator[str], values: Values) -> Iterator[str]:
        incidents: Counter[str | None] = Counter()
        while batch := list(islice(lines, LINES_AT_ONCE)):
            annotated = map(Annotated, batch, self._find_mentions(batch))
            results = self._rewriter([(line, values) for line in annotated])
            for line, result in zip(batch, results, strict=True):
                incidents[result.incident] += 1
                yield result.text or line
        report_incidents(incidents)

    def _stream_paragraphs(self, lines: Iterator[str], values: Values) -> Iterator[str]:
        may_fuse = self._rewriter.direction == "embellish"
        cut, ahead = tee(prose.cut(line, may_fuse) for line in lines)
        outputs = self._stream((text for paragraph in ahead for text in paragraph.passages), values)
        for paragraph in cut:
            yield paragraph.with_passages(islice(outputs, len(paragraph.passages)))
        next(outputs, None)  # At its end it reports the incidents.
