"""A circuit's content. The file formats use this, and `Circuit` adds what users do with it."""

from collections import Counter
from dataclasses import dataclass

from semgp.logic.costs import COSTS, Inverters
from semgp.logic.instructions import instructions_of
from semgp.logic.netlist import XOR, Netlist


@dataclass(frozen=True, eq=False, repr=False)
class CircuitRecord:
    netlist: Netlist
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    held_out_accuracy: float | None = None
    """For a sampled table: how a circuit built without some rows did on those."""
    cost_name: str = "xaig"
    """The cost that it was made for."""
    dont_cares: Netlist | None = None
    """Of the same inputs. Each of its outputs is 1 where the circuit's own may be anything."""

    @property
    def gates(self) -> int:
        """Two-input gates of any kind. Inverters are free."""
        return self.netlist.size

    @property
    def depth(self) -> int:
        """The most two-input gates on a path from an input to an output."""
        return self.netlist.depth

    @property
    def counts(self) -> dict[str, int]:
        """Gates by kind: ANDs and XORs, or else the NANDs or instructions that it is made for."""
        if (cost := COSTS[self.cost_name]).inverters != Inverters.FREE:
            return dict(Counter(each.kind for each in instructions_of(self.netlist, cost)))
        xors = int((self.netlist.gates[:, 2] == XOR).sum())
        return {"and": self.gates - xors, "xor": xors}

    @property
    def cost(self) -> int:
        """Under the cost that it was made for."""
        return self.counts["and"] if self.cost_name == "and" else sum(self.counts.values())
