"""Each export, run for real. A runner gives each model's predictions for a frame.

With `chances` it gives the classes' chances instead.
"""

import ctypes
import pickle
import sqlite3
import subprocess
import sys

import duckdb
import numpy as np
import onnxruntime
import openpyxl
import pandas as pd

from semgp.model.columns import to_matrix


def matrix_of(model, frame):
    return np.ascontiguousarray(to_matrix(frame, model.columns, range(len(model.columns)), True))


def python(models, frame, folder, chances=False):
    columns = {name: np.asarray(column.to_numpy()) for name, column in frame.items()}
    script = """
import pickle, sys
sources, columns, entry = pickle.load(sys.stdin.buffer)
scopes = [{} for _ in sources]
results = [exec(text, scope) or scope[entry](columns) for text, scope in zip(sources, scopes)]
assert not {"semgp", "pandas"} & set(sys.modules)
pickle.dump(results, sys.stdout.buffer)"""
    entry = "predict_proba" if chances else "predict"
    job = pickle.dumps(([model.export("python") for model in models], columns, entry))
    return pickle.loads(
        subprocess.check_output([sys.executable, "-Werror", "-c", script], input=job)
    )


def c(models, frame, folder, chances=False):
    for k, model in enumerate(models):
        (folder / f"m{k}.c").write_text(
            f"#define predict predict{k}\n#define predict_proba proba{k}\n{model.export('c')}"
        )
    sources = [f"m{k}.c" for k in range(len(models))]
    subprocess.run(
        ["gcc", "-std=c99", "-shared", "-fPIC", *sources, "-lm", "-o", "m.so"],
        cwd=folder,
        check=True,
    )
    library, results = ctypes.CDLL(str(folder / "m.so")), []
    for k, model in enumerate(models):
        if chances:
            results.append(np.empty((len(frame), len(model.classes))))
            for row, out in zip(matrix_of(model, frame), results[-1], strict=True):
                library[f"proba{k}"](row.ctypes, out.ctypes)
            continue
        predict = library[f"predict{k}"]
        predict.restype = ctypes.c_int if model.classes else ctypes.c_double
        values = [predict(row.ctypes) for row in matrix_of(model, frame)]
        results.append([(*model.classes, None)[x] for x in values] if model.classes else values)
    return results


def sqlite(models, frame, folder, chances=False):
    connection = sqlite3.connect(":memory:")
    frame.to_sql("data", connection, index=False)
    results = [
        [row[1:] if chances else row[0] for row in connection.execute(model.export("sql"))]
        for model in models
    ]
    connection.close()
    return results


def duck(models, frame, folder, chances=False):
    connection = duckdb.connect()
    connection.register("data", frame)
    return [
        [
            row[1:] if chances else row[0]
            for row in connection.execute(model.export("sql")).fetchall()
        ]
        for model in models
    ]


def onnx(models, frame, folder, chances=False):
    results = []
    for model in models:
        session = onnxruntime.InferenceSession(model.export("onnx"))
        texts = {
            port.name: frame[port.name].fillna("").to_numpy(object)
            for port in session.get_inputs()[1:]
        }
        values, *table = session.run(None, {"X": matrix_of(model, frame), **texts})
        values = np.where(np.isnan(table[0][:, 0]), None, values) if table else values
        results.append(table[0] if chances else values)
    return results


def excel(models, frame, folder):
    book = openpyxl.Workbook()
    formulas = [
        openpyxl.formula.translate.Translator(model.export("excel"), "A2") for model in models
    ]
    book.active.append(["header"])
    for line, row in enumerate(
        frame.astype(object).where(frame.notna(), None).to_numpy().tolist(), 2
    ):
        book.active.append(row + [formula.translate_formula(f"A{line}") for formula in formulas])
    book.save(folder / "in.xlsx")
    command = ["soffice", f"-env:UserInstallation={folder.as_uri()}/profile", "--headless"]
    subprocess.run(
        [*command, "--convert-to", "xlsx", "--outdir", "out", "in.xlsx"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    cells = pd.read_excel(
        folder / "out" / "in.xlsx", header=None, skiprows=1, dtype=object, engine="openpyxl"
    )
    return cells.reindex(
        index=range(len(frame)), columns=frame.shape[1] + np.arange(len(models))
    ).T.to_numpy()
