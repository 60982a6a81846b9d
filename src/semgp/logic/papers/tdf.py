"""TDFComp, from Johnson and Woodward's "Information Theory, Fitness, and Sampling Semantics".

The construction set starts as the variables. Each round combines random pairs of its members,
scores how far each fragment compresses what is left of the target, and keeps the best.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.errors import InputError, check_known
from semgp.headroom import require_memory
from semgp.logic.papers.domains import (
    ARITHMETIC,
    BOOLEAN_FUNCTIONS,
    Bits,
    Integers,
    IntegerTable,
    Member,
)
from semgp.logic.papers.run import Run
from semgp.logic.papers.scores import SCORES, Score
from semgp.logic.table import TruthTable
from semgp.parameters import COMMON, check, one_of, seed_from, whole
from semgp.search.budget import Budget

MAX_GZIP_ROWS = 1 << 17  # Beyond this, one fragment takes so long that no run could be stopped.
_LONGEST_TEXT = 120
_RULES = {
    "fragments": whole(1, 10**6),
    "score": one_of(*SCORES),
    "max_iterations": whole(1, 10**5),
    **{name: COMMON[name] for name in ("max_time", "random_state")},
}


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

    check(locals(), _RULES)
    if score == "gzip" and len(table.inputs) > MAX_GZIP_ROWS:
        raise InputError(f"gzip scores at most {MAX_GZIP_ROWS:,} rows; use another score or method")
    require_memory(16 * fragments * len(table.inputs), "lower fragments, or use fewer rows")
    chosen = _functions(
        functions, BOOLEAN_FUNCTIONS if isinstance(table, TruthTable) else ARITHMETIC
    )
    domain = Bits(table, chosen) if isinstance(table, TruthTable) else Integers(table)
    rng = np.random.default_rng(seed_from(random_state))
    with Budget(max_time) as budget:
        loop = _Loop(domain, chosen, fragments, SCORES[score], rng, budget, verbose)
        pairs = zip(table.output_names, table.outputs.T, strict=True)
        answers = [loop.solve(name, target, max_iterations) for name, target in pairs]
    return Run(
        errors=sum(answer.errors for answer in answers),
        iterations=len(loop.rounds),
        history=pd.DataFrame(loop.rounds, columns=_Round._fields),
        trace="\n".join(loop.trace),
        **domain.result([answer.member.program for answer in answers]),
    )


def _functions(given: Sequence[str] | None, known: Iterable[str]) -> list[str]:
    names = given.replace(",", " ").split() if isinstance(given, str) else given or known
    chosen = [name.lower() for name in names]
    check_known("function", chosen, known)
    return chosen


class _Answer(NamedTuple):
    errors: int
    member: Member


class _Round(NamedTuple):
    output: str
    iteration: int
    fragment: str
    score: float
    errors: int


class _Goal(NamedTuple):
    """One output, on the cases where it matters."""

    domain: Bits | Integers
    cases: Array
    target: Array
    score: Score

    def answers(self, members: Iterable[Member]) -> Iterator[_Answer]:
        for form in (form for member in members for form in self.domain.forms(member)):
            yield _Answer(int(np.count_nonzero(form.values[self.cases] != self.target)), form)

    def judge(self, member: Member) -> float:
        values = member.values[self.cases]
        return self.score(self.domain.difference(values, self.target), values, self.target)


@dataclass
class _Loop:
    """The outputs of one table share one construction set."""

    domain: Bits | Integers
    functions: list[str]
    fragments: int
    score: Score
    rng: np.random.Generator
    budget: Budget
    verbose: bool

    def __post_init__(self) -> None:
        table, programs = self.domain.table, self.domain.programs
        self.members = list(
            map(Member, table.inputs.T.copy(), table.input_names, programs, strict=True)
        )
        self.rounds: list[_Round] = []
        self.trace: list[str] = []

    def solve(self, name: str, target: Array, iterations: int) -> _Answer:
        cases = self.domain.cases(target)
        goal = _Goal(self.domain, cases, target[cases], self.score)
        best = min(goal.answers(self.members), key=_errors)
        for iteration in range(1, iterations + 1):
            if best.errors == 0 or not (sample := self._sample()):
                break
            best = min([best, *goal.answers(self._while_there_is_time(sample))], key=_errors)
            winner = best.member if best.errors == 0 else self._best_scoring(sample, goal)
            if winner is None:
                break
            self._admit(
                winner, _Round(name, iteration, winner.text, goal.judge(winner), best.errors)
            )
        verdict = f"NOT solved; {best.errors} cases are wrong" if best.errors else "problem solved"
        self._say(f"{name}: {verdict}")
        return best

    def _sample(self) -> list[Member]:
        """Random fragments, less those that repeat each other or a member."""
        domain, members, sample = self.domain, self.members, []
        forms = (form for x in members for form in (domain.forms(x) if domain.is_closed else [x]))
        seen = {form.values.tobytes() for form in forms}
        limits = len(self.functions), len(members), len(members)
        draws = dict.fromkeys(
            map(tuple, self.rng.integers(limits, size=(self.fragments, 3)).tolist())
        )
        for k, i, j in self._while_there_is_time(draws):
            function, a, b = self.functions[k], members[i], members[j]
            values = domain.values(function, a.values, b.values)
            if values is not None and values.tobytes() not in seen:
                seen.add(values.tobytes())
                text = f"({function.upper()} {a.text} {b.text})"
                sample.append(Member(values, text, domain.program(function, a.program, b.program)))
        return sample

    def _best_scoring(self, sample: list[Member], goal: _Goal) -> Member | None:
        """A constant comes last, as it adds nothing to build on."""
        judged = self._while_there_is_time(sample)
        return min(judged, key=lambda x: (not np.ptp(x.values), goal.judge(x)), default=None)

    def _admit(self, winner: Member, round_: _Round) -> None:
        members = ", ".join(member.text for member in self.members)
        self._say(f"Iteration {round_.iteration}:\n  C = {{{members}}}")
        self._say(f"  Best fragment is {winner.text} with score {round_.score:g}")
        self.rounds.append(round_)
        is_long = len(winner.text) > _LONGEST_TEXT
        self.members.append(winner._replace(text=f"c{len(self.rounds)}") if is_long else winner)

    def _while_there_is_time[Item](self, items: Iterable[Item]) -> Iterator[Item]:
        """On a long table even one round takes minutes."""
        return itertools.takewhile(lambda _: not self.budget.spent(), items)

    def _say(self, line: str) -> None:
        self.trace.append(line)
        if self.verbose:
            print(line)


def _errors(answer: _Answer) -> int:
    return answer.errors
