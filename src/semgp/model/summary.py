"""A model laid out for reading: a sum gets a line for each term, tables and a legend."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semgp.expr.numbers import spell
from semgp.expr.operators import Binding, Op
from semgp.expr.text import quoted
from semgp.model.level_tables import LevelRow, category_of, level_table
from semgp.model.links import LOG, SOFTMAX
from semgp.model.notation import Notation
from semgp.model.parameters import has_named_form, parameter_paragraphs
from semgp.model.record import ModelRecord
from semgp.model.summands import FEWEST_OF_A_SUM
from semgp.model.terms import Term
from semgp.model.text import MAX_PRINTED_SIZE, formula_texts, law_text, output_names, value_text

_SHORT_FORMULA = 60  # Characters. So short a sum is clearer on one line.
LARGEST_TERM, _LARGEST_SUM = 300, 20_000  # Nodes. Beyond these, lines help nobody.
_WIDTH = 100


class Line(NamedTuple):
    operator: str
    """What joins it to the lines before: +, - or *."""
    text: str
    importance: float | None
    """That of its term. A line that stands for a table has none."""
    remark: str = ""


class Section(NamedTuple):
    """One formula."""

    heading: str
    lines: list[Line]
    tables: dict[str, list[LevelRow]]


class Summary(NamedTuple):
    sections: list[Section]
    legend: list[str]
    has_factors: bool
    """Whether the lines multiply, as they do under the log link."""


def is_long_sum(model: ModelRecord, terms: Sequence[Term]) -> bool:
    """Whether the model reads better with a line for each term."""
    counts = Counter(term.summand.output for term in terms)
    return (
        model.size <= _LARGEST_SUM
        and not has_named_form(model)
        and max(term.size for term in terms) <= LARGEST_TERM
        and max(counts.values()) >= FEWEST_OF_A_SUM
        and (model.size > MAX_PRINTED_SIZE or _longest_text(model) > _SHORT_FORMULA)
    )


def summarize(model: ModelRecord, terms: Sequence[Term]) -> Summary | None:
    """None for a model that is best shown as plain formulas."""
    if not is_long_sum(model, terms):
        return None
    notation, sections = Notation(model), []
    for output, name in enumerate(output_names(model)):
        own = [term for term in terms if term.summand.output == output]
        sections.append(_section(model, name, own, notation))
    return Summary(sections, [*notation.legend(), *_link_legend(model)], model.link == LOG)


def summary_text(model: ModelRecord, terms: Sequence[Term]) -> str:
    return "\n\n".join([_formula_text(model, terms), *parameter_paragraphs(model)])


def _formula_text(model: ModelRecord, terms: Sequence[Term]) -> str:
    if has_named_form(model):
        return f"{output_names(model)[0]} = {law_text(model, names_all=True)}"
    if (summary := summarize(model, terms)) is None:
        return "\n".join(map(" = ".join, formula_texts(model).items()))
    paragraphs = []
    for heading, lines, tables in summary.sections:
        paragraphs.append("\n".join([heading, *map(_line_text, lines)]))
        paragraphs += [_table_text(*table, summary.has_factors) for table in tables.items()]
    return "\n\n".join(filter(None, [*paragraphs, "\n".join(summary.legend)]))


def term_text(term: Term, notation: Notation) -> str:
    """A term in the compact notation, with its sign and without its multiplier."""
    text, binding = notation.write(term.graph)
    text = f"({text})" if binding == Binding.SUM else text
    return "-" * (text.startswith("-") != (term.summand.sign < 0)) + text.removeprefix("-")


def factor_text(value: float) -> str:
    """exp(value), to four digits."""
    factor = math.exp(value) if value < 700 else math.inf
    return f"{float(f'{factor:.4g}'):.12g}"


def _longest_text(model: ModelRecord) -> int:
    return max(map(len, formula_texts(model).values()))


def _section(model: ModelRecord, name: str, terms: Sequence[Term], notation: Notation) -> Section:
    effects = defaultdict[int | None, list[Term]](list)
    for term in terms:
        effects[category_of(term, model.columns)].append(term)
    tabled = {term: k for k, each in effects.items() if len(each) > 1 for term in each}
    has_factors, lines, tables = model.link == LOG, [], {}
    # A product starts with its base and exposure. A sum ends with its constant.
    for term in sorted(terms, key=_rank_in_product if has_factors else _is_constant):
        if (k := tabled.get(term)) is None:
            text = term_text(term, notation)
            lines.append(_factor(term, text) if has_factors else _summand(term, text))
        elif (title := f"table({quoted(model.columns[k].name)})") not in tables:
            tables[title] = level_table(effects[k], model.columns[k])
            lines.append(
                Line("*", f"exp({title})", None) if has_factors else Line("+", title, None)
            )
    if lines[0].operator != "-":
        lines[0] = lines[0]._replace(operator="")
    heading = f"{name} ="
    if (multiplier := terms[0].summand.multiplier) is not None:
        amount = value_text(model.columns[multiplier])
        whole = f"this product to the power {amount}" if has_factors else f"{amount} times this sum"
        heading += f" {whole}:"
    return Section(heading, lines, tables)


def _summand(term: Term, text: str) -> Line:
    return Line("-" if text.startswith("-") else "+", text.removeprefix("-"), term.importance)


def _factor(term: Term, text: str) -> Line:
    if _is_exposure(term):
        return Line("*", text.removeprefix("log(")[:-1], term.importance)
    remark = ""
    if len(term.graph) == 1 and _is_constant(term):
        remark = f"the base, {factor_text(term.summand.sign * term.graph.nodes['shift'][0])}"
    return Line("*", f"exp({text})", term.importance, remark)


def _is_constant(term: Term) -> bool:
    return not len(term.graph.columns)


def _is_exposure(term: Term) -> bool:
    return term.summand.sign > 0 and term.graph.nodes["op"].tolist() == [Op.VARIABLE, Op.LOG]


def _rank_in_product(term: Term) -> tuple[bool, bool]:
    return not _is_constant(term), not _is_exposure(term)


def _link_legend(model: ModelRecord) -> Iterator[str]:
    if model.link == SOFTMAX:
        yield "The classes' chances are in proportion to exp(score)."
    if model.output_range:
        ends = zip(("least", "most"), model.output_range, strict=True)
        limits = (f"at {side} {spell(end)}" for side, end in ends if math.isfinite(end))
        yield f"The result is then clamped to {' and '.join(limits)}."


def _line_text(line: Line) -> str:
    return f"  {line.operator:1} {line.text}" + (f"    ({line.remark})" if line.remark else "")


def _table_text(title: str, rows: Sequence[LevelRow], has_factors: bool) -> str:
    values = [spell(row.value) for row in rows]
    width = max(map(len, values))
    starts = [f"  {value:>{width}}  " for value in values]
    if has_factors:
        factors = [f"(factor {factor_text(row.value)})" for row in rows]
        width = max(map(len, factors))
        starts = [f"{start}{x:{width}}  " for start, x in zip(starts, factors, strict=True)]
    wrapped = (_wrapped(start, row.levels) for start, row in zip(starts, rows, strict=True))
    return "\n".join([f"{title}:", *wrapped])


def _wrapped(start: str, items: Sequence[str]) -> str:
    """The items after `start`, on as many lines as they need. No item is broken."""
    lines = [start + items[0]]
    for item in items[1:]:
        if len(lines[-1]) + len(item) + 3 <= _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [f"{lines[-1]},", " " * len(start) + item]
    return "\n".join(lines)
