"""How near the default comes to the true curve on small noisy tables.

    python benchmarks/small_tables.py tuning|held-out [DRAWS]
    python benchmarks/small_tables.py tuning|held-out pysr

The second form needs PySR, and not semgp.
"""

import sys
import tempfile
import time

import numpy as np
import pandas as pd
from common import in_parallel
from small_laws import HELD_OUT, ROWS, TUNING, Case, case

PEER_SECONDS = 8


def semgp(table: Case):
    from semgp import SemanticRegressor

    model = SemanticRegressor(random_state=0).fit(table.X, table.y).model_
    return str(model), model.predict(table.X_test)


def pysr(table: Case):
    from pysr import PySRRegressor

    search = PySRRegressor(
        binary_operators=["+", "-", "*", "/", "^"],
        unary_operators=["exp", "log", "sqrt", "square", "sin"],
        constraints={"^": (-1, 1)},
        nested_constraints={"sin": {"sin": 0}},
        niterations=10**6,
        timeout_in_seconds=PEER_SECONDS,
        precision=64,
        procs=0,
        multithreading=False,
        update=False,
        verbosity=0,
        progress=False,
        equation_file=tempfile.mkdtemp() + "/front.csv",
    )
    # It is told the kind of noise, which semgp has to work out.
    weights = table.y**-2.0 if table.law.spans_decades else np.ones(len(table.y))
    search.fit(table.X.to_numpy(), table.y, weights=weights / weights.mean())
    return search.get_best().equation, search.predict(table.X_test.to_numpy())


def measure(tool, table: Case) -> dict:
    start = time.perf_counter()
    formula, predicted = tool(table)
    return {
        "law": table.law.name,
        "rows": len(table.y),
        "noise": table.noise,
        "seconds": time.perf_counter() - start,
        "ratio": table.error(predicted) / table.true_form_error(),
        "false_wave": ("sin" in formula or "cos" in formula) and not table.law.has_wave,
        "formula": formula,
    }


def report(results: pd.DataFrame) -> None:
    for row in results.itertuples():
        print(f"{row.law:18} {row.rows:3} {row.noise:4.0%} {row.ratio:7.2f}  {row.formula[:110]}")
    for rows, part in [*results.groupby("rows"), ("all", results)]:
        print(
            f"{rows:>3} rows: of {len(part)}, {(part.ratio <= 1.5).sum()} within 1.5x,",
            f"{(part.ratio > 5).sum()} beyond 5x, {part.false_wave.sum()} with a false wave;",
            f"median {part.seconds.median():.2f} s",
        )


if __name__ == "__main__":
    laws, option = {"tuning": TUNING, "held-out": HELD_OUT}[sys.argv[1]], [*sys.argv, "1"][2]
    tool, draws = (pysr, 1) if option == "pysr" else (semgp, int(option))
    tables = [case(law, rows, seed) for law in laws for rows in ROWS for seed in range(draws)]
    report(pd.DataFrame(in_parallel(measure, [(tool, table) for table in tables])))
