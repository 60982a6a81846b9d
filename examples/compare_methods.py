"""Run a small study: three methods and ridge regression, on five splits of one table."""

import tempfile
from pathlib import Path

from sklearn.datasets import load_diabetes
from sklearn.linear_model import RidgeCV

from semgp.study import Study, run_study

study = Study.of(
    data={"diabetes": load_diabetes(return_X_y=True)},
    methods={"steered": "steered", "gsgp": "gsgp", "slim": "slim", "ridge": RidgeCV()},
    settings={"effort": 0.1, "generations": 100},
    runs=5,
)
with tempfile.TemporaryDirectory() as folder:
    run_study(study, folder)
    print(Path(folder, "summary.md").read_text("utf-8"))
