"""Rows in canonical order, with repeats merged into weights.

A fit then depends neither on the order of the rows nor on whether weights or copies say what
counts. The order is that of a hash, so any run of rows is a fair sample.
"""

from typing import NamedTuple

import numpy as np

from semgp.compiled.jit import kernel
from semgp.compiled.memory import Array
from semgp.compiled.streams import subkey

_CHUNK_CELLS = 1 << 18


class Rows(NamedTuple):
    places: Array
    """One row of the table for each distinct row."""
    weights: Array
    groups: Array
    """A hash of each row's inputs."""


def canonical_rows(matrix: Array, target: Array, weights: Array) -> Rows:
    groups = row_hashes(matrix)
    # Two distinct rows among ten million share a 63-bit hash about once in 200,000 tables.
    keys = row_hashes(target[:, None], groups)
    order = np.flatnonzero(weights)
    order = order[keys[order].argsort()]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    if len(starts) < len(order) and weights.min() < weights.max():
        order = order[np.lexsort((weights[order], keys[order]))]  # Fixes the order of each sum.
    places = order[starts]
    return Rows(places, np.add.reduceat(weights[order], starts), groups[places])


def row_hashes(matrix: Array, earlier: Array | None = None) -> Array:
    """`earlier` are the hashes of other columns of the same rows."""
    hashes = np.zeros(len(matrix), np.int64) if earlier is None else earlier.copy()
    step = 1 + _CHUNK_CELLS // matrix.shape[1]
    for start in range(0, len(matrix), step):
        chunk = np.add(matrix[start : start + step], 0.0, order="C")  # -0.0 becomes 0.0.
        chunk[np.isnan(chunk)] = np.nan
        _absorb(chunk.view(np.int64), hashes[start : start + step])
    return hashes


@kernel
def _absorb(cells: Array, hashes: Array) -> None:
    for column in range(cells.shape[1]):
        for row in range(len(cells)):
            hashes[row] = subkey(hashes[row], cells[row, column])
