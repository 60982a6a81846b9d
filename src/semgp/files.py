"""Writing files so that a failure never harms what was there."""

import os
import shutil
import tempfile
from pathlib import Path

from semgp.errors import InputError

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Replace the file in one step, keeping its permissions and any link to it."""
    data = content.encode() if isinstance(content, str) else content
    if _is_stream(Path(path)):
        Path(path).write_bytes(data)
        return
    destination = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".semgp-") as folder:
        draft = Path(folder, "draft")
        with draft.open("wb") as file:
            file.write(data)
            os.fsync(file.fileno())
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)


def check_writable(path: Path | None, *sources: Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or is one of the inputs."""
    if path is None or _is_stream(path):
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file name")
    if any(source and source.resolve() == path.resolve() for source in sources):
        raise InputError(f"{path} is already in use by this command; choose another output name")
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another folder") from None


def _is_stream(path: Path) -> bool:
    """Devices and pipes, such as /dev/stdout, are written to and must never be replaced."""
    return path.is_char_device() or path.is_fifo()
