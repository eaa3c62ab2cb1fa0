"""Describes the user's own files as a corpus."""

from collections.abc import Sequence
from pathlib import Path

from harness.config.documents import name_of
from harness.config.manifest import Manifest, Part
from harness.corpora.catalogue import Corpus, Split
from harness.corpora.pairs import columns_for_scoring
from harness.documents.files import format_of
from harness.formats.columns import USUAL_COLUMNS, Columns
from harness.formats.streams import holds_records
from harness.support.errors import UserError

File = str | Path
Files = File | Sequence[File]


def as_paths(files: Files | None) -> list[Path]:
    return [Path(files)] if isinstance(files, str | Path) else [Path(file) for file in files or ()]


def own_corpus(
    source: File | None,
    target: File | None,
    pairs: File | None,
    valid: tuple[File | None, Files | None],
    test: tuple[File | None, Files | None],
    encoding: str,
    columns: Columns = USUAL_COLUMNS,
) -> Manifest | None:
    """Gives a manifest of the files that the flags of `run` name, or None if they name none."""
    parts = {
        "train": _aligned(source, target, "--source", "--target"),
        "valid": _aligned(*valid, "--valid-source", "--valid-refs"),
        "test": _aligned(*test, "--test-source", "--test-refs"),
    }
    if pairs:
        if parts["train"]:
            raise UserError("Give either --pairs, or --source and --target, but not both.")
        parts["train"] = _table(pairs, columns)
    elif any(columns):
        raise UserError("--source-column and --target-column name the columns of --pairs. Add it.")
    if not any(parts.values()):
        return None
    if not parts["train"]:
        raise UserError(
            "Your own validation or test set needs your own training pairs too: add --source and "
            "--target, or --pairs. To try a finished run on a file, use `rewrite` and `score`."
        )
    splits: dict[str, tuple[Part, ...] | str] = {name: (p,) for name, p in parts.items() if p}
    return Manifest(splits=splits, encoding=encoding).anchored(Path.cwd())


def own_test_split(
    source: Path, refs: Sequence[Path], encoding: str, columns: Columns, paragraphs: bool = False
) -> Split:
    """Describes the files that `evaluate` was given. Unlike a manifest, they need no references."""
    if any(columns) or holds_records(source, encoding):
        if list(refs) not in ([], [source]):
            raise UserError(
                f"{source} is read as a table, which must also hold the references. Leave out "
                "--refs, or give plain lines and no --source-column or --target-column."
            )
        named = columns if any(columns) else columns_for_scoring(source, encoding)
        part = _table(source.absolute(), named).model_copy(update={"format": "test_table"})
    else:
        files = tuple(str(path.absolute()) for path in refs)
        part = Part.model_construct(source=str(source.absolute()), references=files)
    manifest = Manifest(splits={}, encoding=encoding, paragraphs=paragraphs)
    return Split(Corpus(name_of(source), manifest), "test", (part,), {})


def _table(pairs: File, columns: Columns) -> Part:
    return Part(pairs=str(pairs), source_column=columns.source, target_column=columns.targets)


def _aligned(source: File | None, references: Files | None, *flags: str) -> Part | None:
    if references and not source:
        raise UserError(f"{' and '.join(flags)} go together. Give both.")
    if not source:
        return None
    if format_of(Path(source)) and not references:
        return Part(source=str(source), format="document")
    return Part(source=str(source), references=tuple(map(str, as_paths(references))))
