"""The object that `harness.load` gives: ordinary text in, ordinary text out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TypeVar

from harness.config.schema import Evaluation
from harness.controls.grader import LEVELS
from harness.controls.tokens import Values
from harness.corpora.examples import checked_level
from harness.documents.blocks import Block
from harness.documents.pieces import raw_text
from harness.formats.lines import checked_lines
from harness.rewriting.building import build_rewriter
from harness.rewriting.paragraphs import fuses_sentences, with_neighbours
from harness.rewriting.results import MARKUP, RewrittenBlock, RewrittenLine, RewrittenText
from harness.rewriting.tally import Tally
from harness.support.errors import UserError
from harness.systems.generation import Request
from harness.systems.system import LINES_AT_ONCE, System

TEXTS_AT_ONCE = 512

Asked = Mapping[str, float | str] | None
Item = TypeVar("Item")


class Model:
    """Its methods take `controls`, and as `level` the CEFR level to write for, such as "B1"."""

    def __init__(self, system: System, evaluation: Evaluation, controls: Values) -> None:
        self._system = system
        self._rewriter = build_rewriter(system, evaluation.checkpoint, evaluation.decode)
        self._vocabulary = system.control_vocabulary()
        # The value of each control that `rewrite` uses unless it is given another.
        self.controls = self._vocabulary.resolve(controls, {})
        # What it can be asked for.
        self.levels = LEVELS if system.takes_levels else ()
        self.strengths = tuple(system.experiment.controls.strengths)

    def rewrite(
        self,
        lines: Iterable[str],
        controls: Asked = None,
        *,
        level: str | None = None,
        paragraphs: bool = False,
    ) -> list[str]:
        """Gives one output for each line. A line that cannot be rewritten comes back unchanged.

        With `paragraphs`, each line is a text in Markdown, whose prose is rewritten a sentence or
        two at a time.
        """
        return list(self.stream(lines, controls, level=level, paragraphs=paragraphs))

    def stream(
        self,
        lines: Iterable[str],
        controls: Asked = None,
        *,
        level: str | None = None,
        paragraphs: bool = False,
    ) -> Iterator[str]:
        """The same as `rewrite`, but it yields the outputs, and so needs constant memory."""
        if paragraphs:
            return self._stream_texts(checked_lines(lines, "The input"), self._ask(controls, level))
        return (rewritten.output for rewritten in self.candidates(lines, controls, level=level))

    def candidates(
        self, lines: Iterable[str], controls: Asked = None, *, level: str | None = None
    ) -> Iterator[RewrittenLine]:
        """Yields each line's output with its incident, and `decode.n_best` scored candidates."""
        batches = _batched(checked_lines(lines, "The input"), LINES_AT_ONCE)
        return self.rewrite_batches(batches, controls, level)

    def results(
        self,
        texts: Sequence[str],
        controls: Asked = None,
        *,
        level: str | None = None,
        paragraphs: bool = False,
    ) -> list[RewrittenText]:
        """Rewrites and logs nothing, for a caller that shows the incidents itself."""
        asked = self._ask(controls, level)
        if paragraphs:
            found = self._rewrite_texts(texts, asked, tally=None)
        else:
            lines = self._rewrite([asked._replace(source=text) for text in texts])
            found = [RewrittenText(line.source, line.output, [line]) for line in lines]
        self._rewriter.loaded.finish()
        return found

    def rewrite_batches(
        self, batches: Iterable[Sequence[str]], controls: Asked = None, level: str | None = None
    ) -> Iterator[RewrittenLine]:
        """Yields the results for one batch of lines before it reads the next."""
        return self._stream_lines(batches, self._ask(controls, level))

    def rewrite_document(
        self, batches: Iterable[Sequence[Block]], controls: Asked = None, level: str | None = None
    ) -> Iterator[RewrittenBlock]:
        """Yields the results for one batch of a document's blocks before it reads the next."""
        asked = self._ask(controls, level)
        tally = self._tally("sentences", asked)
        for blocks in batches:
            yield from self._rewrite_blocks(blocks, asked, tally)
        self._finish(tally)

    def strength(self, name: str) -> Values:
        """Gives the control values of a named strength, such as "bold", to pass as `controls`."""
        try:
            return dict(self._ask(self._system.experiment.controls.strength(name), None).controls)
        except ValueError as error:
            raise UserError(f"Strength: {error}") from None

    def _ask(self, controls: Asked, level: str | None) -> Request:
        """Gives a request that lacks only its text."""
        if not isinstance(controls, Mapping | None):
            raise UserError('Give the controls as a mapping, as in {"NbChars": 0.8}.')
        values = self._vocabulary.resolve(controls or {}, self.controls)
        if level is None:
            return Request("", values)
        if not self.levels:
            raise UserError(
                "This model cannot be asked for a level: it has neither the control CEFRgrade nor "
                "a prompt with {level}. prompted_simplification can."
            )
        level = checked_level(str(level), "Level")
        grade = self._vocabulary.target_grades([level]).get(level, {})
        return Request("", values | grade, level=level)

    def _rewrite(self, requests: Iterable[Request]) -> Iterator[RewrittenLine]:
        for batch in _batched(iter(requests), LINES_AT_ONCE):
            for request, found in zip(batch, self._rewriter(batch), strict=True):
                output, candidates = found.text or request.source, list(found.candidates)
                line = RewrittenLine(request.source, output, None, candidates)
                # The guard stops a copy too, but then it was the model that kept the line.
                is_kept = found.incident == "guarded" and {c.text for c in candidates} == {output}
                is_refused = found.incident and not is_kept
                yield line.refused(str(found.incident), found.fault) if is_refused else line

    def _rewrite_blocks(
        self, blocks: Sequence[Block], asked: Request, tally: Tally | None
    ) -> Iterator[RewrittenBlock]:
        language, may_fuse = self._system.language, fuses_sentences(self._system)
        passages = [block.passages(language, may_fuse) for block in blocks]
        requests = ([asked._replace(source=passage.source) for passage in own] for own in passages)
        lines = self._rewrite(chain.from_iterable(map(with_neighbours, requests)))
        for block, own in zip(blocks, passages, strict=True):
            results = [(passage, next(lines)) for passage in own]
            revised, refused = block.revise([(passage, line.output) for passage, line in results])
            placed = []
            for number, (passage, found) in enumerate(results):
                line = found.refused(MARKUP) if number in refused else found
                if tally:
                    tally.add(line, passage.sentences)
                placed.append((line, block.place(passage)))
            yield RewrittenBlock(block.pieces, revised, placed)

    def _rewrite_texts(
        self, texts: Sequence[str], asked: Request, tally: Tally | None
    ) -> list[RewrittenText]:
        from harness.documents.markdown import read_markdown

        documents = [list(chain(*read_markdown([text], "the input"))) for text in texts]
        blocks, found = self._rewrite_blocks(list(chain(*documents)), asked, tally), []
        for text, document in zip(texts, documents, strict=True):
            own = list(islice(blocks, len(document)))
            output = "".join(raw_text(block.revised) for block in own)
            found.append(RewrittenText(text, output, [u for b in own for u, _ in b.passages]))
        return found

    def _stream_lines(
        self, batches: Iterable[Sequence[str]], asked: Request
    ) -> Iterator[RewrittenLine]:
        tally = self._tally("lines", asked)
        for batch in batches:
            for line in self._rewrite(asked._replace(source=text) for text in batch):
                tally.add(line)
                yield line
        self._finish(tally)

    def _stream_texts(self, texts: Iterator[str], asked: Request) -> Iterator[str]:
        tally = self._tally("sentences", asked)
        for batch in _batched(texts, TEXTS_AT_ONCE):
            yield from (text.output for text in self._rewrite_texts(batch, asked, tally))
        self._finish(tally)

    def _tally(self, unit: str, asked: Request) -> Tally:
        return Tally(unit, self._rewriter.revise.levels, asked.level)

    def _finish(self, tally: Tally) -> None:
        self._rewriter.loaded.finish()
        tally.report()


def _batched(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    return iter(lambda: list(islice(items, size)), [])
