"""Typeset equations. Parts too long for a line get names, and lines of their own."""

import itertools
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pylatexenc.latexencode import unicode_to_latex

from semgp.errors import InputError
from semgp.export.listing import Language, listing
from semgp.expr.numbers import spell
from semgp.model.classes import scored_classes
from semgp.model.columns import Column
from semgp.model.links import LINKS
from semgp.model.record import ModelRecord, describe_size

MAX_SIZE = 1200
_LINE_NODES = 20
_SPECIAL = {"\\": r"\backslash", "^": r"\wedge", "~": r"\sim", "<": "<", ">": ">", "|": "|"}
_SPECIAL |= {symbol: "\\" + symbol for symbol in "#$%&_{}"}
_SPECIAL["\N{MINUS SIGN}"] = "-"
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def write(model: ModelRecord) -> str:
    """The model's equations, to go inside display mathematics with amsmath."""
    pairs = equations(model)
    if len(pairs) == 1:
        return " = ".join(pairs[0])
    lines = " \\\\\n".join(f"{left} &= {right}" for left, right in pairs)
    return f"\\begin{{aligned}}\n{lines}\n\\end{{aligned}}"


def upright(text: str) -> str:
    """Text for math mode. Commands stand outside \\text, as MathJax needs."""
    letters, pieces = unicodedata.normalize("NFC", " ".join(text.split())), []
    for symbol, run in itertools.groupby(letters, _symbol):
        plain = "".join(run)
        pieces.append(f"{{{symbol}}}" * len(plain) if symbol else rf"\text{{{plain}}}")
    return "{" + "".join(pieces) + "}"


def _symbol(letter: str) -> str | None:
    """A character's spelling in math mode, or None if it is to stand in text as it is."""
    if letter in _SPECIAL or letter.isascii():
        return _SPECIAL.get(letter)
    if script := _SCRIPTS.get(unicodedata.decomposition(letter).partition(" ")[0]):
        return script + upright(unicodedata.normalize("NFKC", letter))
    spelled = unicode_to_latex(letter, unknown_char_warning=False)
    if re.fullmatch("[A-Za-z]", spelled):  # Greek letters that look Latin have no command.
        return rf"\text{{{spelled}}}"
    found = re.fullmatch(r"\\ensuremath\{(.*)\}", spelled)
    return found[1] if found else None


def equations(
    model: ModelRecord, write_text: Callable[[str], str] = upright
) -> list[tuple[str, str]]:
    """The two sides of each equation: the results, then the named parts."""
    if model.size > MAX_SIZE:
        raise InputError(
            f"a formula of {describe_size(model.size)} nodes does not fit on a page (the limit is "
            f"{MAX_SIZE:,}); pick a smaller size, or export it to python, c, sql or onnx"
        )
    names = _Names(model.columns, write_text)
    language = Language(
        ("latex",),
        number=_number,
        column=names.column,
        temporary=lambda k: f"u_{{{k + 1}}}",
        test=lambda k, code: names.test(model.columns[k].name, model.columns[k].levels[code]),
        longest=_LINE_NODES,
        cheap=math.inf,
        brackets=r"\left({}\right)",
    )
    result = listing(model.written_graph, language)
    events = [names.test(model.target, label) for label in scored_classes(model.classes)]
    sides = map(LINKS[model.link].latex.format, events or [names.of(model.target)])
    parts = [(language.temporary(number), text) for number, text, _ in result.assignments]
    return [*zip(sides, result.outputs, strict=True), *reversed(parts)]


class _Names(NamedTuple):
    columns: Sequence[Column]
    write_text: Callable[[str], str]

    def of(self, name: str) -> str:
        return name if re.fullmatch("[A-Za-z]", name) else self.write_text(name)

    def column(self, k: int) -> str:
        name = self.of(self.columns[k].name)
        return rf"\operatorname{{days}}({name})" if self.columns[k].is_time else name

    def test(self, name: str, level: object) -> str:
        relation = r"\text{ is empty}" if level is None else f" = {self.write_text(str(level))}"
        return rf"\left[{self.of(name)}{relation}\right]"


def _number(value: float) -> str:
    text = re.sub(r"e\+?(-?)0*(\d+)", r"*10^{\1\2}", spell(value))
    return text.replace("pi", r"\pi").replace("*", r" \cdot ")
