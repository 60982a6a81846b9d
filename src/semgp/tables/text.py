"""Users' files as bytes and as text."""

import gzip
import io
import sys
import unicodedata
import zlib
from pathlib import Path

from bs4 import UnicodeDammit

from semgp.errors import InputError

# Tables pack to a tenth or so. What packs much tighter and is also large would exhaust the memory.
_MOST_PACKING, _ALWAYS_UNPACKED = 50, 1 << 28


def read_bytes(path: Path) -> bytes:
    """The file's content, with gzip unpacked. `-` is standard input."""
    data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_unpacking_limit(data) + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"it is a damaged gzip file: {error}") from None
    check_unpacked_size(len(unpacked), data)
    return unpacked


def check_unpacked_size(size: int, packed: bytes) -> None:
    if size > (limit := _unpacking_limit(packed)):
        raise InputError(
            f"it unpacks to over {limit >> 20:,} MiB; unpack it first, and give a table as CSV"
        )


def decode(data: bytes, encoding: str | None = None) -> str:
    """Text from the given encoding, or else from Unicode or Windows-1252."""
    try:
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff")
        likely = ["utf-8", "windows-1252"]
        return (data and UnicodeDammit(data, user_encodings=likely).unicode_markup) or ""
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{error}; check --encoding") from None


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """With accents composed, as macOS may write é as two characters. ASCII needs no copy."""
    if data.isascii() and not encoding:
        return data
    return unicodedata.normalize("NFC", decode(data, encoding)).encode()


def _unpacking_limit(packed: bytes) -> int:
    return max(_MOST_PACKING * len(packed), _ALWAYS_UNPACKED)
