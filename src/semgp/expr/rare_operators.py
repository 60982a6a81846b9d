"""The operator table's rows for the functions that a search uses only on request.

Their values come from the C library. Polynomials would be faster, but every kernel that evaluates
a formula would take longer to compile, whether or not they are used.
"""

import functools
import math

from semgp.compiled import elementary
from semgp.compiled.lanes import Lanes
from semgp.expr import ranges, substitutes
from semgp.expr.operator_types import Op, Operator

_rare = functools.partial(Operator, arity=1, proposed=True, on_request=True, price=3.0)


def _arcsine_slope(a: Lanes) -> Lanes:
    """Zero where it would be infinite, as the square root's is."""
    root = ((1 - a) * (1 + a)).call("sqrt")
    return (1 / root).replace(root.equals(0), 0)


RARE_OPERATORS: dict[Op, Operator] = {
    Op.TAN: _rare(
        value=lambda a, _: a.call_library("tan"),
        slopes=lambda a, _, v: (1 + v * v,),
        bounds=ranges.of_tangent,
        cost=90,
        text="tan({0})",
        sympy=lambda s, a: s.tan(a),
        onnx=substitutes.onnx_tan,
        spellings={
            "python": "np.tan({0})",
            "sql": "TAN(CASE WHEN ABS({0}) < 1e308 THEN {0} END)",
            "sqlite": "TAN({0})",
            "excel": "TAN({0})",
            "latex": r"\tan\left({0}\right)",
        },
    ),
    Op.ASIN: _rare(
        value=lambda a, _: a.call_library("asin"),
        slopes=lambda a, _, v: (_arcsine_slope(a),),
        cost=35,
        text="asin({0})",
        sympy=lambda s, a: s.asin(a),
        onnx=substitutes.onnx_asin,
        spellings={
            "python": "np.arcsin({0})",
            "sql": "ASIN(CASE WHEN ABS({0}) <= 1 THEN {0} END)",
            "sqlite": "ASIN({0})",
            "excel": "ASIN({0})",
            "latex": r"\arcsin\left({0}\right)",
        },
    ),
    Op.ACOS: _rare(
        value=lambda a, _: a.call_library("acos"),
        slopes=lambda a, _, v: (-_arcsine_slope(a),),
        cost=35,
        text="acos({0})",
        sympy=lambda s, a: s.acos(a),
        onnx=substitutes.onnx_acos,
        spellings={
            "python": "np.arccos({0})",
            "sql": "ACOS(CASE WHEN ABS({0}) <= 1 THEN {0} END)",
            "sqlite": "ACOS({0})",
            "excel": "ACOS({0})",
            "latex": r"\arccos\left({0}\right)",
        },
    ),
    Op.ATAN: _rare(
        value=lambda a, _: a.call_library("atan"),
        slopes=lambda a, _, v: (1 / (1 + a * a),),
        cost=55,
        text="atan({0})",
        sympy=lambda s, a: s.atan(a),
        onnx=substitutes.onnx_atan,
        spellings={
            "python": "np.arctan({0})",
            "sql": "ATAN({0})",
            "excel": "ATAN({0})",
            "latex": r"\arctan\left({0}\right)",
        },
    ),
    Op.SINH: _rare(
        value=lambda a, _: a.call_library("sinh"),
        slopes=lambda a, _, v: (a.call_library("cosh"),),
        cost=90,
        text="sinh({0})",
        sympy=lambda s, a: s.sinh(a),
        onnx=substitutes.onnx_sinh,
        spellings={
            "python": "np.sinh({0})",
            "sql": "SINH({0})",
            "excel": "SINH({0})",
            "latex": r"\sinh\left({0}\right)",
        },
    ),
    Op.COSH: _rare(
        value=lambda a, _: a.call_library("cosh"),
        slopes=lambda a, _, v: (a.call_library("sinh"),),
        bounds=ranges.turning_at_zero,
        cost=45,
        text="cosh({0})",
        sympy=lambda s, a: s.cosh(a),
        onnx=substitutes.onnx_cosh,
        spellings={
            "python": "np.cosh({0})",
            "sql": "COSH({0})",
            "excel": "COSH({0})",
            "latex": r"\cosh\left({0}\right)",
        },
    ),
    Op.ERF: _rare(
        value=lambda a, _: a.call_library("erf"),
        slopes=lambda a, _, v: (2 / math.sqrt(math.pi) * elementary.exp(-a * a),),
        cost=75,
        text="erf({0})",
        sympy=lambda s, a: s.erf(a),
        onnx=substitutes.onnx_erf,
        spellings={
            "python": "np.vectorize(math.erf, otypes=[float])({0})",
            "sql": substitutes.sql_erf(),
            "excel": "ERF({0})",
            "latex": r"\operatorname{{erf}}\left({0}\right)",
        },
    ),
}
