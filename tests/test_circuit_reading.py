import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgp import InputError
from semgp.logic import Circuit, TruthTable
from semgp.logic.circuit import read_table_or_circuit
from semgp.logic.formats.cubes import all_rows

HALF_ADDER = (
    "aag 7 2 0 2 3\n2\n4\n6\n12\n6 13 15\n12 2 4\n14 3 5\ni0 a\ni1 b c\no0 s\no1 k\nc\ni0 no\n"
)
HIERARCHY = """.model half
.inputs x y
.outputs s c
.names x y s
01 1
10 1
.names x y c # a comment that ends in \\
11 1
.end
.model adder
.inputs a b \\
  k
.outputs sum carry a
.default_input_arrival 0 0
.subckt half x=t y=k s=sum c=v
.subckt half x=a y=b s=t c=u
.names u v carry
00 0
.exdc
.names a b k carry
111 1
.end
"""
PORTS = ".model m\n.inputs a\n.outputs z\n"
DOUBLING = "".join(
    f".model m{k}\n.inputs a\n.outputs z\n.subckt m{k + 1} a=a z=t\n.subckt m{k + 1} a=t z=z\n"
    for k in range(60)
)


def load(folder, name, content, reader=Circuit.load):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return reader(folder / name)


def free_rows(circuit, rows):
    if circuit.dont_cares is None:
        return np.zeros((len(rows), len(circuit.output_names)), bool)
    return Circuit(circuit.dont_cares, circuit.input_names, ()).predict(rows) == 1


@pytest.mark.parametrize("name", ["h.aag", "h.aag.gz", "no_ending"])
def test_ascii_aiger_in_any_order(tmp_path, name):
    data = HALF_ADDER.encode()
    circuit = load(tmp_path, name, gzip.compress(data) if "gz" in name else data)
    assert circuit.input_names + circuit.output_names == ("a", "b c", "s", "k")
    assert circuit.counts == {"and": 3, "xor": 0}
    assert circuit.predict(all_rows(2)).tolist() == [[0, 0], [1, 0], [1, 0], [0, 1]]


@pytest.mark.parametrize("through_json", [False, True])
def test_blif_with_subcircuits_and_dont_cares(tmp_path, through_json):
    circuit, rows = load(tmp_path, "a.blif", HIERARCHY), all_rows(3)
    if through_json:
        circuit = load(tmp_path, "a.json.gz", gzip.compress(circuit.export("json").encode()))
    total = rows.sum(axis=1)
    assert (circuit.output_names, circuit.gates) == (("sum", "carry", "a"), 5)
    assert np.array_equal(circuit.predict(rows).T, [total & 1, total >> 1, rows[:, 0]])
    assert np.argwhere(free_rows(circuit, rows)).tolist() == [[7, 1]]
    assert TruthTable(rows, circuit.predict(rows), circuit.input_names, circuit.output_names)


def test_a_second_model_stays_apart(tmp_path):
    text = f"{PORTS}.names a z\n0 1\n.end\n.model n\n.inputs b\n.outputs z\n.names b z\n1 1\n"
    assert str(load(tmp_path, "m.blif", text)) == "z = ~a"


def test_a_long_chain_needs_no_deep_stack(tmp_path):
    links = "".join(f".names n{k + 1} n{k}\n0 1\n" for k in range(3001))
    assert str(load(tmp_path, "c.blif", f".inputs n3001\n.outputs n0\n{links}")) == "n0 = ~n3001"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("c.aag", "aag 2 1 1 1 0\n2\n4 2\n4\n", "latches"),
        ("c.aig", "aig 9999999999 9999999999 0 1 0\n2\n", "100,000 inputs"),
        ("c.aig", "aig 9999999999 1 0 1 9999999998\n2\n", "2,000,000 gates"),
        ("c.aig", "aig 1000001 1 0 1 1000000\n2\n", "cut short"),
        ("c.aig", b"aig 2 1 0 1 1\n4\n" + b"\xff" * 99, "damaged"),
        ("c.aig", b"aig 2 1 0 1 1\n4\n\x40\x01", "no input or gate"),
        ("c.aag", "aag 3 1 0 1 2\n2\n4\n4 6 2\n6 4 2\n", "depends on itself"),
        ("c.aag", "aag 2 1 0 1 1\n2\n2\n2 1 1\n", "of its own"),
        ("c.blif", f"{PORTS}.latch a z 0\n", "line 4: it has latches"),
        ("c.blif", f"{PORTS}.names a z\n1 1\n.names a z\n0 1\n", "line 6: 'z' is driven twice"),
        ("c.blif", f"{PORTS}.names a\n", "'a' is driven twice"),
        ("c.blif", f"{PORTS}.names a z\n1 1\n0 0\n", "line 6.*all end in 1"),
        ("c.blif", f"{PORTS}.names b z\n1 1\n", "nothing drives 'b'"),
        ("c.blif", f"{PORTS}.names z z\n1 1\n", "'z' depends on itself"),
        ("c.blif", f"{PORTS}.subckt m a=a z=z\n", "model 'm' depends on itself"),
        ("c.blif", f"{PORTS}.subckt n a=a z=z\n", "no model 'n'"),
        pytest.param("c.blif", f"{DOUBLING}.model m60\n", "2,000,000 gates", id="doubling"),
        ("c.pla", ".i 2\n.o 1\n.type fr\n1- 1\n00 1\n-1 0\n", "line 4 and line 6 contradict"),
        ("c.pla", ".i 999999999\n.o 1\n", "100,000 inputs"),
        ("c.json", '{"format": "semgp-circuit", "version": 3}', "newer semgp"),
        ("c.json", '{"format": "semgp-model", "version": 2}', "holds a semgp-model"),
        ("c.v", "module m; endmodule", "does not read Verilog"),
    ],
)
def test_a_bad_circuit_is_refused_in_one_line(tmp_path, name, content, words):
    with pytest.raises(InputError, match=f"^cannot read [^\n]*{words}[^\n]*$"):
        load(tmp_path, name, content)


@given(
    st.sampled_from([("f.aag", HALF_ADDER), ("f.blif", HIERARCHY)]),
    st.lists(st.tuples(st.integers(0, 330), st.text("0127-=. \n#\\aioé", max_size=3)), max_size=3),
)
def test_a_damaged_netlist_is_read_or_refused(tmp_path_factory, file, edits):
    name, text = file
    for place, insert in edits:
        text = text[: place % len(text)] + insert + text[place % len(text) + 1 :]
    try:
        circuit = load(tmp_path_factory.getbasetemp(), name, text)
    except InputError:
        return
    assert len(json.loads(circuit.export("json"))["outputs"]) == len(circuit.netlist.outputs)


@pytest.mark.parametrize("kind", ["f", "fd", "fr", "fdr"])
@pytest.mark.parametrize("seed", range(8))
def test_a_pla_is_the_same_as_a_circuit_and_as_a_table(tmp_path, kind, seed):
    rng, rows = np.random.default_rng(seed), all_rows(7)
    bits = rng.choice(list("01-"), (10 + 8 * seed, 7), p=[0.35, 0.35, 0.3])
    marks = rng.choice(list("10-~"), (len(bits), 5), p=[0.5, 0.2, 0.2, 0.1])
    if "r" in kind:  # The first input parts the ones from the zeros.
        marks[(marks == "1") & (bits[:, :1] != "1") | (marks == "0") & (bits[:, :1] != "0")] = "~"
    cubes = "".join(f"{''.join(a)} {''.join(b)}\n" for a, b in zip(bits, marks, strict=True))
    circuit = load(tmp_path, "t.pla", f".i 7\n.o 5\n.type {kind}\n{cubes}")
    table, expected = TruthTable.read(tmp_path / "t.pla"), np.full((128, 5), -1)
    expected[table.inputs @ (1 << np.arange(7))] = table.outputs
    assert np.array_equal(np.where(free_rows(circuit, rows), -1, circuit.predict(rows)), expected)


def test_a_wide_pla_is_factored(tmp_path):
    """Both outputs are a product of two sums of 20 inputs, and one cube lies inside another."""
    one = ["-" * k + "1" + "-" * (19 - k) for k in range(20)]
    cubes = "".join(f"{a}\n{b} 11\n" for a in one for b in one)
    circuit = load(tmp_path, "w.pla", f".i 40\n.o 2\n{cubes}{'1' * 40} 10\n", read_table_or_circuit)
    assert circuit.gates == 39


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (f".i 16\n{'1' * 15}- 1", TruthTable),
        (f".i 17\n{'1' * 17} 1", Circuit),
        (f".i 40\n.type fr\n{'1' * 40} 1", TruthTable),
        (f".i 40\n.type fr\n1{'-' * 39} 1", Circuit),
    ],
)
def test_a_pla_is_a_table_if_narrow_or_sampled(tmp_path, body, kind):
    assert type(load(tmp_path, "t.pla", f".o 1\n{body}\n", read_table_or_circuit)) is kind


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.truth", "0x8\n0xE\n"),
        ("t.truth.gz", gzip.compress(b"8\ne\n")),
        ("t.pla", "A title\n.i 2\n.o 2\n.ob y0\n11\n1\n0\n1- 01# first\n-\n1 01\n"),
    ],
)
def test_tables_in_rarer_spellings(tmp_path, name, content):
    table = load(tmp_path, name, content, TruthTable.read)
    assert table.outputs.tolist() == [[0, 0], [0, 1], [0, 1], [1, 1]]
    assert table.output_names == ("y0", "y1")


def test_commands_take_netlists(cli):
    Path("h.aag").write_text(HALF_ADDER)
    assert cli("show", "h.aag")[1].endswith("3 gates (3 and; cost xaig), depth 2\n")
    cli("export", "h.aag", "--to", "verilog", "-o", "half.v")
    assert Path("half.v").read_text().startswith("module half(")
    assert "void add(" in cli("export", "h.aag", "--to", "c", "--name", "add")[1]
    assert "leave out --outputs" in cli("synth", "h.aag", "--outputs", "1")[2]
    assert "not a truth table" in cli("synth", "h.aag", "--method", "tdf")[2]
    assert "did you mean 'nand'" in cli("synth", "h.aag", "--cost", "nands")[2]
