"""Formulas from text. Python's parser reads the arithmetic; nothing is ever evaluated."""

import ast
import functools
import itertools
import math
import re
from collections.abc import Sequence

from semgp.errors import InputError, check_known, unknown
from semgp.expr.graph import Expr, apply, constant, variable
from semgp.expr.operators import OPERATORS, Op

MAX_LENGTH, MAX_DEPTH = 10_000, 150

_INFIX = {ast.Add: Op.ADD, ast.Sub: Op.SUB, ast.Mult: Op.MUL, ast.Div: Op.DIV, ast.Pow: Op.POW}
_FUNCTIONS = {op.name.lower(): op for op in OPERATORS if op is not Op.IS} | {"ln": Op.LOG}
_SIGNS = str.maketrans({"^": "**", "\u2212": "-", "\u00b7": "*", "\u00d7": "*", "#": "$"})
_TOKEN = re.compile(
    r"`(?P<quoted>(?:[^`]|``)*)`|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"
    r"|(?P<word>\w+)(?P<call>\s*\()?"
)


def parse(text: str, names: Sequence[str]) -> Expr:
    """Names that are not plain words go in backticks. `^` and `**` both mean a power."""
    columns = {name: k for k, name in enumerate(names)}

    def rename(token: re.Match[str]) -> str:
        name = token["word"] or (token["quoted"] or "").replace("``", "`")
        if token["number"]:
            return repr(float(token["number"]))
        if token["call"]:
            return token[0]
        if (name := name if name in columns else " ".join(name.split())) in columns:
            return f"_{columns[name]}"
        if name == "pi":
            return repr(math.pi)
        raise unknown("column", name, names)

    try:
        if len(text) > MAX_LENGTH:
            raise SyntaxError(f"it is longer than {MAX_LENGTH:,} characters")
        _check_products(text)
        source = _TOKEN.sub(rename, text).translate(_SIGNS)
        return _convert(ast.parse(" ".join(source.split()), mode="eval").body, MAX_DEPTH)
    except (SyntaxError, RecursionError, MemoryError, OverflowError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else "it is too large"
        raise InputError(f"cannot read the formula {text!r:.80}: {cause}") from None


def _check_products(text: str) -> None:
    """Refuse 2x. It would be a guess whether 1/2x is x/2, and whether 2e is a number."""
    for first, second in itertools.pairwise(_TOKEN.finditer(text)):
        if not first["call"] and not text[first.end() : second.start()].strip():
            raise SyntaxError(f"write * between {first[0]} and {second[0].rstrip('( ')}")
    if re.search(r"\)\s*[\w(`]|(?<![\w.])[\d.]+\s*\(", re.sub("`[^`]*`", "`", text)):
        raise SyntaxError("write * beside a bracket that multiplies")


def _convert(node: ast.expr, depth: int) -> Expr:
    if not depth:
        raise SyntaxError(f"it is nested more than {MAX_DEPTH} deep")
    convert = functools.partial(_convert, depth=depth - 1)
    match node:
        case ast.Constant(value=float() as value):
            return constant(value)
        case ast.Name(id="inf"):
            raise SyntaxError("a number is too large")
        case ast.Name(id=name):
            return variable(int(name[1:]))
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return convert(operand)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = convert(operand)
            return constant(-inner.value) if inner.op is Op.CONSTANT else apply(Op.NEG, inner)
        case ast.BinOp(left=left, op=infix, right=right) if type(infix) in _INFIX:
            return apply(_INFIX[type(infix)], convert(left), convert(right))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            check_known("function", [name.lower()], _FUNCTIONS)
            op = _FUNCTIONS[name.lower()]
            if len(arguments) != OPERATORS[op].arity:
                raise SyntaxError(f"{name} takes {OPERATORS[op].arity} argument(s)")
            return apply(op, *map(convert, arguments))
    raise SyntaxError("use only numbers, columns, + - * / ^ and functions")
