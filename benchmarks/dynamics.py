"""Equations of motion from numerical derivatives of simulated paths.

    python benchmarks/dynamics.py [STEP]

STEP multiplies the time between samples. Noise is 1% of the derivative's spread.
"""

import sys

import numpy as np
import pandas as pd
import sympy
from common import in_parallel
from scipy.integrate import solve_ivp

from semgp import SemanticRegressor

ROWS = 2000
TOLERANCE = 0.03  # On each constant.
# The equations by variable, the start, and the time between samples.
SYSTEMS = {
    "Lotka-Volterra": ({"x": "1.1*x - 0.4*x*y", "y": "0.1*x*y - 0.4*y"}, (10, 5), 0.025),
    "Lorenz": ({"x": "10*(y - x)", "y": "x*(28 - z) - y", "z": "x*y - 8*z/3"}, (-8, 7, 27), 0.005),
    "pendulum": ({"angle": "speed", "speed": "-9.81*sin(angle) - 0.2*speed"}, (2.5, 0), 0.01),
}


def is_same_equation(found, truth) -> bool:
    """Multiplied out, the two have the same terms, with nearly the same coefficients."""
    ours, theirs = (sympy.expand(each.evalf()).as_coefficients_dict() for each in (found, truth))
    return ours.keys() == theirs.keys() and all(
        abs(ours[term] / theirs[term] - 1) < TOLERANCE for term in theirs
    )


def attempt(system: str, name: str, noise: float, stretch: float) -> tuple[bool, str]:
    equations, start, step = SYSTEMS[system]
    slopes = sympy.lambdify([list(equations)], list(map(sympy.sympify, equations.values())))
    times = np.arange(ROWS) * step * stretch
    path = solve_ivp(
        lambda _, state: slopes(state), times[[0, -1]], start, t_eval=times, rtol=1e-10, atol=1e-10
    )
    X = pd.DataFrame(path.y.T, columns=list(equations))
    y = np.gradient(X[name], times)
    y += np.random.default_rng(0).normal(0, noise * y.std(), ROWS)
    model = SemanticRegressor(random_state=0).fit(X, y).model_
    return is_same_equation(model.to_sympy(), sympy.sympify(equations[name])), str(model)


if __name__ == "__main__":
    stretch = float([*sys.argv, 1][1])
    cases = [
        (system, name, noise, stretch)
        for system, (equations, *_) in SYSTEMS.items()
        for name, equation in equations.items()
        for noise in (0, 0.01)
        if equation not in equations  # An angle's rate is the speed, which would be no test.
    ]
    results = in_parallel(attempt, cases)
    for (system, name, noise, _), (is_true, formula) in zip(cases, results, strict=True):
        print(f"{system:15}{noise:3.0%} {'true ' if is_true else 'FALSE'} {name}' = {formula:.140}")
    print(f"{sum(is_true for is_true, _ in results)} of {len(results)} are the true equation")
