"""Runs our beam search on the CPU, for batches of lines and any network."""

import math
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple, Protocol

import torch

from harness.support.machine import usable_threads
from harness.systems.decoding.batches import decode_in_batches
from harness.systems.decoding.beam_search import BeamSearch, Continuation, Prediction
from harness.systems.decoding.rules import Ids, Rules
from harness.systems.protocol import Hypothesis

# The fixed costs of a forward pass and of each hypothesis in it. Reading one token costs 1.
COST_OF_A_PASS, COST_OF_A_HYPOTHESIS = 14, 0.5
# A beam's drafts are shorter, since a hypothesis may be dropped before it has used its draft.
DRAFT_SHARE_IN_A_BEAM = 0.5
# Finished sentences are removed from a batch once they make up this share of it.
FINISHED_SHARE = 0.25


class DecodingBatch(Protocol):
    """A network's decoder, with the encoded inputs of one batch and all that it has read since."""

    def predict(self, continuations: list[list[Continuation]], count: int) -> list[Prediction]:
        """Reads each sentence's continuations. Gives `count` next tokens after each token read."""

    def keep(self, sentences: list[int]) -> None:
        """Removes all other sentences from the batch."""


class Vocabulary(NamedTuple):
    # Gives the encoder's input for a segmented line.
    to_ids: Callable[[Sequence[str]], list[int]]
    to_pieces: Callable[[list[int]], list[str]]
    # Special tokens and control tokens, which are left out of drafts and of outputs.
    not_text: Collection[int]


@dataclass
class BeamDecoder:
    name: str
    encode: Callable[[list[list[int]]], DecodingBatch]
    vocabulary: Vocabulary
    rules: Rules
    # In sentences, whatever the beam: the hypotheses of a sentence share their memory.
    batch_size: int
    # Drafts help only a network that reads several tokens at once, which an LSTM cannot.
    uses_drafts: bool

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        """Gives each core a batch of its own, which is faster than all cores on one batch."""
        decode = partial(
            decode_in_batches, self._decode, lines, self.rules.decoding, self.batch_size
        )
        if len(lines) <= self.batch_size or usable_threads() == 1:
            return decode()
        threads = torch.get_num_threads()
        pool = ThreadPoolExecutor(
            usable_threads(), initializer=torch.set_num_threads, initargs=(1,)
        )
        try:
            return decode(pool.map)
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(threads)

    @torch.inference_mode()
    def _decode(self, _limit: int, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        """Each line has the limit of its own length, and not that of its batch."""
        sources = list(map(self.vocabulary.to_ids, lines))
        searches = list(map(self._search, lines, sources))
        batch, running = self.encode(sources), searches
        while unfinished := [row for row, search in enumerate(running) if not search.is_done]:
            if len(unfinished) <= (1 - FINISHED_SHARE) * len(running):
                batch.keep(unfinished)
                running = [running[row] for row in unfinished]
            self._advance(running, batch)
        return [[self._hypothesis(*found) for found in search.best()] for search in searches]

    def _search(self, line: Sequence[str], source: list[int]) -> BeamSearch:
        drafted = self._text(source) if self.uses_drafts else ()
        return BeamSearch(drafted, self.rules.decoding.output_limit(len(line)), self.rules)

    def _advance(self, searches: list[BeamSearch], batch: DecodingBatch) -> None:
        scale = self._draft_scale(sum(search.waiting() for search in searches))
        asked = [search.ask(scale) for search in searches]
        # One of a hypothesis's next tokens may be the end, which leaves its place to another.
        predictions = iter(batch.predict(asked, self.rules.decoding.beam_size + 1))
        for search, continuations in zip(searches, asked, strict=True):
            search.tell(list(islice(predictions, len(one.tokens))) for one in continuations)

    def _draft_scale(self, hypotheses: int) -> float:
        """Gives the length of draft that pays, as a multiple of the expected run of copied tokens.

        A drafted token pays while its chance of being right is above 1 / (1 + saving), and that
        chance falls by a factor of e over the expected run.
        """
        saving = COST_OF_A_PASS / hypotheses + COST_OF_A_HYPOTHESIS
        share = DRAFT_SHARE_IN_A_BEAM if self.rules.decoding.beam_size > 1 else 1
        return math.log1p(saving) * share

    def _text(self, ids: Sequence[int]) -> list[int]:
        return [token for token in ids if token not in self.vocabulary.not_text]

    def _hypothesis(self, log_probability: float, ids: Ids) -> Hypothesis:
        pieces = self.vocabulary.to_pieces(self._text(ids))
        return Hypothesis(pieces, ids[-1] != self.rules.end, log_probability)
