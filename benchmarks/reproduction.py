"""The figures of docs/reproduction.md, from the folder that examples/paper.toml filled.

python benchmarks/reproduction.py FOLDER
"""

import math
import sys
from pathlib import Path

import pandas as pd

from semgp.study.curves import draw

MANAGEABLE = math.log10(2**18 - 1)  # A full binary tree of depth 17.
STANDARD, ELITIST, RANDOM = (
    f"{name} mutation_step=" for name in ("standard", "elitist", "elitist-random")
)

folder = Path(sys.argv[1])
summary = pd.read_csv(folder / "summary.csv").set_index(["dataset", "method"])
tests = (
    pd.read_csv(folder / "tests.csv")
    .set_index(["metric", "first", "second", "dataset"])
    .sort_index()
)
curves = pd.read_csv(folder / "curves.csv")
by_method = curves.groupby(["dataset", "method"])
last_manageable = (
    curves[curves.log10_size_median <= MANAGEABLE].groupby(["dataset", "method"]).last()
)
summary["crossover"] = by_method.crossover_success_median.mean()
summary["mutation"] = by_method.mutation_success_median.mean()
summary[["manageable until", "error then"]] = last_manageable[["generation", "test_rmse_median"]]
print(summary.drop(columns=["runs", "test_rmse_iqr"]).round(3).to_string())
pairs = [(STANDARD + step, ELITIST + step) for step in ("0.01", "0.1", "1.0")]
pairs += [(ELITIST + step, RANDOM + step) for step in ("0.01", "0.1", "1.0")]
for pair in [*pairs, ("standard-2013", "elitist-2013"), (ELITIST + "1.0", "tree")]:
    for metric in ("test_rmse", "log10_size"):
        rows = tests.loc[metric, *pair].itertuples()
        print(
            *pair,
            metric,
            *(f"{x.Index}: a12 {x.a12:.2f}, p {x.p_holm:.2g}" for x in rows),
            sep=" | ",
        )
runs = pd.read_csv(folder / "runs.csv", dtype={"size": str})
main = runs[runs.method.str.contains("mutation_step")]
print(f"the {len(main):,} main runs took {main.seconds.sum():.0f} s of one core")
shown = {
    name: by_method.get_group(("concrete", name))
    for name in (STANDARD + "1.0", ELITIST + "1.0", "tree")
}
draw("concrete", shown).savefig(Path(__file__).parents[1] / "docs" / "reproduction.png", dpi=75)
