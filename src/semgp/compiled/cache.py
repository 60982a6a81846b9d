"""Kernels' machine code on disk. A cache that is damaged or cannot be written only costs time."""

import contextlib
import hashlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from numba.core import caching, config, serialize


class _BesideSources(caching._CacheLocator):  # type: ignore[misc]
    """Finds the `__pycache__` of a function's file even if it is read-only, as Numba's do not."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @classmethod
    def from_function(cls, function: Callable[..., Any], _: str) -> Self:
        return cls(function)

    def get_cache_path(self) -> str:
        return str(Path(inspect.getfile(self._function)).with_name("__pycache__"))

    def get_source_stamp(self) -> None:
        return None

    def get_disambiguator(self) -> str:
        return str(self._function.__code__.co_firstlineno)


class _Implementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (*caching.CompileResultCacheImpl._locator_classes, _BesideSources)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """One kernel's files in one folder. Damaged ones count as missing, and are written over."""

    def __init__(self, folder: str, name: str, fallback: Self | None = None) -> None:
        # The name holds a hash of the sources, which unlike a time stamp survives copying.
        super().__init__(folder, name, source_stamp=None)
        self._fallback = fallback

    def save(self, key: Any, data: Any) -> None:
        content = serialize.dumps(data)
        super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # Unpickling damaged bytes can raise anything.
            if entry := super().load(key):
                checksum, content = entry
                if hashlib.sha256(content).digest() == checksum:
                    return pickle.loads(content)
        return self._fallback and self._fallback.load(key)

    def _load_index(self) -> Any:
        with contextlib.suppress(Exception):
            return super()._load_index()
        return {}


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's cache, which also reads what was compiled before an install became read-only."""

    _impl_class = _Implementation

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.is_writable = not isinstance(self._impl.locator, _BesideSources)
        name = self._impl.filename_base
        installed = _CheckedFiles(_BesideSources(function).get_cache_path(), name)
        fallback = None if config.CACHE_DIR else installed  # A chosen folder is the only one.
        self._cache_file = _CheckedFiles(self.cache_path, name, fallback)

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # The folder is read-only, or the disk is full.
            super().save_overload(signature, result)
