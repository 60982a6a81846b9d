"""Writing files so that a failure never harms what was there."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from semgp.errors import InputError

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace the file in one step, keeping its permissions and any link to it.

    A stream is added to instead. A failure is an `OSError` that names `path`.
    """
    data = content.encode() if isinstance(content, str) else content
    try:
        if is_stream(Path(path)):
            _send(Path(path), data)
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


def check_writable(path: Path | None, *sources: Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or is one of the inputs."""
    if path is None or (is_stream(path) and not path.is_file()):
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file name")
    if any(source and source.resolve() == path.resolve() for source in sources):
        raise InputError(f"{path} is already in use by this command; choose another output name")
    if is_stream(path):
        return
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another folder") from None


def is_stream(path: Path) -> bool:
    """Whether this is a device, a pipe or a file already open, none of which may be replaced."""
    return path.is_char_device() or path.is_fifo() or _descriptor(path) is not None


def _descriptor(path: Path) -> int | None:
    """The open file descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    if not path.exists():
        return None
    if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return _descriptor(path.parent / path.readlink()) if path.is_symlink() else None


def _send(stream: Path, data: bytes) -> None:
    descriptor = _descriptor(stream)
    if descriptor is None:
        stream.write_bytes(data)
        return
    if sys.stdout:  # What was printed earlier comes first.
        sys.stdout.flush()
    # Opening the name afresh would empty a file that the shell has redirected to.
    with os.fdopen(descriptor, "wb", closefd=False) as file:
        file.write(data)


def _replace(destination: Path, data: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".semgp-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
