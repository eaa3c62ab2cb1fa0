"""Finds the split that a name such as `asset_test` stands for, and reads its examples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from harness.config.documents import available, find_document, look_up, read_document
from harness.config.filters import Cleaning
from harness.config.manifest import Direction, Download, Manifest, Part
from harness.config.records import validate
from harness.corpora import demo, sampling
from harness.corpora.contents import Contents
from harness.corpora.data_files import find_file, obtain_file
from harness.corpora.examples import Entry, Example
from harness.corpora.pairs import check_header, count_sheets_read
from harness.corpora.readers import check_plain_lines, columns_of, read_part
from harness.corpora.splits import cut_size, cut_split
from harness.formats.lines import content_sha256, read_lines
from harness.store.workspace import Workspace
from harness.support.caching import cached_read
from harness.support.errors import UserError, suggest
from harness.support.memory import MemoryBudget

STANDARD_SPLITS = ("train", "valid", "test")
OWN = "own"


@dataclass(frozen=True)
class Corpus:
    """A manifest with its name."""

    name: str
    manifest: Manifest

    @property
    def synthetic(self) -> bool:
        splits = (parts for parts in self.manifest.splits.values() if not isinstance(parts, str))
        parts = [part for parts in splits for part in parts]
        included = (find_split(part.include).corpus for part in parts if part.include)
        others = (corpus for corpus in included if corpus.name != self.name)
        return any(part.generate for part in parts) or any(other.synthetic for other in others)

    def split(self, name: str, seed: int = 1, followed: tuple[str, ...] = ()) -> "Split":
        """Gives a split of this corpus, or of another if it is named like `asset_test`."""
        given = self.manifest.splits.get(name)
        if isinstance(given, str):
            return find_split(given, seed, followed)
        if given:
            return Split(self, name, given, self._included(given, seed, followed))
        if name not in STANDARD_SPLITS:
            return find_split(name, seed, followed)
        train = self.manifest.splits.get("train")
        if name == "train" or not train or isinstance(train, str):
            raise UserError(
                f"The corpus '{self.name}' has no '{name}' split. "
                f"It has: {', '.join(self.manifest.splits)}."
            )
        return replace(self.split("train", seed, followed), role=name, cut_seed=seed)

    def _included(
        self, parts: tuple[Part, ...], seed: int, followed: tuple[str, ...]
    ) -> dict[str, "Split"]:
        splits = {p.include: find_split(p.include, seed, followed) for p in parts if p.include}
        for name, split in splits.items():
            languages = {self.manifest.language, split.corpus.manifest.language} - {None}
            if len(languages) > 1:
                raise UserError(f"The corpus '{self.name}' includes {name}, in another language.")
        return splits

    def split_names(self) -> list[str]:
        """Gives the manifest's splits, and those that can be drawn from its training split."""
        cut = STANDARD_SPLITS if "train" in self.manifest.splits else ()
        return list(dict.fromkeys([*cut, *self.manifest.splits]))


class CorpusFile(NamedTuple):
    name: str
    # None for a local file, whose name is its path.
    download: Download | None

    def is_missing(self, workspace: Workspace) -> bool:
        return self.download is not None and not find_file(self.name, workspace)

    def path(self, workspace: Workspace) -> Path:
        return (
            obtain_file(self.name, self.download, workspace) if self.download else Path(self.name)
        )

    def checksum(self, workspace: Workspace) -> str:
        if self.download is None:
            return content_sha256(Path(self.name))
        if self.download.sha256:
            return self.download.sha256
        # Only a dry run gets here before the download, and it uses the address instead.
        return (
            content_sha256(path) if (path := find_file(self.name, workspace)) else self.download.url
        )


@dataclass(frozen=True)
class Split:
    """The training, validation or test data of a corpus. Creating it reads no file."""

    corpus: Corpus
    role: str
    parts: tuple[Part, ...]
    included: dict[str, "Split"]
    # Set if this split is drawn from the training split: the seed of that draw.
    cut_seed: int | None = None
    # In a smoke test, only so many examples are taken.
    smoke_size: int | None = None
    # Whether it is read as a part of another split.
    is_included: bool = False

    @property
    def name(self) -> str:
        return f"{self.corpus.name}_{self.role}"

    @property
    def files(self) -> list[CorpusFile]:
        own = [file for part in self.parts for file in self._files_of(part)]
        return list(dict.fromkeys(own + [f for s in self.included.values() for f in s.files]))

    @property
    def cut_from(self) -> "Split | None":
        return None if self.cut_seed is None else replace(self, role="train", cut_seed=None)

    @property
    def has_paragraphs(self) -> bool:
        own = self.corpus.manifest.paragraphs or any(p.format == "document" for p in self.parts)
        return own or any(split.has_paragraphs for split in self.included.values())

    @property
    def has_levels(self) -> bool:
        """Says whether any example may have a target CEFR level. No file is read."""
        own = any(part.format in ("tsar", "test_table") for part in self.parts)
        return own or any(split.has_levels for split in self.included.values())

    @property
    def has_targets(self) -> bool:
        """Says whether every part has them. Plain text needs a teacher, or is only a test set."""
        own = not any(part.source and not part.references for part in self.parts)
        return own and all(split.has_targets for split in self.included.values())

    def is_swapped_for(self, direction: Direction | None) -> bool:
        stated = self.corpus.manifest.direction if self.has_targets else None
        return direction is not None and stated not in (None, direction)

    def missing_files(self, workspace: Workspace) -> list[CorpusFile]:
        return [file for file in self.files if file.is_missing(workspace)]

    def identity(self, workspace: Workspace) -> dict[str, object]:
        """Gives what a cache key needs: the files' checksums and layout, but no name or path."""
        manifest = self.corpus.manifest
        layout = {"format", "generate", "swap", "first", "every", "id_prefix"}

        def layout_of(part: Part) -> dict[str, object]:
            # Later options count only where they are set, so that earlier keys stay as they were.
            named = {key for key in ("source_column", "target_column") if getattr(part, key)}
            # Earlier releases read only the first sheet, and that result must not be served.
            sheets = self._most_sheets_read(part, workspace)
            several = {"sheets": sheets} if sheets > 1 else {}
            return part.model_dump(include=layout | named) | several

        def source_of(part: Part) -> object:
            if included := self.included.get(part.include or ""):
                sample = [part.sample] if part.sample else []
                swapped = included.is_swapped_for(manifest.direction)
                return [included.identity(workspace), swapped, *sample]
            return [file.checksum(workspace) for file in self._files_of(part)]

        return {
            "parts": [[layout_of(part), source_of(part)] for part in self.parts],
            "encoding": manifest.encoding,
            "treebank": manifest.treebank,
            "filters": [manifest.filters.plain(), manifest.language] if self._is_cleaned else None,
            "role": self.role,
            "cut_seed": self.cut_seed,
            "generator": demo.VERSION if any(part.generate for part in self.parts) else None,
            # Only when it is set, so that the keys of corpora of sentences stay as they were.
            **({"paragraphs": True} if manifest.paragraphs else {}),
        }

    def read(self, workspace: Workspace, sample: int | None = None) -> Contents:
        """Reads the examples as ordinary text, in the manifest's direction.

        With `sample`, it keeps at most so many of them, drawn at random.
        """
        if whole := self.cut_from:
            return self.cut(whole.read(workspace))
        contents, left_out = Contents(), list[float]()
        entries = self._read_parts(workspace, contents, left_out)
        contents.store(
            entries if self.role == "train" or self.is_included else self._within_memory(entries)
        )
        if not any(example.source for example in contents.examples):
            raise UserError(f"There is no text in {self._file_names}. Check the path.")
        if self.corpus.name == OWN:
            contents.warn_of_disorder(self._file_names)
        full_size = len(contents.examples) + sum(left_out)
        if self.smoke_size:
            contents.keep(sampling.smoke_sample(contents.examples, self.smoke_size))
        if sample:
            contents.keep(sampling.shuffled(len(contents.examples)))
        if self._is_cleaned:
            full_size *= contents.clean(self.corpus.name, self.corpus.manifest, sample)
        if sample:
            contents.keep(range(min(sample, len(contents.examples))))
        contents.full_size = round(min(full_size, sample or full_size)) if self.smoke_size else None
        return contents

    def check_headers(self) -> None:
        """Raises what `read` would about the layout of the user's own files, from their starts."""
        for split in self.included.values():
            split.check_headers()
        manifest = self.corpus.manifest
        for part in self.parts:
            if (columns := columns_of(part)) and part.pairs not in manifest.downloads:
                check_header(Path(str(part.pairs)), manifest.encoding, columns)
            for name in (part.source, *part.references):
                if name and name not in manifest.downloads and part.format != "document":
                    check_plain_lines(Path(name), read_lines(Path(name), manifest.encoding))

    def read_unfiltered(self, workspace: Workspace) -> Iterator[Example[str]]:
        return (entry.example for entry in self._read_parts(workspace, Contents(), []))

    def _read_parts(
        self, workspace: Workspace, contents: Contents, left_out: list[float]
    ) -> Iterator[Entry]:
        """Yields the entries, and adds to `left_out` how many of them a smoke test skips."""
        manifest = self.corpus.manifest
        for part in self.parts:
            if included := self.included.get(part.include or ""):
                swap = part.swap != included.is_swapped_for(manifest.direction)
                theirs = replace(included, smoke_size=self.smoke_size, is_included=True).read(
                    workspace, part.sample
                )
                left_out.append(max(0, (theirs.full_size or 0) - len(theirs.examples)))
                yield from contents.take(theirs, part.model_copy(update={"swap": swap}))
            else:
                paths = [file.path(workspace) for file in self._files_of(part)]
                entries = read_part(part, paths, self.role, manifest.encoding)
                yield from contents.take_entries(entries, manifest.treebank)

    def _within_memory(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        """Refuses a validation or test set that is too large to be held in memory later."""
        budget = MemoryBudget(f"The {self.role} split ({self._file_names})", "Take a sample of it.")
        for entry in entries:
            budget.hold(entry.example)
            yield entry

    def _most_sheets_read(self, part: Part, workspace: Workspace) -> int:
        counts = [1]
        for name, download in self._files_of(part):
            path = find_file(name, workspace) if download else Path(name)
            if path and name in (part.pairs, part.ids):
                columns = columns_of(part) if name == part.pairs else None
                counts.append(count_sheets_read(path, columns))
        return max(counts)

    def cut(self, whole: Contents) -> Contents:
        """Draws this validation or test set from the contents of the training split."""
        assert self.cut_seed is not None
        examples = cut_split(whole.examples, self.role, self.cut_seed)
        texts = (text for source, references in examples for text in (source, *references))
        grades = {text: whole.grades[text] for text in texts if text in whole.grades}
        return Contents(examples, grades, full_size=whole.full_size and cut_size(whole.full_size))

    @property
    def _file_names(self) -> str:
        return ", ".join(file.name for file in self.files)

    @property
    def _is_cleaned(self) -> bool:
        return self.role == "train" and self.corpus.manifest.filters != Cleaning()

    def _files_of(self, part: Part) -> list[CorpusFile]:
        return [CorpusFile(name, self.corpus.manifest.downloads.get(name)) for name in part.files]


def load_corpus(corpus: Manifest | str) -> Corpus:
    if isinstance(corpus, Manifest):
        return Corpus(OWN, corpus)
    return _named_corpus(corpus)


@cached_read
def _named_corpus(name: str) -> Corpus:
    path = find_document("corpora", name)
    manifest = validate(Manifest, read_document(path), str(path))
    return Corpus(path.stem, manifest.anchored(path.parent))


@cached_read
def find_split(name: str, seed: int = 1, followed: tuple[str, ...] = ()) -> Split:
    """Gives the split that a name of the form CORPUS_SPLIT stands for."""
    if name in followed:
        raise UserError(f"The split '{name}' refers to itself. Give its manifest some files.")
    corpus_name = name
    while corpus_name := corpus_name.rpartition("_")[0]:
        if look_up("corpora", corpus_name):
            corpus, role = load_corpus(corpus_name), name.removeprefix(f"{corpus_name}_")
            if role in corpus.split_names():
                return corpus.split(role, seed, (*followed, name))
    known = [f"{c}_{role}" for c in available("corpora") for role in load_corpus(c).split_names()]
    raise UserError(f"Unknown split '{name}': write CORPUS_SPLIT. {suggest(name, known)}")
