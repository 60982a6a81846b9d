"""Random streams named by a key, so that no result depends on which thread draws first.

The generator is SplitMix64. A stream is a one-element array, usually on the stack.
"""

import math

import numpy as np

from semgp.compiled.jit import compiled, inlined
from semgp.compiled.memory import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def subkey(key: int, part: int) -> int:
    """A non-negative key unrelated to that of any other pair. It also serves as a hash."""
    mixed = _scramble(_scramble(np.uint64(key) + _GOLDEN) ^ np.uint64(part))
    return int(np.int64(mixed >> np.uint64(1)))


@inlined
def random_bits(stream: Array) -> np.uint64:
    stream[0] += _GOLDEN
    return _scramble(stream[0])


@inlined
def uniform(stream: Array) -> float:
    """In [0, 1)."""
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53


@inlined
def below(stream: Array, limit: int) -> int:
    """One of 0 to `limit - 1`."""
    return int(uniform(stream) * limit)


@compiled
def normal(stream: Array) -> float:
    radius = math.sqrt(-2 * math.log(1 - uniform(stream)))
    return radius * math.cos(2 * math.pi * uniform(stream))
