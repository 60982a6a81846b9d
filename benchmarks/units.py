"""Feynman's laws from 10 rows with 5% noise, with and without units.

python benchmarks/units.py DATA [tuned|held-out|all] [SEED]

A law is found if the model is a constant multiple of it. Every other law was used for tuning.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import in_parallel
from law_sets import Law, feynman

from semgp import SemanticRegressor

# SI units by the usual meaning of each name. Any other is a pure number.
NAMES = {
    "m": "d d1 d2 foc lambd r r1 r2 x x1 x2 x3 y y1 y2 y3 z z1 z2",
    "kg": "m m1 m2 m_0",
    "s": "t t1",
    "K": "T T1 T2",
    "m/s": "c u v v1 w",
    "m/s^2": "a g",
    "1/s": "omega omega_0",
    "1/m": "k",
    "m^2": "A",
    "m^3": "V V1 V2",
    "N": "F Nn",
    "J": "E_n K U tau",
    "W": "Pwr",
    "Pa": "pr Y mu_S E_den",
    "C": "q q1 q2",
    "V": "Volt",
    "V/m": "Ef",
    "T": "B Bx By Bz H",
    "A": "I I_0",
    "F": "C",
    "F/m": "epsilon",
    "J*s": "h L Jz",
    "J/K": "kb",
    "J/T": "mom",
    "C*m": "p_d",
    "C/m^2": "sigma_den Pol",
    "C/m^3": "rho_c rho_c_0",
    "A/m^2": "j",
    "A/m": "M",
    "W/m^2": "flux Int Int_0 I1 I2",
    "N*m^2/kg^2": "G",
    "N/m": "k_spring",
    "kg*m/s": "p",
    "kg/m^3": "rho",
    "1/m^3": "n_rho",
    "s/kg": "mob mu_drift",
    "m^2/s": "D",
    "W/(m*K)": "kappa",
    "J/m^2": "L_rad",
    "T*m": "A_vec",
}
EXCEPTIONS = {
    **{name: {"n": "1/m^3", "n_0": "1/m^3"} for name in ("I.40.1", "II.11.17", "II.35.18")},
    **{name: {"n": "1/m^3", "alpha": "m^3"} for name in ("II.11.27", "II.11.28")},
}


def units_of(law: Law, target: str) -> tuple[dict[str, str], str]:
    units = {name: unit for unit, names in NAMES.items() for name in names.split()}
    units |= EXCEPTIONS.get(law.name, {})
    return {name: units.get(name, "1") for name in law.ranges}, units.get(target, "1")


def is_found(law: Law, target: str, has_units: bool, seed: int) -> tuple[bool, str]:
    units, target_units = units_of(law, target) if has_units else (None, None)
    search = SemanticRegressor(units=units, target_units=target_units, random_state=0)
    model = search.fit(*law.sample(10, 0.05, seed)).model_
    X, y = law.sample(200, 0, seed=99)
    ratios = model.predict(X) / y
    return bool(ratios.std() < 1e-6 * abs(ratios.mean())), str(model)


if __name__ == "__main__":
    path = Path(sys.argv[1], "feynman", "FeynmanEquations.csv")
    which, seed = (*sys.argv[2:], *("all", 1)[len(sys.argv) - 2 :])
    targets = pd.read_csv(path).set_index("Filename")["Output"]
    halves = {"tuned": feynman(path)[::2], "held-out": feynman(path)[1::2]}
    for title in halves if which == "all" else [which]:
        cases = [(x, targets[x.name], has, int(seed)) for x in halves[title] for has in (0, 1)]
        found, formulas = zip(*in_parallel(is_found, cases), strict=True)
        for law, *verdicts, text in zip(
            halves[title], found[::2], found[1::2], formulas[1::2], strict=True
        ):
            if not verdicts[1]:
                print(f"{law.name} {'lost' * verdicts[0]}  {law.formula}  became  {text}")
        print(f"{title}: {np.sum(found[1::2])} with units, {np.sum(found[::2])} without")
