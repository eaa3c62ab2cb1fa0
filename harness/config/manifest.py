"""The schema of a corpus manifest."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from harness.config.filters import Cleaning
from harness.config.records import Record, as_list

Direction = Literal["embellish", "simplify"]
Format = Literal[
    "table", "grouped_table", "test_table", "parlai", "wikisplit", "onestopenglish",
    "paraphraser", "paraphraser_plus", "opusparcus",
    "tsar", "wikiauto_sentences", "wikiauto_documents", "bless_examples", "plaba", "document",
]  # fmt: skip


def check_language_code(code: str) -> str:
    language = code.lower().replace("_", "-").partition("-")[0]
    if not (language.isascii() and language.isalpha() and len(language) in (2, 3)):
        raise ValueError(f"'{code}' is not an ISO language code such as en, ru or de.")
    return {"eng": "en", "rus": "ru"}.get(language, language)


def _as_parts(value: object) -> object:
    """Accepts one part or a list. In a list, a bare name includes another corpus's split."""
    if isinstance(value, list):
        return [{"include": part} if isinstance(part, str) else part for part in value]
    return [value] if isinstance(value, dict) else value


Language = Annotated[str, AfterValidator(check_language_code)]


class Download(Record):
    url: str
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    # A git repository publishes this for each of its files, also where no SHA-256 is known.
    git_blob: str | None = Field(default=None, pattern="^[0-9a-f]{40}$")

    @property
    def is_pinned(self) -> bool:
        return bool(self.sha256 or self.git_blob)


class Part(Record):
    """Some examples of a split: aligned files, a file of pairs, a generator or another split."""

    source: str | None = None
    references: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    pairs: str | None = None
    format: Format = "table"
    # The columns of a table or a JSON file, if they have none of the usual names.
    source_column: str | None = None
    target_column: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    generate: Literal["demo_en", "demo_ru"] | None = None
    include: str | None = None
    swap: bool = False
    first: PositiveInt | None = None
    every: PositiveInt = 1
    # How many examples to draw at random from an included split, after its filters.
    sample: PositiveInt | None = None
    # A published split: a table of the rows to take, and of which of them to swap.
    ids: str | None = None
    id_prefix: str = ""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [self.source, self.pairs, self.generate, self.include]
        if kinds.count(None) != 3 or (self.references and not self.source):
            raise ValueError("give either 'source' with 'references', or 'pairs', or 'include'.")
        if self.format == "document" and (self.references or not self.source):
            raise ValueError("a document is a 'source' with no 'references'.")
        is_table = self.pairs and self.format.endswith("table")
        if (self.source_column or self.target_column) and not is_table:
            raise ValueError("'source_column' and 'target_column' go with a table of 'pairs'.")
        if self.sample and not self.include:
            raise ValueError("'sample' goes with 'include'. For a file, use 'first' or 'every'.")
        return self

    @property
    def files(self) -> list[str]:
        return [name for name in (self.source, *self.references, self.pairs, self.ids) if name]


class Manifest(Record):
    description: str = ""
    language: Language | None = None
    licence: str = ""
    credit: str = ""
    # What going from `source` to `references` does. Without it the sides are never swapped.
    direction: Direction | None = None
    encoding: str = "utf-8"
    treebank: bool = False
    # Whether a source may hold several sentences, which a sentence model rewrites one by one.
    paragraphs: bool = False
    # A split is a list of parts, or the name of another corpus's split. Besides train, valid and
    # test there may be more test sets, under any name.
    splits: dict[str, Annotated[tuple[Part, ...] | str, BeforeValidator(_as_parts)]]
    # The filters clean the training split, before any other is cut from it.
    filters: Cleaning = Cleaning()
    held_out: tuple[str, ...] = ()
    downloads: dict[str, Download] = {}

    @model_validator(mode="after")
    def _filters_can_run(self) -> Self:
        if self.filters.drop_new_entities is True:
            raise ValueError("filters.drop_new_entities needs an annotator: rules or natasha.")
        if self.filters != Cleaning() and not self.language:
            raise ValueError("a manifest with 'filters' needs a 'language'.")
        return self

    def anchored(self, folder: Path) -> "Manifest":
        """Gives the manifest with the paths of its local files resolved against `folder`."""

        def anchor(name: str | None) -> str | None:
            local = name and name not in self.downloads
            return str(folder / Path(name).expanduser()) if name and local else name

        def anchor_part(part: Part) -> Part:
            references = tuple(map(anchor, part.references))
            files = {key: anchor(getattr(part, key)) for key in ("source", "pairs", "ids")}
            return part.model_copy(update=files | {"references": references})

        splits = {
            name: parts if isinstance(parts, str) else tuple(map(anchor_part, parts))
            for name, parts in self.splits.items()
        }
        return self.model_copy(update={"splits": splits})
