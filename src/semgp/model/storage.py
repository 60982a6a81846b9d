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
from semgp.files import write_atomically
from semgp.model.classes import scored_classes
from semgp.model.columns import Column, Kind, Matrix
from semgp.model.estimates import Estimates, GroupEstimates, Noise
from semgp.model.links import IDENTITY, LOGIT, OutputRange
from semgp.model.record import ModelRecord

FORMAT = "semgp-model"
VERSION = 2
_SCALE = ("spread", "power", "offset")


def write(model: ModelRecord, path: Path) -> None:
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


def read[Record: ModelRecord](path: Path, kind: type[Record]) -> Record:
    """The model in a file, with its front, as instances of `kind`."""
    return read_document(path, FORMAT, VERSION, lambda held: _read_model(_upgraded(held), kind))


def _write_formula(model: ModelRecord) -> dict[str, Any]:
    names = {op: op.name.lower() for op in Op}
    return {
        "scores": {name: score for name, score in model.scores.items() if math.isfinite(score)},
        "outputs": model.graph.outputs.tolist(),
        "nodes": [[names[op], *(operands or [value])] for op, operands, value in model.graph],
        "link": model.link,
        "estimates": model.estimates and _write_estimates(model.estimates),
        "noise": model.noise and _write_noise(model.noise),
        "output_range": model.output_range
        and [end if math.isfinite(end) else None for end in model.output_range],
        "importances": model.importances,
        "fills": list(model.fills.items()),
    }


def _write_estimates(estimates: Estimates) -> dict[str, Any]:
    groups = estimates.groups
    return vars(estimates) | {
        "places": list(map(int, estimates.places)),
        "covariance": _lower_triangle(estimates.covariance),
        "groups": groups
        and vars(groups) | {"covariances": list(map(_lower_triangle, groups.covariances))},
    }


def _lower_triangle(matrix: Matrix) -> list[list[float | None]]:
    rows = enumerate(matrix.tolist())
    return [[x if math.isfinite(x) else None for x in row[: k + 1]] for k, row in rows]


def _write_noise(noise: Noise) -> dict[str, Any]:
    return vars(noise) | {name: float(getattr(noise, name)) for name in _SCALE}


def _upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """A document of any version in the present one's form."""
    if document["version"] > 1:
        return document
    added = {"link": LOGIT if document["classes"] else IDENTITY, "estimates": None, "noise": None}
    return document | added | {"front": [member | added for member in document["front"]]}


def _read_model[Record: ModelRecord](document: dict[str, Any], kind: type[Record]) -> Record:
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

    def read_formula(formula: dict[str, Any], front: tuple[Record, ...] = ()) -> Record:
        scores = {name: float(x) for name, x in typed(formula["scores"], dict).items()}
        graph = _read_graph(formula, len(columns))
        expected = len(scored_classes(classes)) or 1
        expect(len(graph.outputs) == expected, "it has the wrong number of outputs")
        _check_categories(graph, columns)
        link, estimates, noise = formula["link"], formula["estimates"], formula["noise"]
        limits, importances = formula.get("output_range"), formula.get("importances")
        expect(bool(typed(link, str)), "it names no link")
        return kind(
            graph,
            scores=scores,
            front=front,
            link=link,
            estimates=None if estimates is None else _read_estimates(estimates),
            noise=None if noise is None else _read_noise(noise),
            output_range=None if limits is None else _read_range(limits),
            importances=None if importances is None else typed(importances, list),
            fills={typed(k, int): float(x) for k, x in formula.get("fills", ())},
            **shared,
        )

    return read_formula(document, tuple(map(read_formula, document["front"])))


def _read_estimates(entry: dict[str, Any]) -> Estimates:
    names, groups = _tuple_of(str, typed(entry, dict)["names"]), entry.get("groups")
    return Estimates(
        names,
        _tuple_of(int, entry["places"]),
        _read_covariance(entry["covariance"], len(names)),
        entry.get("origin", "searched"),
        float(entry.get("form_price", 0)),
        _tuple_of(str, entry.get("units", [])),
        _tuple_of(str, entry.get("undetermined", [])),
        _tuple_of(str, entry.get("remarks", [])),
        groups=groups and _read_groups(groups, len(names)),
    )


def _read_groups(entry: dict[str, Any], count: int) -> GroupEstimates:
    return GroupEstimates(
        typed(entry["column"], int),
        _tuple_of(int, entry["varying"]),
        _tuple_of(int, entry["lookups"]),
        tuple(_tuple_of(int, row) for row in entry["places"]),
        tuple(map(float, entry["spreads"])),
        np.array([_read_covariance(each, count) for each in entry["covariances"]]),
    )


def _tuple_of[Item](kind: type[Item], entry: Any) -> tuple[Item, ...]:
    return tuple(typed(item, kind) for item in typed(entry, list))


def _read_covariance(rows: list[Any], count: int) -> Matrix:
    is_triangle = [len(typed(row, list)) for row in rows] == list(range(1, count + 1))
    expect(is_triangle, "its covariance is not a lower triangle with a row for each parameter")
    covariance = np.empty((count, count))
    for k, row in enumerate(rows):
        values = [math.nan if x is None else float(x) for x in row]
        covariance[k, : k + 1] = covariance[: k + 1, k] = values
    return covariance


def _read_noise(entry: dict[str, Any]) -> Noise:
    freedom = typed(entry, dict).get("freedom")
    return Noise(
        **{name: float(entry[name]) for name in _SCALE if name in entry},
        freedom=None if freedom is None else float(freedom),
        quantiles=tuple(map(float, entry.get("quantiles", ()))),
    )


def _read_range(entry: list[Any]) -> OutputRange:
    low, high = typed(entry, list)
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def _read_column(entry: dict[str, Any]) -> Column:
    expect(entry["kind"] in get_args(Kind), "a column is of an unknown kind")
    levels = tuple(None if level is None else typed(level, str) for level in entry["levels"])
    name, low, high = typed(entry["name"], str), float(entry["low"]), float(entry["high"])
    header, unit = (typed(entry.get(key, ""), str) for key in ("header", "unit"))
    return Column(name, low, high, entry["kind"], levels, header, unit)


def _check_categories(graph: Graph, columns: tuple[Column, ...]) -> None:
    """Check that categories are read by tests alone, and that tests read nothing else."""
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
