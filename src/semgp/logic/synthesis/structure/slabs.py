"""Finding a weighted sum of the inputs of which the outputs are nearly a step function.

Rows with the same outputs then form slabs along one direction, whatever code the outputs use.
"""

from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array

_MOST_LEVELS = 32
_NEWTON_STEPS, _HALVINGS = 30, 12
_RIDGE = 1e-6
# Rows out of place, as a share of those outside the largest slab: at the start, and once fitted.
_MOST_MISPLACED_AT_FIRST, _MOST_MISPLACED = 0.6, 0.25


class Slabs(NamedTuple):
    inputs: Array
    """Rows in random order."""
    levels: Array
    """Each row's slab, counted along the direction."""
    direction: Array

    def misplaced(self, sums: Array) -> Array:
        """For sums[..., row], the rows that sorting by the sum leaves in another slab's place."""
        in_order = self.levels[np.argsort(sums, kind="stable")]
        return np.asarray(np.count_nonzero(in_order != np.sort(self.levels), axis=-1))

    def is_within(self, share: float) -> bool:
        misplaced = self.misplaced(np.einsum("ri,i->r", self.inputs, self.direction))
        return bool(misplaced <= share * (len(self.levels) - np.bincount(self.levels).max()))


def find_slabs(inputs: Array, outputs: Array) -> Slabs | None:
    """For rows in random order, without don't-cares."""
    packed = np.ascontiguousarray(np.packbits(outputs, axis=1))
    codes, classes = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    if not 1 < len(codes) <= _MOST_LEVELS:
        return None
    centred, counts = inputs - inputs.mean(axis=0), np.bincount(classes)
    centres = np.array([centred[classes == k].mean(axis=0) for k in range(len(codes))])
    direction = np.linalg.eigh(np.einsum("c,ci,cj->ij", counts, centres, centres))[1][:, -1]
    ranks = np.einsum("ci,i->c", centres, direction).argsort(kind="stable").argsort()
    slabs = Slabs(inputs, ranks[classes].astype(np.int8), direction)
    if not slabs.is_within(_MOST_MISPLACED_AT_FIRST):
        return None
    slabs = slabs._replace(direction=_widest_margin(centred, slabs.levels))
    return slabs if slabs.direction.any() and slabs.is_within(_MOST_MISPLACED) else None


def _widest_margin(inputs: Array, levels: Array) -> Array:
    """Newton's method on the squared hinge loss of each row at both walls of its slab."""
    walls = np.eye(levels.max())
    has_floor, has_ceiling = levels > 0, levels < len(walls)
    sides = np.block(
        [
            [inputs[has_floor], -walls[levels[has_floor] - 1]],
            [-inputs[has_ceiling], walls[levels[has_ceiling]]],
        ]
    )

    def shortfalls(point: Array) -> tuple[Array, float]:
        short = np.maximum(1 - np.einsum("ri,i->r", sides, point), 0)
        return short, float(np.square(short).sum() + _RIDGE * np.square(point).sum())

    point = np.zeros(sides.shape[1])
    short, loss = shortfalls(point)
    for _ in range(_NEWTON_STEPS):
        active = sides[short > 0]
        curvature = np.einsum("ri,rj->ij", active, active) + _RIDGE * np.eye(len(point))
        step = np.linalg.solve(curvature, active.sum(axis=0)) - point
        for trial in (point + step / 2**k for k in range(_HALVINGS)):
            if (tried := shortfalls(trial))[1] < loss:
                point, (short, loss) = trial, tried
                break
        else:
            break
    return point[: inputs.shape[1]]
