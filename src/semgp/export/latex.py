"""Typeset equations. Parts too long for a line get names, and lines of their own."""

import math
import re
from collections.abc import Callable

from semgp.errors import InputError
from semgp.export.listing import Language, listing
from semgp.expr.numbers import spell
from semgp.model.model import Model, describe_size, scored_classes

MAX_SIZE = 1200
_LINE_NODES = 20
_SPECIAL = {"\\": r"\backslash", "^": r"\wedge", "~": r"\sim", "<": "<", ">": ">", "|": "|"}
_SPECIAL |= {symbol: "\\" + symbol for symbol in "#$%&_{}"}


def write(model: Model) -> str:
    """To go inside display mathematics, with amsmath."""
    pairs = equations(model)
    if len(pairs) == 1:
        return " = ".join(pairs[0])
    return (
        "\\begin{aligned}\n"
        + " \\\\\n".join(" &= ".join(pair) for pair in pairs)
        + "\n\\end{aligned}"
    )


def upright(text: str) -> str:
    """Special characters stand in math mode, where LaTeX and MathJax agree on them."""
    pieces = filter(None, re.split(r"([\\^~<>|#$%&_{}])", " ".join(text.split())))
    return (
        "{"
        + "".join(f"{{{_SPECIAL[x]}}}" if x in _SPECIAL else rf"\text{{{x}}}" for x in pieces)
        + "}"
    )


def equations(model: Model, write_text: Callable[[str], str] = upright) -> list[tuple[str, str]]:
    """The two sides of each equation: the results, then the named parts."""
    if model.size > MAX_SIZE:
        raise InputError(
            f"a formula of {describe_size(model.size)} nodes does not fit on a page (the limit is "
            f"{MAX_SIZE:,}); pick a smaller size, or export it to python, c, sql or onnx"
        )

    def name(text: str) -> str:
        return text if re.fullmatch("[A-Za-z]", text) else write_text(text)

    def reader(k: int) -> str:
        column = model.columns[k]
        return (
            rf"\operatorname{{days}}({name(column.name)})"
            if column.kind == "date"
            else name(column.name)
        )

    def test(column: str, level: object) -> str:
        relation = r"\text{ is empty}" if level is None else f" = {write_text(str(level))}"
        return rf"\left[{name(column)}{relation}\right]"

    tests = {
        place: test(model.columns[k].name, model.columns[k].levels[code])
        for place, (k, code) in model.graph.category_tests().items()
    }
    language = Language(
        "latex",
        _number,
        reader,
        lambda k: f"u_{{{k + 1}}}",
        tests,
        _LINE_NODES,
        cheap=math.inf,
        brackets=r"\left({}\right)",
    )
    result = listing(model.graph, language)
    sides = [
        rf"\operatorname{{logit}} P{test(model.target, label)}"
        for label in scored_classes(model.classes)
    ]
    parts = [(language.temporary(number), text) for number, text, _ in result.assignments]
    return [*zip(sides or [name(model.target)], result.outputs, strict=True), *reversed(parts)]


def _number(value: float) -> str:
    text = re.sub(r"e\+?(-?)0*(\d+)", r"*10^{\1\2}", spell(value))
    return text.replace("pi", r"\pi").replace("*", r" \cdot ")
