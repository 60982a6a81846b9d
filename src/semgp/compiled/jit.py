"""How functions become machine code.

Compiled code never allocates on the heap: callers hand it arrays, and small scratch lives on the
stack. Without reference counts it compiles sooner and threads share arrays at no cost.
"""

import functools
import hashlib
import inspect
import logging
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from semgp.compiled.cache import KernelCache

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from (semgp[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_COMPILING_ONCE = "semgp: compiling, on the first run only"
_COMPILING_ALWAYS = (
    "semgp: compiling, as on every run until NUMBA_CACHE_DIR names a folder that can be written"
)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    # Numba's cache misses edits to callees in other files, but its file names hold this name.
    function.__qualname__ += "_" + _source_digest(Path(inspect.getfile(function)))
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call this function."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call this function, which is small enough to copy into each caller."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@functools.cache
def _source_digest(module: Path) -> str:
    """A hash of all the code that a kernel can call: its module, and what that imports in turn."""
    reached, pending = set(), [module]
    while pending:
        if (path := pending.pop()) not in reached:
            reached.add(path)
            pending += _imported_by(path)
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(reached)))).hexdigest()[:12]


@functools.cache
def _imported_by(module: Path) -> list[Path]:
    """The package's files that a module imports, or imports from."""
    paths = []
    for source, names in _IMPORT.findall(module.read_text("utf-8")):
        home = _PACKAGE.joinpath(*source.split(".")[1:])
        if home.is_dir():
            paths += [home / f"{name}.py" for name in re.findall(r"\w+", names)]
        else:
            paths.append(home.with_suffix(".py"))
    return [path for path in paths if path.exists()]


class _CompileClock(event.Listener):  # type: ignore[misc]
    """Adds up the time spent compiling, which no budget should be charged for, and explains it."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._starts: list[float] = []
        self._has_told = False

    def on_start(self, compiling: Any) -> None:
        cache = getattr(compiling.data["dispatcher"], "_cache", None)
        if not self._has_told and isinstance(cache, KernelCache):
            self._has_told = True
            notice = _COMPILING_ONCE if cache.is_writable else _COMPILING_ALWAYS
            logging.getLogger("semgp").warning(notice)
        self._starts.append(time.monotonic())

    def on_end(self, _: object) -> None:
        start = self._starts.pop()
        if not self._starts:
            self.seconds += time.monotonic() - start


compile_clock = _CompileClock()
event.register("numba:compile", compile_clock)
