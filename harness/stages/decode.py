"""The `decode` and `rerank` stages: generating candidates, and choosing the outputs among them."""

import logging
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from pathlib import Path

from harness.config.decoding import Decoding
from harness.rewriting.building import build_chooser, build_rewriter
from harness.rewriting.paragraphs import ModelInputs, model_inputs
from harness.rewriting.results import INCIDENTS, Rewrite
from harness.stages.annotate import FindMentions
from harness.stages.tune import ControlRequest
from harness.store.migrations import FIRST_DECODE_VERSION, reuse_answers
from harness.store.stage import Stage
from harness.support.files import (
    copy_file,
    read_json,
    read_json_lines,
    write_json,
    write_json_lines,
    write_lines,
)
from harness.support.progress import in_batches
from harness.systems.generation import Candidate, Request
from harness.systems.protocol import ANSWERS_FILE
from harness.systems.system import System

log = logging.getLogger(__name__)

# A row for each input of the model, which is a sentence if a paragraph was split.
CANDIDATES_FILE = "candidates.jsonl"
# The segmented inputs, for the toolkit's own command.
INPUT_FILE = "input.txt"
DECODING_FILE = "decoding.json"
OUTPUT_FILE = "output.txt"
UNGUARDED_FILE = "unguarded.txt"
ASKED_FILE = "asked.jsonl"
INCIDENTS_FILE = "incidents.json"
# What a reranking takes over from the decoding before it.
_KEPT_FILES = (INPUT_FILE, DECODING_FILE, ANSWERS_FILE)


@dataclass(frozen=True, eq=False)
class Decode(Stage):
    """Generates and stores candidates. A subclass says for which inputs, and what else to write."""

    # A prompted model's answers stay in the folder of a stopped attempt.
    kind, version, resumes = "decode", 2, True

    system: System
    # The stage that trains the system, or that draws its prompt's examples, if there is one.
    training: Sequence[Stage]
    checkpoint: str
    decoding: Decoding
    # The test or validation set that the inputs come from.
    test: FindMentions

    @abstractmethod
    def requests(self) -> list[Request]:
        """Gives one request for each item, whole."""

    @abstractmethod
    def write_results(
        self, work_dir: Path, requests: Sequence[Request], rewrites: Sequence[Rewrite]
    ) -> None: ...

    @cached_property
    def key(self) -> str:
        """The corrections of our own decoders leave a plug-in's outputs as they were."""
        return super().key if self.system.is_built_in else self.lasting_key

    @cached_property
    def lasting_key(self) -> str:
        return self.lasting_key_for(FIRST_DECODE_VERSION, self.settings())

    def with_reranking(self) -> "Decode | Rerank":
        """The stage to plan: this one, or a `Rerank` if the settings name any reranker."""
        is_plain = self.decoding == self.decoding.without_rerankers()
        return self if is_plain else Rerank(self.workspace, self)

    @cached_property
    def _items(self) -> list[Request]:
        return self.requests()

    @cached_property
    def _model_inputs(self) -> ModelInputs:
        return model_inputs(self.system, self._items, self.test.corpus.split.has_paragraphs)

    def build(self, work_dir: Path) -> None:
        candidates = self.generate(work_dir)
        write_json_lines(work_dir / CANDIDATES_FILE, candidates)
        self.choose(work_dir, candidates)

    def choose(self, work_dir: Path, candidates: Sequence[Sequence[Candidate]]) -> None:
        """Reranks, guards and revises the candidates, and writes one output for each item."""
        items, inputs = self._items, self._model_inputs
        if self.decoding.revisions:  # Only revising needs the model.
            rewriter = build_rewriter(self.system, self.checkpoint, self.decoding, work_dir)
            rewrites = rewriter.choose_and_revise(inputs.requests, candidates)
        else:
            rewrites = build_chooser(self.system, self.decoding)(inputs.requests, candidates)
        self.write_results(work_dir, items, inputs.join(rewrites))
        if inputs.paragraphs:
            log.info("%9s%d items, split into %d inputs", "", len(items), len(rewrites))
            decoder = read_json(work_dir / DECODING_FILE)
            write_json(work_dir / DECODING_FILE, decoder | {"by_sentence": True})

    def generate(self, work_dir: Path) -> list[list[Candidate]]:
        reuse_answers(self.store.root / self.lasting_key / ANSWERS_FILE, work_dir / ANSWERS_FILE)
        rewriter = build_rewriter(self.system, self.checkpoint, self.decoding, work_dir)
        loaded, requests = rewriter.loaded, self._model_inputs.requests
        if loaded.write_inputs:
            requests = loaded.write_inputs(requests, work_dir / INPUT_FILE)
        candidates = list(in_batches("decode", rewriter.generate, requests, loaded.lines_at_once))
        used = {"decoder": loaded.decoder, "precision": loaded.precision}
        write_json(work_dir / DECODING_FILE, used)
        return candidates


@dataclass(frozen=True, eq=False)
class DecodeTestSet(Decode):
    name: str
    controls: ControlRequest

    @property
    def subject(self) -> str:
        return self.name

    def settings(self) -> object:
        return {
            "checkpoint": self.checkpoint,
            "turned": self.test.swapped,
            "controls": self.controls.settings(),
            **self.system.identity(self.decoding),
        }

    def inputs(self) -> list[Stage]:
        return [*self.training, self.test, *filter(None, [self.controls.tune])]

    def requests(self) -> list[Request]:
        """An item's target level takes the place of the evaluation's value of CEFRgrade."""
        requests = self.test.requests()
        grades = self.system.control_vocabulary().target_grades(r.level for r in requests)
        if grades:
            log.info("%9sCEFRgrade is set by each item's target level.", "")
        return [
            request._replace(controls=values | grades.get(request.level, {}))
            for request, values in zip(requests, self.controls.values(self.test), strict=True)
        ]

    def write_results(
        self, work_dir: Path, requests: Sequence[Request], rewrites: Sequence[Rewrite]
    ) -> None:
        write_lines(work_dir / OUTPUT_FILE, (rewrite.text for rewrite in rewrites))
        if self.decoding.guard:
            firsts = (r.candidates[0].text if r.candidates else r.text for r in rewrites)
            write_lines(work_dir / UNGUARDED_FILE, firsts)
        write_json_lines(work_dir / ASKED_FILE, (request.controls for request in requests))
        incidents = Counter(rewrite.incident for rewrite in rewrites)
        write_json(work_dir / INCIDENTS_FILE, {name: incidents[name] for name in INCIDENTS})


@dataclass(frozen=True, eq=False)
class Rerank(Stage):
    """Chooses among the candidates of a plain `Decode`, so a new reranker decodes nothing."""

    # A prompted model's revisions stay in the folder of a stopped attempt.
    kind, resumes = "rerank", True

    # The decoding as the user asked for it, with its rerankers. It is never built itself.
    wanted: Decode

    @cached_property
    def plain(self) -> Decode:
        return replace(self.wanted, decoding=self.wanted.decoding.without_rerankers())

    @cached_property
    def key(self) -> str:
        """It has the key that one stage doing both steps would have."""
        return self.wanted.key

    @cached_property
    def lasting_key(self) -> str:
        return self.wanted.lasting_key

    @property
    def subject(self) -> str:
        return self.wanted.subject

    def settings(self) -> object:
        return self.wanted.settings()

    def inputs(self) -> list[Stage]:
        return [self.plain]

    def build(self, work_dir: Path) -> None:
        decoded = self.plain.folder
        if (decoded / CANDIDATES_FILE).is_file():
            rows = read_json_lines(decoded / CANDIDATES_FILE)
            candidates = [list(starmap(Candidate, row)) for row in rows]
            for path in filter(Path.is_file, (decoded / name for name in _KEPT_FILES)):
                if not (work_dir / path.name).exists():
                    copy_file(path, work_dir / path.name)
        else:  # The first release stored no candidates.
            candidates = self.plain.generate(work_dir)
        self.wanted.choose(work_dir, candidates)
