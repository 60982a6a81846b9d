"""Units as users type them, which Pint reads, and as vectors of exponents."""

import functools
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError

_LONGEST_UNIT = 100
_MOST_SYMBOLS = 5  # In one spelling.


class UnitSystem:
    """Vectors hold the exponents of the base dimensions, and last the logarithm of the scale."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._parsed = {text: _symbols_in(text) for text in texts}
        names = dict.fromkeys(name for each in self._parsed.values() for name in each)
        roots = {name: _registry().get_root_units(name, check_nonmult=False) for name in names}
        kinds = {name: _registry().get_dimensionality(name) for name in names}
        bases = sorted({base for each in kinds.values() for base in each})
        self._symbols = {
            name: np.array([*(kinds[name].get(x, 0) for x in bases), math.log(roots[name][0])])
            for name in names
        }
        self._size = len(bases) + 1

    def vector(self, text: str) -> Array:
        parts = (power * self._symbols[name] for name, power in self._parsed[text].items())
        return sum(parts, np.zeros(self._size))

    def spell(self, vector: Array) -> str:
        """With as few of the user's own symbols as can be. A pure number has none."""
        if np.allclose(vector, 0):
            return ""
        for count in range(1, _MOST_SYMBOLS + 1):
            spellings = []
            for names in itertools.combinations(self._symbols, count):
                basis = np.array([self._symbols[name] for name in names]).T
                powers = np.linalg.lstsq(basis, vector)[0]
                if np.allclose(basis @ powers, vector, atol=1e-7):
                    spellings.append(dict(zip(names, powers.round(9).tolist(), strict=True)))
            if spellings:
                return _text(min(spellings, key=lambda x: sum(map(abs, x.values()))))
        powers = np.linalg.lstsq(np.array([*self._symbols.values()]).T, vector)[0]
        return _text(dict(zip(self._symbols, powers.round(9).tolist(), strict=True)))


@functools.cache
def _registry() -> Any:
    import pint  # Slow to load, and most fits have no units.

    return pint.UnitRegistry()


def _symbols_in(text: str) -> dict[str, float]:
    import pint

    try:
        # Pint would work out a tower of powers, however long that takes.
        if len(text) > _LONGEST_UNIT or re.search(r"(\^|\*\*)[^a-zA-Z]*(\^|\*\*)", text):
            raise ValueError
        symbols: Any = pint.util.to_units_container(_registry().parse_units(text, as_delta=False))
        return {name: float(power) for name, power in symbols.items()}
    except pint.UndefinedUnitError as error:
        raise InputError(f"there is no unit {error.unit_names[0]!r}, as in {text!r}") from None
    except Exception:  # Pint's tokenizer and its arithmetic raise errors of many kinds.
        raise InputError(f"cannot read the unit {text!r:.60}; write it as in kg*m/s^2") from None


def _text(powers: Mapping[str, float]) -> str:
    above, below = (
        [
            _registry().get_symbol(name) + (f"^{abs(power):.4g}" if abs(power) != 1 else "")
            for name, power in powers.items()
            if sign * power > 0
        ]
        for sign in (1, -1)
    )
    divisor = f"({'*'.join(below)})" if len(below) > 1 else "".join(below)
    return ("*".join(above) or "1") + (f"/{divisor}" if below else "")
