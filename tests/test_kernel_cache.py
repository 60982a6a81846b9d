"""The kernel cache is used where it cannot be written, and rebuilt where it is damaged."""

import errno
import importlib
import os
import sys
import tempfile

import numba
import pytest

from semgp.compiled.jit import compile_clock

SOURCE = "from semgp.compiled.jit import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n"


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Load and call a kernel as a new process would, and tell whether it had to be compiled."""
    (tmp_path / "doubling.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def call():
        monkeypatch.setattr(compile_clock, "_has_told", False)
        double = importlib.import_module("doubling").double
        assert double(21) == 42
        del sys.modules["doubling"]
        return not double.stats.cache_hits

    return call


@pytest.fixture
def make_read_only(monkeypatch):
    """Fail Numba's test of a folder, since permissions would not stop a privileged user."""
    allow = tempfile.TemporaryFile

    def protect(folder):
        def attempt(dir):
            if dir.startswith(str(folder)):
                raise OSError(errno.EROFS, "Read-only file system")
            return allow(dir=dir)

        monkeypatch.setattr(tempfile, "TemporaryFile", attempt)

    return protect


@pytest.mark.parametrize("protected", [".", "__pycache__"], ids=["no home", "home"])
def test_a_read_only_install_uses_its_warm_cache(compiles, make_read_only, tmp_path, protected):
    assert compiles()
    make_read_only(tmp_path / protected)
    os.utime(tmp_path / "doubling.py", (0, 0))  # As when it is copied into an image.
    assert not compiles()


def test_the_notice_says_whether_compiling_will_recur(compiles, make_read_only, tmp_path, caplog):
    assert compiles()
    make_read_only(tmp_path)
    next(tmp_path.rglob("*.nbi")).unlink()
    assert [compiles(), compiles()] == [True, True]
    assert ["first run only" in message for message in caplog.messages] == [True, False, False]
    assert "NUMBA_CACHE_DIR" in caplog.messages[-1]


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: b"", id="empty"),
        pytest.param(lambda data: data[: len(data) // 2], id="cut short"),
        pytest.param(lambda data: data.replace(b"double", b"dou8le"), id="altered"),
    ],
)
def test_a_damaged_file_is_rebuilt(compiles, tmp_path, ending, damage):
    assert compiles()
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(damage(file.read_bytes()))
    assert [compiles(), compiles()] == [True, False]
