"""The schema of a corpus manifest."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from harness.config.records import Record

Direction = Literal["embellish", "simplify"]


def check_language_code(code: str) -> str:
    language = code.lower().replace("_", "-").partition("-")[0]
    if not (language.isascii() and language.isalpha() and len(language) in (2, 3)):
        raise ValueError(f"'{code}' is not an ISO language code such as en, ru or de.")
    return {"eng": "en", "rus": "ru"}.get(language, language)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _as_parts(value: object) -> object:
    return [value] if isinstance(value, dict) else value


Language = Annotated[str, AfterValidator(check_language_code)]


class Download(Record):
    url: str
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")


class Part(Record):
    """Some examples of a split: line-aligned files, one file of pairs, or generated ones."""

    source: str | None = None
    references: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()
    pairs: str | None = None
    format: Literal["table", "grouped_table", "parlai", "wikisplit", "onestopenglish"] = "table"
    generate: Literal["demo_en"] | None = None
    swap: bool = False

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [self.source, self.pairs, self.generate]
        if kinds.count(None) != 2 or bool(self.source) != bool(self.references):
            raise ValueError("give either 'source' with 'references', or 'pairs'.")
        return self

    @property
    def files(self) -> list[str]:
        return [name for name in (self.source, *self.references, self.pairs) if name]


class Manifest(Record):
    description: str = ""
    language: Language | None = None
    licence: str = ""
    credit: str = ""
    # What going from `source` to `references` does. Without it the sides are never turned round.
    direction: Direction | None = None
    encoding: str = "utf-8"
    treebank: bool = False
    # A split is a list of parts, or the name of another corpus's split. Besides train, valid and
    # test there may be more test sets, under any name.
    splits: dict[str, Annotated[tuple[Part, ...] | str, BeforeValidator(_as_parts)]]
    held_out: tuple[str, ...] = ()
    downloads: dict[str, Download] = {}

    def anchored(self, folder: Path) -> "Manifest":
        """The manifest with its local files, which it names from `folder`, made absolute."""

        def anchor(name: str | None) -> str | None:
            local = name and name not in self.downloads
            return str(folder / Path(name).expanduser()) if name and local else name

        def anchor_part(part: Part) -> Part:
            references = tuple(map(anchor, part.references))
            files = {"source": anchor(part.source), "pairs": anchor(part.pairs)}
            return part.model_copy(update=files | {"references": references})

        splits = {
            name: parts if isinstance(parts, str) else tuple(map(anchor_part, parts))
            for name, parts in self.splits.items()
        }
        return self.model_copy(update={"splits": splits})
