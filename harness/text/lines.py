"""The one reader of users' text files."""

import gzip
import hashlib
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import webencodings

from harness.caching import cached_read
from harness.disk import DiskList
from harness.errors import UserError

MAX_LINE_CHARACTERS = 100_000
MAX_FILE_BYTES = 2 * 1024**3
CHUNK_BYTES = 1 << 16


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a plain or gzipped file."""
    return decode_lines(read_chunks(path), str(path), encoding)


def read_input(path: Path | None, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a file, or without one, of standard input."""
    if path:
        return read_lines(path, encoding)
    chunks = iter(partial(sys.stdin.buffer.read, CHUNK_BYTES), b"")
    return decode_lines(chunks, "standard input", encoding)


def checked_lines(lines: Iterable[object], name: str) -> Iterator[str]:
    """Lines that a program gave, held to the same limit as those of a file."""
    if isinstance(lines, str):
        raise UserError(f"{name} must be a list of lines, as in [text].")
    for number, line in enumerate(lines, 1):
        if not isinstance(line, str):
            raise UserError(f"{name}, line {number}: {line!r} is not a string.")
        yield _check_length(line, name, number)


def read_aligned(paths: Sequence[Path], encoding: str = "utf-8") -> list[Sequence[str]]:
    """Files whose lines belong together. Blank lines after the end of them all are dropped."""
    files = [DiskList(read_lines(path, encoding)) for path in paths]
    length = max(map(filled_length, files))
    longest = next(
        p for p, lines in zip(paths, files, strict=True) if filled_length(lines) == length
    )
    return [
        fit_length(lines, str(path), length, str(longest))
        for path, lines in zip(paths, files, strict=True)
    ]


def filled_length(lines: Sequence[str]) -> int:
    """The number of the last line that is not blank."""
    return next((n for n in range(len(lines), 0, -1) if lines[n - 1].strip()), 0)


def fit_length(lines: Sequence[str], name: str, length: int, other_name: str) -> Sequence[str]:
    """Exactly `length` lines, at the cost of nothing but blank lines after the end."""
    filled = filled_length(lines)
    if not filled <= length <= len(lines):
        raise UserError(
            f"{name} has {filled} lines, but {other_name} has {length}. "
            "Line N of one must belong to line N of the other: look for a lost or a stray line."
        )
    return lines[:length]


@cached_read
def content_sha256(path: Path) -> str:
    """The checksum of what a file holds, so that gzipping it changes nothing."""
    checksum = hashlib.sha256()
    for chunk in read_chunks(path):
        checksum.update(chunk)
    return checksum.hexdigest()


def read_chunks(path: Path) -> Iterator[bytes]:
    too_large = UserError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes. Split it.")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large
        size = 0
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while chunk := file.read(CHUNK_BYTES):
                size += len(chunk)
                if size > MAX_FILE_BYTES:
                    raise too_large
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {path}: {reason}. Check the path and the file.") from None


def decode_lines(chunks: Iterable[bytes], name: str, encoding: str) -> Iterator[str]:
    """Only LF or CRLF ends a line: corpora hold lone CRs and U+2028 inside sentences."""
    if webencodings.lookup(encoding) is None:
        raise UserError(f"Unknown encoding '{encoding}'. Try utf-8, windows-1251 or latin1.")
    number, rest = 0, ""
    try:
        texts, _ = webencodings.iter_decode(chunks, encoding, errors="strict")
        for text in texts:
            *lines, rest = (rest + text).split("\n")
            for line in lines:
                number += 1
                yield _check_length(line.removesuffix("\r"), name, number)
            _check_length(rest.removesuffix("\r"), name, number + 1)
    except UnicodeDecodeError as error:
        number += error.object[: error.start].count(b"\n") + 1
        raise UserError(
            f"{name}, line {number}: these bytes are not {error.encoding}. Save the file as "
            "UTF-8, or name its encoding, as in --encoding windows-1252."
        ) from None
    if number == 0 and rest.count("\r") > 1:
        raise UserError(f"{name} ends its lines with CR alone. Save it with LF or CRLF line ends.")
    if rest:
        yield rest.removesuffix("\r")


def _check_length(line: str, name: str, number: int) -> str:
    if len(line) > MAX_LINE_CHARACTERS:
        raise UserError(
            f"{name}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters. "
            "Put one sentence on each line, and end lines with LF or CRLF."
        )
    return line


def squeeze(text: str) -> str:
    """The text on one line, with single spaces."""
    return " ".join(text.split())
