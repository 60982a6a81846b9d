"""Each export, run for real. A runner gives each model's predictions for a frame.

With `chances` it gives the classes' chances instead.
"""

import contextlib
import ctypes
import functools
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys

import duckdb
import numpy as np
import onnxruntime
import openpyxl
import pandas as pd
import psycopg
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from semgp.model.columns import to_matrix

POSTGRESQL = os.environ.get("SEMGP_TEST_POSTGRESQL")
SESSION_ZONE = "SET TIME ZONE 'America/St_Johns'"
SQL_TYPES = {"f": "FLOAT8", "i": "BIGINT", "b": "BOOLEAN", "m": "INTERVAL", "M": "TIMESTAMP"}


def cells_of(column):
    """Plain Python values. Of a float column's gaps, every second is NaN and the rest None."""
    plain = {pd.Timestamp: pd.Timestamp.to_pydatetime, pd.Timedelta: pd.Timedelta.to_pytimedelta}
    return [
        (np.nan if column.dtype.kind == "f" and row % 2 else None)
        if pd.isna(x)
        else plain.get(type(x), lambda x: x)(x)
        for row, x in enumerate(column.tolist())
    ]


def rows_of(frame):
    return list(zip(*(cells_of(column) for _, column in frame.items()), strict=True))


def converted(frame, kinds, convert):
    return frame.apply(lambda column: convert(column) if column.dtype.kind in kinds else column)


def in_days(frame):
    return converted(frame, "m", lambda column: column / pd.Timedelta(days=1))


def create_table(frame):
    def kind(column):
        if getattr(column.dtype, "tz", None):
            return "TIMESTAMPTZ"
        is_date = pd.api.types.infer_dtype(column) == "date"
        return "DATE" if is_date else SQL_TYPES.get(column.dtype.kind, "TEXT")

    columns = ('"{}" {}'.format(name.replace('"', '""'), kind(x)) for name, x in frame.items())
    return f"CREATE TEMPORARY TABLE data ({', '.join(columns)})"


def queried(fetch, models, dialect, chances):
    return [
        [
            row[1 : 1 + len(model.classes)] if chances else row[0]
            for row in fetch(model.export("sql", dialect=dialect))
        ]
        for model in models
    ]


def matrix_of(model, frame):
    table = frame.iloc[:, : len(model.columns)]
    return np.ascontiguousarray(to_matrix(table, model.columns, model.graph.columns, False))


def python(models, frame, folder, chances=False):
    columns = {
        name: x.to_numpy() if isinstance(x.dtype, np.dtype) else cells_of(x)
        for name, x in frame.items()
    }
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


def sqlite(models, frame, folder, chances=False, dialect="sqlite"):
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        in_days(frame).to_sql("data", connection, index=False)
        return queried(connection.execute, models, dialect, chances)


def duck(models, frame, folder, chances=False, dialect="duckdb"):
    frame = frame if dialect else in_days(frame)
    with duckdb.connect() as connection:
        connection.execute(f"{SESSION_ZONE}; {create_table(frame)}")
        # As text, because a parameter that is NaN would be stored as NULL.
        rows = [["NaN" if x != x else x for x in row] for row in rows_of(frame)]
        connection.executemany(f"INSERT INTO data VALUES ({'?,' * frame.shape[1]})", rows)

        def fetch(query):
            return connection.execute(query).df().astype(object).to_numpy()

        return queried(fetch, models, dialect, chances)


def postgresql(models, frame, folder, chances=False, dialect="postgresql"):
    if not dialect:
        frame = converted(in_days(frame), "b", lambda column: column.astype("Int64"))
    with psycopg.connect(POSTGRESQL) as connection:
        connection.execute(f"{SESSION_ZONE}; {create_table(frame)}")
        with connection.cursor().copy("COPY data FROM STDIN") as copy:
            for row in rows_of(frame):
                copy.write_row(row)
        return queried(connection.execute, models, dialect, chances)


def onnx(models, frame, folder, chances=False):
    results = []
    for model in models:
        session = onnxruntime.InferenceSession(model.export("onnx"))
        labels = {column.name: column.label for column in model.columns}
        texts = {
            port.name: frame[labels[port.name]].astype("str").fillna("").to_numpy(object)
            for port in session.get_inputs()[1:]
        }
        values, *table = session.run(None, {"X": matrix_of(model, frame), **texts})
        values = np.where(np.isnan(table[0][:, 0]), None, values) if table else values
        results.append(table[0] if chances else values)
    return results


def excel(models, frame, folder):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    frame = converted(frame, "M", lambda x: x.dt.tz_convert(None) if x.dt.tz else x)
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


def needing(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"needs {tool}")


def without_dialect(runner):
    return functools.partial(runner, dialect=None)


needs_postgresql = pytest.mark.skipif(not POSTGRESQL, reason="needs SEMGP_TEST_POSTGRESQL")
PROGRAMS = [
    pytest.param(python, id="python"),
    pytest.param(c, id="c", marks=needing("gcc")),
    pytest.param(onnx, id="onnx"),
    pytest.param(sqlite, id="sqlite"),
    pytest.param(duck, id="duckdb"),
    pytest.param(postgresql, id="postgresql", marks=needs_postgresql),
    pytest.param(without_dialect(sqlite), id="common-sqlite"),
    pytest.param(without_dialect(duck), id="common-duckdb"),
]
ALL = [*PROGRAMS, pytest.param(excel, id="excel", marks=needing("soffice"))]
COMMON_POSTGRESQL = pytest.param(
    without_dialect(postgresql), id="common-postgresql", marks=needs_postgresql
)
"""Apart from the others, as an overflow aborts it."""


def agree(runner, models, frame, folder, tolerance=1e-12):
    """Check that the exports give what `predict` gives."""
    for model, actual in zip(models, runner(models, frame, folder), strict=True):
        expected = model.predict(frame)
        if model.classes:
            assert [None if pd.isna(x) else x for x in actual] == expected.tolist(), repr(model)
        else:
            actual = np.array(actual, float)
            np.testing.assert_allclose(actual, expected, 1e-9, tolerance, err_msg=repr(model))
