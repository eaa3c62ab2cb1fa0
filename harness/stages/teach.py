"""The `teach` stage: a teacher writes the targets for the sources of a split."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from harness.config.decoding import Decoding
from harness.controls.tokens import Values
from harness.corpora.catalogue import Split
from harness.corpora.contents import Contents
from harness.corpora.examples import Example
from harness.corpora.splits import fingerprint
from harness.rewriting.building import build_rewriter
from harness.rewriting.paragraphs import fuses_sentences, split_items
from harness.stages.corpus import ReadCorpus, write_contents
from harness.store.stage import Stage
from harness.support.disk import DiskList, distinct
from harness.support.errors import UserError
from harness.support.files import digest, json_line, stored_lines, write_lines, write_text
from harness.support.gpus import release_memory
from harness.support.progress import in_batches
from harness.systems.generation import Request
from harness.systems.protocol import ANSWERS_FILE
from harness.systems.system import System
from harness.text.sentences import split_sentences
from harness.text.unicode import squeeze

log = logging.getLogger(__name__)

# A row for each input that the teacher has finished: its hash, the output and any incident.
REWRITES_FILE = "rewrites.jsonl"
# The most inputs that a stopped stage has to check again.
INPUTS_AT_ONCE = 256


class Teacher(NamedTuple):
    system: System
    checkpoint: str
    decoding: Decoding
    controls: Values
    # The checksum of its weights or of its prompt's examples, if it has either already.
    contents: str | None = None
    # The stage that draws its examples, if that is still part of the plan.
    stages: Sequence[Stage] = ()
    # If it is a run, the names of the pretrained models and the corpora behind it.
    learned_from: Sequence[str] = ()

    @property
    def description(self) -> str:
        """Names it and what it is made from, for a model card, and so without a path or address."""
        system = self.system
        start = ", ".join(Path(name).name for name in system.model_names()) or "random weights"
        about = f"trained from {start}" if system.is_trained else system.describe("", False).summary
        return f"{system.experiment.name} ({about})"

    def identity(self, decoding: Decoding) -> dict[str, object]:
        return {
            "model": [self.contents, *(stage.key for stage in self.stages)],
            "controls": self.controls,
            **self.system.identity(decoding),
        }


@dataclass(frozen=True, eq=False)
class Teach(ReadCorpus):
    """Its folder is that of a corpus, so the later stages need not know of the teacher."""

    kind, version, resumes = "teach", 1, True

    sources: ReadCorpus
    teacher: Teacher
    # No sentence of these splits is sent to the teacher.
    held_out: Sequence[ReadCorpus]

    @classmethod
    def of(cls, sources: ReadCorpus, teacher: Teacher, held_out: Sequence[ReadCorpus]) -> "Teach":
        corpus, direction = sources.split.corpus, teacher.system.experiment.direction
        manifest = corpus.manifest.model_copy(update={"direction": direction, "paragraphs": False})
        split = Split(replace(corpus, manifest=manifest), sources.split.role, (), {})
        by_key = sorted({stage.key: stage for stage in held_out}.items())
        return cls(sources.workspace, split, sources, teacher, [stage for _, stage in by_key])

    def settings(self) -> object:
        return {
            "teacher": self.teacher.identity(self.teacher.decoding),
            "direction": self.split.corpus.manifest.direction,
            "language": self.teacher.system.language,
            "turned": self._is_swapped,
        }

    def inputs(self) -> list[Stage]:
        return [self.sources, *self.held_out, *self.teacher.stages]

    def build(self, work_dir: Path) -> None:
        teacher, removed = self.teacher, Counter[str]()
        requests = DiskList(self._requests(removed))
        self._inherit(work_dir, ANSWERS_FILE, teacher.decoding.without_rerankers())
        self._inherit(work_dir, REWRITES_FILE, teacher.decoding)
        rewrites = self._rewrite(requests, work_dir)
        release_memory()  # The student needs the GPU next.

        def kept() -> Iterator[Example[str]]:
            for request in requests:
                output, incident = rewrites[_name_of(request)]
                if incident:
                    removed[incident] += 1
                else:
                    yield Example(request.source, (output,))

        examples = DiskList(kept())
        read = len(examples) + removed.total()
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in removed.items())
        summary = f"{len(examples):,} of {read:,} inputs (removed: {reasons or 'none'})"
        if not examples:
            raise UserError(
                f"The teacher's rewrites of {self.subject} leave {summary}. "
                "See what it writes with `harness rewrite`, or give it more text."
            )
        log.info("%9skept %s", "", summary)
        before, given = self.sources.columns(), sum(1 for _ in self.sources.examples())
        counts = {"corpus": "the teacher", "read": read, "removed": removed, "kept": len(examples)}
        full_size = before.full_size and round(before.full_size * len(examples) / given)
        write_contents(work_dir, Contents(examples, {}, {}, [*before.cleanings, counts], full_size))

    @cached_property
    def _is_swapped(self) -> bool:
        return self.sources.split.is_swapped_for(self.split.corpus.manifest.direction)

    def _requests(self, removed: Counter[str]) -> Iterator[Request]:
        """Cuts each distinct source as `rewrite` cuts a paragraph, unless it is held out."""
        system = self.teacher.system

        def fingerprints(text: str) -> set[str]:
            return set(map(fingerprint, [text, *split_sentences(text, system.language)])) - {""}

        examples = chain.from_iterable(stage.examples() for stage in self.held_out)
        held_out = {key for s, others in examples for t in (s, *others) for key in fingerprints(t)}
        sides = (e.references if self._is_swapped else [e.source] for e in self.sources.examples())
        for text in distinct(chain.from_iterable(sides)):
            item = Request(text, self.teacher.controls)
            requests = split_items([item], system.language, fuses_sentences(system)).requests
            if held_out.isdisjoint(fingerprints(text)):
                yield from requests
            else:
                removed["held_out"] += len(requests)

    def _inherit(self, work_dir: Path, name: str, decoding: Decoding) -> None:
        """Gathers in that file what the same teacher has written in any stage, even a stopped one.

        So more text, another test set, a stricter guard or a smaller batch asks nothing again.
        """
        identity = self.teacher.identity(decoding.model_copy(update={"batch_size": 1}))
        mark = f"{digest(identity)[:16]}.teacher"
        write_text(work_dir / mark, "")
        files = (path.with_name(name) for path in sorted(self.store.root.glob(f"teach-*/{mark}")))
        lines = chain.from_iterable(map(_whole_lines, files))
        write_lines(work_dir / name, distinct(lines))

    def _rewrite(self, requests: Sequence[Request], work_dir: Path) -> dict[str, list[str]]:
        """Gives each request's output and incident, and loads the teacher only if one is new."""
        teacher, path = self.teacher, work_dir / REWRITES_FILE
        rewrites = {name: rest for name, *rest in map(json.loads, stored_lines(path))}
        new = DiskList(distinct((r for r in requests if _name_of(r) not in rewrites), _name_of))
        if not new:
            return rewrites
        rewriter = build_rewriter(teacher.system, teacher.checkpoint, teacher.decoding, work_dir)

        def rewrite(batch: Sequence[Request]) -> list[tuple[str, list[str]]]:
            found = zip(map(_name_of, batch), rewriter(batch), strict=True)
            rows = [(name, [squeeze(own.text), own.incident or ""]) for name, own in found]
            with path.open("a", encoding="utf-8", newline="\n") as file:
                file.writelines(json_line([name, *rest]) + "\n" for name, rest in rows)
            return rows

        size = min(rewriter.loaded.lines_at_once, INPUTS_AT_ONCE)
        return rewrites | dict(in_batches("teach", rewrite, new, size))


def _name_of(request: Request) -> str:
    return digest([request.source, request.before, request.after])[:24]


def _whole_lines(path: Path) -> Iterator[str]:
    """Reads JSON Lines that a killed process may have left unfinished, or that `gc` removes."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                yield json_line(json.loads(line))
