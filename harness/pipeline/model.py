"""A trained model as one object: ordinary text in, ordinary text out."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from harness.config.schema import Decoding, Experiment
from harness.controls.meter import meter_for
from harness.controls.obedience import disobedience
from harness.controls.tokens import Repertoire, Values, as_tokens
from harness.engines.protocol import CHAIN_FILE, TRAINING_FILE, Candidate, Engine, Folders
from harness.errors import UserError, suggest
from harness.files import read_json
from harness.text.chain import Annotated, Memo, MentionFinder, TextChain
from harness.text.lines import checked_lines
from harness.text.tokens import is_placeholder

log = logging.getLogger(__name__)

LINES_AT_ONCE = 4096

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


def read_repertoire(experiment: Experiment, folders: Folders) -> Repertoire:
    buckets = read_json(folders.prepared / CHAIN_FILE).get("buckets", {})
    return Repertoire(experiment.controls, buckets)


class Rewriter:
    """The text chain around a decoder, for lines whose mentions are known."""

    def __init__(
        self,
        experiment: Experiment,
        language: str,
        engine: Engine,
        folders: Folders,
        checkpoint: str,
        decoding: Decoding,
    ) -> None:
        kept = read_json(folders.trained / TRAINING_FILE)["checkpoints"]
        if checkpoint not in kept:
            raise UserError(
                f"Training ended before the checkpoint {checkpoint}. {suggest('', kept)}"
            )
        segmenter = engine.load_segmenter(folders.prepared)
        self.chain = TextChain(segmenter, controls_as_text=experiment.controls.form == "text")
        self.repertoire = read_repertoire(experiment, folders)
        self.decoder = engine.load(folders, checkpoint, decoding)
        self._placeholders = set(read_json(folders.prepared / CHAIN_FILE)["placeholders"])
        self._controls = experiment.controls
        self._meter = meter_for(experiment, language) if decoding.choose == "obedient" else None
        self._max_subwords = experiment.data.filters.max_subwords

    def __call__(self, requests: Sequence[tuple[Annotated, Values]]) -> list[Rewritten]:
        results, wanted = [], {}
        for position, (line, values) in enumerate(requests):
            pieces, memo = self.chain.encode(line.text, line.mentions, as_tokens(values))
            results.append(Rewritten(line.text, self._obstacle(pieces)))
            # A blank never reaches the model, which would invent a sentence for it.
            if pieces and not results[position].incident:
                wanted[position] = tuple(pieces), memo
        distinct = list(dict.fromkeys(pieces for pieces, _ in wanted.values()))
        found = dict(zip(distinct, self.decoder(distinct), strict=True))
        for position, (key, memo) in wanted.items():
            results[position] = self._choose(found[key], memo, *requests[position])
        if self._meter:
            self._meter.forget()
        return results

    def _obstacle(self, pieces: Sequence[str]) -> str | None:
        if len(pieces) > self._max_subwords:
            return "too_long"
        needed = {piece for piece in pieces if is_placeholder(piece)}
        return None if needed <= self._placeholders else "unfamiliar"

    def _choose(
        self, candidates: Sequence[Candidate], memo: Memo, line: Annotated, asked: Values
    ) -> Rewritten:
        sound = [
            Rewritten(text, "cut_short" if candidate.cut_short else None if text else "empty")
            for candidate in candidates
            if (text := self.chain.decode(candidate.pieces, memo)) is not None
        ]
        if not sound:
            return Rewritten(line.text, "invented_placeholder")
        if not self._meter:
            return sound[0]
        texts = [result.text for result in sound]
        distances = disobedience(self._controls, self._meter, line.text, texts, asked)
        # Of those that obey alike, the likeliest.
        return sound[distances.index(min(distances))]


class Model:
    """What `harness.load` gives."""

    def __init__(self, find_mentions: MentionFinder, rewriter: Rewriter, controls: Values) -> None:
        self._find_mentions = find_mentions
        self._rewriter = rewriter
        # The value of each control that `rewrite` takes unless it is given another.
        self.controls = controls

    def rewrite(
        self, lines: Iterable[str], controls: Mapping[str, float | str] | None = None
    ) -> list[str]:
        """One output for each line. A line that the model cannot rewrite comes back unchanged."""
        return list(self.stream(lines, controls))

    def stream(
        self, lines: Iterable[str], controls: Mapping[str, float | str] | None = None
    ) -> Iterator[str]:
        """The same as `rewrite`, in constant memory."""
        if not isinstance(controls, Mapping | None):
            raise UserError('Give the controls as a mapping, as in {"NbChars": 0.8}.')
        values = self._rewriter.repertoire.grant(controls or {}, self.controls)
        return self._stream(checked_lines(lines, "The input"), values)

    def _stream(self, lines: Iterator[str], values: Values) -> Iterator[str]:
        incidents: Counter[str | None] = Counter()
        while batch := list(islice(lines, LINES_AT_ONCE)):
            annotated = map(Annotated, batch, self._find_mentions(batch))
            results = self._rewriter([(line, values) for line in annotated])
            for line, (text, incident) in zip(batch, results, strict=True):
                incidents[incident] += 1
                yield text or line
        report_incidents(incidents)


def report_incidents(incidents: Counter[str | None]) -> None:
    for incident, explanation in INCIDENTS.items():
        if count := incidents[incident]:
            log.warning("%d of %d lines: %s.", count, incidents.total(), explanation)
