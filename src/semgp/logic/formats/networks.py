"""What the readers of netlists share: limits, names, and the order in which to build signals."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from semgp.errors import InputError, check_distinct
from semgp.logic.netlist import Netlist
from semgp.logic.record import CircuitRecord

MAX_GATES, MAX_PORTS = 2_000_000, 100_000
HAS_LATCHES = "it has latches, and semgp takes only combinational circuits; ABC's `comb` cuts them"


def check_limits(inputs: int, outputs: int, gates: int) -> None:
    if not inputs or not outputs:
        raise InputError(f"it has no {'outputs' if inputs else 'inputs'}")
    if max(inputs, outputs) > MAX_PORTS:
        raise InputError(f"it has more than {MAX_PORTS:,} inputs or outputs, the limit")
    if gates > MAX_GATES:
        raise InputError(f"it has more than {MAX_GATES:,} gates, the limit")


def fresh(name: str, taken: set[str]) -> str:
    """The name, or else one like it that is not taken. It is taken from then on."""
    if name in taken:
        name += "_"
    if name in taken:
        name += str(len(taken))
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def named(
    netlist: Netlist,
    inputs: Sequence[str],
    outputs: Sequence[str],
    dont_cares: Netlist | None = None,
) -> CircuitRecord:
    """An output may share its name only with the input that it repeats. Others are renamed."""
    check_distinct("inputs", inputs)
    taken, names = {*inputs, *outputs}, dict[str, None]()
    literals = {name: 2 * node for node, name in enumerate(inputs, 1)}
    for name, literal in zip(outputs, netlist.outputs.tolist(), strict=True):
        clashes = name in names or literals.get(name, literal) != literal
        names[fresh(name, taken) if clashes else name] = None
    if dont_cares and not dont_cares.outputs.any():
        dont_cares = None
    return CircuitRecord(netlist, tuple(inputs), tuple(names), dont_cares=dont_cares)


def in_order[Signal](
    roots: Iterable[Signal],
    sources: Callable[[Signal], Iterable[Signal]],
    built: Container[Signal],
    describe: Callable[[Signal], str],
) -> Iterator[Signal]:
    """What the roots need, sources first. The caller adds each signal to `built`."""
    for root in roots:
        path = {} if root in built else {root: iter(sources(root))}
        while path:
            signal, rest = path.popitem()
            for source in rest:
                if source not in built:
                    path[signal] = rest
                    if source in path:
                        raise InputError(f"{describe(source)} depends on itself")
                    path[source] = iter(sources(source))
                    break
            else:
                yield signal
