"""Classify a messy spreadsheet from the command line, then run the model in a database."""

import sqlite3
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import semgp
from semgp.cli.main import run

rng = np.random.default_rng(0)
customers = pd.DataFrame(
    {"plan": rng.choice(["basic", "plus"], 400), "monthly fee": rng.uniform(5, 60, 400).round(2)}
)
risk = customers["monthly fee"] / 8 - 3 * (customers.plan == "plus") - 3 + rng.logistic(size=400)
customers["left"] = np.where(risk > 0, "yes", "no")
customers.loc[::17, "monthly fee"] = None
customers.loc[::9, "plan"] = " " + customers.plan.str.upper()

with tempfile.TemporaryDirectory() as folder:
    sheet, model = Path(folder, "customers.csv"), Path(folder, "churn.json")
    sheet.write_text("Customers, 2026\n\n" + customers.to_csv(sep=";", decimal=",", index=False))
    run(["fit", str(sheet), "--set", "effort=0.2", "-o", str(model)])
    query = semgp.load(model).export("sql")

database = sqlite3.connect(":memory:")
customers.to_sql("data", database)
print(pd.read_sql(query, database).iloc[:5, :3])
