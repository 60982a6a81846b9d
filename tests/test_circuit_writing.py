import ctypes
import dataclasses
import re
import shutil
import subprocess

import numpy as np
import pytest

from semgp.logic import Circuit
from semgp.logic.costs import COSTS
from semgp.logic.formats.cubes import all_rows
from semgp.logic.instructions import instructions_of
from semgp.logic.netlist import Builder

ROWS = all_rows(6)
INPUTS = ("a[1]", "a[0]", "wire", "g1", "b[0]", "*/ #error /* ??/")
OUTPUTS = ("s[2]", "s[3]", "s[4]", "b[1]", "größe\n", "one", "zero", "g1", "again", "not_a")
MEANINGS = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "and-not": lambda a, b: a & ~b,
    "nand": lambda a, b: ~(a & b),
    "not": lambda a: ~a,
}
each_style = pytest.mark.parametrize("cost", ["xaig", "nand", "instructions"])
each_counted = pytest.mark.parametrize("cost", ["nand", "instructions"])


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


def random_circuit(cost, seed=0):
    """Its last outputs are both constants, an input, a repeat and a negated input."""
    rng, builder = np.random.default_rng(seed), Builder(6)
    literals = list(builder.inputs)
    while len(literals) < 60:
        a, b = (rng.choice(literals, 2) ^ rng.integers(2, size=2)).tolist()
        gate = builder.gate(a, b, int(COSTS[cost].has_xors and rng.random() < 0.4))
        literals += [gate & ~1] * (gate & ~1 > literals[-1])
    outputs = (literals[-5:] ^ rng.integers(2, size=5)).tolist()
    netlist = builder.finish([*outputs, 1, 0, 8, outputs[0], 3])
    return Circuit(netlist, INPUTS, OUTPUTS, cost_name=cost)


def run(folder, *command):
    return subprocess.check_output(command, cwd=folder, text=True, stderr=subprocess.STDOUT)


@each_counted
@pytest.mark.parametrize("seed", range(10))
def test_instructions_compute_the_circuit(cost, seed):
    circuit = random_circuit(cost, seed)
    program = instructions_of(circuit.netlist, COSTS[cost])
    signals = {0: np.zeros(64, bool), 1: np.ones(64, bool)}
    signals |= {2 + 2 * k: column == 1 for k, column in enumerate(ROWS.T)}
    for kind, result, operands in program:
        signals[result] = MEANINGS[kind](*(signals[x] for x in operands))
    assert np.array_equal([signals[x] for x in circuit.netlist.outputs], circuit.predict(ROWS).T)
    assert len(program) == circuit.cost


@each_counted
def test_an_outside_count_gives_the_cost(cost):
    circuit = random_circuit(cost)
    plain = dataclasses.replace(
        circuit, input_names=tuple("abcdef"), output_names=tuple("pqrstuvwxy")
    )
    patterns = {
        "blif": r"^\.names \S+ \S+( \S+$|\n0 1)",
        "verilog": r"assign .*[&|^~]",
        "text": r"=.*[&|^~]",
        "dot": r'label="[A-Z-]+"\]',
    }
    for kind, pattern in patterns.items():
        assert len(re.findall(pattern, plain.export(kind), re.M)) == circuit.cost, kind
    scope = dict(zip(plain.input_names, -ROWS.T.astype(int), strict=True))
    exec(str(plain), scope)
    values = np.broadcast_arrays(*(scope[name] & 1 for name in plain.output_names))
    assert np.array_equal(values, circuit.predict(ROWS).T)


@each_style
@pytest.mark.parametrize("ending", [".json", ".blif", ".aig", ".aag"])
def test_what_is_saved_loads_the_same(tmp_path, cost, ending):
    circuit = random_circuit(cost)
    circuit.save(tmp_path / f"c{ending}")
    loaded = Circuit.load(tmp_path / f"c{ending}")
    assert np.array_equal(loaded.predict(ROWS), circuit.predict(ROWS))
    assert (loaded.input_names[:5], loaded.output_names[5:]) == (INPUTS[:5], OUTPUTS[5:])
    assert ending != ".json" or (loaded.cost_name, loaded.cost) == (cost, circuit.cost)


@needs("gcc")
@pytest.mark.parametrize(("word", "options"), [("u8", []), ("u1", ["-DSEMGP_WORD=unsigned char"])])
def test_bitsliced_c_runs(tmp_path, word, options):
    circuit = random_circuit("instructions")
    circuit.save(tmp_path / "sqrt.c")
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    run(tmp_path, "gcc", *strict, *options, "sqrt.c", "-o", "c.so")
    words = np.ascontiguousarray(np.packbits(ROWS.T, axis=1)).view(word).T.copy()
    results = np.zeros((len(words), len(OUTPUTS)), word)
    for given, result in zip(words, results, strict=True):
        ctypes.CDLL(tmp_path / "c.so").sqrt_bitsliced(given.ctypes, result.ctypes)
    assert np.array_equal(
        np.unpackbits(results.T.copy().view("u1"), axis=1).T, circuit.predict(ROWS)
    )
    assert circuit.export("c").count("const SEMGP_WORD g") == circuit.cost


@needs("iverilog")
@each_style
def test_verilog_runs_in_icarus(tmp_path, cost):
    circuit = random_circuit(cost)
    circuit.save(tmp_path / "my-box.v")
    text = (tmp_path / "my-box.v").read_text()
    assert "input [1:0] a;" in text
    assert "output [4:2] s;" in text
    (tmp_path / "bench.v").write_text(
        """module bench; integer x; wire [9:0] y;
        my_box box({x[0], x[1]}, x[2], x[3], x[4], x[5], y[2:0], y[3], y[4], y[5], y[6], y[7], y[8],
            y[9]);
        initial for (x = 0; x < 64; x = x + 1) #1 $display("%b", y);
        endmodule"""
    )
    assert not run(tmp_path, "iverilog", "-g2012", "-o", "bench", "bench.v", "my-box.v")
    lines = run(tmp_path, "vvp", "bench").split()
    assert [list(map(int, line[::-1])) for line in lines] == circuit.predict(ROWS).tolist()


@needs("berkeley-abc")
@each_style
@pytest.mark.parametrize("ending", [".v", ".blif", ".aig"])
def test_abc_reads_and_rewrites_it(tmp_path, cost, ending):
    circuit = random_circuit(cost)
    circuit.save(tmp_path / f"c{ending}")
    run(tmp_path, "berkeley-abc", "-q", f"read c{ending}; strash; write_aiger -s back.aig")
    back = Circuit.load(tmp_path / "back.aig")
    order = [INPUTS.index(name) for name in back.input_names[:2]]
    assert np.array_equal(back.predict(ROWS[:, [*order, 2, 3, 4, 5]]), circuit.predict(ROWS))


@pytest.mark.parametrize(
    ("name", "expected"), [("sbox", "sbox"), ("2x", "circuit_2x"), ("xor", "circuit_xor")]
)
def test_a_module_has_a_legal_name(name, expected):
    assert random_circuit("xaig").export("verilog", name=name).startswith(f"module {expected}(")
