"""Users' files as text, and as rows of cells."""

import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import clevercsv

from semgp.errors import InputError

_LIKELY_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DECIMAL_COMMA = re.compile(r"-?\d+(,\d+)?")
_LONE_NUMBER = re.compile(r"(^| )[-+.]*\d")  # Without any, spaces are those within names.
_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 17, 30


def read_bytes(path: Path) -> bytes:
    """`-` is standard input. Gzip is unpacked."""
    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    try:
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}") from None


def as_utf8(data: bytes, encoding: str | None = None) -> bytes:
    """It may start with a byte-order mark."""
    if encoding is not None:
        try:
            return data.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{error}; check --encoding") from None
    match = charset_normalizer.from_bytes(data, cp_isolation=_LIKELY_ENCODINGS).best()
    if match is None:
        raise InputError("it is not UTF-8, UTF-16 or Windows-1252 text; give its --encoding")
    return data if match.encoding == "utf_8" else str(match).encode()


def read_text(path: Path) -> str:
    return as_utf8(read_bytes(path)).decode("utf-8-sig")


def sniff_delimiter(data: bytes) -> str:
    if b"\0" in data:
        raise InputError("it holds a NUL character, so it is not text, or not in this --encoding")
    lines = data[:_SAMPLE_BYTES].decode("utf-8-sig", "ignore").splitlines()[:_SAMPLE_LINES]
    if len(lines) > 1 and "," not in lines[0] and all(map(_DECIMAL_COMMA.fullmatch, lines[1:])):
        return ";"  # One column under its name.
    delimiters = ",;\t| " if any(map(_LONE_NUMBER.search, lines)) else ",;\t|"
    found = clevercsv.Detector().detect("\n".join(lines), delimiters=list(delimiters))
    return (found and found.delimiter) or ","


def delimited_rows(data: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, after the number of the line that it ends on."""
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline="")
    reader = csv.reader(text, delimiter=delimiter)
    try:
        yield from ((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not part of a table: {error}") from None
