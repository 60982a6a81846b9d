"""Reading semgp's own JSON files, which say their format and version."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from semgp.errors import InputError

MAX_FILE_BYTES = 1 << 30


def read_document[Content](
    path: Path, kind: str, version: int, read: Callable[[Any], Content]
) -> Content:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than 1 GiB, the limit for a {kind.replace('-', ' ')}")
    return parse_document(path.read_bytes(), str(path), kind, version, read)


def parse_document[Content](
    data: bytes, subject: str, kind: str, version: int, read: Callable[[Any], Content]
) -> Content:
    """Whatever `read` stumbles over in a damaged file becomes one clear error about `subject`."""
    try:
        document = json.loads(data)
        expect(document["format"] == kind, f"it holds a {document['format']!s:.40}")
        if document["version"] > version:
            raise InputError(f"{subject} was saved by a newer semgp; upgrade semgp to open it")
        return read(document)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        noun = kind.replace("-", " ")
        raise InputError(f"{subject} is not a {noun}, or is damaged: {cause}") from None


def typed(value: Any, kind: type) -> Any:
    expect(type(value) is kind, f"{value!r:.40} is not a {kind.__name__}")
    return value


def expect(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
