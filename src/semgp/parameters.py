"""Checking parameters, with messages that say what would be accepted."""

import math
import os
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from semgp.errors import InputError


class Rule(NamedTuple):
    wording: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: Rule) -> Rule:
        return Rule(
            f"{self.wording} or {other.wording}", lambda x: self.accepts(x) or other.accepts(x)
        )


def whole(low: int, high: int) -> Rule:
    return Rule(
        f"a whole number from {low:,} to {high:,}",
        lambda x: isinstance(x, Integral) and low <= int(x) <= high,
    )


def one_of(*options: str) -> Rule:
    return Rule(" or ".join(map(repr, options)), lambda x: isinstance(x, str) and x in options)


def mapping_to(rule: Rule, example: str) -> Rule:
    return Rule(
        f"a dictionary such as {example}, with {rule.wording} for each name",
        lambda x: isinstance(x, Mapping) and all(map(rule.accepts, x.values())),
    )


TEXT = Rule("a string", lambda x: isinstance(x, str))
COLUMN = Rule("a column's name", lambda x: isinstance(x, str | int))
NONE = Rule("None", lambda x: x is None)
FLAG = Rule("True or False", lambda x: isinstance(x, bool | np.bool_))
CHANCE = Rule("a number from 0 to 1", lambda x: isinstance(x, Real) and 0 <= float(x) <= 1)
POSITIVE = Rule("a positive number", lambda x: isinstance(x, Real) and 0 < float(x) < math.inf)
TEXTS = Rule(
    "a string, a list of strings or None",
    lambda x: (
        isinstance(x, str | None)
        or (isinstance(x, list | tuple | set) and all(isinstance(item, str) for item in x))
    ),
)
DIRECTIONS = Rule(
    "1, -1 or 0 for each of some columns, such as {'age': 1}",
    lambda x: (
        isinstance(x, Mapping | list | tuple | np.ndarray)
        and all(k in (-1, 0, 1) for k in (x.values() if isinstance(x, Mapping) else x))
    ),
)
INTERVAL = Rule(
    "a pair (low, high), the lower first, with None for no limit",
    lambda x: (
        isinstance(x, list | tuple)
        and len(x) == 2
        and all(isinstance(k, Real | None) for k in x)
        and interval_of(x)[0] < interval_of(x)[1]
    ),
)
GENERATOR = Rule(
    "a NumPy generator", lambda x: isinstance(x, np.random.RandomState | np.random.Generator)
)
COMMON = {
    "random_state": whole(0, 2**63 - 1) | GENERATOR | NONE,
    "n_jobs": whole(1, 1024) | whole(-1024, -1) | NONE,
    "max_time": POSITIVE | NONE,
    "warm_start": FLAG,
    "checkpoint": Rule("a file's path", lambda x: isinstance(x, str | os.PathLike)) | NONE,
    "verbose": whole(0, 100),
}


def interval_of(pair: Any) -> tuple[float, float]:
    low, high = pair
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def check(values: Mapping[str, Any], rules: Mapping[str, Rule]) -> None:
    for name, rule in rules.items():
        if not rule.accepts(values[name]):
            raise InputError(f"{name} must be {rule.wording}, not {values[name]!r}")


def check_rates(p_crossover: float, p_mutation: float) -> None:
    if p_crossover + p_mutation > 1 + 1e-12:
        raise InputError(
            f"p_crossover ({p_crossover}) and p_mutation ({p_mutation}) sum to more than 1; "
            "lower one of them"
        )


def seed_from(random_state: Any) -> int:
    """None draws from the system, and leaves NumPy's global generator alone."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    return int(random_state)


def derived_seed(seed: int, place: int) -> int:
    """For one of several searches that share a seed. The first keeps it."""
    return (seed + place * 0x9E3779B9) % 2**63
