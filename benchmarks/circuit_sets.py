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


# FIPS 46-3. Each S-box has four rows of sixteen values, here in hexadecimal.
_DES = """
e4d12fb83a6c5907 0f74e2d1a6cb9538 41e8d62bfc973a50 fc8249175b3ea06d
f18e6b34972dc05a 3d47f28ec01a69b5 0e7ba4d158c6932f d8a13f42b67c05e9
a09e63f51dc7b428 d709346a285ecbf1 d6498f30b12c5ae7 1ad069874fe3b52c
7de3069a1285bc4f d8b56f03472c1ae9 a690cb7df13e5284 3f06a1d8945bc72e
2c417ab6853fd0e9 eb2c47d150fa3986 421bad78f9c5630e b8c71e2d6f09a453
c1af92680d34e75b af427c9561de0b38 9ef528c3704a1db6 432c95fabe17608d
4b2ef08d3c975a61 d0b7491ae35c2f86 14bdc37eaf680592 6bd814a7950fe23c
d2846fb1a93e50c7 1fd8a374c56b0e92 7b419ce206adf358 21e74a8dfc90356b
"""


def des_sboxes() -> list[TruthTable]:
    """The outer two bits pick the row, and the inner four the column."""
    digits = [int(digit, 16) for digit in "".join(_DES.split())]
    boxes, x = np.reshape(digits, (8, 4, 16)), np.arange(64)
    assert (np.sort(boxes) == np.arange(16)).all()
    return [
        tabulate(6, 4, lambda _, box=box: box[x >> 4 & 2 | x & 1, x >> 1 & 15]) for box in boxes
    ]
