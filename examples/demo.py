"""A law from a lab table, and a readable model of a table that follows none.

The first is Treloar's enzyme rates (Bates and Watts, 1988). The second is the Wisconsin breast
cancer table (Wolberg, Street and Mangasarian), which scikit-learn bundles.
"""

import contextlib
import sys
import tempfile

import pandas as pd
from sklearn.datasets import load_breast_cancer

from semgp.cli.main import run

enzyme = pd.DataFrame(
    {
        "conc": [0.02, 0.06, 0.11, 0.22, 0.56, 1.1] * 2,
        "rate": [76, 97, 123, 159, 191, 207, 47, 107, 139, 152, 201, 200],
    }
)
cancer = load_breast_cancer(as_frame=True)
tumours = cancer.data.rename(columns=lambda name: name.replace(" ", "_"))
tumours["diagnosis"] = cancer.target_names[cancer.target]

status = 0
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    enzyme.to_csv("enzyme.csv", index=False)
    tumours.to_csv("tumours.csv", index=False)
    for command in ("fit enzyme.csv", "fit tumours.csv --set max_terms=5"):
        print(f"\n$ semgp {command}\n")
        status |= run(command.split())
sys.exit(status)
