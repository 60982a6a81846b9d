"""semgp show"""

import semgp
from semgp.cli import options


def show(model: options.ModelFile) -> None:
    """Print a model's formula and scores."""
    from semgp.report import terminal

    loaded = semgp.load(model)
    print(terminal.formula_lines(loaded))
    for metric, value in loaded.scores.items():
        print(f"{terminal.label(metric)}: {terminal.number(value)}")
