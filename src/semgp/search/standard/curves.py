"""Standard curves of one variable, each fitted from a grid of starts."""

import functools
import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from semgp.compiled.memory import Array
from semgp.expr.operators import Op
from semgp.expr.parse import parse
from semgp.fitting.curves import Curve
from semgp.fitting.forms import Form
from semgp.fitting.least_squares import FROM_AFAR, Stopping
from semgp.fitting.problem import Problem
from semgp.search.standard.components import peak, strongest_frequency, wave, with_components
from semgp.select.rule import Rule

# a, b, c and d enter linearly, so need no start. `_starts` says what the other letters are.
FORMS = {
    "constant": "a",
    "proportion": "a*x",
    "line": "a*x + b",
    "inverse": "a/x",
    "inverse and constant": "a/x + b",
    "parabola": "a*(x - m)^2 + b",
    "parabola through zero": "a*x^2 + b*x",
    "cubic": "a*x^3 + b*x^2 + c*x + d",
    "power": "a*x^n",
    "power and constant": "a*x^n + b",
    "threshold": "a*sqrt(x + s)",
    "logarithm": "a*log(x) + b",
    "exponential": "a*exp(k*(x - o))",
    "exponential and constant": "a*exp(k*(x - o)) + b",
    "exponential rise": "a*(1 - exp(k*x))",
    "two exponentials": "a*exp(k*x) + b*exp(j*x)",
    "absorption and elimination": "a*(exp(k*x) - exp(j*x))",
    "rise and decay": "a*x*exp(k*x)",
    "Arrhenius": "a*exp(q/x)",
    "Antoine": "a*exp(q/(x + s))",
    "saturation": "a*x/(x + s)",
    "hyperbola": "a/(x + s)",
    "Hill": "a/(1 + (h/x)^n)",
    "Hill and constant": "a/(1 + (h/x)^n) + b",
    "Hill from zero": "a*x^n/(x^n + h^n)",
    "inhibition": "a/(1 + (x/h)^n)",
    "logistic": "a/(1 + exp(k*(x - m)))",
    "logistic and constant": "a/(1 + exp(k*(x - m))) + b",
    "Gompertz": "a*exp(-exp(k*(x - m)))",
    "Gaussian": "a*exp(-((x - m)/w)^2)",
    "Gaussian and constant": "a*exp(-((x - m)/w)^2) + b",
    "Lorentzian": "a/(1 + ((x - m)/w)^2)",
    "wave": "a*sin(f*x + p)",
    "damped wave": "a*exp(k*x)*sin(f*x + p)",
}
_MAY_HAVE_A_POLE = "hyperbola", "saturation"
_TRENDS = {wave: ("constant", "line", "parabola"), peak: ("constant", "line", "exponential")}

_LINEAR, _ORIGIN = "abcd", "o"
_LETTERS = _LINEAR + "nkjqshmwfp" + _ORIGIN
_SOLVING = Stopping(4, 1e-3, 1e-12)
_COLUMNS = 2
_REFINED_STARTS = 2


def named_curves(rule: Rule) -> Iterator[Curve]:
    """Every form, fitted to the columns along which the target is smoothest."""
    for column in smoothest_columns(rule.problem):
        starts = _starts(rule.problem, column)
        curves = {name: _started(text, column, starts, rule) for name, text in FORMS.items()}
        yield from curves.values()
        for component, names in _TRENDS.items():
            for name in names:
                yield from with_components(curves[name], component, column, rule)


def curves_with_a_pole(rule: Rule) -> Iterator[Curve]:
    """The forms that have one, started with it on either side of the most extreme row."""
    problem = rule.problem
    extreme = np.abs(problem.target - np.median(problem.target)).argmax()
    for column in smoothest_columns(problem):
        x = problem.inputs[column, : problem.rows]
        neighbours = x[x < x[extreme]].max(initial=x.min()), x[x > x[extreme]].min(initial=x.max())
        starts = _starts(problem, column) | {"s": -(x[extreme] + np.array(neighbours)) / 2}
        yield from (_started(FORMS[name], column, starts, rule) for name in _MAY_HAVE_A_POLE)


def _started(text: str, column: int, starts: dict[str, Array], rule: Rule) -> Curve:
    """The form at the best that it reaches from its most promising starts."""
    curve, letters = _template(text if starts[_ORIGIN].any() else text.replace("(x - o)", "x"))
    nodes = curve.nodes.copy()
    nodes["left"][nodes["op"] == Op.VARIABLE.value] = column
    curve, place = curve._replace(nodes=nodes), (rule.problem, rule.box)
    grid = np.array(list(itertools.product(*(starts[letter] for letter in letters))))
    nonlinear = sum(letter not in _LINEAR for letter in letters)
    values, losses = curve.fits_from(grid, *place, _SOLVING, held=nonlinear)
    promising = values[losses.argsort(kind="stable")[:_REFINED_STARTS]]
    values, losses = curve.fits_from(promising, *place, FROM_AFAR, held=_ORIGIN in letters)
    return curve.with_values(values[losses.argmin()])


@functools.cache
def _template(text: str) -> tuple[Curve, list[str]]:
    """A form with its parameters as free constants, the linear ones first, and their letters."""
    letters = [letter for letter in _LETTERS if re.search(rf"\b{letter}\b", text)]
    form = Form(parse(text, ["x", *letters]), 1, tuple(letters), np.zeros(len(letters)))
    return form.curve(), letters


def _starts(problem: Problem, column: int) -> dict[str, Array]:
    """For each letter, values that between them cover the shapes that the column's range allows."""
    x = problem.inputs[column, : problem.rows]
    low, width, signs = x.min(), np.ptp(x), np.array([[-1], [1]])
    places = np.quantile(x, np.linspace(0, 1, 7))
    rates = (signs * [0.5, 2, 6, 20]).ravel() / width
    unit = 10.0 ** math.ceil(math.log10(width))
    return (
        dict.fromkeys(_LINEAR, np.ones(1))
        | {
            "n": np.array([-3.1, -1.6, -0.6, 0.3, 0.8, 1.6, 3.1]),  # Exponents.
            "k": rates,
            "j": np.array([-1, -10, -50]) / width,  # A second rate.
            "q": (signs * np.geomspace(0.1, 100, 6)).ravel() * np.abs(x).max(),  # A rate in 1/x.
            "s": np.append(np.geomspace(0.02, 5, 5) * width - low, 1e-3 * width),  # Shifts.
            "h": places[1::2],  # Where half is reached.
            "m": np.append(places, x[np.abs(problem.target - np.median(problem.target)).argmax()]),
            "w": np.array([0.03, 0.1, 0.3]) * width,
            "f": np.array([strongest_frequency(x, problem.target - problem.mean(problem.target))]),
            "p": np.arange(4) * math.pi / 4 + 0.1,
            # A round origin for years or Julian days, from which an exponential would overflow.
            _ORIGIN: np.array([unit * round(low / unit) if abs(low) > 5 * width else 0.0]),
        }
    )


def smoothest_columns(problem: Problem) -> list[int]:
    """By how little the target's rank changes between rows that are neighbours in the column."""
    inputs, ranks = problem.inputs[:, : problem.rows], problem.target.argsort().argsort()
    order = inputs.argsort(axis=1, kind="stable")
    roughness = np.abs(np.diff(ranks[order], axis=1)).sum(axis=1)
    # Through two values, every form is a line.
    steps = np.count_nonzero(np.diff(np.take_along_axis(inputs, order, 1), axis=1), axis=1)
    return [k for k in roughness.argsort(kind="stable").tolist() if steps[k] > 1][:_COLUMNS]
