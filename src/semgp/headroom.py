"""How much more memory the process may take, on its machine and in its container."""

import contextlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from semgp.errors import InputError

_SURELY_THERE = 1 << 26  # Bytes.
_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")


class _Layout(NamedTuple):
    """The names under which a version of cgroups keeps its figures."""

    mount: str
    limit: str
    usage: str
    file_cache: tuple[str, str]


_V1 = _Layout(
    "memory",
    "memory.limit_in_bytes",
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
)
_V2 = _Layout("", "memory.max", "memory.current", ("active_file", "inactive_file"))


def require_memory(needed: float, mend: str) -> None:
    """Refuse at once what would otherwise end with the process being killed."""
    if needed > _SURELY_THERE and needed > (available := _available()):
        raise InputError(
            f"this needs {needed / 2**30:,.1f} GiB of memory, but "
            f"{available / 2**30:.1f} GiB is free; {mend}"
        )


def _available() -> int:
    rooms: list[int] = [psutil.virtual_memory().available]
    for folder, layout in _cgroups():
        with contextlib.suppress(ValueError):  # The limit is absent, or is "max".
            rooms.append(_room_in(folder, layout))
    return min(rooms)


def _cgroups() -> Iterator[tuple[Path, _Layout]]:
    """The process's memory cgroups and their ancestors, whose limits bind it too."""
    for line in _read(_OWN_CGROUPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            layout, group = _V1 if controllers else _V2, PurePosixPath(name.lstrip("/"))
            for each in (group, *group.parents):
                yield _CGROUP_ROOT / layout.mount / each, layout


def _room_in(folder: Path, layout: _Layout) -> int:
    """The bytes left under a cgroup's limit. Cached files count as free: they give way."""
    limit, usage = int(_read(folder / layout.limit)), int(_read(folder / layout.usage))
    counts = dict(line.split() for line in _read(folder / "memory.stat").splitlines())
    return max(0, limit - usage + sum(int(counts.get(name, 0)) for name in layout.file_cache))


def _read(path: Path) -> str:
    """The file's text, or nothing where the system has no such file."""
    try:
        return path.read_text("utf-8", "surrogateescape")
    except OSError:
        return ""
