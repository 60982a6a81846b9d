"""Recognising arithmetic on words in a complete table."""

from collections.abc import Callable

import numpy as np

from semgp.compiled.memory import Array
from semgp.logic.bits import pack
from semgp.logic.netlist import Builder, Netlist
from semgp.logic.synthesis.structure.catalogue import catalogue
from semgp.logic.synthesis.structure.matching import FEWEST_INPUTS, Functions, Matcher

_TELLING_SUPPORT = 5  # An output of fewer inputs may match by chance.
_LEAST_SHARE = 0.5  # Of the telling outputs, that one entry must match.
_PARTIAL_TRIES = 3


def word_operations(values: Array, must_stop: Callable[[], bool]) -> Netlist | None:
    """For values[row number, output], a circuit of many of the outputs, or of their negations.

    Don't-cares are taken as 0.
    """
    inputs = len(values).bit_length() - 1
    if inputs < FEWEST_INPUTS:
        return None
    matters = Functions(pack(values == 1), inputs).influences > 0
    is_telling = matters.sum(axis=1) >= _TELLING_SUPPORT
    is_used = matters[is_telling].any(axis=0)
    if (used := int(is_used.sum())) < FEWEST_INPUTS:
        return None
    rows = np.arange(len(values)) & (1 << np.flatnonzero(~is_used)).sum() == 0
    wanted, partial = Functions(pack(values[rows][:, is_telling] == 1), used), []
    for entry in catalogue(used):
        if must_stop():
            return None
        matcher = Matcher(wanted, entry)
        if matcher.found == is_telling.sum():
            if netlist := _wired(matcher, is_used):
                return netlist
        elif matcher.found >= _LEAST_SHARE * is_telling.sum():
            partial.append(matcher)
    partial.sort(key=lambda matcher: -matcher.found)
    return next(filter(None, (_wired(each, is_used) for each in partial[:_PARTIAL_TRIES])), None)


def _wired(matcher: Matcher, is_used: Array) -> Netlist | None:
    builder = Builder(len(is_used))
    outputs = matcher.wired(builder, np.compress(is_used, builder.inputs).tolist())
    return builder.finish(outputs) if outputs else None
