"""Forty laws of several fields, and the small noisy tables that are drawn from them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

ROWS = (8, 15, 30, 75, 200)
NOISES = (0.01, 0.03, 0.1)
BEYOND = 0.2


class SmallLaw(NamedTuple):
    name: str
    formula: str
    """Its parameters are a, b, c and d."""
    parameters: tuple[float, ...]
    ranges: dict[str, tuple[float, float]]
    spans_decades: bool = False
    """Its inputs are then drawn evenly in the logarithm, and its noise is a share of each value."""

    @property
    def has_wave(self) -> bool:
        return "sin" in self.formula or "cos" in self.formula

    def __call__(self, X: pd.DataFrame, parameters=None) -> np.ndarray:
        values = zip("abcd", self.parameters if parameters is None else parameters, strict=False)
        names = {**vars(np), **dict(values), **{name: X[name].to_numpy() for name in self.ranges}}
        return eval(self.formula, names)


class Case(NamedTuple):
    law: SmallLaw
    noise: float
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame

    def error(self, predicted: np.ndarray) -> float:
        """Against the true curve, on the scale on which the noise is even."""
        truth = self.law(self.X_test)
        gaps = (predicted - truth) / (truth if self.law.spans_decades else 1)
        return float(np.nan_to_num(np.sqrt(np.mean(gaps**2)), nan=np.inf))

    def true_form_error(self) -> float:
        """The law's own form, fitted from its true parameters and told the kind of noise."""
        law, start = self.law, np.array(self.law.parameters, float)
        spread = law(self.X) if law.spans_decades else 1
        fit = least_squares(lambda p: (law(self.X, p * start) - self.y) / spread, start / start)
        return self.error(law(self.X_test, fit.x * start))


def case(law: SmallLaw, rows: int, seed: int) -> Case:
    """A third of the tables get an irrelevant column. Half of the curves are on a grid."""
    rng = np.random.default_rng([seed, rows, *law.name.encode()])
    forward, back = (np.log, np.exp) if law.spans_decades else (np.asarray, np.asarray)
    ranges = law.ranges | ({"other": (2, 9)} if rng.random() < 1 / 3 else {})
    is_grid = len(law.ranges) == 1 and rng.random() < 0.5
    X, X_test = pd.DataFrame(), pd.DataFrame()
    for name, ends in ranges.items():
        even = is_grid and name != "other"
        drawn = np.linspace(*forward(ends), rows) if even else rng.uniform(*forward(ends), rows)
        low, high = drawn.min() - BEYOND * np.ptp(drawn), drawn.max() + BEYOND * np.ptp(drawn)
        if ends[0] >= 0 and not law.spans_decades:  # A positive quantity stays positive.
            low = max(low, (1 - BEYOND) * drawn.min())
        X[name], X_test[name] = back(drawn), back(rng.uniform(low, high, 1000))
    noise, truth = rng.choice(NOISES), law(X)
    spread = truth if law.spans_decades else truth.std()
    return Case(law, noise, X, truth + noise * spread * rng.normal(size=rows), X_test)


TUNING = [
    SmallLaw("thermal expansion", "a + b*T", (100.2, 0.0017), {"T": (10, 90)}),
    SmallLaw("Hooke", "a*x", (48,), {"x": (0.01, 0.3)}),
    SmallLaw("Kleiber", "a*M**b", (3.4, 0.74), {"M": (0.02, 4000)}, True),
    SmallLaw("decay", "a*exp(-b*t)", (830, 0.21), {"t": (0, 15)}),
    SmallLaw("cooling", "a + b*exp(-c*t)", (21, 68, 0.0024), {"t": (0, 1500)}),
    SmallLaw("Michaelis-Menten", "a*S/(b + S)", (0.37, 0.0021), {"S": (2e-4, 0.02)}),
    SmallLaw("logistic growth", "a/(1 + b*exp(-c*t))", (5200, 40, 0.3), {"t": (0, 30)}),
    SmallLaw("spectral line", "a*exp(-(x - b)**2/c)", (7, 589, 32), {"x": (577, 603)}),
    SmallLaw("Arrhenius", "a*exp(-b/T)", (2.5e9, 7200), {"T": (280, 420)}, True),
    SmallLaw("braking", "a*v + b*v**2", (0.9, 0.075), {"v": (5, 40)}),
    SmallLaw("Weber-Fechner", "a + b*log(s)", (12, 4.3), {"s": (1, 200)}),
    SmallLaw("Boyle", "a/V", (2437,), {"V": (12, 48)}),
    SmallLaw("tide", "a*sin(b*t + c) + d", (1.8, 0.506, 0.9, 3.1), {"t": (0, 26)}),
    SmallLaw("charging", "a*(1 - exp(-b*t))", (4.8, 2.1), {"t": (0.05, 2)}),
    SmallLaw("pendulum", "a*sqrt(L/g)", (6.283,), {"L": (0.2, 2), "g": (2, 24)}),
    SmallLaw("ideal gas", "a*n*T/V", (8.314,), {"n": (1, 3), "T": (250, 450), "V": (10, 30)}),
    SmallLaw(
        "Cobb-Douglas", "a*K**b*L**c", (1.3, 0.32, 0.61), {"K": (5, 900), "L": (2, 300)}, True
    ),
    SmallLaw("mixing", "a*u + b*v + c", (2.4, -0.8, 31), {"u": (0, 10), "v": (10, 40)}),
    SmallLaw("rate law", "a*C*exp(-b/T)", (4200, 3100), {"C": (0.1, 2), "T": (290, 380)}),
    SmallLaw("van Deemter", "a + b/u + c*u", (0.8, 2.6, 0.21), {"u": (0.5, 15)}),
]
HELD_OUT = [
    SmallLaw("photoelectric", "a*f - b", (4.14e-15, 2.28), {"f": (6e14, 1.2e15)}),
    SmallLaw("free fall", "a*t**2", (4.9,), {"t": (0.1, 2.5)}),
    SmallLaw("species and area", "a*A**b", (14, 0.27), {"A": (0.5, 9000)}, True),
    SmallLaw("barometric", "a*exp(-h/b)", (1013, 8400), {"h": (0, 16000)}),
    SmallLaw("Torricelli", "a*sqrt(h)", (4.43,), {"h": (0.1, 3)}),
    SmallLaw("Langmuir", "a*b*p/(1 + b*p)", (62, 0.045), {"p": (2, 150)}),
    SmallLaw("Hill", "a*L**b/(c**b + L**b)", (95, 2.6, 9), {"L": (0.5, 30)}),
    SmallLaw("Gompertz", "a*exp(-b*exp(-c*t))", (80, 4, 0.15), {"t": (0, 40)}),
    SmallLaw("Stefan", "a*T**4", (5.67e-8,), {"T": (300, 1500)}, True),
    SmallLaw("Cauchy", "a + b/w**2", (1.5046, 4200), {"w": (380, 780)}),
    SmallLaw("Curie-Weiss", "a/(T - b)", (1.9, 42), {"T": (80, 300)}),
    SmallLaw("projectile", "a*t - b*t**2 + c", (19, 4.9, 1.6), {"t": (0, 3.6)}),
    SmallLaw("Ricker", "a*S*exp(-b*S)", (3.2, 0.0045), {"S": (10, 800)}),
    SmallLaw("Malus", "a*cos(x)**2", (37,), {"x": (0, 3.1)}),
    SmallLaw("RC filter", "a/sqrt(1 + (f/b)**2)", (5, 340), {"f": (20, 2000)}),
    SmallLaw("drag", "a*rho*v**2", (0.37,), {"rho": (0.6, 1.3), "v": (5, 40)}),
    SmallLaw("Coulomb", "a*q*Q/r**2", (8.99,), {"q": (1, 5), "Q": (1, 5), "r": (1, 3)}),
    SmallLaw(
        "Dittus-Boelter", "a*R**b*P**c", (0.023, 0.8, 0.4), {"R": (1e4, 1e6), "P": (0.7, 120)}, True
    ),
    SmallLaw("Nernst", "a - b*T*log(Q)", (0.77, 8.6e-5), {"T": (270, 370), "Q": (0.5, 50)}),
    SmallLaw("inhibition", "a*S/(b*(1 + J/c) + S)", (12, 3, 0.8), {"S": (0.5, 20), "J": (0, 4)}),
]
