"""Exports of models with constants by group, and of laws with named constants."""

import subprocess
from dataclasses import replace

import laws
import numpy as np
import pandas as pd
import pytest
import runners

from semgp import FormulaRegressor

pytestmark = pytest.mark.filterwarnings("ignore::semgp.DataWarning")

TWELVE = tuple(f"batch {k}" for k in range(1, 13))
ODD = ("it's", 'a "b"', "a*", "?", "größe", "{0}", "Na", "true", "1", "$x_1 & 5%", None)
CASED, LONG = ("a", "A", "b", "c"), ("a", "b", "c", "d" * 200)


def model_of(labels):
    return laws.fitted(labels)[0].model_


@pytest.mark.parametrize("runner", [*runners.ALL, runners.COMMON_POSTGRESQL])
def test_known_and_new_groups_get_what_predict_gives(runner, tmp_path):
    labels = [*TWELVE, *ODD, *CASED, *LONG, " BATCH 3 ", "new", "ab", "*", "NA", ""]
    frame = pd.DataFrame({"batch": labels, "conc": np.linspace(0.3, 9, len(labels))})
    models = [model_of(x) for x in (TWELVE, ODD, CASED)]
    models.append(
        FormulaRegressor("Vm*conc/(2 + conc)", per_group="batch").fit(*laws.rows(LONG)).model_
    )
    runners.agree(runner, [*models, replace(models[0], output_range=(5, 12))], frame, tmp_path)


@pytest.mark.parametrize("runner", runners.ALL)
def test_lookups_outlast_the_filling_of_empty_cells(runner, tmp_path):
    model = replace(model_of(TWELVE), fills={1: 2.0})
    frame = pd.DataFrame({"batch": ["batch 2", "new", "batch 5"], "conc": [np.nan, np.nan, 1]})
    runners.agree(runner, [model], frame, tmp_path)
    assert "AS _Vm" in model.export("sql")


def test_the_forms_are_short():
    model = model_of(TWELVE)
    assert len(model.groups.varying) == 3
    assert len(model.export("excel")) < 8192
    query = model.export("sql", dialect="sqlite")
    assert query.count("WHEN _batch = 'batch 7' THEN") == 3
    assert f"ELSE {float(model.parameters.value['Vm'])!r} END AS FLOAT8) AS _Vm" in query


def test_latex_names_the_constants_and_lists_the_groups_in_order():
    text = model_of(TWELVE).export("latex")
    assert r"{K}_{{\text{batch}}}" in text.splitlines()[1]
    assert text.index("batch 2}") < text.index("batch 10}") < text.index("any other")
    assert text.count(r"\pm") == 3 * 13


@pytest.mark.parametrize("program", [pytest.param("pdflatex", marks=runners.needing("pdflatex"))])
def test_laws_fit_an_article(program, tmp_path):
    X, y = laws.rows(["a"])
    plain = FormulaRegressor("b1*conc/(K_m + conc)").fit(X, y * 1e-9).model_
    redundant = FormulaRegressor("a*b*conc").fit(X, y).model_
    assert r"b_{1} &= " in plain.export("latex")
    assert r"\cdot 10^{-8} \pm" in plain.export("latex")
    assert r"\infty" in redundant.export("latex")
    models = plain, redundant, replace(plain, output_range=(0, 1)), model_of(TWELVE), model_of(ODD)
    body = "".join(f"\\[{model.export('latex')}\\]\n" for model in models)
    start = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "laws.tex").write_text(start + body + r"\end{document}", "utf-8")
    command = [program, "-halt-on-error", "-interaction=nonstopmode", "laws"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert b"Overfull" not in done.stdout
