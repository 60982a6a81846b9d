"""Known laws to recover: the Feynman equations, and laws of other fields at their own scales."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import sympy


class Law(NamedTuple):
    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]

    def expression(self):
        names = {name: sympy.Symbol(name) for name in self.ranges}
        functions = {"arcsin": sympy.asin, "arccos": sympy.acos, "ln": sympy.log}
        return sympy.sympify(self.formula, locals=names | functions)

    def sample(self, rows: int, noise: float, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        """`noise` is a share of the target's standard deviation."""
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({name: rng.uniform(*ends, rows) for name, ends in self.ranges.items()})
        y = sympy.lambdify(sympy.symbols(list(X)), self.expression())(*X.to_numpy().T)
        return X, y + rng.normal(0, noise * y.std(), rows)


def feynman(path: Path) -> list[Law]:
    return [
        Law(
            row["Filename"],
            row["Formula"],
            {
                row[f"v{k}_name"]: (row[f"v{k}_low"], row[f"v{k}_high"])
                for k in range(1, int(row["# variables"]) + 1)
            },
        )
        for row in pd.read_csv(path).dropna(subset="Formula").to_dict("records")
    ]


OTHER_FIELDS = [
    Law("Arrhenius", "2.5e9*exp(-7200/T)", {"T": (280, 420)}),
    Law("Michaelis-Menten", "0.37*S/(0.0021+S)", {"S": (1e-4, 0.02)}),
    Law("Hill", "95*L**2.6/(310+L**2.6)", {"L": (0.5, 30)}),
    Law("inhibition", "12*S/(3*(1+J/0.8)+S)", {"S": (0.5, 20), "J": (0, 4)}),
    Law("Haldane", "0.9*S/(4+S+S**2/25)", {"S": (0.2, 80)}),
    Law("Langmuir pair", "2*a/(1+2*a+0.5*b)", {"a": (0, 5), "b": (0, 9)}),
    Law("rate law", "4.2e3*A**1.5*B*exp(-3100/T)", {"A": (0.1, 2), "B": (0.1, 2), "T": (290, 380)}),
    Law("Kleiber", "3.4*M**0.75", {"M": (0.02, 4000)}),
    Law("Manning", "R**(2/3)*sqrt(S)/n", {"R": (0.2, 4), "S": (1e-4, 0.02), "n": (0.01, 0.06)}),
    Law("Dittus-Boelter", "0.023*Re**0.8*Pr**0.4", {"Re": (1e4, 1e6), "Pr": (0.7, 120)}),
    Law("Ranz-Marshall", "2+0.6*sqrt(Re)*Pr**(1/3)", {"Re": (1, 200), "Pr": (0.5, 250)}),
    Law("damped wave", "3*exp(-0.4*t)*cos(5*t)", {"t": (0, 8)}),
    Law("ringing", "0.02*exp(-900*t)*sin(14000*t+0.7)", {"t": (0, 0.003)}),
    Law("travelling wave", "A*sin(2.2*x-7*t)", {"A": (1, 3), "x": (0, 5), "t": (0, 2)}),
    Law("logistic growth", "5200/(1+40*exp(-0.3*t))", {"t": (0, 35)}),
    Law("Gompertz", "80*exp(-4*exp(-0.15*t))", {"t": (0, 40)}),
    Law("cooling", "Ta+(T0-Ta)*exp(-t/420)", {"Ta": (5, 30), "T0": (60, 95), "t": (0, 1800)}),
    Law("Bateman", "18*(exp(-0.12*t)-exp(-1.4*t))", {"t": (0, 24)}),
    Law("van der Waals", "8.314*T/(V-4.3e-5)-0.364/V**2", {"T": (310, 500), "V": (1e-4, 1e-3)}),
    Law("Antoine", "exp(18.3-3816/(T-46))", {"T": (280, 440)}),
    Law("Lennard-Jones", "4*(r**-12-r**-6)", {"r": (0.95, 2.5)}),
    Law("Nernst", "0.77-8.617e-5*T*ln(Q)/n", {"T": (270, 370), "Q": (0.01, 50), "n": (1, 3)}),
    Law("RC filter", "1/sqrt(1+(w*R*C)**2)", {"w": (100, 1e4), "R": (100, 1e3), "C": (1e-7, 2e-6)}),
    Law("gravity", "6.674e-11*M*m/r**2", {"M": (1e23, 1e25), "m": (10, 1e3), "r": (6e6, 4e7)}),
    Law("Sutherland", "1.458e-6*T**1.5/(T+110.4)", {"T": (100, 1900)}),
    Law("projectile", "v*t*sin(a)-4.905*t**2", {"v": (5, 50), "t": (0, 4), "a": (0.1, 1.4)}),
    Law("spectral line", "7*exp(-(x-589)**2/18)+1.5", {"x": (575, 605)}),
    Law("Shannon", "B*ln(1+P/N0)/ln(2)", {"B": (1e6, 2e7), "P": (1e-9, 1e-7), "N0": (1e-9, 1e-8)}),
]
