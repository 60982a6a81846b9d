"""Reading combinational BLIF, with its subcircuits and don't-cares."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from semgp.errors import InputError
from semgp.logic.formats.factoring import sums_of_products
from semgp.logic.formats.networks import HAS_LATCHES, check_limits, in_order, named
from semgp.logic.formats.products import all_of
from semgp.logic.netlist import FALSE, Builder, Netlist
from semgp.logic.record import CircuitRecord

_REMARKS = """
.area .attr .attrib .clock .clock_event .cname .cycle .default_input_arrival .default_input_drive
.default_max_input_load .default_output_load .default_output_required .and_gate_delay .delay
.input_arrival .input_drive .input_required .max_input_load .no_merge .output_arrival .output_load
.output_required .param .wire .wire_load_slope
"""
_IGNORED = frozenset(_REMARKS.split())
_SEQUENTIAL = (".latch", ".mlatch", ".flop", ".start_kiss")


class _Cover(NamedTuple):
    line: int
    sources: list[str]
    rows: dict[str, str]
    """From a pattern to the output's value there, which is the same for all."""


class _Instance(NamedTuple):
    line: int
    model: str
    pins: dict[str, str]


@dataclass
class _Model:
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    covers: list[tuple[str, _Cover]] = field(default_factory=list)
    instances: list[_Instance] = field(default_factory=list)
    dont_cares: _Model | None = None


type _Signal = tuple[int, str]  # The number of an instance, and a name in it.
type _Drivers = dict[_Signal, tuple[int, _Cover]]


def read_blif(text: str) -> CircuitRecord:
    """The circuit is the first model that no other one uses."""
    models = _parse(text)
    used = {instance.model for model in models.values() for instance in model.instances}
    top = next((x for name, x in models.items() if name not in used), next(iter(models.values())))
    netlist, free = _build(top, models, top.inputs, top.outputs), None
    if own := top.dont_cares:
        # One output under a name of its own is for all of the circuit's.
        is_common = len(own.outputs) == 1 and own.outputs[0] not in top.outputs
        outputs = own.outputs * len(top.outputs) if is_common else top.outputs
        given = {name for name, _ in own.covers}
        given.update(name for instance in own.instances for name in instance.pins.values())
        free = _build(own, models, top.inputs, [x if x in given else "" for x in outputs])
    return named(netlist, top.inputs, top.outputs, free)


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    words, first = list[str](), 0
    for number, line in enumerate([*text.replace("\r\n", "\n").split("\n"), ""], 1):
        content = line.partition("#")[0].rstrip()
        first = first if words else number
        words += content.removesuffix("\\").split()
        if words and not content.endswith("\\"):
            yield first, words
            words = []


def _parse(text: str) -> dict[str, _Model]:
    models: dict[str, _Model] = {}
    model: _Model | None = None
    cover: _Cover | None = None
    for line, (keyword, *words) in _statements(text):
        if not keyword.startswith("."):
            _add_row(cover, line, [keyword, *words])
            continue
        if keyword in _IGNORED:
            continue
        if keyword == ".model" or (model is None and keyword != ".end"):
            name = " ".join(words) if keyword == ".model" else ""
            if name in models:
                raise InputError(f"line {line}: a second model is named {name!r}")
            model = models[name] = _Model()
        cover = None
        if model is None or keyword == ".end":
            model = None
        elif keyword in (".inputs", ".outputs"):
            (model.inputs if keyword == ".inputs" else model.outputs).extend(words)
        elif keyword == ".names" and words:
            model.covers.append((words[-1], cover := _Cover(line, words[:-1], {})))
        elif keyword in (".conn", ".barbuf") and len(words) == 2:
            model.covers.append((words[1], _buffer(line, words[0])))
        elif keyword == ".subckt" and words and all("=" in word for word in words[1:]):
            pins = dict(word.split("=", 1) for word in words[1:])
            model.instances.append(_Instance(line, words[0], pins))
        elif keyword == ".exdc":
            model.dont_cares = _Model()
            model = model.dont_cares
        elif keyword in _SEQUENTIAL:
            raise InputError(f"line {line}: {HAS_LATCHES}")
        elif keyword == ".gate":
            raise InputError(f"line {line}: .gate needs a cell library; ABC's `unmap` removes it")
        elif keyword != ".model":
            statement = " ".join([keyword, *words])
            raise InputError(f"line {line}: {statement!r:.60} is not part of combinational BLIF")
    return models or {"": _Model()}


def _add_row(cover: _Cover | None, line: int, words: list[str]) -> None:
    if cover is None:
        raise InputError(f"line {line} follows no .names; is it BLIF?")
    pattern, value, width = "".join(words[:-1]), words[-1], len(cover.sources)
    if len(pattern) != width or pattern.strip("01-") or value not in ("0", "1"):
        raise InputError(f"line {line} is not {width} of 0, 1 and -, and then 0 or 1")
    if next(iter(cover.rows.values()), value) != value:
        raise InputError(f"line {line}: the rows of one .names must all end in 1, or all in 0")
    cover.rows[pattern] = value


def _buffer(line: int, source: str) -> _Cover:
    return _Cover(line, [source], {"1": "1"})


def _flat_size(top: _Model, models: dict[str, _Model]) -> int:
    """About the gates and connections with every instance copied in, found without copying."""
    sizes: dict[str, int] = {}

    def parts(model: _Model) -> Iterator[str]:
        for line, name, _ in model.instances:
            if name not in models:
                raise InputError(f"line {line}: the file has no model {name!r}")
            yield name

    def size(model: _Model) -> int:
        own = sum(max(len(x.rows) * (len(x.sources) - 1), 1) for _, x in model.covers)
        return own + sum(1 + len(x.pins) + sizes[x.model] for x in model.instances)

    for name in in_order(parts(top), lambda x: parts(models[x]), sizes, "model {!r}".format):
        sizes[name] = min(size(models[name]), 1 << 62)
    return size(top)


def _flattened(top: _Model, models: dict[str, _Model], inputs: list[str]) -> _Drivers:
    """For each signal, its cover and the instance in which that reads its sources."""
    drivers: _Drivers = {}
    copies, given = [top], {(0, name) for name in inputs}

    def drive(signal: _Signal, scope: int, cover: _Cover) -> None:
        if signal in drivers or signal in given:
            raise InputError(f"line {cover.line}: {signal[1]!r} is driven twice")
        drivers[signal] = scope, cover

    for scope, model in enumerate(copies):
        for name, cover in model.covers:
            drive((scope, name), scope, cover)
        for line, kind, pins in model.instances:
            inner, part = len(copies), models[kind]
            copies.append(part)
            reads, gives = set(part.inputs), set(part.outputs)
            for pin, name in pins.items():
                if pin in reads:
                    drive((inner, pin), scope, _buffer(line, name))
                elif pin in gives:
                    drive((scope, name), inner, _buffer(line, pin))
                else:
                    raise InputError(f"line {line}: model {kind!r} has no port {pin!r}")
    return drivers


def _build(
    top: _Model, models: dict[str, _Model], inputs: list[str], outputs: list[str]
) -> Netlist:
    """An output with no name is 0."""
    check_limits(len(inputs), len(outputs), _flat_size(top, models))
    drivers, builder = _flattened(top, models, inputs), Builder(len(inputs))
    built = {(0, name): 2 * node for node, name in enumerate(["", *inputs])}

    def sources(signal: _Signal) -> list[_Signal]:
        if signal not in drivers:
            raise InputError(f"nothing drives {signal[1]!r}")
        scope, cover = drivers[signal]
        return [(scope, name) for name in cover.sources]

    roots = [(0, name) for name in outputs]
    for signal in in_order(roots, sources, built, lambda signal: repr(signal[1])):
        built[signal] = _gates(
            builder, [built[x] for x in sources(signal)], drivers[signal][1].rows
        )
    return builder.finish(built[root] for root in roots)


def _gates(builder: Builder, inputs: list[int], rows: dict[str, str]) -> int:
    """Rows that end in 1 list where the output is 1, and rows that end in 0 where it is 0."""
    cubes = [
        frozenset(x ^ (bit == "0") for x, bit in zip(inputs, row, strict=True) if bit != "-")
        for row in rows
    ]
    if rows.keys() in ({"01", "10"}, {"00", "11"}):
        total = builder.xor(*inputs) ^ ("11" in rows)
    elif len(cubes) > 1:
        [total] = sums_of_products(builder, [cubes])
    else:
        total = all_of(builder, sorted(cubes[0])) if cubes else FALSE
    return total ^ ("0" in rows.values())
