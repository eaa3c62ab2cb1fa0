"""From a name such as `asset_test` to the examples that it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.config.documents import available, find_document, look_up, read_document
from harness.config.manifest import Direction, Manifest, Part
from harness.config.records import validate
from harness.corpora import demo, readers
from harness.corpora.archive import Archive
from harness.corpora.examples import Example
from harness.corpora.splits import cut_split
from harness.errors import UserError, suggest
from harness.text import treebank
from harness.text.lines import content_sha256, squeeze

STANDARD_SPLITS = ("train", "valid", "test")
OWN = "own"


@dataclass(frozen=True)
class Corpus:
    name: str
    manifest: Manifest

    @property
    def synthetic(self) -> bool:
        splits = (parts for parts in self.manifest.splits.values() if not isinstance(parts, str))
        return any(part.generate for parts in splits for part in parts)

    def split(self, name: str, seed: int = 1, followed: tuple[str, ...] = ()) -> "Split":
        """One of this corpus's splits, or for a name like `asset_test`, another's."""
        given = self.manifest.splits.get(name)
        if isinstance(given, str):
            return find_split(given, seed, followed)
        if given:
            return Split(self, name, given)
        if name not in STANDARD_SPLITS:
            return find_split(name, seed, followed)
        train = self.manifest.splits.get("train")
        if name == "train" or not train or isinstance(train, str):
            raise UserError(
                f"The corpus '{self.name}' has no '{name}' split. "
                f"It has: {', '.join(self.manifest.splits)}."
            )
        return Split(self, name, train, cut_seed=seed)

    def split_names(self) -> list[str]:
        """Those that the manifest gives, and those that can be cut from its training split."""
        cut = STANDARD_SPLITS if "train" in self.manifest.splits else ()
        return list(dict.fromkeys([*cut, *self.manifest.splits]))


@dataclass(frozen=True)
class Split:
    corpus: Corpus
    role: str
    parts: tuple[Part, ...]
    cut_seed: int | None = None

    @property
    def name(self) -> str:
        return f"{self.corpus.name}_{self.role}"

    @property
    def files(self) -> list[str]:
        return [name for part in self.parts for name in part.files]

    def is_turned_by(self, direction: Direction) -> bool:
        return self.corpus.manifest.direction not in (None, direction)

    def missing_files(self, archive: Archive) -> list[str]:
        downloads = self.corpus.manifest.downloads
        return [name for name in self.files if name in downloads and not archive.find(name)]

    def identity(self, archive: Archive) -> dict[str, object]:
        """All that decides the examples: contents and layout, but no name or path."""
        manifest = self.corpus.manifest
        layout = {"format", "generate", "swap"}
        return {
            "parts": [
                [part.model_dump(include=layout), [self.checksum(n, archive) for n in part.files]]
                for part in self.parts
            ],
            "encoding": manifest.encoding,
            "treebank": manifest.treebank,
            "role": self.role,
            "cut_seed": self.cut_seed,
            "generator": demo.VERSION if self.corpus.synthetic else None,
        }

    def checksum(self, name: str, archive: Archive) -> str:
        download = self.corpus.manifest.downloads.get(name)
        if download is None:
            return content_sha256(Path(name))
        if download.sha256:
            return download.sha256
        # Only a dry run plans before such a file has come.
        return content_sha256(path) if (path := archive.find(name)) else download.url

    def path(self, name: str, archive: Archive) -> Path:
        download = self.corpus.manifest.downloads.get(name)
        return archive.obtain(name, download) if download else Path(name)

    def read(self, archive: Archive) -> list[Example[str]]:
        """The examples as ordinary text, facing the way that the manifest gives them."""
        examples = [
            Example(self._plain(source), tuple(map(self._plain, references)))
            for part in self.parts
            for source, references in self._read_part(part, archive)
        ]
        if not any(example.source for example in examples):
            raise UserError(f"There is no text in {', '.join(self.files)}. Check the path.")
        return examples if self.cut_seed is None else cut_split(examples, self.role, self.cut_seed)

    def _plain(self, line: str) -> str:
        return treebank.to_plain(squeeze(line)) if self.corpus.manifest.treebank else squeeze(line)

    def _read_part(self, part: Part, archive: Archive) -> Iterator[Example[str]]:
        encoding = self.corpus.manifest.encoding
        paths = [self.path(name, archive) for name in part.files]
        if part.generate:
            examples = demo.generate("train" if self.cut_seed is not None else self.role)
        elif part.pairs:
            examples = readers.READERS[part.format](paths[0], encoding)
        else:
            examples = readers.read_parallel(paths[0], paths[1:], encoding)
        if part.swap:
            return (Example(target, (e.source,)) for e in examples for target in e.references)
        return examples


def load_corpus(corpus: Manifest | str) -> Corpus:
    if isinstance(corpus, Manifest):
        return Corpus(OWN, corpus)
    path = find_document("corpora", corpus)
    manifest = validate(Manifest, read_document(path), str(path))
    return Corpus(path.stem, manifest.anchored(path.parent))


def find_split(name: str, seed: int = 1, followed: tuple[str, ...] = ()) -> Split:
    """The split that a name of the form CORPUS_SPLIT stands for."""
    if name in followed:
        raise UserError(f"The split '{name}' stands for itself. Give its manifest some files.")
    corpus_name = name
    while corpus_name := corpus_name.rpartition("_")[0]:
        if look_up("corpora", corpus_name):
            corpus, role = load_corpus(corpus_name), name.removeprefix(f"{corpus_name}_")
            if role in corpus.split_names():
                return corpus.split(role, seed, (*followed, name))
    known = [f"{c}_{role}" for c in available("corpora") for role in load_corpus(c).split_names()]
    raise UserError(f"Unknown split '{name}': write CORPUS_SPLIT. {suggest(name, known)}")
