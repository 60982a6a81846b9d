"""Finding a free formula: the steered search proposes, and the rule chooses."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from semgp.estimators.run import Run
from semgp.estimators.scoring import Scoring
from semgp.expr.graph import Expr, tree_size
from semgp.expr.operators import Op
from semgp.fitting.losses import LossKind
from semgp.search.history import Generation
from semgp.search.steered.search import SteeredSearch, SteeredSettings
from semgp.select.choice import Choice, choose
from semgp.select.evidence import Evidence
from semgp.select.judge import Judge
from semgp.select.units import Units

_BOUNDED = (Op.TANH, Op.SIN, Op.COS)
_ARITHMETIC = (Op.CONSTANT, Op.VARIABLE, Op.ADD, Op.SUB, Op.NEG, Op.MUL)
_LARGEST_PIECE = 14  # Nodes. It must leave room in a term for another factor.


class FreeFound(NamedTuple):
    choice: Choice
    history: list[Generation]


def find_free(
    settings: SteeredSettings,
    evidence: Evidence,
    given: Sequence[Sequence[Expr]],
    run: Run,
    units: Units | None = None,
) -> FreeFound:
    settings = settings._replace(seed=run.seed, work=timed_work(run) or settings.work)
    search = SteeredSearch(settings, evidence, given, run.budget, run.team)
    run.drive(search, Scoring(LossKind(evidence.problem.loss)))
    rows = search.allotment.fitted_rows(run.budget.interrupted)
    evidence = evidence.allowing_poles(bool(search.confirmed))
    judge = Judge(evidence, search.box, search.final_noise(), settings.operators, rows, units)
    choice = choose(
        search.candidates(), judge, settings.serves_the_rule, settings.max_size, run.team
    )
    return FreeFound(choice, search.history)


def timed_work(run: Run) -> float:
    """The work that a time limit allows, or 0 if there is none."""
    seconds = max(run.budget.max_time - run.budget.elapsed, 1e-9) if run.budget.is_timed else 0
    return 1e9 * seconds * run.team.workers


def smooth_pieces(expression: Expr) -> Iterator[Expr]:
    """Its waves and tanh curves of plain arithmetic, which are bounded and so can be factors."""
    is_piece = expression.op in _BOUNDED and tree_size(expression) <= _LARGEST_PIECE
    if is_piece and _is_arithmetic(expression.operands[0]):
        yield expression
    for operand in expression.operands:
        yield from smooth_pieces(operand)


def _is_arithmetic(expression: Expr) -> bool:
    return expression.op in _ARITHMETIC and all(map(_is_arithmetic, expression.operands))
