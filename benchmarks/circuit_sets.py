"""Truth tables generated from their definitions."""

import numpy as np

from semgp.logic import TruthTable


def tabulate(inputs: int, outputs: int, function) -> TruthTable:
    """`function` maps an array of row numbers to the numbers that the outputs spell."""
    rows = np.arange(1 << inputs)
    values = np.asarray(function(rows), np.int64)
    return TruthTable(
        rows[:, None] >> np.arange(inputs) & 1, values[:, None] >> np.arange(outputs) & 1
    )


def aes_sbox() -> TruthTable:
    """The inverse in GF(2^8), then the affine map."""
    powers = [1]
    for _ in range(254):  # 3 generates the field.
        x = powers[-1]
        powers.append(x ^ (x << 1) ^ (0x11B if x & 0x80 else 0))
    inverse = np.zeros(256, np.int64)
    inverse[powers] = np.roll(powers[::-1], 1)
    rotations = [(inverse << k | inverse >> 8 - k) & 0xFF for k in range(5)]
    return tabulate(8, 8, lambda _: np.bitwise_xor.reduce(rotations) ^ 0x63)


def untuned() -> dict[str, TruthTable]:
    return {
        "Gray to binary, 6": tabulate(
            6, 6, lambda x: x ^ x >> 1 ^ x >> 2 ^ x >> 3 ^ x >> 4 ^ x >> 5
        ),
        "remainder by 5, 8": tabulate(8, 3, lambda x: x % 5),
        "integer square root, 10": tabulate(10, 5, lambda x: np.sqrt(x).astype(int)),
        "rotator, 11": tabulate(11, 8, lambda x: ((x & 255) * 257) >> (x >> 8)),
        "larger of two, 12": tabulate(12, 6, lambda x: np.maximum(x & 63, x >> 6)),
        "priority encoder, 16": tabulate(16, 5, lambda x: np.frexp(x)[1]),
        "absolute difference, 16": tabulate(16, 8, lambda x: abs((x & 255) - (x >> 8))),
        "comparator, 18": tabulate(18, 1, lambda x: (x & 511) < (x >> 9)),
        "multiplexer, 20": tabulate(20, 1, lambda x: x >> 4 + (x & 15)),
    }
