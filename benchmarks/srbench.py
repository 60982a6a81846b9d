"""The adapter that SRBench expects: an estimator `est`, and `model` to write its result."""

import builtins
import keyword
import re

import sympy

from semgp import SemanticRegressor

est = SemanticRegressor()
hyper_params: list[dict] = []
eval_kwargs = {"scale_x": False, "scale_y": False, "test_params": {"effort": 0.05}}


def model(est: SemanticRegressor, X=None) -> str:
    """A string that SymPy parses, in the frame's column names."""
    expression = est.model_.to_sympy()
    names = [column.name for column in est.model_.columns]
    renamed = dict(zip(names, map(str, getattr(X, "columns", names)), strict=True))
    symbols = {
        x: sympy.Symbol(_parsable(renamed.get(x.name, x.name))) for x in expression.free_symbols
    }
    return str(expression.xreplace(symbols))


def complexity(est: SemanticRegressor) -> int:
    return est.model_.size


def _parsable(name: str) -> str:
    """A name that SymPy would read as something else is spelled out as a symbol."""
    is_plain = re.fullmatch(r"[A-Za-z]\w*", name) and not keyword.iskeyword(name)
    return (
        name
        if is_plain and not hasattr(sympy, name) and not hasattr(builtins, name)
        else f"Symbol({name!r})"
    )
