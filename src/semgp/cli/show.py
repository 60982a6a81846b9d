"""semgp show"""

from typing import TYPE_CHECKING

import semgp
from semgp.cli import options

if TYPE_CHECKING:
    from semgp.logic import Circuit

_UNITS = {"and": "AND", "nand": "NAND", "instructions": "instruction"}


def show(model: options.SavedFile, size: options.Size = None) -> None:
    """Print a saved model or circuit.

    A model comes with its scores, and the other sizes on its front.
    """
    if options.holds_circuit(model):
        circuit = semgp.logic.Circuit.load(model)
        print(f"{circuit}\n\n{size_of(circuit)}")
        return
    from semgp.report import terminal

    loaded = options.load_model(model, size)
    print(terminal.formula_lines(loaded))
    for metric, value in loaded.scores.items():
        print(f"{terminal.label(metric)}: {terminal.number(value)}")
    if loaded.front:
        print(f"\nThe front; pick a formula with --size:\n{terminal.front_table(loaded)}")


def size_of(circuit: Circuit) -> str:
    """Such as "5 gates (3 and, 2 xor; cost xaig), depth 3"."""
    cost, unit = circuit.cost, _UNITS.get(circuit.cost_name, "gate")
    kinds = ", ".join(
        f"{count:,} {kind}" for kind, count in sorted(circuit.counts.items()) if count
    )
    details = "; ".join(filter(None, [kinds, f"cost {circuit.cost_name}"]))
    return f"{cost:,} {unit}{'s' * (cost != 1)} ({details}), depth {circuit.depth}"
