"""Hand-built sums of terms, and rows for them."""

import numpy as np
import pandas as pd

from semgp import Model
from semgp.expr.graph import Graph, apply, chain, constant, variable
from semgp.expr.operators import Op
from semgp.model.columns import Column

COLUMNS = (
    Column("age", 10, 80),
    Column("bmi", 15, 40),
    Column("region", 0, 3, "category", ("a", "b", "c", "d")),
    Column("smoker", 0, 1, "category", ("no", "yes")),
    Column("sold", 18262, 18628, "date"),
    Column("years", 0.5, 3),
)
AGE, BMI, REGION, SMOKER, SOLD, YEARS = map(variable, range(6))


def rows(count=200):
    rng = np.random.default_rng(0)
    columns = {
        "age": rng.uniform(10, 80, count),
        "bmi": np.where(rng.random(count) < 0.1, np.nan, rng.uniform(15, 40, count)),
        "region": rng.choice(list("abcd"), count),
        "smoker": rng.choice(["no", "yes"], count),
        "sold": pd.to_datetime(rng.integers(18262, 18628, count), unit="D"),
        "years": rng.uniform(0.5, 3, count),
    }
    return pd.DataFrame(columns, index=np.arange(count) * 3)


def clip(value, low, high):
    return apply(Op.MIN, apply(Op.MAX, value, low), high)


def among(column, *codes):
    return chain(Op.ADD, [apply(Op.IS, column, code) for code in codes])


def total(*products):
    """Each product is a coefficient and its factors. Later signs become + and -."""
    (first, *factors), *rest = products
    result = chain(Op.MUL, [constant(first), *factors])
    for coefficient, *factors in rest:
        product = chain(Op.MUL, [constant(abs(coefficient)), *factors])
        result = apply(Op.ADD if coefficient > 0 else Op.SUB, result, product)
    return result


RISING_AGE = apply(Op.SUB, clip(AGE, 18, 65), 18)
FALLING_BMI = apply(Op.SUB, 30, clip(apply(Op.FILL, BMI, 27), 20, 30))
SUM = total(
    (0.0231, RISING_AGE, among(REGION, 0, 1)),
    (-0.04, FALLING_BMI),
    (0.1, among(REGION, 0, 2)),
    (1.2, apply(Op.SUB, 1, among(SMOKER, 0))),
    (0.2, among(REGION, 2)),
    (0.001, apply(Op.SUB, clip(SOLD, 18300, 18500), 18300)),
    (-1.5,),
)


def model_of(*expressions, **fields):
    return Model(Graph.of(*expressions), COLUMNS, "cost", **fields)
