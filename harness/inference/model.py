"""The object that `harness.load` gives: ordinary text in, ordinary text out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, tee

from harness.config.schema import Evaluation
from harness.controls.tokens import Values
from harness.engines.generation import Request
from harness.errors import UserError
from harness.inference.rewriter import LINES_AT_ONCE, report_incidents
from harness.inference.system import System
from harness.text import prose
from harness.text.lines import checked_lines

Asked = Mapping[str, float | str] | None


class Model:
    def __init__(self, system: System, evaluation: Evaluation, controls: Values) -> None:
        self._system = system
        self._rewriter = system.rewriter(evaluation.checkpoint, evaluation.decode)
        self._vocabulary = system.control_vocabulary()
        # The value of each control that `rewrite` uses unless it is given another.
        self.controls = controls

    def rewrite(
        self, lines: Iterable[str], controls: Asked = None, *, paragraphs: bool = False
    ) -> list[str]:
        """Gives one output for each line. A line that cannot be rewritten comes back unchanged.

        With `paragraphs`, each line is prose, which is rewritten a sentence or two at a time.
        """
        return list(self.stream(lines, controls, paragraphs=paragraphs))

    def stream(
        self, lines: Iterable[str], controls: Asked = None, *, paragraphs: bool = False
    ) -> Iterator[str]:
        """The same as `rewrite`, but it yields the outputs, and so needs constant memory."""
        if not isinstance(controls, Mapping | None):
            raise UserError('Give the controls as a mapping, as in {"NbChars": 0.8}.')
        values = self._vocabulary.resolve(controls or {}, self.controls)
        stream = self._stream_paragraphs if paragraphs else self._stream
        return stream(checked_lines(lines, "The input"), values)

    def _stream(self, lines: Iterator[str], values: Values) -> Iterator[str]:
        incidents: Counter[str | None] = Counter()
        while batch := list(islice(lines, LINES_AT_ONCE)):
            rewrites = self._rewriter([Request(line, values) for line in batch])
            for line, rewrite in zip(batch, rewrites, strict=True):
                incidents[rewrite.incident] += 1
                yield rewrite.text or line
        report_incidents(incidents, incidents.total())

    def _stream_paragraphs(self, lines: Iterator[str], values: Values) -> Iterator[str]:
        language, may_fuse = self._system.language, self._system.experiment.direction == "embellish"
        cut, ahead = tee(prose.cut(line, language, may_fuse) for line in lines)
        outputs = self._stream((text for paragraph in ahead for text in paragraph.passages), values)
        for paragraph in cut:
            yield paragraph.with_passages(islice(outputs, len(paragraph.passages)))
        next(outputs, None)  # Reaching its end makes it report the incidents.
