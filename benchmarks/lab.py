"""Real lab tables and NIST's problems: each default formula beside the accepted one.

python benchmarks/lab.py DATA
"""

import ast
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import in_parallel

from semgp import SemanticRegressor

CO2_SEEDS = 10
# Each table's inputs, its target, and the form that its field or its source fits to it.
ACCEPTED = {
    "co2": (["year"], "co2", "a quadratic trend and a yearly wave"),
    "dnase": (["conc"], "density", "a/(1 + (b/conc)^c)"),
    "errbars": (["x"], "y", "generated"),
    "indometh1": (["time"], "conc", "a*exp(-b*time) + c*exp(-d*time)"),
    "loblolly": (["age"], "height", "a - b*exp(-c*age)"),
    "mammals": (["body"], "brain", "a*body^0.75"),
    "mercury": (["T"], "p", "a*exp(-b/(T + c))"),
    "puromycin": (["conc"], "rate", "a*conc/(b + conc)"),
    "stormer": (["Viscosity", "Wt"], "Time", "a*Viscosity/(Wt - b)"),
    "theoph": (["Dose", "Time"], "conc", "a*Dose*(exp(-b*Time) - exp(-c*Time))"),
    "trees": (["Girth", "Height"], "Volume", "a*Girth^2*Height"),
    "wtloss": (["Days"], "Weight", "a + b*exp(-c*Days)"),
}


def fit(path: Path, inputs: list[str], target: str, seed: int = 0):
    table = pd.read_csv(path)
    model = SemanticRegressor(random_state=seed).fit(table[inputs], table[target]).model_
    return model, table[target].to_numpy() - model.predict(table[inputs])


def nodes_of(formula: str) -> int:
    """As semgp counts them: a parameter takes in its sign, and a square is one operator."""

    def count(node: ast.expr) -> int:
        match node:
            case ast.BinOp(op=ast.Pow(), right=ast.Constant(value=2)):
                return 1 + count(node.left)
            case ast.BinOp():
                return 1 + count(node.left) + count(node.right)
            case ast.UnaryOp():
                return count(node.operand)
            case ast.Call():
                return 1 + count(node.args[0])
        return 1

    return count(ast.parse(formula, mode="eval").body)


def nist(folder: Path) -> None:
    problems = json.loads((folder / "certified.json").read_text())
    problems = [p for p in problems if "x1" not in p["formula"]]
    fits = in_parallel(fit, [(folder / f"{p['name']}.csv", ["x"], "y") for p in problems])
    verdicts = []
    for problem, (model, residuals) in zip(problems, fits, strict=True):
        ratio = np.sqrt(residuals @ residuals / problem["rss"])
        extra, mark = model.size - nodes_of(problem["formula"]), ""
        if len(problem["parameters"]) <= 4:
            verdicts.append(extra <= 4 and ratio <= 1.3)
            mark = "met" if verdicts[-1] else "MISSED"
        print(f"{problem['name']:9} {extra:+3} nodes, {ratio:.3g}x the residual  {mark}")
        print(f"    NIST  {problem['formula']}\n    semgp {model}")
    print(f"At most four parameters: {sum(verdicts)} of {len(verdicts)} met")


def has_trend_and_yearly_wave(model) -> bool:
    """Beyond the data too: it rises each year, and swings by 4 to 9 ppm within one."""
    years = np.arange(1958, 2006)[:, None] + np.arange(48) / 48
    values = model.predict(years.reshape(-1, 1)).reshape(years.shape)
    swings = 4 * np.abs((values * np.exp(2j * np.pi * years)).mean(axis=1))
    return bool((np.diff(values.mean(axis=1)) > 0).all() and (abs(swings - 6.5) < 2.5).all())


def lab(folder: Path) -> None:
    cases = [(folder / f"{name}.csv", *entry[:2]) for name, entry in ACCEPTED.items()]
    for (name, entry), (model, _) in zip(ACCEPTED.items(), in_parallel(fit, cases), strict=True):
        print(f"{name}\n    accepted {entry[2]}\n    semgp    {model}")
    models = [model for model, _ in in_parallel(fit, [(*cases[0], k) for k in range(CO2_SEEDS)])]
    print(*models, sep="\n")
    print(f"CO2 has a trend and a yearly wave on {sum(map(has_trend_and_yearly_wave, models))}")


if __name__ == "__main__":
    nist(Path(sys.argv[1], "nist"))
    lab(Path(sys.argv[1], "lab"))
