"""TDFComp, from Johnson and Woodward's "Information Theory, Fitness, and Sampling Semantics".

The construction set starts as the variables. Each round combines random pairs of its members,
scores how far each fragment compresses what is left of the target, and keeps the best.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError, unknown
from semgp.expr.graph import Graph, apply, variable
from semgp.expr.operators import Op
from semgp.logic.circuit import Circuit
from semgp.logic.netlist import FALSE, TRUE, Builder
from semgp.logic.papers.run import Run
from semgp.logic.papers.scores import SCORES
from semgp.logic.table import DONT_CARE, TruthTable
from semgp.model.columns import Column
from semgp.model.model import Model
from semgp.parameters import COMMON, check, one_of, seed_from, whole
from semgp.search.budget import Budget

# Bit 2*a + b of a function's place in this list is its value for a and b.
BOOLEAN_FUNCTIONS = (
    *("false", "nor", "less", "not_first", "greater", "not_second", "xor", "nand"),
    *("and", "xnor", "second", "implies", "first", "implied", "or", "true"),
)
_ARITHMETIC = {"+": (Op.ADD, np.add), "-": (Op.SUB, np.subtract), "*": (Op.MUL, np.multiply)}
_LARGEST_INTEGER = 2**31  # A product of two then fits in 64 bits.
_LONGEST_TEXT = 120


class IntegerTable:
    """Rows of whole numbers, and one whole number that each must give."""

    def __init__(self, inputs: Any, outputs: Any, input_names: Sequence[str] | None = None) -> None:
        cells = np.column_stack([np.asarray(inputs, float), np.asarray(outputs, float)])
        if (
            np.size(outputs) != len(cells)
            or not ((cells % 1 == 0) & (abs(cells) < _LARGEST_INTEGER)).all()
        ):
            raise InputError("an integer table needs one output, and whole numbers below 2^31")
        self.inputs, self.outputs = np.hsplit(cells.astype(np.int64), [-1])
        names = input_names or getattr(
            inputs, "columns", [f"x{k}" for k in range(self.inputs.shape[1])]
        )
        self.input_names, self.output_names = tuple(map(str, names)), ("y",)


class _Member(NamedTuple):
    values: Array
    text: str
    program: Any
    """A literal for bits, and an expression for integers."""


class _Bits:
    def __init__(self, table: TruthTable, functions: Sequence[str]) -> None:
        self.table, self.builder = table, Builder(len(table.input_names))
        self.programs: list[Any] = self.builder.inputs
        self.is_closed = set(functions) == set(BOOLEAN_FUNCTIONS)

    def cases(self, target: Array) -> Array:
        return np.flatnonzero(target != DONT_CARE)

    def values(self, function: str, a: Array, b: Array) -> Array | None:
        return np.asarray(np.int32(BOOLEAN_FUNCTIONS.index(function)) >> 2 * a + b & 1, np.int8)

    def program(self, function: str, a: Any, b: Any) -> Any:
        low, high = (
            [TRUE if BOOLEAN_FUNCTIONS.index(function) >> 2 * i + j & 1 else FALSE for j in (1, 0)]
            for i in (0, 1)
        )
        return self.builder.mux(a, self.builder.mux(b, *high), self.builder.mux(b, *low))

    def difference(self, values: Array, target: Array) -> Array:
        return np.asarray(values ^ target)

    def forms(self, member: _Member) -> list[_Member]:
        """Inverters are free, so a complement is as good an answer."""
        return [member, _Member(1 - member.values, f"(NOT {member.text})", member.program ^ 1)]

    def result(self, programs: list[Any]) -> dict[str, Any]:
        return {
            "circuit": Circuit(
                self.builder.finish(programs), self.table.input_names, self.table.output_names
            )
        }


class _Integers:
    is_closed = False

    def __init__(self, table: IntegerTable) -> None:
        self.table = table
        self.programs: list[Any] = [variable(k) for k in range(len(table.input_names))]

    def cases(self, target: Array) -> Array:
        return np.arange(len(target))

    def values(self, function: str, a: Array, b: Array) -> Array | None:
        values = _ARITHMETIC[function][1](a, b)
        return values if np.abs(values).max() < _LARGEST_INTEGER else None

    def program(self, function: str, a: Any, b: Any) -> Any:
        return apply(_ARITHMETIC[function][0], a, b)

    def difference(self, values: Array, target: Array) -> Array:
        return np.asarray(target - values)

    def forms(self, member: _Member) -> list[_Member]:
        return [member]

    def result(self, programs: list[Any]) -> dict[str, Any]:
        inputs = self.table.inputs.astype(float)
        columns = map(Column, self.table.input_names, inputs.min(axis=0), inputs.max(axis=0))
        return {"circuit": None, "model": Model(Graph.of(*programs), tuple(columns))}


def tdf_comp(
    table: TruthTable | IntegerTable,
    fragments: int = 500,
    score: str = "gzip",
    functions: Sequence[str] | None = None,
    max_iterations: int = 100,
    max_time: float | None = None,
    random_state: Any = None,
    verbose: bool = False,
) -> Run:
    """The paper's algorithm. It may fail: see `Run.solved`.

    `score` is "gzip", "gain_ratio" or "hamming". `functions` are names from `BOOLEAN_FUNCTIONS`,
    or any of + - * for integers; the default is all. An output is solved as soon as any sampled
    fragment, or its complement, equals it, and is given up after `max_iterations` rounds.
    `verbose` prints the trace.
    """
    import pandas as pd

    rules = {
        "fragments": whole(1, 10**6),
        "score": one_of(*SCORES),
        "max_iterations": whole(1, 10**5),
    }
    check(locals(), rules | {name: COMMON[name] for name in ("max_time", "random_state")})
    known = BOOLEAN_FUNCTIONS if isinstance(table, TruthTable) else tuple(_ARITHMETIC)
    chosen = [
        name.lower()
        for name in (
            functions.replace(",", " ").split()
            if isinstance(functions, str)
            else functions or known
        )
    ]
    for name in set(chosen) - set(known):
        raise unknown("function", name, known)
    domain = _Bits(table, chosen) if isinstance(table, TruthTable) else _Integers(table)
    rng = np.random.default_rng(seed_from(random_state))
    loop = _Loop(
        domain, chosen, fragments, SCORES[score], rng, print if verbose else lambda _: None
    )
    with Budget(max_time) as budget:
        pairs = zip(table.output_names, table.outputs.T, strict=True)
        results = [loop.solve(name, target, max_iterations, budget) for name, target in pairs]
    history = pd.DataFrame(
        loop.rounds, columns=["output", "iteration", "fragment", "score", "errors"]
    )
    return Run(
        errors=sum(errors for errors, _ in results),
        iterations=len(history),
        history=history,
        trace="\n".join(loop.trace),
        **domain.result([member.program for _, member in results]),
    )


class _Loop:
    """The outputs of one table share one construction set."""

    def __init__(
        self,
        domain: _Bits | _Integers,
        functions: list[str],
        fragments: int,
        score: Callable[[Array, Array, Array], float],
        rng: np.random.Generator,
        echo: Callable[[str], None],
    ) -> None:
        self._domain, self._functions, self._fragments, self._score = (
            domain,
            functions,
            fragments,
            score,
        )
        self._rng, self._echo = rng, echo
        self._members = list(
            map(_Member, domain.table.inputs.T.copy(), domain.table.input_names, domain.programs)
        )
        self.rounds: list[tuple[str, int, str, float, int]] = []
        self.trace: list[str] = []

    def solve(
        self, name: str, target: Array, iterations: int, budget: Budget
    ) -> tuple[int, _Member]:
        """The nearest program to the target, after how many cases it gets wrong."""
        cases = self._domain.cases(target)
        target = target[cases]

        def nearest(members: Sequence[_Member]) -> tuple[int, _Member]:
            forms = [form for member in members for form in self._domain.forms(member)]
            errors = [int(np.count_nonzero(form.values[cases] != target)) for form in forms]
            return min(errors), forms[int(np.argmin(errors))]

        def judge(member: _Member) -> float:
            values = member.values[cases]
            return self._score(self._domain.difference(values, target), values, target)

        best = nearest(self._members)
        for iteration in range(1, iterations + 1):
            if best[0] == 0 or budget.spent() or not (sample := self._sample()):
                break
            best = min(best, nearest(sample), key=lambda pair: pair[0])
            # A constant adds nothing to build on.
            winner = (
                best[1]
                if best[0] == 0
                else min(sample, key=lambda x: (not np.ptp(x.values), judge(x)))
            )
            members = ", ".join(member.text for member in self._members)
            self._say(f"Iteration {iteration}:\n  C = {{{members}}}")
            self._say(f"  Best fragment is {winner.text} with score {judge(winner):g}")
            self.rounds.append((name, iteration, winner.text, judge(winner), best[0]))
            self._members.append(
                winner
                if len(winner.text) <= _LONGEST_TEXT
                else winner._replace(text=f"c{len(self.rounds)}")
            )
        self._say(
            f"{name}: problem solved"
            if best[0] == 0
            else f"{name}: NOT solved; {best[0]} cases are wrong"
        )
        return best

    def _sample(self) -> list[_Member]:
        """Random fragments, less those that repeat each other or a member."""
        domain, members, sample = self._domain, self._members, []
        forms = [
            form for member in members for form in domain.forms(member)[: 1 + domain.is_closed]
        ]
        seen = {form.values.tobytes() for form in forms}
        draws = self._rng.integers(
            [len(self._functions), len(members), len(members)], size=(self._fragments, 3)
        )
        for k, i, j in dict.fromkeys(map(tuple, draws.tolist())):
            function, a, b = self._functions[k], members[i], members[j]
            values = domain.values(function, a.values, b.values)
            if values is not None and values.tobytes() not in seen:
                seen.add(values.tobytes())
                text = f"({function.upper()} {a.text} {b.text})"
                sample.append(_Member(values, text, domain.program(function, a.program, b.program)))
        return sample

    def _say(self, line: str) -> None:
        self.trace.append(line)
        self._echo(line)
