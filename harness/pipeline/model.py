"""A trained model as one object: ordinary text in, ordinary text out."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from harness.config.schema import Evaluation, Experiment
from harness.engines.protocol import Candidate, Engine, Folders
from harness.files import read_json
from harness.pipeline.data_stages import CHAIN_FILE
from harness.text.chain import Annotated, Memo, MentionFinder, TextChain
from harness.text.lines import checked_lines
from harness.text.tokens import is_placeholder

log = logging.getLogger(__name__)

LINES_AT_ONCE = 1024

# What can happen to a line, and how a user is told.
INCIDENTS = {
    "too_long": "given back unchanged, being longer than data.filters.max_subwords",
    "unfamiliar": "given back unchanged, needing a placeholder that training never had",
    "invented_placeholder": "given back unchanged, as the model invented a name or number",
    "empty": "answered with nothing by the model",
    "cut_short": "cut short at decode.max_length",
}


class Rewritten(NamedTuple):
    text: str
    incident: str | None = None


class Rewriter:
    """The text chain around a decoder, for lines whose mentions are known."""

    def __init__(
        self, experiment: Experiment, engine: Engine, folders: Folders, evaluation: Evaluation
    ) -> None:
        self.chain = TextChain(engine.load_segmenter(folders.prepared))
        self._decoder = engine.load(folders, evaluation.checkpoint, evaluation.decode)
        self._placeholders = set(read_json(folders.prepared / CHAIN_FILE)["placeholders"])
        self._max_subwords = experiment.data.filters.max_subwords

    def __call__(self, lines: Sequence[Annotated]) -> list[Rewritten]:
        results, wanted = [], {}
        for position, line in enumerate(lines):
            pieces, memo = self.chain.encode(*line)
            results.append(Rewritten(line.text, self._obstacle(pieces)))
            # A blank never reaches the model, which would invent a sentence for it.
            if pieces and not results[position].incident:
                wanted[position] = pieces, memo
        found = self._decoder([pieces for pieces, _ in wanted.values()])
        for (position, (_, memo)), candidates in zip(wanted.items(), found, strict=True):
            results[position] = self._choose(candidates, memo, lines[position].text)
        return results

    def _obstacle(self, pieces: Sequence[str]) -> str | None:
        if len(pieces) > self._max_subwords:
            return "too_long"
        needed = {piece for piece in pieces if is_placeholder(piece)}
        return None if needed <= self._placeholders else "unfamiliar"

    def _choose(self, candidates: Sequence[Candidate], memo: Memo, line: str) -> Rewritten:
        for candidate in candidates:
            text = self.chain.decode(candidate.pieces, memo)
            if text == "":
                return Rewritten(text, "empty")
            if text is not None:
                return Rewritten(text, "cut_short" if candidate.cut_short else None)
        return Rewritten(line, "invented_placeholder")


class Model:
    """What `harness.load` gives."""

    def __init__(self, find_mentions: MentionFinder, rewriter: Rewriter) -> None:
        self._find_mentions = find_mentions
        self._rewriter = rewriter

    def rewrite(self, lines: Iterable[str]) -> list[str]:
        """One output for each line. A line that the model cannot rewrite comes back unchanged."""
        return list(self.stream(lines))

    def stream(self, lines: Iterable[str]) -> Iterator[str]:
        """The same as `rewrite`, in constant memory."""
        incidents: Counter[str | None] = Counter()
        checked = checked_lines(lines, "The input")
        while batch := list(islice(checked, LINES_AT_ONCE)):
            annotated = list(map(Annotated, batch, self._find_mentions(batch)))
            for line, (text, incident) in zip(batch, self._rewriter(annotated), strict=True):
                incidents[incident] += 1
                yield text or line
        report_incidents(incidents)


def report_incidents(incidents: Counter[str | None]) -> None:
    for incident, explanation in INCIDENTS.items():
        if count := incidents[incident]:
            log.warning("%d of %d lines: %s.", count, incidents.total(), explanation)
