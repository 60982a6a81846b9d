"""One query that cleans the used columns, works out the formulas, and puts the results first."""

import dataclasses
import functools
from collections.abc import Callable, Sequence

from semgp.errors import InputError, check_known
from semgp.export.listing import Form, Language, Listing, listing
from semgp.export.lookups import lookups_in, size_with
from semgp.export.sql import categories, cells, layout
from semgp.export.sql.dialects import COMMON, DIALECTS, SQLITE, Dialect, identifier, literal
from semgp.export.sql.names import Names
from semgp.export.sql.steps import Step, chained, part_columns
from semgp.expr.graph import Graph
from semgp.expr.operators import Op
from semgp.model.classes import scored_classes
from semgp.model.estimates import NO_ESTIMATES
from semgp.model.record import ModelRecord
from semgp.tables.spelling import MISSING_VALUE

_READABLE_SIZE = 3000
_FEW_PARTS = 300  # More could not all be carried to the last step.
_LARGEST = "1.7976931348623157e308"


def write(model: ModelRecord, dialect: str | None = None, table: str = "data") -> str:
    """The query over a table, whose name may have its schema and a dot before it."""
    check_known("dialect", [] if dialect is None else [dialect], DIALECTS)
    if not all(path := table.split(".")):
        raise InputError(f"{table!r} names no table; write it as sales or shop.sales")
    labels = {model.columns[k].label.lower() for k in model.graph.columns}
    if len(labels) < len(model.variables) and dialect != "postgresql":
        raise InputError("SQL cannot tell apart column names that differ only in case; rename one")
    return _Query(model, DIALECTS[dialect] if dialect else COMMON, path).text()


class _Query:
    def __init__(self, model: ModelRecord, dialect: Dialect, table: Sequence[str]) -> None:
        fitted, model = model.estimates or NO_ESTIMATES, model.with_fills_written()
        self._model, self._dialect, self._table = model, dialect, table
        self._tables = Names(table)
        self._names = Names(name for x in model.columns for name in (x.name, x.label))
        used = model.graph.columns.tolist()
        self._inputs = {k: self._names.new(f"_{model.columns[k].name}") for k in used}
        self._lookups = lookups_in(model.graph)
        stems = [fitted.names[k] for _, k in sorted(fitted.lookups.items())]
        stems = stems if len(stems) == len(self._lookups) else ["constant"] * len(self._lookups)
        names = (self._names.new(f"_{stem}") for stem in stems)
        self._constants = dict(zip(self._lookups, names, strict=True))
        self._dates = {k for k in used if model.columns[k].kind == "date"}
        # Where a word reads as NULL, a later step must still see the NULL to tell it from a gap.
        self._fills = {} if dialect.has_loose_types else layout.sole_fills(model.graph)
        endings = [f"_{label}" for label in scored_classes(model.classes)] or [""]
        self._scores = [self._names.new(f"_score{ending}") for ending in endings]

    def text(self) -> str:
        lookups, conditions = list[str](), [f"ABS({score}) <= {_LARGEST}" for score in self._scores]
        scoring = self._scoring_steps()
        if self._dialect.has_loose_types and (checked := _gap_columns(self._model.graph)):
            words, lookups = self._gap_words()
            conditions.append(flag := self._names.new("_is_readable"))
            checks = [self._is_readable(k, words) for k in checked]
            scoring[0].columns.append(f"{_all_of(checks)} AS {flag}")
            for step in (step for step in scoring[1:] if "*" not in step.columns):
                step.columns.append(flag)
        steps = [
            *self._input_steps(),
            *self._lookup_steps(),
            *scoring,
            *self._result_steps(conditions),
        ]
        source = ".".join(map(identifier, self._table))
        source = "data" if self._table == ["data"] else f"{source} AS data"
        return chained(steps, source, self._dialect, self._tables, lookups)

    def _input_steps(self) -> list[Step]:
        """The steps that read each used column once."""
        now, later = list[str](), list[str]()
        for k, name in self._inputs.items():
            column = self._model.columns[k]
            if column.kind == "category":
                tested = self._model.graph.tested_levels(k)
                reading = cells.Reading(categories.cleaned(column, tested, self._dialect))
            else:
                reading = cells.read(column, self._dialect, self._names)
            now += reading.helpers
            value = reading.value
            if k in self._fills:
                fill = layout.cell_value(self._fills[k], self._dialect, k in self._dates)
                value = f"COALESCE({value}, {fill})"
            (later if reading.helpers else now).append(f"{value} AS {name}")
        steps = {"inputs": now, "days": later}
        return [Step(name, ["*", *columns]) for name, columns in steps.items() if columns]

    def _lookup_steps(self) -> list[Step]:
        """The step that gives each row its group's constants, if any differ by group."""
        columns = []
        for place, lookup in self._lookups.items():
            name, column = self._inputs[lookup.column], self._model.columns[lookup.column]
            value = categories.looked_up(name, column, lookup, self._dialect)
            columns.append(f"{value} AS {self._constants[place]}")
        return [Step("constants", ["*", *columns], is_fenced=True)] if columns else []

    def _gap_words(self) -> tuple[str, list[str]]:
        """The spellings of empty, to follow IN, and the table that this needs, if any."""
        words = list(map(literal, MISSING_VALUE))
        if self._dialect is not SQLITE:  # With a table DuckDB would join, and reorder the rows.
            return f"({','.join(words)})", []
        name = self._tables.new("gaps")
        return name, [f"{name}(word) AS (VALUES ({'),('.join(words)}))"]

    def _is_readable(self, k: int, words: str) -> str:
        """A word in place of a number reads as NULL, but must not pass for an empty cell."""
        text = cells.text_of(identifier(self._model.columns[k].label))
        is_gap = f"LOWER(COALESCE({text}, '')) IN {words}"
        return f"({self._inputs[k]} IS NOT NULL OR {is_gap})"

    def _scoring_steps(self) -> list[Step]:
        """The steps that work out the formulas. Only a large one has named parts."""
        graph, dialect = self._model.graph, self._dialect

        def indicator(k: int, codes: set[int]) -> str:
            return categories.indicator(self._inputs[k], self._model.columns[k], codes, dialect)

        language = self._language(self._inputs.__getitem__, "_part")
        lines, shorthands = layout.term_lines(graph), layout.shorthands(graph, dialect, self._dates)
        forms = lines | shorthands | layout.category_tests(graph, indicator)
        forms |= layout.filled_inputs(graph, {k: self._inputs[k] for k in self._fills})
        forms |= {place: Form(name) for place, name in self._constants.items()}
        is_small = size_with(graph, self._lookups) <= _READABLE_SIZE
        readable = dataclasses.replace(language, longest=300, cheap=40)
        result = listing(graph, readable, forms, lines) if is_small else None
        if result is None or len(result.assignments) > _FEW_PARTS:
            # Steps that drop the table's columns must carry the inputs as parts.
            result = listing(graph, dataclasses.replace(language, names_leaves=True), forms)
        steps = _part_steps("parts", result, language, len(result.assignments) <= _FEW_PARTS)
        scores = map("{} AS {}".format, result.outputs, self._scores, strict=True)
        return [*steps, Step("scores", ["*", *scores], is_fenced=len(self._scores) > 1)]

    def _result_steps(self, conditions: list[str]) -> list[Step]:
        """The steps from the scores to the results, which are NULL unless the conditions hold."""
        graph, classes = self._model.link_graph, self._model.classes
        language = self._language(self._scores.__getitem__, "_link")
        linked = listing(graph, language, layout.shorthands(graph, self._dialect))
        steps = _part_steps("link", linked, language, keeps_all=True)
        if classes:
            is_defined = self._names.new("_is_defined")
            steps.append(Step("checks", ["*", f"{_all_of(conditions)} AS {is_defined}"]))
            names = (identifier(f"probability_{label}") for label in classes)
            results = {"prediction": _likeliest(self._scores, classes)}
            results.update(zip(names, linked.outputs, strict=True))
        else:
            is_finite = f"ABS({linked.outputs[0]}) <= {_LARGEST}"
            is_defined = _all_of(list(dict.fromkeys([*conditions, is_finite])))
            results = {"prediction": linked.outputs[0]}
        columns = [f"CASE WHEN {is_defined} THEN {x} END AS {name}" for name, x in results.items()]
        # As a step, so that SQLite and DuckDB rename a `prediction` that the table already has.
        return [*steps, Step("results", [*columns, "*"])]

    def _language(self, column: Callable[[int], str], stem: str) -> Language:
        return Language(
            (self._dialect.name, "sql"),
            number=self._dialect.number,
            column=column,
            temporary=functools.cache(lambda k: self._names.new(f"{stem}{k + 1}")),
            longest=60,
            cheap=6,  # Naming every small shared part would carry thousands of columns along.
        )


def _part_steps(stem: str, result: Listing, language: Language, keeps_all: bool) -> list[Step]:
    selections = part_columns(result, language.temporary, keeps_all)
    return [Step(f"{stem}{k}", x, is_fenced=True) for k, x in enumerate(selections, 1)]


def _gap_columns(graph: Graph) -> list[int]:
    """The columns in which an empty cell need not leave the result undefined."""
    found: set[int] = set()

    def columns_read(op: Op, operands: Sequence[int], value: float) -> int:
        """A bit for each column that a node reads."""
        if op in (Op.FILL, Op.EMPTY):
            found.add(operands[0])
        if operands:
            return 0 if op is Op.IS else operands[0] | operands[-1]
        return 1 << int(value) if op is Op.VARIABLE else 0

    graph.fold(columns_read)
    return [k for k in graph.columns.tolist() if any(mask >> k & 1 for mask in found)]


def _all_of(conditions: list[str]) -> str:
    """The conditions joined by AND, in halves, as engines limit the depth of an expression."""
    if len(conditions) <= 50:
        return "\n      AND ".join(conditions)
    half = len(conditions) // 2
    return f"({_all_of(conditions[:half])}) AND ({_all_of(conditions[half:])})"


def _likeliest(scores: Sequence[str], classes: Sequence[object]) -> str:
    """The label with the highest score. The first wins a tie."""
    if len(scores) == 1:
        return (
            f"CASE WHEN {scores[0]} > 0 THEN {literal(classes[1])} ELSE {literal(classes[0])} END"
        )
    cases = [
        f"WHEN {' AND '.join(f'{scores[k]} >= {x}' for x in scores[k + 1 :])} THEN {literal(label)}"
        for k, label in enumerate(classes[:-1])
    ]
    return "\n      ".join(["CASE", *cases, f"ELSE {literal(classes[-1])} END"])
