"""How a model's predictions depend on each column."""

from typing import Any

import numpy as np

from semgp.expr.evaluate import Program
from semgp.model.columns import Matrix, to_matrix
from semgp.model.encoding import as_frame
from semgp.model.links import invert
from semgp.model.model import Model

_CELLS = 2e8  # Node-rows to spend. Large models get fewer rows.
_GRID_POINTS = 30


def importance(model: Model, X: Any) -> dict[str, float]:
    """Each variable's share of how far predictions move when columns are shuffled one by one."""
    rows = sampled_rows(model, X, min(1000, _CELLS / model.graph_size / (1 + len(model.variables))))
    program, rng = Program(model.graph), np.random.default_rng(0)
    before, moves = _outputs(model, program, rows), {}
    for name, k in zip(model.variables, model.graph.columns, strict=True):
        shuffled = rows.copy()
        shuffled[:, k] = rng.permutation(rows[:, k])
        gaps = np.ma.masked_invalid(np.abs(_outputs(model, program, shuffled) - before))
        moves[name] = float(np.ma.filled(gaps.mean(), 0))
    total = sum(moves.values()) or 1.0
    return {name: moves[name] / total for name in sorted(moves, key=lambda name: -moves[name])}


def effect(model: Model, X: Any, name: str) -> tuple[Matrix, Matrix]:
    """Values across a column's training range, and the mean prediction or chances at each."""
    k, column = next((k, column) for k, column in enumerate(model.columns) if column.name == name)
    values = np.linspace(column.low, column.high, len(column.levels) or _GRID_POINTS)
    rows = sampled_rows(model, X, min(200, _CELLS / 10 / model.graph_size / len(values)))
    grid = np.tile(rows, (len(values), 1))
    grid[:, k] = values.repeat(len(rows))
    outputs = _outputs(model, Program(model.graph), grid).reshape(len(values), len(rows), -1)
    return values, np.ma.masked_invalid(outputs).mean(axis=1).filled(np.nan)


def sampled_rows(model: Model, X: Any, count: float) -> Matrix:
    """About `count` random rows of X, as `matrix[row, column]`."""
    rows = np.random.default_rng(0).permutation(len(X))[: max(int(count), 16)]
    return to_matrix(as_frame(X).iloc[rows], model.columns, model.graph.columns, model.by_name)


def _outputs(model: Model, program: Program, rows: Matrix) -> Matrix:
    return invert(model.link, program(rows).T, model.output_range).reshape(len(rows), -1)
