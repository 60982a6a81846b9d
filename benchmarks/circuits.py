"""The synthesiser beside a current ABC, which also checks the results. One core each.

python benchmarks/circuits.py DATA [PART ...]

The parts are contest, sboxes, netlists, large, espresso, sampled and papers.
"""

import itertools
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from abc_peer import abc, is_equivalent, peer
from circuit_sets import aes_sbox, des_sboxes, tabulate
from common import in_parallel
from scipy.stats import gmean

from semgp.logic import Circuit, TruthTable, synthesize, tdf_comp
from semgp.logic.circuit import read_table_or_circuit
from semgp.tables.text import read_bytes

RUSAKOV = (49, 44, 46, 33, 48, 46, 46, 41)
MOST_GATES = 6000  # Of a netlist that counts as not large.


def shuffled(table: TruthTable) -> TruthTable:
    """With its inputs and outputs in another order, and some of each negated."""
    rng = np.random.default_rng(0)
    both = (
        rng.permutation(x ^ rng.integers(2, size=x.shape[1]), 1)
        for x in (table.inputs, table.outputs)
    )
    return TruthTable(*both)


def contest_table(path: Path) -> dict:
    """Both tools get the table shuffled and negated."""
    table = shuffled(TruthTable.read(path))
    row = {f"ABC {cost}": gates for cost, gates in peer(table, 10).items()}
    for cost in ("xaig", "aig"):
        circuit = synthesize(table, cost, max_time=10, random_state=0)
        row |= {cost: circuit.cost, f"{cost} checked": is_equivalent(table, circuit)}
    return row


def contest(data: Path) -> None:
    best = pd.read_csv(data / "iwls/best.csv", index_col="name")
    rows = in_parallel(contest_table, [(data / f"iwls/{name}.truth.gz",) for name in best.index])
    table = best.join(pd.DataFrame(rows, best.index))
    print(table.drop(columns=["inputs", "outputs"]).to_string())
    for cost in ("xaig", "aig"):
        ours, theirs = (table[x] / table[f"best_{cost}"] for x in (cost, f"ABC {cost}"))
        print(f"{cost}: {gmean(ours):.3f} of the records, at worst {ours.max():.2f};", end=" ")
        print(f"ABC {gmean(theirs):.3f}; ours over ABC's {gmean(ours / theirs):.3f};", end=" ")
        print(f"ABC is smaller on {(theirs < ours).sum()}")
        print(ours.groupby(table.category).agg(gmean).round(2).to_dict())


def cost_of(table: TruthTable, cost: str, seconds: float) -> int:
    circuit = synthesize(table, cost, max_time=seconds, random_state=0)
    assert is_equivalent(table, circuit)
    return circuit.cost


def sboxes(data: Path) -> None:
    jobs = [(aes_sbox(), "xaig", 120), *((box, "instructions", 60) for box in des_sboxes())]
    aes, *des = in_parallel(cost_of, jobs)
    print(f"AES: {aes} gates. DES: {des}, in all {sum(des)} against {sum(RUSAKOV)}")


def netlist_row(path: Path, has_peer: bool) -> dict:
    given, began = Circuit.load(path), time.perf_counter()
    circuit = synthesize(given, max_time=20, random_state=0)
    row = {"given": given.gates, "semgp": circuit.gates, "seconds": time.perf_counter() - began}
    row["MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    row["checked"] = is_equivalent(path, circuit, timeout=30)
    return row | ({"ABC": peer(path, 20)["xaig"]} if has_peer else {})


def netlists(data: Path, are_large: bool = False) -> None:
    every = sorted(data.glob("netlists/*.aig"))
    paths = [x for x in every if (Circuit.load(x).gates > MOST_GATES) == are_large]
    rows = in_parallel(netlist_row, [(path, not are_large) for path in paths])
    print(table := pd.DataFrame(rows, [path.stem for path in paths]).round(1))
    rival = "given" if are_large else "ABC"
    print(f"semgp over {rival}: {gmean(table.semgp / table[rival]):.3f}")


def large(data: Path) -> None:
    netlists(data, are_large=True)


def espresso_row(path: Path) -> dict:
    """ABC checks that the on-set is covered, and that nothing beyond it and the free rows is."""
    given = read_table_or_circuit(path)
    circuit = synthesize(given, max_time=1, random_state=0)
    return {"gates": circuit.gates, "checked": meets_pla(read_bytes(path).decode(), circuit)}


def meets_pla(text: str, circuit: Circuit) -> bool:
    """The cubes are read here afresh, so that the check shares nothing with semgp's reader."""
    inputs, outputs = len(circuit.input_names), len(circuit.output_names)
    lines = [line.partition("#")[0].strip() for line in text.split("\n.e")[0].splitlines()]
    lines = list(itertools.dropwhile(lambda x: not x.startswith("."), lines))  # Any title.
    cells = "".join(c for x in lines if not x.startswith(".") for c in x if c not in " \t|")
    cubes = np.array(list(cells.replace("2", "-").replace("4", "1"))).reshape(-1, inputs + outputs)
    has_off_set = any(x.startswith(".type") and "r" in x[5:] for x in lines)
    bounds = [("1", "on.aig out.aig"), ("0", "") if has_off_set else ("1-", "out.aig on.aig")]
    with tempfile.TemporaryDirectory() as folder:
        circuit.save(f"{folder}/out.aig")
        for marks, pair in bounds:
            ones = np.where(np.isin(cubes[:, inputs:], list(marks)), "1", "0")
            rows = (
                f"{''.join(a)} {''.join(b)}" for a, b in zip(cubes[:, :inputs], ones, strict=True)
            )
            Path(folder, "on.pla").write_text(
                f".i {inputs}\n.o {outputs}\n" + "\n".join(rows) + "\n.e\n"
            )
            abc(f"read_pla {folder}/on.pla; strash; write_aiger {folder}/on.aig")
            first, second = pair.split() if pair else ("on.aig", "not.aig")
            if not pair:
                negated = circuit.netlist._replace(outputs=circuit.netlist.outputs ^ 1)
                Circuit(negated, circuit.input_names, circuit.output_names).save(
                    f"{folder}/not.aig"
                )
            if "UNSATISFIABLE" not in abc(
                f"miter -n -i {folder}/{first} {folder}/{second}; iprove"
            ):
                return False
    return True


def espresso(data: Path) -> None:
    paths = sorted(data.glob("espresso/*.gz"))
    table = pd.DataFrame(in_parallel(espresso_row, [(x,) for x in paths]), [x.stem for x in paths])
    print(f"{table.checked.sum()} of {len(table)} pass; not: {list(table.index[~table.checked])}")


def learnt(path: Path) -> float:
    circuit = synthesize(TruthTable.read(path), max_time=10, random_state=0)
    return circuit.accuracy(TruthTable.read(str(path).replace("train", "test")))


def sampled(data: Path) -> None:
    shares = in_parallel(learnt, [(path,) for path in sorted(data.glob("iwls2020/*train*"))])
    print(f"Test accuracy: {np.round(shares, 3)}, mean {np.mean(shares):.1%}")


def papers(data: Path) -> None:
    parity = tabulate(4, 1, np.bitwise_count)
    runs = [tdf_comp(parity, random_state=seed) for seed in range(200)]
    minimal = sum(run.solved and run.iterations <= 3 and run.circuit.gates == 3 for run in runs)
    usual = pd.Series([tuple(run.history.score) for run in runs]).value_counts().head(1).to_dict()
    print(f"TDFComp on 4-bit parity: minimal within 3 rounds in {minimal} of 200; scores {usual}")


if __name__ == "__main__":
    parts = {
        job.__name__: job for job in (contest, sboxes, netlists, large, espresso, sampled, papers)
    }
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1], "logic").resolve())
