"""An ONNX model in double precision.

Its input `X` has the model's columns in order. Each category column that the formula uses is
instead a further input of strings, named as the column, with "" for an empty cell.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from semgp.errors import InputError
from semgp.expr.graph import Graph
from semgp.expr.operators import OPERATORS, Op
from semgp.model.columns import UNSEEN, Column
from semgp.model.record import ModelRecord
from semgp.tables.spelling import BLANKS

try:
    import onnx
except ImportError:
    raise InputError("exporting to ONNX needs the package onnx; run `pip install onnx`") from None

_OPSET, _IR_VERSION = 20, 9
_DOUBLE = onnx.TensorProto.DOUBLE
_INTEGER = onnx.TensorProto.INT64
_STRING = onnx.TensorProto.STRING


class _Network:
    """`network.Add(a, 1.0)` adds a node and returns its output's name."""

    def __init__(self, prefix: str) -> None:
        self.graph, self._prefix = onnx.GraphProto(name="semgp"), prefix
        self._numbers: dict[float, str] = {}

    def constant(self, value: Any) -> str:
        name = f"{self._prefix}c{len(self.graph.initializer)}"
        if isinstance(value, float):
            self.graph.initializer.add(name=name, data_type=_DOUBLE, double_data=[value])
        else:
            self.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return name

    def __getattr__(self, op_type: str) -> Callable[..., str]:
        def add(*inputs: str | float, name: str = "", **attributes: Any) -> str:
            names = [x if isinstance(x, str) else self._number(float(x)) for x in inputs]
            name = name or f"{self._prefix}{len(self.graph.node)}"
            node = self.graph.node.add(op_type=op_type, input=names, output=[name])
            for attribute in attributes.items():
                node.attribute.append(onnx.helper.make_attribute(*attribute))
            return name

        setattr(self, op_type, add)
        return add

    def declare(self, ports: Any, name: str, kind: int, *shape: int) -> str:
        ports.append(onnx.helper.make_tensor_value_info(name, kind, ["rows", *shape]))
        return name

    def _number(self, value: float) -> str:
        if value not in self._numbers:
            self._numbers[value] = self.constant(value)
        return self._numbers[value]


def write(model: ModelRecord) -> bytes:
    net = _Network(_unused_prefix(column.name for column in model.columns))
    table = net.declare(net.graph.input, "X", _DOUBLE, len(model.columns))

    def read(k: int) -> str:
        if model.columns[k].kind == "category":
            return _codes(net, model.columns[k], model.graph.tested_levels(k))
        return net.Gather(table, net.constant(k), axis=1)

    rows = net.Shape(table, end=1)
    scores = [net.Expand(score, rows) for score in _evaluate(net, model.graph, read, rows)]
    results = _evaluate(net, model.link_graph, scores.__getitem__, rows)
    # Zero where every score and result is finite, and otherwise NaN.
    matrix = _side_by_side(net, list(dict.fromkeys([*scores, *results])))
    taint = net.ReduceSum(net.Sub(matrix, matrix), net.constant([1]), keepdims=0)
    if model.classes:
        _classify(net, scores, model.classes)
        output = net.declare(net.graph.output, "probabilities", _DOUBLE, len(model.classes))
        net.Add(_side_by_side(net, results), net.Unsqueeze(taint, net.constant([1])), name=output)
    else:
        net.Add(results[0], taint, name=net.declare(net.graph.output, "prediction", _DOUBLE))
    opsets = [onnx.helper.make_opsetid("", _OPSET)]
    built = onnx.helper.make_model(
        net.graph, opset_imports=opsets, ir_version=_IR_VERSION, producer_name="semgp"
    )
    return bytes(built.SerializeToString())


def _unused_prefix(names: Iterable[str]) -> str:
    """More underscores than any of the names starts with."""
    return "_" * (1 + max(len(name) - len(name.lstrip("_")) for name in names))


def _evaluate(
    net: _Network, graph: Graph, read: Callable[[int], str], rows: str
) -> list[str | float]:
    """Add a graph's nodes to the network, and return its outputs.

    onnxruntime drops an operation whose constant operand is 0 or 1 in single precision. So such a
    constant, and any that it could work out, is repeated for each row, which it cannot foresee.
    """

    def convert(op: Op, operands: Sequence[str | float], value: float) -> str | float:
        if op is Op.VARIABLE:
            return read(int(value))
        if op is Op.CONSTANT:
            looks_neutral = 0 < abs(value) < 1e-37 or 0 < abs(value - 1) < 1e-6
            return net.Expand(value, rows) if looks_neutral else value
        if not any(isinstance(x, str) for x in operands):
            operands = [net.Expand(x, rows) for x in operands]
        return str(OPERATORS[op].onnx(net, *operands))

    return graph.fold(convert)


def _side_by_side(net: _Network, columns: Sequence[str | float]) -> str:
    across = net.constant([1])
    return net.Concat(*(net.Unsqueeze(column, across) for column in columns), axis=1)


def _codes(net: _Network, column: Column, tested: set[int]) -> str:
    if column.name in ("X", "prediction", "probabilities"):
        raise InputError(f"ONNX has its own use for the name {column.name!r}; rename that column")
    cells, codes = net.declare(net.graph.input, column.name, _STRING), net.constant(float(UNSEEN))

    def where(pattern: str, code: float, otherwise: str) -> str:
        return net.Where(
            net.RegexFullMatch(cells, pattern=f"[{BLANKS}]*(?:{pattern})[{BLANKS}]*"),
            code,
            otherwise,
        )

    for code in sorted(tested):
        if labels := column.spellings(code):
            pattern = "|".join(map(re.escape, dict.fromkeys([*labels, *map(column.key, labels)])))
            codes = where(pattern if column.is_cased else f"(?i){pattern}", code, codes)
    return where("|".join(map(re.escape, column.empty_texts)), column.empty_code, codes)


def _classify(net: _Network, scores: list[str], classes: Sequence[Any]) -> None:
    """Add the output `prediction`: the likeliest label, as a whole number or else as text."""
    by_class = _side_by_side(net, [net.Neg(scores[0]), *scores] if len(classes) == 2 else scores)
    is_whole = all(type(label) is int for label in classes)
    labels = np.array(classes, np.int64) if is_whole else np.array(list(map(str, classes)), object)
    output = net.declare(net.graph.output, "prediction", _INTEGER if is_whole else _STRING)
    net.Gather(net.constant(labels), net.ArgMax(by_class, axis=1, keepdims=0), name=output)
