"""What the held-out score adds to `semgp fit`, and what its brief search loses against a full one.

    python benchmarks/command_time.py TABLE...

The command runs in this process, so start-up is not counted. The last column is the target.
"""

import contextlib
import io
import json
import sys
import warnings
from functools import partial
from unittest import mock

from common import seconds

from semgp import SemanticRegressor, read_table
from semgp.cli.main import run
from semgp.report import assessment


def held_out_rmse(path: str) -> float:
    with (
        contextlib.redirect_stdout(io.StringIO()) as out,
        contextlib.redirect_stderr(io.StringIO()),
    ):
        run(["fit", path, "--task", "regression", "--jobs", "1", "--json"])
    return json.loads(out.getvalue())["held_out"]["formula"]["rmse"]


def measure(path: str) -> str:
    X, errors = read_table(path), []
    estimator = seconds(partial(SemanticRegressor(random_state=0).fit, X, X.pop(X.columns[-1])))
    command = seconds(lambda: errors.append(held_out_rmse(path)))
    with mock.patch.object(assessment, "_BRIEF_EFFORT", 1.0):
        errors.append(held_out_rmse(path))
    return (
        f"{path}: {command / estimator:.2f} times the estimator's {estimator:.1f} s; "
        f"held-out error {errors[0] / errors[1]:.3f} times that of a full search"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    held_out_rmse(sys.argv[1])  # Imports and compiles.
    for table in sys.argv[1:]:
        print(measure(table), flush=True)
