"""A circuit's content. The file formats use this, and `Circuit` adds what users do with it."""

from dataclasses import dataclass

from semgp.logic.netlist import Netlist


@dataclass(frozen=True, eq=False, repr=False)
class CircuitRecord:
    netlist: Netlist
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    held_out_accuracy: float | None = None
    """For a sampled table: how a circuit built without some rows did on those."""

    @property
    def gates(self) -> int:
        """Two-input gates of any kind. Inverters are free."""
        return self.netlist.size

    @property
    def depth(self) -> int:
        levels = [0] * (1 + self.netlist.inputs)
        for a, b, _ in self.netlist.gates.tolist():
            levels.append(1 + max(levels[a >> 1], levels[b >> 1]))
        return max(levels[int(output) >> 1] for output in self.netlist.outputs)
