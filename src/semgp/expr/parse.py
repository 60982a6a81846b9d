"""Formulas from text. Python's parser reads the arithmetic; nothing is ever evaluated."""

import ast
import functools
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

from semgp.errors import InputError, check_distinct, unknown
from semgp.expr.graph import Expr, Graph, apply, constant, substituted, variable
from semgp.expr.operators import OPERATORS, Op

MAX_LENGTH, MAX_DEPTH = 10_000, 150

_INFIX = {ast.Add: Op.ADD, ast.Sub: Op.SUB, ast.Mult: Op.MUL, ast.Div: Op.DIV, ast.Pow: Op.POW}
_OPERATORS = {op.name.lower(): op for op in OPERATORS if op is not Op.IS} | {"ln": Op.LOG}
_SIGNS = str.maketrans({"^": "**", "\u2212": "-", "\u00b7": "*", "\u00d7": "*", "#": "$"})
_TOKEN = re.compile(
    r"`(?P<quoted>(?:[^`]|``)*)`|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)"
    r"|(?P<word>\w+)(?P<call>\s*\()?"
)


class Function(NamedTuple):
    """A function that is written out wherever it is called."""

    arity: int
    body: Expr
    """Its variables are the arguments."""

    @classmethod
    def of(cls, op: Op) -> Self:
        arity = OPERATORS[op].arity
        return cls(arity, Expr(op, tuple(map(variable, range(arity)))))

    def __call__(self, *arguments: Expr) -> Expr:
        return substituted(self.body, arguments.__getitem__)

    @property
    def operators(self) -> set[Op]:
        return {op for op, operands, _ in Graph.of(self.body) if operands}


BUILT_IN = {name: Function.of(op) for name, op in _OPERATORS.items()}
BUILT_IN |= {f"arc{x}": BUILT_IN[f"a{x}"] for x in ("sin", "cos", "tan")}
BUILT_IN["log10"] = Function(1, apply(Op.DIV, apply(Op.LOG, variable(0)), math.log(10)))


def parse(
    text: str,
    names: Sequence[str],
    functions: Mapping[str, Function] = {},
    other_name: Callable[[str], int] | None = None,
    other_call: Callable[[str, Sequence[Expr]], Expr] | None = None,
) -> Expr:
    """Names that are not plain words go in backticks. `^` and `**` both mean a power.

    An unknown name is an error, unless `other_name` gives its variable or `other_call` its value.
    """
    columns = {name: k for k, name in enumerate(names)}
    called: list[str] = []

    def rename(token: re.Match[str]) -> str:
        name = token["word"] or (token["quoted"] or "").replace("``", "`")
        if token["number"]:
            return repr(float(token["number"]))
        if token["call"]:
            called.append(name)
            return f"_{len(called) - 1}("
        if (name := name if name in columns else " ".join(name.split())) in columns:
            return f"_{columns[name]}"
        if name == "pi":
            return repr(math.pi)
        if other_name and token["word"]:
            return f"_{other_name(name)}"
        raise unknown("column", name, names)

    def call(number: int, arguments: Sequence[Expr]) -> Expr:
        name = called[number]
        if function := functions.get(name) or BUILT_IN.get(name.lower()):
            if len(arguments) != function.arity:
                raise SyntaxError(f"{name} takes {function.arity} argument(s)")
            return _checked(function(*arguments))
        if name in columns:
            raise SyntaxError(f"write * between {name} and its bracket")
        if other_call and arguments:
            return other_call(name, arguments)
        raise unknown("function", name, [*BUILT_IN, *functions])

    try:
        if len(text) > MAX_LENGTH:
            raise SyntaxError(f"it is longer than {MAX_LENGTH:,} characters")
        _check_products(text)
        source = _TOKEN.sub(rename, text).translate(_SIGNS)
        return _convert(ast.parse(" ".join(source.split()), mode="eval").body, call, MAX_DEPTH)
    except (SyntaxError, RecursionError, MemoryError, OverflowError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else "it is too large"
        raise InputError(f"cannot read the formula {text!r:.80}: {cause}") from None


def parse_functions(definitions: Mapping[str, str] | None) -> dict[str, Function]:
    """From texts such as {"hill(u)": "u/(1 + u)"}. Each may call those before it."""
    functions: dict[str, Function] = {}
    for head, body in (definitions or {}).items():
        found = re.fullmatch(r"\s*([^\W\d]\w*)\s*\(([\w\s,]+)\)\s*", head)
        arguments = [name.strip() for name in found[2].split(",")] if found else []
        if not found or not all(map(str.isidentifier, arguments)):
            raise InputError(f"a function is named as in 'hill(u)', and not as {head!r:.60}")
        if found[1] in functions or found[1].lower() in BUILT_IN:
            raise InputError(f"there is already a function {found[1]!r}; choose another name")
        check_distinct(f"arguments of {found[1]}", arguments)

        def refuse(name: str, head: str = head) -> int:
            raise InputError(f"{head} uses {name!r}, which is not among its arguments")

        expression = parse(body, arguments, functions, refuse)
        if len(Graph.of(expression).columns) < len(arguments):
            raise InputError(f"{head} does not use each of its arguments")
        functions[found[1]] = Function(len(arguments), expression)
    return functions


def _checked(expression: Expr) -> Expr:
    """Functions of functions can double a formula at every level."""
    pending = [expression]
    for _ in range(MAX_LENGTH):
        pending += pending.pop().operands
        if not pending:
            return expression
    raise OverflowError


def _check_products(text: str) -> None:
    """Refuse 2x. It would be a guess whether 1/2x is x/2, and whether 2e is a number."""
    for first, second in itertools.pairwise(_TOKEN.finditer(text)):
        if not first["call"] and not text[first.end() : second.start()].strip():
            raise SyntaxError(f"write * between {first[0]} and {second[0].rstrip('( ')}")
    if re.search(r"\)\s*[\w(`]|(?<![\w.])[\d.]+\s*\(", re.sub("`[^`]*`", "`", text)):
        raise SyntaxError("write * beside a bracket that multiplies")


def _convert(node: ast.expr, call: Callable[[int, Sequence[Expr]], Expr], depth: int) -> Expr:
    if not depth:
        raise SyntaxError(f"it is nested more than {MAX_DEPTH} deep")
    convert = functools.partial(_convert, call=call, depth=depth - 1)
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
            base, other = convert(left), convert(right)
            if isinstance(infix, ast.Pow) and other == constant(2):
                return apply(Op.SQUARE, base)
            return apply(_INFIX[type(infix)], base, other)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return call(int(name[1:]), list(map(convert, arguments)))
    raise SyntaxError("use only numbers, columns, + - * / ^ and functions")
