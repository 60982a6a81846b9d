"""Fit the diabetes table that scikit-learn bundles (Efron, Hastie, Johnstone and Tibshirani)."""

import sys
import tempfile
from pathlib import Path

from sklearn.datasets import load_diabetes

from semgp.cli.main import run

table = load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": "progression"})
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "diabetes.csv")
    table.to_csv(path, index=False)
    print("$ semgp fit diabetes.csv\n")
    sys.exit(run(["fit", str(path)]))
