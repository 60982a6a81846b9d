"""Small dense linear algebra in a fixed order. BLAS would change bits with its thread count."""

import math
from collections.abc import Sequence

from semgp.compiled.jit import compiled, inlined
from semgp.compiled.lanes import Lanes
from semgp.compiled.memory import Address, Array, address
from semgp.compiled.vectorize import Row, Sum, steps, vectorized

TILE = 4


def _tile(first: Sequence[Row], second: Sequence[Row], count: Lanes, power: int) -> list[Lanes]:
    """Sixteen dot products at once, so that each loaded value is used four times."""
    width = first[0].register_width
    sums = [[Sum(a, width) for _ in second] for a in first]
    for i in steps(count, width):
        others = [b[i] for b in second]
        for a, totals in zip(first, sums, strict=True):
            value = a[i] * a[i] if power == 2 else a[i]
            for other, total in zip(others, totals, strict=True):
                total.add(value, other)
    return [total.result() for totals in sums for total in totals]


@vectorized(returns=TILE * TILE)
def tile_dots(first: Sequence[Row], second: Sequence[Row], count: Lanes) -> list[Lanes]:
    return _tile(first, second, count, power=1)


@vectorized(returns=TILE * TILE)
def tile_square_dots(first: Sequence[Row], second: Sequence[Row], count: Lanes) -> list[Lanes]:
    """The first rows are squared."""
    return _tile(first, second, count, power=2)


@vectorized(returns=1)
def dot(a: Row, b: Row, count: Lanes) -> Lanes:
    total = Sum(a)
    for i in steps(count):
        total.add(a[i], b[i])
    return total.result()


@vectorized()
def multiply(out: Row, a: Row, b: Row, count: Lanes) -> None:
    for i in steps(count):
        out[i] = a[i] * b[i]


@vectorized()
def mix(out: Row, a_weight: Lanes, a: Row, b_weight: Lanes, b: Row, count: Lanes) -> None:
    a_weight, b_weight = a_weight.cast("fptrunc", a.element), b_weight.cast("fptrunc", a.element)
    for i in steps(count):
        out[i] = a[i].fma(a_weight, b[i] * b_weight)


@inlined
def listed_rows(matrix: Array, rows: Array, first: int) -> tuple[Address, ...]:
    """A tile of the listed rows. Past the list's end, the last row repeats."""
    last = len(rows) - 1
    return (
        address(matrix, rows[first], 0),
        address(matrix, rows[min(first + 1, last)], 0),
        address(matrix, rows[min(first + 2, last)], 0),
        address(matrix, rows[min(first + 3, last)], 0),
    )


@inlined
def adjacent_rows(matrix: Array, first: int) -> tuple[Address, ...]:
    return (
        address(matrix, first, 0),
        address(matrix, first + 1, 0),
        address(matrix, first + 2, 0),
        address(matrix, first + 3, 0),
    )


@inlined
def put_tile(out: Array, row: int, column: int, tile: Sequence[float], add: bool) -> None:
    for i in range(TILE):
        cells = address(out, row + i, column)
        for j in range(TILE):
            cells[j] = tile[i * TILE + j] + (cells[j] if add else 0.0)


@compiled
def gram_of(matrix: Array, rows: Array, count: int, gram: Array, add: bool) -> None:
    """The lower triangle of the listed rows' dot products. `gram` has room for whole tiles."""
    for i in range(0, len(rows), TILE):
        for j in range(0, i + 1, TILE):
            tile = tile_dots(listed_rows(matrix, rows, i), listed_rows(matrix, rows, j), count)
            put_tile(gram, i, j, tile, add)


@compiled
def cholesky(gram: Array, size: int, damping: float, factor: Array) -> None:
    """Factor the matrix with its diagonal raised by the given share. An empty row drops out."""
    for i in range(size):
        row = address(factor, i, 0)
        for j in range(i + 1):
            rest, above = gram[i, j], address(factor, j, 0)
            for k in range(j):
                rest -= row[k] * above[k]
            if j < i:
                row[j] = rest / above[j]
            else:
                pivot = max(rest, 0.0) + damping * gram[i, i]
                row[i] = math.sqrt(pivot) if pivot > 1e-290 else 1e145


@compiled
def solve_lower(factor: Array, size: int, vector: Address) -> None:
    for i in range(size):
        row, rest = address(factor, i, 0), vector[i]
        for k in range(i):
            rest -= row[k] * vector[k]
        vector[i] = rest / row[i]


@compiled
def solve_upper(factor: Array, size: int, vector: Address) -> None:
    """With the factor's transpose."""
    for i in range(size - 1, -1, -1):
        row = address(factor, i, 0)
        vector[i] /= row[i]
        for k in range(i):
            vector[k] -= row[k] * vector[i]
