"""semgp show"""

from semgp.cli import options


def show(model: options.ModelFile, size: options.Size = None) -> None:
    """Print a model's formula, its scores, and the other sizes on its front."""
    from semgp.report import terminal

    loaded = options.load_model(model, size)
    print(terminal.formula_lines(loaded))
    for metric, value in loaded.scores.items():
        print(f"{terminal.label(metric)}: {terminal.number(value)}")
    if loaded.front:
        print(f"\nThe front; pick a formula with --size:\n{terminal.front_table(loaded)}")
