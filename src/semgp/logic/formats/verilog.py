"""Writing structural Verilog."""

import re
from collections import defaultdict
from collections.abc import Iterator

from semgp.logic.formats.wires import EXPRESSIONS, Ports, Signal, identifier, wired
from semgp.logic.record import CircuitRecord

# Those of Verilog and SystemVerilog, and three that Icarus adds.
_RESERVED = """
accept_on alias always always_comb always_ff always_latch and assert assign assume automatic before
begin bind bins binsof bit bool break buf bufif0 bufif1 byte case casex casez cell chandle checker
class clocking cmos config const constraint context continue cover covergroup coverpoint cross
deassign default defparam design disable dist do edge else end endcase endchecker endclass
endclocking endconfig endfunction endgenerate endgroup endinterface endmodule endpackage
endprimitive endprogram endproperty endsequence endspecify endtable endtask enum event eventually
expect export extends extern final first_match for force foreach forever fork forkjoin function
generate genvar global highz0 highz1 if iff ifnone ignore_bins illegal_bins implements implies
import incdir include initial inout input inside instance int integer interconnect interface
intersect join join_any join_none large let liblist library local localparam logic longint
macromodule matches medium modport module nand negedge nettype new nexttime nmos nor
noshowcancelled not notif0 notif1 null or output package packed parameter pmos posedge primitive
priority program property protected pull0 pull1 pulldown pullup pulsestyle_ondetect
pulsestyle_onevent pure rand randc randcase randsequence rcmos real realtime ref reg reject_on
release repeat restrict return rnmos rpmos rtran rtranif0 rtranif1 s_always s_eventually s_nexttime
s_until s_until_with scalared sequence shortint shortreal showcancelled signed small soft solve
specify specparam static string strong strong0 strong1 struct super supply0 supply1 sync_accept_on
sync_reject_on table tagged task this throughout time timeprecision timeunit tran tranif0 tranif1
tri tri0 tri1 triand trior trireg type typedef union unique unique0 unsigned until until_with
untyped use uwire var vectored virtual void wait wait_order wand weak weak0 weak1 while wildcard
wire with within wone wor wreal xnor xor
"""
_KEYWORDS = frozenset(_RESERVED.split())
_PLAIN = r"[A-Za-z_][A-Za-z0-9_]*"


def write_verilog(circuit: CircuitRecord, module: str) -> Iterator[str]:
    # ABC takes a name that is just `wire` for the keyword, even if it is escaped.
    ports = Ports(circuit, r"[^A-Za-z0-9_\[\].$/<>-]|(?<=^wire)$", shares=False)
    buses = _buses(ports)
    ports.taken |= {bus for bus, _ in buses.values()}
    gates, outputs = wired(circuit, ports)

    def spell(name: str) -> str:
        is_plain = name in buses or (re.fullmatch(_PLAIN, name) and name not in _KEYWORDS)
        return name if is_plain else f"\\{name} "  # Escaping changes no name.

    def read(signal: Signal) -> str:
        name, is_negated = signal
        return "~" * is_negated + spell(name) if name else f"1'b{is_negated:d}"

    declared = {}
    for role, names in (("input", ports.inputs), ("output", ports.outputs)):
        for name in names:
            port, span = buses.get(name, (spell(name), ""))
            declared[port] = f"  {role} {span}{port};"
    yield f"module {identifier(module, _KEYWORDS)}({', '.join(declared)});"
    yield from declared.values()
    driven = set(ports.outputs)
    yield from (f"  wire {gate.name};" for gate in gates if gate.name not in driven)
    for name, kind, operands in gates:
        yield f"  assign {spell(name)} = {EXPRESSIONS[kind].format(*map(read, operands))};"
    yield from (f"  assign {spell(name)} = {read(signal)};" for name, signal in outputs.items())
    yield "endmodule"


def _buses(ports: Ports) -> dict[str, tuple[str, str]]:
    """For ports such as a[0] and a[1], with one direction and no gap: their bus and its range."""
    places, directions = defaultdict(list), defaultdict(set)
    for direction, names in enumerate((ports.inputs, ports.outputs)):
        for name in names:
            if match := re.fullmatch(rf"({_PLAIN})\[(0|[1-9][0-9]{{0,8}})\]", name):
                places[match[1]].append(int(match[2]))
                directions[match[1]].add(direction)
    buses: dict[str, tuple[str, str]] = {}
    for bus, bits in places.items():
        is_whole = len(directions[bus]) == 1 and 1 < len(bits) == 1 + max(bits) - min(bits)
        if is_whole and bus not in ports.taken and bus not in _KEYWORDS:
            span = f"[{max(bits)}:{min(bits)}] "
            buses |= {f"{bus}[{bit}]": (bus, span) for bit in bits}
    return buses
