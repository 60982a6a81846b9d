"""What the SQL export promises beyond its numbers."""

import contextlib
import sqlite3

import duckdb
import pandas as pd
import pytest
import runners
import sums

from semgp import InputError, Model
from semgp.expr.graph import Graph, apply, variable
from semgp.expr.operators import Op
from semgp.model.columns import Column

pytestmark = pytest.mark.filterwarnings("ignore::semgp.UndefinedWarning")
on_sqlite = pytest.mark.parametrize("dialect", [None, "sqlite"])


def filling(column):
    return Model(Graph.of(apply(Op.FILL, variable(0), 7)), (column,))


@on_sqlite
@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("number", {"39%": None, "1.258,02": None, "1-2": None, " 25e-1 ": 2.5, "TRUE": 1}),
        ("date", {" 1970-01-03": 2, "now": None, "12": None, "1970-01-03 06:00 PM": None}),
        ("duration", {"1.5": 1.5, "2 days": None, "86400000000": None}),
    ],
)
def test_sqlite_reads_text_or_gives_no_prediction(dialect, kind, expected):
    expected = {**expected, "": 7, " N/A": 7, "word": None}
    frame, model = pd.DataFrame({"x": list(expected)}), filling(Column("x", 0, 1, kind))
    assert runners.sqlite([model], frame, None, dialect=dialect) == [list(expected.values())]


@pytest.mark.parametrize(
    "runner",
    [x for x in (*runners.PROGRAMS, runners.COMMON_POSTGRESQL) if x.id not in ("c", "onnx")],
)
def test_iso_text_is_read_in_utc(runner):
    times = ["", " 18:00:00", "T18:00:00Z", "T18:00:00.5+05:30", " 18:00:00-08:00"]
    frame = pd.DataFrame({"x": [f"1970-01-03{time}" for time in times]})
    (days,) = runner([filling(Column("x", 0, 9, "date"))], frame, None)
    hours = [48, 66, 66, 60.5 + 0.5 / 3600, 74]
    assert list(days) == pytest.approx([x / 24 for x in hours], abs=1e-8)


@on_sqlite
def test_results_come_before_the_columns_of_a_named_table(dialect):
    query = filling(Column("x", 0, 9)).export("sql", dialect=dialect, table="inputs")
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE inputs AS SELECT 'a' AS id, 2 AS x, 99 AS prediction")
        result = pd.read_sql(query, connection)
    assert result.iloc[0, :4].tolist() == [2, "a", 2, 99]
    assert result["prediction"].tolist() == [2]


def test_duckdb_finds_a_header_that_its_reader_trimmed(tmp_path):
    (tmp_path / "t.csv").write_text("id,dose (mg) \n1,2.5\n")
    model = filling(Column("dose (mg)", 0, 9, header="dose (mg) "))
    with duckdb.connect() as connection:
        connection.read_csv(tmp_path / "t.csv").create("t")
        query = model.export("sql", dialect="duckdb", table="main.t")
        assert connection.execute(query).fetchone()[:2] == (2.5, 1)


@pytest.mark.parametrize("dialect", [None, "duckdb"])
def test_duckdb_keeps_the_order_of_a_long_table(dialect):
    query = filling(Column("x", 0, 9)).export("sql", dialect=dialect)
    with duckdb.connect(config={"threads": 4}) as connection:
        connection.execute("CREATE TABLE data AS SELECT range AS x FROM range(600000)")
        assert connection.execute(query).df()["prediction"].is_monotonic_increasing


def test_a_sum_reads_as_a_term_a_line_in_the_users_words():
    query = sums.model_of(sums.SUM).export("sql", dialect="sqlite")
    assert "\n    + 0.1*CASE WHEN _region IN ('a', 'c') THEN 1.0 ELSE 0 END\n" in query
    assert "\n    - 0.04*(30.0 - MIN(MAX(COALESCE(_bmi, 27.0), 20.0), 30.0))\n" in query
    assert "MATERIALIZED" not in query


@pytest.mark.parametrize("dialect", ["duckdb", "postgresql"])
def test_a_gap_is_filled_once_and_a_clip_reads_its_column_once(dialect):
    query = sums.model_of(sums.SUM).export("sql", dialect=dialect)
    assert """COALESCE(NULLIF(data."bmi"::FLOAT8, 'NaN'), 27.0) AS _bmi""" in query
    assert "\n    - 0.04*(30.0 - LEAST(GREATEST(_bmi, 20.0), 30.0))\n" in query
    assert "CASE WHEN _age < 18.0 THEN 18.0 WHEN _age > 65.0 THEN 65.0 ELSE _age END" in query


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgresql"])
def test_knots_show_their_dates_and_no_character_is_hidden(dialect):
    query = sums.model_of(sums.SUM).export("sql", dialect=dialect)
    assert "18300.0 /* 2020-02-08 */" in query
    assert query.replace("\n", "").isprintable()


@pytest.mark.parametrize("dialect", [None, "duckdb"])
@pytest.mark.parametrize("value", [0.1, 0.000123456789012, 0.9999999999999999, 123456789.123456])
def test_duckdb_reads_every_constant_as_its_double(dialect, value):
    formula = apply(Op.ADD, apply(Op.MUL, value, variable(0)), apply(Op.MUL, 1.1, 1.1))
    query = Model(Graph.of(formula), (Column("x", 0, 9),)).export("sql", dialect=dialect)
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE data AS SELECT 1024 AS x")
        assert connection.execute(query).fetchone()[0] == value * 1024 + 1.1 * 1.1


@pytest.mark.parametrize("runner", [*runners.PROGRAMS, runners.COMMON_POSTGRESQL])
def test_a_column_that_is_also_read_unfilled_keeps_its_gaps(runner, tmp_path):
    others = [apply(Op.EMPTY, sums.BMI), apply(Op.FILL, sums.BMI, 3), sums.clip(sums.BMI, 20, 30)]
    formulas = [sums.SUM, *(apply(Op.ADD, sums.SUM, other) for other in others)]
    runners.agree(runner, list(map(sums.model_of, formulas)), sums.rows(), tmp_path)


def test_a_table_needs_a_name():
    with pytest.raises(InputError, match="names no table"):
        sums.model_of(sums.SUM).export("sql", table="shop.")
