"""Writing harms no file, and a write that fails loses no result."""

import errno
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import semgp
from semgp.cli import fitting, synth
from semgp.files import write_atomically

FIT = "fit", "data.csv", "--method", "gsgp", "--set", "generations=3"


@pytest.fixture(autouse=True)
def tables(frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "xor.csv").write_text("a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")


@pytest.fixture
def full_disk(monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", refuse)


@pytest.fixture
def log(tmp_path):
    """The name of a descriptor that appends to the file `log`, as after `3>> log`."""
    with (tmp_path / "log").open("a") as file:
        print("earlier", file=file, flush=True)
        yield f"/dev/fd/{file.fileno()}"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
@pytest.mark.parametrize(("mode", "kept"), [("a", "earlier\n"), ("w", "")])
def test_redirected_output_is_added_to_in_order(tmp_path, name, mode, kept):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (tmp_path / "log").write_text("earlier\n")
    script = (
        f"import semgp.files; print(1); semgp.files.write_atomically({name!r}, '2\\n'); print(3)"
    )
    with (tmp_path / "log").open(mode) as file:
        subprocess.run([sys.executable, "-c", script], stdout=file, cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text() == f"{kept}1\n2\n3\n"


def test_a_stream_that_leads_to_an_input_is_refused(cli, log):
    status, _, err = cli("fit", "log", "-o", log)
    assert status == 2
    assert "already in use" in err


def test_a_stream_gets_the_scored_model_once(cli, log):
    assert cli(*FIT, "-o", log)[0] == 0
    earlier, model = Path("log").read_text().splitlines()
    assert earlier == "earlier"
    assert "held_out_rmse" in model


def test_a_failure_in_scoring_does_not_lose_the_model(cli, log, monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(fitting, "assess", fail)
    assert [cli(*FIT, "-o", output)[0] for output in ("m.json", log)] == [2, 2]
    assert semgp.load("m.json").target == "energy"
    assert Path("log").read_text() == "earlier\n" + Path("m.json").read_text()


def test_all_the_content_is_there_when_it_is_synced(tmp_path, monkeypatch):
    sizes = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: sizes.append(os.fstat(descriptor).st_size))
    write_atomically(tmp_path / "out", "short")
    assert sizes == [5]


@pytest.mark.usefixtures("full_disk")
def test_a_failed_write_names_the_file_keeps_it_and_prints_the_formula(cli):
    Path("m.json").write_text("older")
    status, out, err = cli(*FIT, "-o", "m.json")
    assert (status, err) == (2, "semgp: error: m.json: No space left on device\n")
    assert "energy =" in out
    assert "Saved" not in out
    assert Path("m.json").read_text() == "older"


@pytest.mark.usefixtures("full_disk")
def test_a_failed_write_prints_even_a_large_circuit(cli, monkeypatch):
    circuit = cli("synth", "xor.csv")[1].split("\n\n")[0]
    monkeypatch.setattr(synth, "_MOST_PRINTED_GATES", 0)
    error = "semgp: error: c.blif: No space left on device\n"
    assert cli("synth", "xor.csv", "--outputs", "y", "-o", "c.blif") == (2, f"{circuit}\n", error)
    assert json.loads(cli("synth", "xor.csv", "-o", "c.blif", "--json")[1])["circuit"] == circuit


def test_a_missing_folder_is_reported_under_the_users_name(tmp_path):
    path = tmp_path / "absent" / "m.json"
    with pytest.raises(FileNotFoundError) as caught:
        write_atomically(path, "")
    assert caught.value.filename == str(path)


def test_a_gzipped_circuit_is_shown_and_a_pla_keeps_its_outputs(cli):
    Path("t.pla").write_text(".i 2\n.o 1\n11 1\n.e\n")
    assert "leave out --outputs" in cli("synth", "t.pla", "--outputs", "1")[2]
    cli("synth", "t.pla", "-o", "c.json")
    Path("c.json.gz").write_bytes(gzip.compress(Path("c.json").read_bytes()))
    assert cli("show", "c.json.gz") == cli("show", "c.json")
