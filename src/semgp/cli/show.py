"""semgp show"""

import semgp
from semgp.cli import options


def show(model: options.SavedFile, size: options.Size = None) -> None:
    """Print a saved model or circuit.

    A model comes with its scores, and the other sizes on its front.
    """
    if options.holds_circuit(model):
        circuit = semgp.logic.Circuit.load(model)
        print(f"{circuit}\n\n{circuit.gates} gates, depth {circuit.depth}")
        return
    from semgp.report import terminal

    loaded = options.load_model(model, size)
    print(terminal.formula_lines(loaded))
    for metric, value in loaded.scores.items():
        print(f"{terminal.label(metric)}: {terminal.number(value)}")
    if loaded.front:
        print(f"\nThe front; pick a formula with --size:\n{terminal.front_table(loaded)}")
