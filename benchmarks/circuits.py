"""The synthesiser beside Debian's berkeley-abc, which also checks every result.

python benchmarks/circuits.py DATA [RESULTS]
"""

import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from circuit_sets import aes_sbox, tabulate, untuned
from common import CORES, Store

from semgp.logic import TruthTable, synthesize, tdf_comp

COMPRESS = "balance; resub -K 6; rewrite; resub -K 8; refactor; resub -K 10; balance; rewrite -z"


def abc(script: str) -> str:
    command = ["berkeley-abc", "-q", f'alias compress2rs "{COMPRESS}"', "-q", script]
    return subprocess.run(command, capture_output=True, text=True, timeout=300).stdout


def reader(source: Path | TruthTable, folder: str) -> str:
    if isinstance(source, TruthTable):
        lines = ("".join(map(str, column[::-1])) for column in source.outputs.T)
        source = Path(folder, "spec.truth")
        source.write_text("\n".join(lines) + "\n")
    return f"read_truth -xf {source}" if source.suffix == ".truth" else f"read_pla {source}"


def peer(source: Path | TruthTable, library: Path) -> dict:
    """The best of two starts and two mappings, with a second of &deepsyn for each start."""
    start, sizes = time.perf_counter(), []
    with tempfile.TemporaryDirectory() as folder:
        for opening in ("collapse; sop; fx", "collapse; muxes"):
            script = (
                f"{reader(source, folder)}; {opening}; strash; dc2; &get -n; &deepsyn -T 1; &st; "
            )
            script += (
                f"&put; write_aiger {folder}/a.aig; " + "strash; dch; if -K 2 -a; mfs2 -a; " * 6
            )
            script += f"print_stats; read {folder}/a.aig; read_library {library}; "
            script += "dch; amap -m; print_stats"
            found = re.search(r"(?s)nd = *(\d+).*area *= *([\d.]+)", abc(script))
            sizes += map(float, found.groups()) if found else ()
    return {"gates": min(sizes, default=None), "seconds": time.perf_counter() - start}


def ours(source: Path | TruthTable, seconds: float, seed: int = 0) -> dict:
    table = source if isinstance(source, TruthTable) else TruthTable.read(source)
    start = time.perf_counter()
    circuit = synthesize(table, max_time=seconds, random_state=seed)
    row = {"gates": circuit.gates, "seconds": time.perf_counter() - start}
    if "train" in str(source):
        test = TruthTable.read(str(source).replace("train", "test"))
        return row | {"test": circuit.accuracy(test), "held_out": circuit.held_out_accuracy}
    if (table.outputs < 0).any():  # ABC's check knows no don't-cares, so they take our values.
        source = TruthTable(
            table.inputs, np.where(table.outputs < 0, circuit.predict(table.inputs), table.outputs)
        )
    with tempfile.TemporaryDirectory() as folder:
        circuit.save(f"{folder}/out.blif")
        verdict = abc(f"{reader(source, folder)}; strash; cec -n {folder}/out.blif")
    return row | {"equivalent": "Networks are equivalent" in verdict}


def papers_example() -> None:
    parity = tabulate(4, 1, np.bitwise_count)
    runs = [tdf_comp(parity, random_state=seed) for seed in range(200)]
    minimal = sum(run.solved and run.iterations <= 3 and run.circuit.gates == 3 for run in runs)
    usual = pd.Series([tuple(run.history.score) for run in runs]).value_counts().head(1).to_dict()
    print(
        f"TDFComp on 4-bit parity: minimal within 3 iterations in {minimal} of 200; scores {usual}"
    )


def main(data: Path, results: Path) -> None:
    known = pd.read_csv(data / "reference.csv").set_index("file")
    complete, library = known.dropna(subset="abc_gates").index, data / "xaig.genlib"
    own = untuned()
    jobs = {f"2 s|{name}": (ours, data / name, 2) for name in complete}
    jobs |= {f"ABC|{name}": (peer, data / name, library) for name in complete}
    jobs |= {f"10 s|{name}": (ours, data / name, 10) for name in known.index.difference(complete)}
    jobs |= {f"2 s|{name}": (ours, table, 2) for name, table in own.items()}
    jobs |= {f"ABC|{name}": (peer, table, library) for name, table in own.items()}
    jobs |= {"120 s|AES": (ours, aes_sbox(), 120), "ABC|AES": (peer, aes_sbox(), library)}
    jobs |= {
        f"30 s|mul4 seed {seed}": (ours, data / "gbfs/mul4.pla", 30, seed) for seed in range(10)
    }
    store = Store(results / "circuits.jsonl")
    synthesize(own["priority encoder, 16"], effort=0.05)

    def run(batch: dict) -> None:
        with ProcessPoolExecutor(CORES) as pool:
            futures = {
                key: pool.submit(*job) for key, job in batch.items() if key not in store.rows
            }
            for key, future in futures.items():
                store.measure(key, future.result)

    run(jobs)
    # A record that two seconds reach needs no thirty.
    behind = [
        name
        for name, best in known.best_known.dropna().items()
        if store.rows[f"2 s|{name}"]["gates"] > best
    ]
    run({f"30 s|{name}": (ours, data / name, 30) for name in behind})
    rows = pd.DataFrame(store)
    rows[["run", "table"]] = rows.key.str.split("|", expand=True)
    gates = rows.pivot(index="table", columns="run", values="gates").join(known.best_known)
    print(gates.to_string(na_rep=""))
    print("the 36 complete tables:", gates.loc[complete, ["2 s", "ABC"]].sum().to_dict())
    print("larger than ABC's:", list(gates.index[gates["2 s"] > gates.ABC]))
    print("all equivalent:", rows.equivalent.dropna().all())
    print("longest 2 s run:", rows.seconds[rows.run == "2 s"].max())
    sampled = rows.dropna(subset="test")
    print(sampled[["table", "gates", "held_out", "test"]], f"\nmean {sampled.test.mean():.2%}")


if __name__ == "__main__":
    papers_example()
    main(Path(sys.argv[1], "logic").resolve(), Path([*sys.argv, "benchmarks/results"][2]))
