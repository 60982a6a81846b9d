"""How many known laws come back exactly, as SymPy judges, in 10 s each on one core.

python benchmarks/laws.py DATA [RESULTS] [SECONDS]
"""

import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
import sympy
from common import CORES, Store
from law_sets import OTHER_FIELDS, Law, feynman

from semgp import SemanticRegressor

ROWS = 1000


def rounded(expression):
    """Numbers fitted to noisy data agree only to a few digits."""
    return expression.xreplace(
        {x: sympy.Rational(f"{float(x):.3g}") for x in expression.atoms(sympy.Float)}
    )


def rationalised(expression):
    return sympy.nsimplify(expression, tolerance=None, rational=True).replace(
        lambda x: x.is_Rational and 1e-4 < abs(x) < 1e4, lambda x: x.limit_denominator(10**6)
    )


def is_recovered(found, law: Law) -> bool:
    """The difference from the law, or the ratio to it, is constant."""
    positive = {sympy.Symbol(n): sympy.Symbol(n, positive=True) for n in law.ranges}
    signal.signal(signal.SIGALRM, lambda *_: sys.exit())
    signal.alarm(20)
    try:
        for tame in (rounded, lambda each: rounded(each.evalf()), rationalised):
            ours, theirs = (tame(each).xreplace(positive) for each in (found, law.expression()))
            if any(not sympy.simplify(gap).free_symbols for gap in (ours / theirs, ours - theirs)):
                return True
    except SystemExit:
        pass
    finally:
        signal.alarm(0)
    return False


def attempt(law: Law, noise: float, seconds: float) -> dict:
    X, y = law.sample(ROWS, noise, seed=1)
    start = time.perf_counter()
    model = SemanticRegressor(max_time=seconds, random_state=0).fit(X, y).model_
    spent = time.perf_counter() - start
    X_new, y_new = law.sample(ROWS, 0, seed=2)
    error = ((model.predict(X_new) - y_new) ** 2).mean() ** 0.5 / y_new.std()
    recovered = error < 0.01 and model.size < 45 and is_recovered(model.to_sympy(), law)
    return {"recovered": bool(recovered), "error": error, "seconds": spent, "formula": str(model)}


def main(data: Path, results: Path, seconds: float) -> None:
    store = Store(results / "laws.jsonl")
    sets = {
        "Feynman": feynman(data / "feynman" / "FeynmanEquations.csv"),
        "other fields": OTHER_FIELDS,
        "bonus": feynman(data / "feynman" / "BonusEquations.csv"),
    }
    with ProcessPoolExecutor(CORES) as pool:
        for title, laws in sets.items():
            for noise in (0, 0.01) if title == "Feynman" else (0,):
                keys = {f"{law.name}/{noise}": law for law in laws}
                jobs = {
                    k: pool.submit(attempt, law, noise, seconds)
                    for k, law in keys.items()
                    if k not in store.rows
                }
                rows = [store.measure(key, lambda job: job.result(), jobs.get(key)) for key in keys]
                found = pd.DataFrame(rows)
                print(
                    f"{title}, noise {noise}: {found.recovered.sum()} of {len(found)} by SymPy;",
                    f"{(found.error < 1e-11).sum()} exact; median {found.seconds.median():.1f} s",
                    flush=True,
                )


if __name__ == "__main__":
    data, results, seconds = (*sys.argv[1:], *("benchmarks/results", 10)[len(sys.argv) - 2 :])
    main(Path(data), Path(results), float(seconds))
