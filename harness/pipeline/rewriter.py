"""The text chain around a decoder, and the choice among its candidates."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from harness.config.schema import Decoding, Experiment
from harness.controls.meter import meter_for
from harness.controls.obedience import disobedience
from harness.controls.tokens import Repertoire, Values, as_tokens
from harness.engines.protocol import CHAIN_FILE, TRAINING_FILE, Candidate, Engine, Folders
from harness.errors import UserError, suggest
from harness.files import read_json
from harness.metrics.inspection import Inspector
from harness.pipeline.guard import first_sound
from harness.text.chain import Annotated, Memo, TextChain
from harness.text.tokens import is_placeholder

log = logging.getLogger(__name__)

LINES_AT_ONCE = 4096

# What can happen to a line, and how a user is told.
INCIDENTS = {
    "too_long": "given back unchanged, being longer than data.filters.max_subwords",
    "unfamiliar": "given back unchanged, needing a placeholder that training never had",
    "invented_placeholder": "given back unchanged, as the model invented a name or number",
    "guarded": "given back unchanged, as no candidate passed the guard",
    "empty": "answered with nothing by the model",
    "cut_short": "cut short at decode.max_length",
}


class Rewritten(NamedTuple):
    text: str
    incident: str | None = None
    # If a guard has chosen, what the model would have written without it.
    unguarded: str | None = None

    @property
    def first_choice(self) -> str:
        return self.text if self.unguarded is None else self.unguarded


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
        offline: bool,
    ) -> None:
        kept = read_json(folders.trained / TRAINING_FILE)["checkpoints"]
        if checkpoint not in kept:
            raise UserError(
                f"Training ended before the checkpoint {checkpoint}. {suggest('', kept)}"
            )
        segmenter = engine.load_segmenter(folders.prepared)
        self.chain = TextChain(segmenter, controls_as_text=experiment.controls.form == "text")
        self.repertoire = read_repertoire(experiment, folders)
        self.direction = experiment.direction
        search = decoding.model_copy(update={"n_best": decoding.candidates})
        self.decoder = engine.load(folders, checkpoint, search)
        self._inspector = (
            Inspector(experiment.guard, language, self.direction, offline)
            if decoding.guard
            else None
        )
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
        ranked = {
            position: self._rank(found[key], memo, *requests[position])
            for position, (key, memo) in wanted.items()
        }
        sources = [requests[position][0].text for position in ranked]
        chosen = dict(zip(ranked, self._choose(sources, list(ranked.values())), strict=True))
        return [chosen.get(position, result) for position, result in enumerate(results)]

    def _obstacle(self, pieces: Sequence[str]) -> str | None:
        if len(pieces) > self._max_subwords:
            return "too_long"
        needed = {piece for piece in pieces if is_placeholder(piece)}
        return None if needed <= self._placeholders else "unfamiliar"

    def _rank(
        self, candidates: Sequence[Candidate], memo: Memo, line: Annotated, asked: Values
    ) -> list[Rewritten]:
        """The one that best meets the request first."""
        written = [
            Rewritten(text, "cut_short" if candidate.cut_short else None if text else "empty")
            for candidate in candidates
            if (text := self.chain.decode(candidate.pieces, memo)) is not None
        ]
        if not written:
            return [Rewritten(line.text, "invented_placeholder")]
        if not self._meter:
            return written
        texts = [result.text for result in written]
        distances = disobedience(self._controls, self._meter, line.text, texts, asked)
        # Of those that obey alike, the likeliest.
        return [written[n] for n in sorted(range(len(written)), key=distances.__getitem__)]

    def _choose(self, sources: list[str], ranked: list[list[Rewritten]]) -> list[Rewritten]:
        if not self._inspector:
            return [best for best, *_ in ranked]
        whole = [[r.text for r in candidates if not r.incident] for candidates in ranked]
        sound = first_sound(self._inspector, sources, whole)
        return [
            Rewritten(text or source, None if text else "guarded", best.text)
            for source, text, (best, *_) in zip(sources, sound, ranked, strict=True)
        ]


def report_incidents(incidents: Counter[str | None]) -> None:
    for incident, explanation in INCIDENTS.items():
        if count := incidents[incident]:
            log.warning("%d of %d lines: %s.", count, incidents.total(), explanation)
