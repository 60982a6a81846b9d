"""Users' files as text, and as rows of cells."""

import csv
import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import clevercsv

from semgp.errors import InputError

_LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_CHARACTERS, _SAMPLE_LINES = 1 << 17, 30


def read_bytes(path: Path) -> bytes:
    """`-` is standard input. Gzip is unpacked."""
    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    try:
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}") from None


def decode(data: bytes, encoding: str | None = None) -> str:
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{error}; check --encoding") from None
    match = charset_normalizer.from_bytes(data, cp_isolation=_LIKELY_ENCODINGS).best()
    if match is None:
        raise InputError("it is not UTF-8, UTF-16 or Windows-1252 text; give its --encoding")
    return str(match)


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def sniff(text: str) -> csv.Dialect:
    if "\0" in text:
        raise InputError("it holds a NUL character, so it is not text, or not in this --encoding")
    lines = text[:_SAMPLE_CHARACTERS].splitlines()[:_SAMPLE_LINES]
    found = clevercsv.Detector().detect("\n".join(lines), delimiters=list(",;\t| "))
    dialect = csv.excel()
    dialect.delimiter = (found and found.delimiter) or ","
    return dialect


def delimited_rows(text: str, dialect: csv.Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, after the number of the line that it ends on."""
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text))
    reader = csv.reader(lines, dialect)
    try:
        yield from ((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not part of a table: {error}") from None
