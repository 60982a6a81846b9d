"""The errors of a sum's coefficients, with its terms taken as given."""

from collections.abc import Iterator

from semgp.compiled.memory import Array
from semgp.expr.graph import apply, to_postfix
from semgp.expr.operators import Op
from semgp.fitting.curves import Curve
from semgp.fitting.forms import Form
from semgp.select.evidence import Evidence
from semgp.select.member import Member

_SAMPLE_ROWS = 4096


def with_coefficients(member: Member, evidence: Evidence) -> Member:
    """As plain regression has them, which overstates the errors of coefficients that are shrunk."""
    rows, nodes = evidence.problem.head(_SAMPLE_ROWS), to_postfix(member.expression)
    places = list(_leading_constants(nodes, len(nodes) - 1))
    curve = linked = Curve.with_parameters(nodes, places, places)
    if member.link != rows.family.link:
        linked = Curve.with_parameters(to_postfix(apply(Op.EXP, member.expression)), places, places)
    curvature, freedom = linked.curvature(rows), max(evidence.observations - len(places), 1)
    unit = curvature.loss / freedom if rows.family.has_scale else 1 / evidence.observations
    form = Form.of(curve, len(rows.inputs))
    return member._replace(form=form, covariance=curvature.inverse * unit, origin="terms")


def _leading_constants(nodes: Array, place: int) -> Iterator[int]:
    op, left, right = nodes[place].tolist()[:3]
    if op == Op.CONSTANT:
        yield place
    if op in (Op.ADD, Op.SUB, Op.MUL):
        yield from _leading_constants(nodes, left)
    if op in (Op.ADD, Op.SUB):
        yield from _leading_constants(nodes, right)
