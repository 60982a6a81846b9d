"""How a long sum is typeset."""

import subprocess
from dataclasses import replace

import pytest
import runners
import sums

from semgp.expr.graph import apply
from semgp.expr.operators import Op
from semgp.model.columns import Column

DAYS = apply(Op.SUB, sums.clip(apply(Op.FILL, sums.SOLD, 18400), 18300.7, 18500.5), 18300.7)
WIDE = sums.total(
    (-0.000117, DAYS, sums.FALLING_BMI, sums.RISING_AGE),
    (0.5, sums.among(sums.REGION, *range(12)), sums.RISING_AGE),
    (-2.77,),
)


def test_a_sum_has_a_row_for_each_term():
    rows = sums.model_of(sums.SUM).export("latex").split("\n")[1:-1]
    assert len(rows) >= 8
    assert rows[0] == r"&{\text{cost}} = \\"
    assert r"&\quad + 0.1 \cdot [{\text{region}} \in \{{\text{a}}, {\text{c}}\}] \\" in rows
    assert r"&\quad + 1.2 \cdot \left[{\text{smoker}} \ne {\text{no}}\right] \\" in rows
    assert r"\left(\operatorname{clip}\left({\text{age}}, 18, 65\right) - 18\right)" in rows[1]
    assert any(r"\text{2020-02-08}, \text{2020-08-26})" in row for row in rows)
    assert rows[-1] == r"&\quad - 1.5"


def test_a_sum_inside_a_link_and_a_product_is_named():
    text = sums.model_of(apply(Op.MUL, sums.YEARS, sums.SUM), link="log").export("latex")
    heading = r"&{\text{cost}} = \exp\left({\text{years}} \cdot s_{1}\right) \\"
    assert text.split("\n")[1:3] == [heading, r"&s_{1} = \\"]


@pytest.mark.parametrize("program", [pytest.param("pdflatex", marks=runners.needing("pdflatex"))])
def test_sums_fit_the_width_of_an_article(program, tmp_path):
    columns = list(sums.COLUMNS)
    columns[2] = Column("region", 0, 11, "category", tuple(f"District {k}" for k in range(12)))
    wide = replace(sums.model_of(WIDE, classes=("stayed", "left")), columns=tuple(columns))
    body = "".join(f"\\[{model.export('latex')}\\]" for model in (sums.model_of(sums.SUM), wide))
    start = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "sums.tex").write_text(start + body + r"\end{document}", "utf-8")
    command = [program, "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "sums"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Overfull" not in done.stdout
