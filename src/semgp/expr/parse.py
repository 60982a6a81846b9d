"""Formulas from text. Python's parser reads the arithmetic; nothing is ever evaluated."""

import ast
import math
import re
from collections.abc import Sequence

from semgp.errors import InputError, check_known, unknown
from semgp.expr.graph import Expr, apply, constant, variable
from semgp.expr.operators import OPERATORS, Op

MAX_LENGTH = 10_000

_INFIX = {ast.Add: Op.ADD, ast.Sub: Op.SUB, ast.Mult: Op.MUL, ast.Div: Op.DIV, ast.Pow: Op.POW}
_FUNCTIONS = {op.name.lower(): op for op in OPERATORS if op is not Op.IS} | {"ln": Op.LOG}
_TOKEN = re.compile(
    r"`(?P<quoted>(?:[^`]|``)*)`|(?P<number>\d[\d.]*(?:[eE][+-]?\d+)?)|(?P<word>\w+)(?P<call>\s*\()?"
)


def parse(text: str, names: Sequence[str]) -> Expr:
    """Names that are not plain words go in backticks. `^` and `**` both mean a power."""
    columns = {name: k for k, name in enumerate(names)}

    def rename(token: re.Match[str]) -> str:
        name = token["word"] or (token["quoted"] or "").replace("``", "`")
        if token["number"] or token["call"]:
            return token[0]
        if name in columns:
            return f"_{columns[name]}"
        if name == "pi":
            return repr(math.pi)
        raise unknown("column", name, names)

    try:
        if len(text) > MAX_LENGTH:
            raise SyntaxError(f"it is longer than {MAX_LENGTH:,} characters")
        source = _TOKEN.sub(rename, text).replace("^", "**")
        return _convert(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError, OverflowError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else "it is too large"
        raise InputError(f"cannot read the formula {text!r:.80}: {cause}") from None


def _convert(node: ast.expr) -> Expr:
    match node:
        case ast.Constant(value=int() | float() as value):
            return constant(value)
        case ast.Name(id=name):
            return variable(int(name[1:]))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _convert(operand)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = _convert(operand)
            return constant(-inner.value) if inner.op is Op.CONSTANT else apply(Op.NEG, inner)
        case ast.BinOp(left=left, op=infix, right=right) if type(infix) in _INFIX:
            return apply(_INFIX[type(infix)], _convert(left), _convert(right))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            check_known("function", [name.lower()], _FUNCTIONS)
            op = _FUNCTIONS[name.lower()]
            if len(arguments) != OPERATORS[op].arity:
                raise SyntaxError(f"{name} takes {OPERATORS[op].arity} argument(s)")
            return apply(op, *map(_convert, arguments))
    raise SyntaxError("use only numbers, columns, + - * / ^ and functions")
