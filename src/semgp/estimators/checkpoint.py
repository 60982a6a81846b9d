"""A fit's progress, kept so that it can go on: in memory for `warm_start`, or in a file.

The file is a line of JSON, then arrays in NumPy's format. Kernels trust what they are given, so a
checksum must hold before any of it is used.
"""

import hashlib
import io
import json
import time
from pathlib import Path
from typing import Any

import numpy as np

import semgp
from semgp.errors import InputError
from semgp.files import check_writable, write_atomically
from semgp.search.loop import Search, State

_MAGIC = b"semgp-checkpoint\n"
_SECONDS_BETWEEN_SAVES = 5.0
_MOST_OVERHEAD = 0.05


class Checkpoint:
    """The state of each search of one fit, which is one for each class."""

    def __init__(self, identity: dict[str, Any], seed: int, path: Path | None) -> None:
        self.identity, self.seed, self.seconds = identity, seed, 0.0
        self.path = path
        self.states: dict[str, State] = {}
        self._due = 0.0

    @classmethod
    def resumed(
        cls, identity: dict[str, Any], seed: int, path: Path | None, earlier: "Checkpoint | None"
    ) -> "Checkpoint":
        check_writable(path)
        identity = json.loads(json.dumps(identity | {"version of semgp": semgp.__version__}))
        earlier = cls._load(path) if path and path.exists() else earlier
        if earlier is None:
            return cls(identity, seed, path)
        for name in (name for name in identity if identity[name] != earlier.identity.get(name)):
            mend = f"delete {path} or name another" if path else "set warm_start=False"
            raise InputError(f"the run to be resumed had other {name}; {mend}")
        earlier.path, earlier._due = path, 0.0
        return earlier

    def note(self, place: int, search: Search, seconds: float, final: bool = False) -> None:
        """Between steps this saves only now and then, and less often if saving is slow."""
        if final or (self.path and time.monotonic() >= self._due):
            start = time.monotonic()
            self.states[str(place)], self.seconds = search.snapshot(), seconds
            if self.path:
                self._save(self.path)
            pause = (time.monotonic() - start) / _MOST_OVERHEAD
            self._due = time.monotonic() + max(pause, min(_SECONDS_BETWEEN_SAVES, seconds / 4))

    def _save(self, path: Path) -> None:
        arrays = {
            f"{place}/{name}": x
            for place, state in self.states.items()
            for name, x in state.items()
            if isinstance(x, np.ndarray)
        }
        rest = {
            place: {name: x for name, x in state.items() if not isinstance(x, np.ndarray)}
            for place, state in self.states.items()
        }
        body = io.BytesIO()
        body.write(
            json.dumps(
                [self.identity, self.seed, self.seconds, _packed(rest), list(arrays)]
            ).encode()
            + b"\n"
        )
        for array in arrays.values():
            np.save(body, array, allow_pickle=False)
        write_atomically(path, _MAGIC + hashlib.sha256(body.getbuffer()).digest() + body.getvalue())

    @classmethod
    def _load(cls, path: Path) -> "Checkpoint":
        with path.open("rb") as file:
            magic, checksum, content = file.read(len(_MAGIC)), file.read(32), file.read()
        if magic != _MAGIC or hashlib.sha256(content).digest() != checksum:
            raise InputError(
                f"{path} is not a checkpoint, or is damaged; delete it or name another"
            )
        body = io.BytesIO(content)
        identity, seed, seconds, rest, names = json.loads(body.readline(), object_hook=_unpacked)
        progress = cls(identity, seed, path)
        progress.seconds, progress.states = seconds, rest
        for place, _, name in (name.partition("/") for name in names):
            progress.states[place][name] = np.load(body, allow_pickle=False)
        return progress


def _packed(value: Any) -> Any:
    """Python will not write an integer of thousands of decimal digits, as sizes can have."""
    if isinstance(value, dict):
        return {name: _packed(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_packed(item) for item in value]
    return {"hexadecimal": hex(value)} if isinstance(value, int) and value > 2**64 else value


def _unpacked(entry: dict[str, Any]) -> Any:
    return int(entry["hexadecimal"], 16) if entry.keys() == {"hexadecimal"} else entry
