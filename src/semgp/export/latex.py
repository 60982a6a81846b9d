"""Typeset equations. A long sum gets a line for each term, and other long parts get names."""

import dataclasses
import itertools
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from pylatexenc.latexencode import unicode_to_latex

from semgp.errors import InputError
from semgp.export.latex_constants import blocks, environment, symbols
from semgp.export.listing import Form, Language, Listing, clips, constants_of, listing, merged_tests
from semgp.expr.graph import Graph
from semgp.expr.numbers import spell
from semgp.expr.operators import Op
from semgp.model.classes import scored_classes
from semgp.model.columns import Column
from semgp.model.links import LINKS, wrapped
from semgp.model.notation import date_text
from semgp.model.parameters import has_named_form
from semgp.model.record import ModelRecord, describe_size
from semgp.model.summands import summands_of
from semgp.model.summary import is_long_sum
from semgp.model.terms import terms_of

MAX_SIZE = 1200
_LINE_NODES = 20
_LINE_LETTERS = 56  # With an indent, about what a line of the article class holds.
_BREAK = "\n"  # Where a factor may be broken. Inside a larger part it is only white space.
_SPECIAL = {"\\": r"\backslash", "^": r"\wedge", "~": r"\sim", "<": "<", ">": ">", "|": "|"}
_SPECIAL |= {symbol: "\\" + symbol for symbol in "#$%&_{}"}
_SPECIAL["\N{MINUS SIGN}"] = "-"
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def write(model: ModelRecord) -> str:
    """The model's equations, to go inside display mathematics with amsmath."""
    if model.size <= MAX_SIZE and is_long_sum(model, terms_of(model)):
        return environment("aligned", [f"&{row}" for row in _sum_rows(model)])
    if len(pairs := equations(model)) > 1:
        law = environment("aligned", [f"{left} &= {right}" for left, right in pairs])
    else:
        law = " = ".join(pairs[0])
    constants = list(blocks(model, upright)) if has_named_form(model) else []
    return environment("gathered", [law, *constants], gap="[1ex]") if constants else law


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
    language, graph = _language(names), model.written_graph
    if has_named_form(model):
        leaves = [*map(names.column, range(len(model.columns))), *symbols(model, write_text)]
        language = dataclasses.replace(language, column=leaves.__getitem__)
        graph = Graph.of(model.law)
        graph = wrapped(graph, model.link_graph) if model.has_link and not model.classes else graph
    result = listing(graph, language)
    return [*zip(_sides(model, names), result.outputs, strict=True), *_parts(result, language)]


def _language(names: _Names) -> Language:
    return Language(
        ("latex",),
        number=_number,
        column=names.column,
        temporary=lambda k: f"u_{{{k + 1}}}",
        test=lambda k, code: names.among(k, {code}),
        longest=_LINE_NODES,
        cheap=math.inf,
        brackets=r"\left({}\right)",
    )


def _sides(model: ModelRecord, names: _Names) -> list[str]:
    events = [names.test(model.target, label) for label in scored_classes(model.classes)]
    return list(map(LINKS[model.link].latex.format, events or [names.of(model.target)]))


def _parts(result: Listing, language: Language) -> list[tuple[str, str]]:
    return [(language.temporary(k), text) for k, text, _ in reversed(result.assignments)]


def _sum_rows(model: ModelRecord) -> Iterator[str]:
    """Each formula's left side, and below it a term a row. Named parts come last."""
    graph, names = model.graph, _Names(model.columns, upright)
    nodes, summands, language = list(graph), summands_of(graph), _language(names)
    forms = dict([*_test_forms(graph, names), *_ramp_forms(graph, names)])
    products = []
    for summand in summands:
        factors = [summand.place]
        while nodes[factors[0]][0] is Op.MUL:
            factors[:1] = nodes[factors[0]][1]
        products.append(factors)
    places = list(itertools.chain(*products))
    result = listing(Graph(graph.nodes, np.array(places, np.int64)), language, forms)
    texts = dict(zip(places, result.outputs, strict=True))

    def factor(place: int, is_first: bool) -> str:
        is_sum = nodes[place][0] in (Op.ADD, Op.SUB) and place not in forms
        text = texts[place] if place in forms else texts[place].replace(_BREAK, " ")
        if is_sum or (text.startswith("-") and not is_first):
            text = language.brackets.format(text)
        return text if is_first else rf"\cdot {text}"

    for output, side in enumerate(_sides(model, names)):
        own = [x for x in zip(summands, products, strict=True) if x[0].output == output]
        yield from _heading(model, side, output, own[0][0].multiplier, language)
        for row, (summand, factors) in enumerate(own):
            first, *rest = (factor(place, k == 0) for k, place in enumerate(factors))
            is_negative = first.startswith("-") != (summand.sign < 0)
            sign = "-" if is_negative else "+" if row else r"\phantom{{}+{}}"
            yield from _wrapped([rf"\quad {sign} {first.removeprefix('-')}", *rest])
    yield from (" = ".join(pair).replace(_BREAK, " ") for pair in _parts(result, language))


def _heading(
    model: ModelRecord, side: str, output: int, multiplier: int | None, language: Language
) -> list[str]:
    """The rows before a sum's terms. A sum inside a link or a product gets a name."""
    name = f"s_{{{output + 1}}}"
    whole = name if multiplier is None else rf"{language.column(multiplier)} \cdot {name}"
    if model.has_link and not model.classes:
        inside = dataclasses.replace(language, column=lambda _: whole, longest=math.inf)
        (text,) = listing(model.link_graph, inside).outputs
    else:
        text = whole
    return [f"{side} ="] if text == name else [f"{side} = {text}", f"{name} ="]


def _wrapped(factors: Iterable[str]) -> list[str]:
    """A term's rows. A factor is broken only if it is too long for a row of its own."""
    rows: list[str] = []
    for factor in factors:
        is_long = _letters(factor) > _LINE_LETTERS
        for piece in factor.split(_BREAK) if is_long else [factor.replace(_BREAK, " ")]:
            if rows and _letters(rows[-1] + piece) <= _LINE_LETTERS:
                rows[-1] += f" {piece}"
            else:
                rows.append(rf"\qquad\quad {piece}" if rows else piece)
    return rows


def _letters(text: str) -> int:
    """Roughly the width of typeset text, in letters. A sign with its spaces is two."""
    text = re.sub(r"\\(left|right|text|operatorname|phantom|q?quad)|[{}^_]", "", text)
    return len(re.sub(r"\\[a-zA-Z]+", "x", text))


def _test_forms(graph: Graph, names: _Names) -> Iterator[tuple[int, Form]]:
    """A sum of tests on one column as a set, and 1 less a test as its opposite."""
    tests, constants = merged_tests(graph), constants_of(graph)
    for place, (op, operands, _) in enumerate(graph):
        if place in tests:
            yield place, Form(names.among(*tests[place]))
        elif op is Op.SUB and constants.get(operands[0]) == 1 and operands[1] in tests:
            yield place, Form(names.among(*tests[operands[1]], is_negated=True))


def _ramp_forms(graph: Graph, names: _Names) -> Iterator[tuple[int, Form]]:
    """Limits on both sides as clip, with a date's knots as dates where they are whole seconds."""
    clipped, constants, dates = clips(graph), constants_of(graph), dict[int, str]()
    for place, (op, operands, value) in enumerate(graph):
        if op is Op.VARIABLE and (column := names.columns[int(value)]).kind == "date":
            dates[place] = names.of(column.name)
        elif place in clipped:
            operand, *ends = clipped[place]
            if operand in dates and all(knots := [_date(end) for end in ends]):
                arguments = f",{_BREAK}".join([dates[operand], *knots])
                dates[place] = rf"\operatorname{{clip}}({arguments})"
            else:
                numbers = ", ".join(map(_number, ends)).replace("{", "{{").replace("}", "}}")
                yield (
                    place,
                    Form(rf"\operatorname{{{{clip}}}}\left({{0}}, {numbers}\right)", (operand,)),
                )
        elif op in (Op.FILL, Op.SUB) and any(k in dates for k in operands):
            left, right = (
                _date(constants[k]) if k in constants else dates.get(k) for k in operands
            )
            if left and right and op is Op.FILL:
                dates[place] = rf"\operatorname{{fill}}({left}, {right})"
            elif left and right:
                yield place, Form(rf"\operatorname{{days}}({left}{_BREAK}- {right})")
        if place in dates:
            yield place, Form(rf"\operatorname{{days}}({dates[place]})")


def _date(days: float) -> str:
    """A date for math mode, or nothing if it has no exact spelling."""
    text = date_text(days)
    return rf"\text{{{text.replace('T', ' ')}}}" if text else ""


class _Names(NamedTuple):
    columns: Sequence[Column]
    write_text: Callable[[str], str]

    def of(self, name: str) -> str:
        return name if re.fullmatch("[A-Za-z]", name) else self.write_text(name)

    def column(self, k: int) -> str:
        name = self.of(self.columns[k].name)
        return rf"\operatorname{{days}}({name})" if self.columns[k].is_time else name

    def test(self, name: str, level: object, is_negated: bool = False) -> str:
        if level is None:
            relation = rf"\text{{ is {'not ' * is_negated}empty}}"
        else:
            relation = (r" \ne " if is_negated else " = ") + self.write_text(str(level))
        return rf"\left[{self.of(name)}{relation}\right]"

    def among(self, k: int, codes: set[int], is_negated: bool = False) -> str:
        name, levels = self.columns[k].name, [self.columns[k].levels[x] for x in sorted(codes)]
        if len(levels) == 1:
            return self.test(name, levels[0], is_negated)
        texts = (r"\textit{empty}" if x is None else self.write_text(x) for x in levels)
        relation, members = r"\notin" if is_negated else r"\in", f",{_BREAK}".join(texts)
        return rf"[{self.of(name)} {relation} \{{{members}\}}]"


def _number(value: float) -> str:
    text = re.sub(r"e\+?(-?)0*(\d+)", r"*10^{\1\2}", spell(value))
    return text.replace("pi", r"\pi").replace("*", r" \cdot ")
