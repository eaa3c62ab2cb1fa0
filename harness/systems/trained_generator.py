"""Generating with a trained model: masking and segmenting, decoding, and restoring the text."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from harness.config.decoding import Decoding
from harness.config.schema import Experiment
from harness.controls.tokens import as_tokens
from harness.support.errors import UserError, suggest
from harness.support.files import read_json, write_lines
from harness.systems.generation import Candidate, Request
from harness.systems.loops import is_degenerate, loops
from harness.systems.protocol import CHAIN_FILE, Decoder, Folders, Hypothesis, Loader, chain_for
from harness.systems.training.records import TRAINING_FILE, TrainingSummary
from harness.text.chain import MentionFinder, RestoreMap, TextChain
from harness.text.tokens import is_placeholder


def check_is_kept(folders: Folders, checkpoint: str) -> None:
    kept = TrainingSummary.load(folders.trained / TRAINING_FILE).checkpoints
    if checkpoint not in kept:
        raise UserError(f"Training ended before the checkpoint {checkpoint}. {suggest('', kept)}")


class TrainedGenerator:
    def __init__(
        self,
        experiment: Experiment,
        language: str,
        folders: Folders,
        checkpoint: str,
        loader: Loader,
        final_stop: str,
    ) -> None:
        check_is_kept(folders, checkpoint)
        self._experiment = experiment
        self._language = language
        self._checkpoint = checkpoint
        self._loader = loader
        self._decoders: dict[Decoding, Decoder] = {}
        self._placeholders = set(read_json(folders.prepared / CHAIN_FILE)["placeholders"])
        segmenter = loader.segmenter()
        self.chain = chain_for(segmenter, experiment.controls.form == "text")
        # An imported model writes what onmt_translate would write.
        self._is_imported = isinstance(segmenter, TextChain)
        self._final_stop = final_stop

    def decoder(self, decoding: Decoding) -> Decoder:
        """Loads the weights for these settings, once."""
        if decoding not in self._decoders:
            self._decoders[decoding] = self._loader.decoder(self._checkpoint, decoding)
        return self._decoders[decoding]

    def _with_mentions(self, requests: Sequence[Request]) -> list[Request]:
        """Finds the names and numbers of the requests that lack them."""
        unannotated = [request.source for request in requests if request.mentions is None]
        found = iter(self._find_mentions(unannotated) if unannotated else ())
        return [r._replace(mentions=next(found)) if r.mentions is None else r for r in requests]

    def write_inputs(self, requests: Sequence[Request], path: Path) -> list[Request]:
        """Writes the segmented inputs, and gives the requests with the mentions found for that."""
        annotated = self._with_mentions(requests)
        write_lines(path, (" ".join(pieces) for pieces, _ in self.encode(annotated)))
        return annotated

    def encode(self, requests: Sequence[Request]) -> list[tuple[list[str], RestoreMap]]:
        """Gives the subwords that the model reads for each request, and what undoes the masking."""
        return [
            self.chain.encode_as_sentence(
                r.source, r.mentions or (), as_tokens(dict(r.controls)), self._final_stop
            )
            for r in self._with_mentions(requests)
        ]

    def generate(self, requests: Sequence[Request], decoding: Decoding) -> list[list[Candidate]]:
        """If the outputs of a beam search loop or are cut, the rest of the beam is tried.

        Where all of it loops the input stays, since forbidding repeats would garble its words.
        """
        found = self._generate(requests, decoding)
        if self._is_imported or decoding.sample or decoding.beam_size == 1:
            return found
        again = {n: r for n, r in enumerate(requests) if not _sound(r, found[n])}
        whole_beam = decoding.model_copy(update={"n_best": decoding.beam_size})
        beams = [found[line] for line in again]
        if whole_beam != decoding:
            beams = self._generate(list(again.values()), whole_beam)
        for (line, request), beam in zip(again.items(), beams, strict=True):
            if sound := _sound(request, beam):
                found[line] = sound[: decoding.n_best]
            elif loops(request.source, found[line][0].text):
                found[line] = [Candidate(request.source, None, "looped")]
        return found

    def _generate(self, requests: Sequence[Request], decoding: Decoding) -> list[list[Candidate]]:
        encoded = self.encode(requests)
        obstacles = {tuple(pieces): self._obstacle(pieces) for pieces, _ in encoded}
        distinct = (pieces for pieces, obstacle in obstacles.items() if not obstacle)
        found: dict[Sequence[str], list[Hypothesis]] = {}
        for lines in decoding.split_by_limit(distinct, len):
            found.update(zip(lines, self.decoder(decoding)(lines), strict=True))
        return [
            self._restore(found.get(tuple(pieces), ()), restore_map)
            or [Candidate(request.source, None, obstacles[tuple(pieces)] or "invented_placeholder")]
            for request, (pieces, restore_map) in zip(requests, encoded, strict=True)
        ]

    @cached_property
    def _find_mentions(self) -> MentionFinder:
        return MentionFinder(self._experiment.masking, self._language, on_gpu=True)

    def _obstacle(self, pieces: Sequence[str]) -> str | None:
        """The incident that keeps this input from the model, if there is one."""
        if len(pieces) > self._experiment.data.filters.max_subwords:
            return "too_long"
        if self._is_imported:  # It masks nothing.
            return None
        return None if set(filter(is_placeholder, pieces)) <= self._placeholders else "unfamiliar"

    def _restore(
        self, hypotheses: Sequence[Hypothesis], restore_map: RestoreMap
    ) -> list[Candidate]:
        """Turns subwords into text. A hypothesis that invents a placeholder is left out."""
        return [
            Candidate(text, log_probability, "cut_short" if cut_short else None)
            for pieces, cut_short, log_probability in hypotheses
            if (text := self.chain.decode(pieces, restore_map)) is not None
        ]


def _sound(request: Request, candidates: Sequence[Candidate]) -> list[Candidate]:
    return [candidate for candidate in candidates if not is_degenerate(request.source, candidate)]
