"""A fit's progress, kept so that it can go on: in memory for `warm_start`, or in a file.

The file is a line of JSON, then arrays in NumPy's format. Kernels trust what they are given, so a
checksum must hold before any of it is used.
"""

import hashlib
import io
import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import semgp
from semgp.errors import InputError
from semgp.files import check_writable, write_atomically
from semgp.search.budget import Budget
from semgp.search.loop import Search, State

_MAGIC = b"semgp-checkpoint\n"
_SECONDS_BETWEEN_SAVES = 5.0
_MOST_OVERHEAD = 0.05


@dataclass
class Saved:
    identity: dict[str, Any]
    seed: int
    seconds: float = 0.0
    states: dict[str, State] = field(default_factory=dict)
    """One for each search of the fit, which has several for classes or an average."""


class Checkpoint:
    """Keeps a running fit's progress up to date."""

    def __init__(self, saved: Saved, path: Path | None, budget: Budget) -> None:
        self.saved, self._path, self._budget, self._due = saved, path, budget, 0.0
        budget.charge(saved.seconds)

    def note(self, name: str, search: Search, final: bool = False) -> None:
        """Between steps this saves only now and then, and less often if saving is slow."""
        if not final and (self._path is None or time.monotonic() < self._due):
            return
        start, saved = time.monotonic(), self.saved
        saved.states[name], saved.seconds = search.snapshot(), self._budget.elapsed
        if self._path:
            _save(saved, self._path)
        pause = (time.monotonic() - start) / _MOST_OVERHEAD
        self._due = time.monotonic() + max(pause, min(_SECONDS_BETWEEN_SAVES, saved.seconds / 4))


def resumed(identity: dict[str, Any], seed: int, path: Path | None, earlier: Saved | None) -> Saved:
    """The file's progress, or else the earlier one, or else none. It must be of the same job."""
    check_writable(path)
    identity = json.loads(json.dumps(identity | {"version of semgp": semgp.__version__}))
    saved = _load(path) if path and path.exists() else earlier or Saved(identity, seed)
    if changed := [name for name in identity if identity[name] != saved.identity.get(name)]:
        mend = f"delete {path} or name another" if path else "set warm_start=False"
        raise InputError(f"the run to be resumed had other {changed[0]}; {mend}")
    return saved


def _save(saved: Saved, path: Path) -> None:
    arrays, rest = {}, {place: dict(state) for place, state in saved.states.items()}
    for place, state in rest.items():
        for name in [name for name in state if isinstance(state[name], np.ndarray)]:
            arrays[f"{place}/{name}"] = state.pop(name)
    head = [saved.identity, saved.seed, saved.seconds, _packed(rest), list(arrays)]
    body = io.BytesIO()
    body.write(json.dumps(head).encode() + b"\n")
    for array in arrays.values():
        np.save(body, array, allow_pickle=False)
    write_atomically(path, _MAGIC + hashlib.sha256(body.getbuffer()).digest() + body.getbuffer())


def _load(path: Path) -> Saved:
    with path.open("rb") as file:
        magic, checksum, content = file.read(len(_MAGIC)), file.read(32), file.read()
    if magic != _MAGIC or hashlib.sha256(content).digest() != checksum:
        raise InputError(f"{path} is not a checkpoint, or is damaged; delete it or name another")
    body = io.BytesIO(content)
    identity, seed, seconds, states, names = json.loads(body.readline(), object_hook=_unpacked)
    for place, _, name in (name.partition("/") for name in names):
        states[place][name] = np.load(body, allow_pickle=False)
    return Saved(identity, seed, seconds, states)


def _packed(value: Any) -> Any:
    """Python will not write an integer of thousands of decimal digits, as sizes can have."""
    if isinstance(value, dict):
        return {name: _packed(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_packed(item) for item in value]
    return {"hexadecimal": hex(value)} if isinstance(value, int) and value > 2**64 else value


def _unpacked(entry: dict[str, Any]) -> Any:
    return int(entry["hexadecimal"], 16) if entry.keys() == {"hexadecimal"} else entry
