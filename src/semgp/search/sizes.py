"""Exact tree sizes inside kernels. They can double each generation, so each is a row of digits."""

import numpy as np

from semgp.compiled.jit import compiled
from semgp.compiled.memory import Array

_DIGIT = np.dtype("<u4")


def zero_sizes(*shape: int) -> Array:
    return np.zeros((*shape, 4), _DIGIT)


def with_headroom(sizes: Array, largest: int) -> Array:
    """The same sizes, with room for a generation that starts from `largest`."""
    if largest.bit_length() + 64 <= 32 * sizes.shape[-1]:
        return sizes
    return np.concatenate([sizes, zero_sizes(*sizes.shape[:-1])], axis=-1)


def as_integer(digits: Array) -> int:
    return int.from_bytes(digits.tobytes(), "little")


@compiled
def add_sizes(out: Array, slot: int, sizes: Array, first: int, second: int, extra: int) -> None:
    """`out[slot] = sizes[first] + sizes[second] + extra`, where -1 names no row."""
    carry = extra
    for digit in range(out.shape[1]):
        carry += sizes[first, digit] * (first >= 0) + sizes[second, digit] * (second >= 0)
        out[slot, digit] = carry & 0xFFFFFFFF
        carry >>= 32


@compiled
def sum_sizes(sizes: Array) -> None:
    """Set the last row to the sum of the others."""
    carry = 0
    for digit in range(sizes.shape[1]):
        for slot in range(len(sizes) - 1):
            carry += sizes[slot, digit]
        sizes[-1, digit] = carry & 0xFFFFFFFF
        carry >>= 32
