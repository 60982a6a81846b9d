"""The model file: versioned JSON, described in docs/formats.md. Loading runs no code."""

import dataclasses
import json
import math
from pathlib import Path
from typing import Any, get_args

import numpy as np

from semgp.documents import expect, read_document, typed
from semgp.expr.graph import NODE, Graph, plain_node
from semgp.expr.operators import OPERATORS, Op
from semgp.files import PathLike, write_atomically
from semgp.model.classes import scored_classes
from semgp.model.columns import Column, Kind
from semgp.model.model import Model

FORMAT = "semgp-model"
VERSION = 1


def save(model: Model, path: PathLike) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "target": model.target,
        "columns": [dataclasses.asdict(column) for column in model.columns],
        "by_name": model.by_name,
        "classes": model.classes,
        "settings": dict(model.settings),
        **_write_formula(model),
        "front": [_write_formula(member) for member in model.front],
    }
    write_atomically(path, json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n")


def load(path: PathLike) -> Model:
    """Read a model that `Model.save` wrote."""
    return read_document(Path(path), FORMAT, VERSION, _read_model)


def _write_formula(model: Model) -> dict[str, Any]:
    names = {op: op.name.lower() for op in Op}
    return {
        "scores": {name: score for name, score in model.scores.items() if math.isfinite(score)},
        "outputs": model.graph.outputs.tolist(),
        "nodes": [[names[op], *(operands or [value])] for op, operands, value in model.graph],
    }


def _read_model(document: dict[str, Any]) -> Model:
    columns = tuple(map(_read_column, document["columns"]))
    classes = tuple(typed(document["classes"], list))
    expect(len(set(classes)) == len(classes) != 1, "its classes are not distinct")
    shared = {
        "classes": classes,
        "columns": columns,
        "target": typed(document["target"], str),
        "by_name": typed(document["by_name"], bool),
        "settings": typed(document["settings"], dict),
    }

    def read(formula: dict[str, Any], front: tuple[Model, ...] = ()) -> Model:
        scores = {name: float(x) for name, x in typed(formula["scores"], dict).items()}
        graph = _read_graph(formula, len(columns))
        expected = len(scored_classes(classes)) or 1
        expect(len(graph.outputs) == expected, "it has the wrong number of outputs")
        _check_categories(graph, columns)
        return Model(graph, scores=scores, front=front, **shared)

    return read(document, tuple(map(read, document["front"])))


def _read_column(entry: dict[str, Any]) -> Column:
    expect(entry["kind"] in get_args(Kind), "a column is of an unknown kind")
    levels = tuple(None if level is None else typed(level, str) for level in entry["levels"])
    return Column(
        typed(entry["name"], str), float(entry["low"]), float(entry["high"]), entry["kind"], levels
    )


def _check_categories(graph: Graph, columns: tuple[Column, ...]) -> None:
    """Categories are read by tests alone, and tests read nothing else."""
    nodes = list(graph)
    is_category = [op is Op.VARIABLE and columns[int(k)].kind == "category" for op, _, k in nodes]
    for op, operands, _ in nodes:
        expected = [op is Op.IS, False][: len(operands)]
        expect([is_category[k] for k in operands] == expected, "it misreads a category")
        if op is Op.IS:
            (_, _, column), (kind, _, code) = (nodes[k] for k in operands)
            codes = range(len(columns[int(column)].levels))
            expect(kind is Op.CONSTANT and code in codes, "it tests an unknown category")


def _read_graph(formula: dict[str, Any], column_count: int) -> Graph:
    """Kernels check no bounds, so every index is checked here."""
    kinds = {op.name.lower(): (op, OPERATORS[op].arity if op in OPERATORS else 1) for op in Op}
    nodes: list[tuple[Any, ...]] = []
    for name, *args in formula["nodes"]:
        op, arity = kinds[name]
        if op is Op.CONSTANT:
            is_sound = math.isfinite(args[0])
        else:
            limit = column_count if op is Op.VARIABLE else len(nodes)
            is_sound = all(type(k) is int and 0 <= k < limit for k in args)
        if not is_sound or len(args) != arity:
            raise ValueError(f"node {len(nodes)} has bad operands")
        nodes.append(plain_node(op, args[0], 0 if op is Op.VARIABLE else args[-1], args[0]))
    outputs = [typed(k, int) for k in formula["outputs"]]
    expect(all(0 <= k < len(nodes) for k in outputs), "an output is not among its nodes")
    return Graph(np.array(nodes, NODE), np.array(outputs, np.int64))
