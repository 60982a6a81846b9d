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
    """Whatever `read` stumbles over in a damaged file becomes one clear error."""
    noun = kind.replace("-", " ")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than 1 GiB, the limit for a {noun}")
    try:
        document = json.loads(path.read_bytes())
        expect(document["format"] == kind, f"it holds a {document['format']!s:.40}")
        if document["version"] > version:
            raise InputError(f"{path} was saved by a newer semgp; upgrade semgp to open it")
        return read(document)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not a {noun}, or is damaged: {cause}") from None


def typed(value: Any, kind: type) -> Any:
    expect(type(value) is kind, f"{value!r:.40} is not a {kind.__name__}")
    return value


def expect(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
