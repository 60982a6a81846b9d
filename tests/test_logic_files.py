import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgp import InputError
from semgp.logic import Circuit, TruthTable, synthesize

ADDER = """# A full adder
.i 3
.o 2
.ilb a[0] wire g1
.ob sum carry
100 10
010 10
001 1~
111 10
11-|01
1-1 01
-11 01
.e
"""
ROWS = np.arange(8)[:, None] >> np.arange(3) & 1
SUMS = ROWS.sum(axis=1, keepdims=True) >> np.arange(2) & 1
needs = {
    tool: pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")
    for tool in ("berkeley-abc", "dot")
}


def read(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return TruthTable.read(path, **options)


def as_dict(table):
    return dict(zip(map(tuple, table.inputs.tolist()), table.outputs.tolist(), strict=True))


@pytest.fixture(scope="module")
def awkward():
    """Ports with every kind of name, and outputs that are constant or a bare input."""
    outputs = np.column_stack([SUMS, np.ones(8), np.zeros(8), 1 - ROWS[:, 0]])
    names = ["a b", "a_b", 'x"); --\n'], ["größe", "g1", "#", "module", ".end"]
    table = TruthTable(ROWS, outputs, *names)
    return table, synthesize(table, effort=0.01, random_state=0)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.pla", ADDER, {}),
        ("a.txt", ADDER.replace("\n", "\r\n").encode("utf-16"), {}),
        ("a.truth", "10010110\n11101000\n", {}),
        (
            "a.csv",
            "".join(f"{';'.join(map(str, row))}\n" for row in np.hstack([ROWS, SUMS])),
            {"outputs": 2},
        ),
        (
            "a.csv",
            "\ufeffAdder\n\ns,a,b,c,k\n"
            + "".join(f"{s == 1}, {a},{b},{c},{k}\n" for a, b, c, s, k in np.hstack([ROWS, SUMS])),
            {"outputs": ["s", "k"]},
        ),
    ],
)
def test_every_format_gives_the_same_table(tmp_path, name, content, options):
    assert as_dict(read(tmp_path, name, content, **options)) == as_dict(TruthTable(ROWS, SUMS))


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("x,t,out\nf,t,t\nt,f,f\n", ("x", "t", "out"), 2),
        ("x,1,0\n0,0,1\n", ("x0", "x1", "y0"), 3),
        (",,1\n", ("x0", "x1", "y0"), 4),
        ("0,1,2\n0,1,1\n1,1,0\n", ("0", "1", "2"), 2),
        ("# by hand, on paper, twice\nGate,,\na,b,f\n0,-,1\n", ("a", "b", "f"), 2),
    ],
)
def test_a_csv_header_is_told_from_bits_in_any_spelling(tmp_path, content, names, rows):
    table = read(tmp_path, "t.csv", content)
    assert (table.input_names + table.output_names, len(table)) == (names, rows)


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("f", {(0, 0): [0], (1, 0): [1], (0, 1): [0], (1, 1): [1]}),
        ("fd", {(0, 0): [0], (1, 0): [1], (0, 1): [-1], (1, 1): [1]}),
        ("fr", {(1, 0): [1], (0, 1): [-1], (1, 1): [1]}),
    ],
)
def test_pla_types(tmp_path, kind, expected):
    assert as_dict(read(tmp_path, "t.pla", f".i 2\n.o 1\n.type {kind}\n1- 1\n-1 -\n")) == expected


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.pla", ".i 2\n.o 1\n.type fr\n1- 1\n00 1\n11 0\n", "line 4 and line 6 contradict"),
        ("t.pla", ".i 2\n.o 1\n11 1\n1 1\n", "line 4 has 2 values"),
        ("t.pla", ".i 2\n.o 1\n1z 1\n", "line 3 holds 'z'"),
        ("t.pla", ".i 40\n.o 1\n", "line 1.*limit"),
        ("t.pla", f".i 60\n.o 1\n.type fr\n{'0' * 60} 0\n1{'-' * 59} 1\n", "line 5.*limit"),
        ("t.pla", ".i 2\n.o 1\n.p 3\n11 1\n", "cut short"),
        ("t.truth", "0110\n011\n", "line 2"),
        ("t.csv", "a,b,y\n0,1,1\n0,1,0\n", "line 2 and line 3"),
        ("t.csv", "a,b,y\n0,1,1\n0,7,0\n", "line 3"),
        ("t.csv", "a,b,y\n0,7,1\n0,1,0\n", "line 2"),
    ],
)
def test_a_bad_file_names_the_line(tmp_path, name, content, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, name, content)


@given(
    st.lists(
        st.tuples(st.integers(0, len(ADDER)), st.text("01-~|. \n#ioptyefr9é", max_size=3)),
        max_size=4,
    )
)
def test_a_damaged_pla_is_read_or_refused(tmp_path_factory, edits):
    text = ADDER
    for place, insert in edits:
        text = text[:place] + insert + text[place + 1 :]
    try:
        table = read(tmp_path_factory.getbasetemp(), "fuzz.pla", text)
    except InputError:
        return
    assert synthesize(table, max_time=1e-6).accuracy(table) == 1


@pytest.mark.parametrize("ending", [".json", ".blif"])
def test_circuits_save_and_load(awkward, tmp_path, ending):
    table, circuit = awkward
    circuit.save(tmp_path / f"c{ending}")
    loaded = Circuit.load(tmp_path / f"c{ending}")
    assert (loaded.accuracy(table), loaded.gates) == (1, circuit.gates)
    assert loaded.input_names == table.input_names or ending == ".blif"


def test_python_and_text_compute_the_table(awkward):
    table, circuit = awkward
    scope = {}
    exec(circuit.export("python"), scope)
    result = scope["predict"](dict(zip(table.input_names, ROWS.T, strict=True)))
    assert np.array_equal(
        np.transpose([result[name] for name in table.output_names]), table.outputs
    )
    plain = synthesize(TruthTable(ROWS, SUMS), effort=0.01)
    scope = {f"x{k}": ROWS[:, k] == 1 for k in range(3)}
    exec(str(plain), scope)
    assert np.array_equal(np.transpose([scope["y0"], scope["y1"]]), SUMS)


@needs["berkeley-abc"]
@pytest.mark.parametrize("ending", [".blif", ".v", ".aig"])
def test_abc_reads_what_is_written(awkward, tmp_path, ending):
    table, circuit = awkward
    circuit.save(tmp_path / f"c{ending}")
    cubes = (f"{''.join(map(str, a))} {''.join(map(str, b))}\n" for a, b in as_dict(table).items())
    (tmp_path / "s.pla").write_text(".i 3\n.o 5\n" + "".join(cubes))
    script = f"read c{ending}; strash; cec -n s.pla"
    assert "are equivalent" in subprocess.check_output(
        ["berkeley-abc", "-q", script], cwd=tmp_path, text=True
    )


@needs["dot"]
def test_graphviz_shows_the_names(awkward):
    drawing = subprocess.check_output(["dot", "-Tsvg"], input=awkward[1].export("dot"), text=True)
    assert "größe" in drawing


def test_the_synth_command(cli):
    Path("adder.pla").write_text(ADDER)
    status, out, _ = cli("synth", "adder.pla", "--set", "effort=0.02", "-o", "adder.v")
    assert (status, "5 gates" in out) == (0, True)
    assert "module adder(\\a[0] ," in Path("adder.v").read_text()
    assert json.loads(cli("synth", "adder.pla", "--method", "gsgp", "--json")[1])["solved"]
    status, out, _ = cli(
        "synth",
        "adder.pla",
        "--method",
        "tdf",
        "--set",
        "max_iterations=1",
        "--trace",
        "-o",
        "no.v",
    )
    assert (status, "NOT solved" in out, Path("no.v").exists()) == (1, True, False)
    assert cli("synth", "adder.pla", "-o", "adder.doc")[0] == 2


def test_a_saved_circuit_can_be_shown_and_converted(cli):
    Path("t.pla").write_text(".i 2\n.o 1\n01 1\n10 1\n.e\n")
    cli("synth", "t.pla", "-o", "c.json")
    assert "y0 = x0 ^ x1" in cli("show", "c.json")[1]
    assert cli("export", "c.json", "--to", "verilog")[1] == Circuit.load("c.json").export("verilog")
    assert "use semgp synth" in cli("fit", "t.pla")[2]
