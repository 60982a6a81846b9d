"""The search for a sum of terms.

Sums are grown on several parts of the rows. The unseen rows choose the link, the number of terms
and how far to shrink them. Their average is accurate but long, so the delivered sum is the short
one that comes nearest to it.

Many short sums are about as good, so the folds do not depend on the user's seed: the same table
gives the same terms, unless the seed finds another smooth piece.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semgp.compiled.memory import Array
from semgp.compiled.team import Team
from semgp.expr.graph import Expr
from semgp.fitting.convert import to_formula
from semgp.fitting.losses import LossKind
from semgp.fitting.measure import newton_model, outputs_of
from semgp.fitting.problem import Problem, with_padding
from semgp.search.budget import Budget
from semgp.search.terms.bagging import Bag, Path, grow_path
from semgp.search.terms.factors import Factors, axes_of
from semgp.search.terms.fitting import JointFit, levels_of, means_of
from semgp.search.terms.linear import with_linear_part
from semgp.search.terms.pruning import fit_terms, room_for, shrinking
from semgp.search.terms.regression import Sum
from semgp.search.terms.writing import written
from semgp.select.evidence import Evidence
from semgp.select.validation import VALIDATION_ROWS

_FOLDS = 4
_MOST_PATHS = 24  # More hardly change the average.
_PATHS_SHARE = 0.6  # Of the work. The rest is for a second link, and for the short sum.
_TERMS_A_PATH = 2.4  # Times the limit on the delivered sum.
_AXIS_SHARE = 0.6  # That a step looks at. Paths that differ make a better average.
_LOG_LINK_GAIN = 0.01  # Of the loss. A plain sum is easier to read, so it wins a near tie.
# With so many rows, the short sum is fitted half to the target and half to the average.
_ROWS_WORTH_AN_AVERAGE = 10_000
_NOISE_IN_AN_AVERAGE = 0.2  # As a share of the target's. It sets what a term must gain.
# In nats. A piece was tuned to these very rows, so it must gain far more than a ramp.
_CLEAR_GAIN, _PIECE_PRICE = 5.0, 15.0
_NEAR_ZERO = 0.05  # Of the mean.
_OUTLYING = 4  # In median errors.
_WORK_A_ROW, _FEWEST_ROWS, _MOST_ROWS = 2.5e5, 4096, 1 << 17


class TermsSettings(NamedTuple):
    work: float
    """In roughly nanoseconds."""
    most_terms: int
    may_take_logs: bool
    """Whether a log link competes with the loss's own."""
    paths: int = 0
    """If given, the average of at least so many paths is wanted too."""


class Sums(NamedTuple):
    """A formula for each class, or the one formula."""

    expressions: tuple[Expr, ...]
    corrections: Array
    """corrections[class, row]: how the first rows' outputs would change if they were unseen."""


class TermsFound(NamedTuple):
    link: str
    front: list[Sums]
    """By rising number of terms."""
    average: Sums | None


class TermsSearch:
    def __init__(
        self,
        settings: TermsSettings,
        evidence: Evidence,
        targets: Sequence[Array],
        features: Sequence[Expr],
        smooth: Sequence[Expr],
        budget: Budget,
        team: Team,
    ) -> None:
        """`targets` are the problem's own, or one for each class."""
        self._settings, self._budget, self._team = settings, budget, team
        rows = min(max(settings.work / _WORK_A_ROW / len(targets) ** 0.5, _FEWEST_ROWS), _MOST_ROWS)
        self._sample = evidence.head(int(rows))
        problem = self._sample.problem
        self._factors = Factors(axes_of(features, problem, []), problem)
        self._problems = [problem.with_labels(x[: problem.rows], problem.weights) for x in targets]
        self._most_terms = round(_TERMS_A_PATH * settings.most_terms)
        if useful := self._useful(smooth):
            self._factors = Factors(axes_of(features, problem, useful), problem)

    def run(self) -> TermsFound:
        count, given = self._path_count(), self._sample.splits
        folds = self._sample.folds(_FOLDS, math.ceil(count / _FOLDS), seed=0)[:count]
        first, rest = (given, []) if given else (folds[:_FOLDS], folds[_FOLDS:])
        problems, paths = self._better_link(first)
        bag = Bag(problems, [*paths, *self._paths(problems, rest, len(first))])
        observations = self._sample.observations
        if not given and not self._budget.spent():
            bag = with_linear_part(bag, self._factors, observations, self._team)
        if not bag.beats_the_constant(observations):
            bag = Bag(
                problems, [x._replace(sums=x.sums[:1], outputs=x.outputs[:1]) for x in bag.paths]
            )
        # The user's own splits may leave out the very rows that matter most, such as the latest.
        paths = (self._paths(problems, folds, len(first)) if given else None) or list(bag.paths)
        fit, spread = self._pruned(bag, paths)

        def deliver(sums: Sequence[Sum], step: int) -> Sums:
            expressions = (written(x, self._factors, problems[0].weights, spread) for x in sums)
            left_out, fitted = bag.left_out(step), bag.fitted(step, paths)
            if problems[0].family.link == "log":  # Ratios between values near zero mean nothing.
                least = problems[0].level + math.log(_NEAR_ZERO)
                left_out, fitted = (np.logaddexp(x, least) for x in (left_out, fitted))
            corrections = left_out - fitted
            # A path lacks a fold, and half of what a fit gains on its own rows is lost on new ones.
            corrections *= 1 if given else 1 - 1 / (2 * _FOLDS)
            return Sums(tuple(expressions), corrections[:, :VALIDATION_ROWS])

        stages = list(shrinking(fit))[::-1]
        # Each stage is taken to flatter itself as much as paths of its length do.
        steps = np.linspace(0, min(bag.step, len(stages)), len(stages)).round().astype(int).tolist()
        average = deliver(bag.merged(paths), bag.step) if self._settings.paths else None
        link = problems[0].family.link if len(problems) == 1 else "softmax"
        return TermsFound(link, list(map(deliver, stages, steps, strict=True)), average)

    def _useful(self, pieces: Sequence[Expr]) -> list[Expr]:
        """The smooth pieces that clearly explain what a sum of ramps leaves."""
        if not pieces:
            return []
        problem, observations = self._problems[0], self._sample.observations
        fit = JointFit(
            self._factors, self._problems, observations, self._most_terms, np.random.default_rng(0)
        )
        for _ in range(self._settings.most_terms):
            if self._budget.spent() or not fit.grow(_CLEAR_GAIN, self._most_terms):
                break
        regression, nat = fit.regressions[0], fit.refit(0)
        values = (outputs_of(to_formula(piece), problem)[: problem.rows] for piece in pieces)
        gains = map(regression.gain_from, values)
        return [
            piece for piece, gain in zip(pieces, gains, strict=True) if gain > _PIECE_PRICE * nat
        ]

    def _path_count(self) -> int:
        """As many as the work allows, by the measured cost of a step."""
        rows, axes = self._factors.rows, len(self._factors.axes)
        step = 4e5 + rows * (9 * axes + 200) + 8 * axes * min(rows, 2000)
        affordable = self._settings.work / (step * self._most_terms * len(self._problems))
        return max(min(round(_PATHS_SHARE * affordable), _MOST_PATHS), 2, self._settings.paths)

    def _paths(
        self, problems: Sequence[Problem], splits: Sequence[tuple[Array, Array]], first: int
    ) -> list[Path]:
        def grow(place: int) -> Path | None:
            if first + place and self._budget.spent():
                return None
            rng = np.random.default_rng(first + place)
            return grow_path(
                self._factors,
                problems,
                self._sample.observations,
                splits[place],
                self._most_terms,
                rng,
                _AXIS_SHARE,
                self._budget.spent,
            )

        return list(filter(None, self._team.map(grow, range(len(splits)))))

    def _better_link(
        self, splits: Sequence[tuple[Array, Array]]
    ) -> tuple[Sequence[Problem], list[Path]]:
        """The problems under the link that predicts better, by the loss that the user asked for."""
        plain = Bag(self._problems, self._paths(self._problems, splits, 0))
        if not self._settings.may_take_logs or self._budget.spent():
            return plain.problems, list(plain.paths)
        # The Poisson loss needs no counts. It keeps the predictions' total right, as squares do.
        problems = [self._problems[0]._replace(loss=int(LossKind.POISSON))]
        logs = Bag(problems, self._paths(problems, splits, 0))
        loss = logs.loss(means_of(logs.left_out(logs.step), problems), self._problems)
        better = (
            logs if loss < (1 - _LOG_LINK_GAIN) * plain.loss(plain.left_out(plain.step)) else plain
        )
        return better.problems, list(better.paths)

    def _pruned(self, bag: Bag, paths: Sequence[Path]) -> tuple[JointFit, float]:
        """A short sum fitted to the average's predictions, and the noise on that sum's scale."""
        problems, first = bag.problems, bag.problems[0]
        trust = first.rows / (first.rows + _ROWS_WORTH_AN_AVERAGE)
        if first.threshold:  # The average is a quantile, or free of outliers. Squares can copy it.
            problems, trust = [first._replace(loss=int(LossKind.SQUARED), threshold=0.0)], 0.0
        levels = np.outer(levels_of(bag.problems), np.ones(first.rows))
        outputs = bag.fitted(bag.step, paths) if bag.step else levels
        pairs = zip(problems, means_of(outputs, problems), strict=True)
        trust *= bag.step > 0
        goals = [
            x.with_labels(trust * x.target + (1 - trust) * mean, x.weights) for x, mean in pairs
        ]
        variance, spread = _noise(problems[0], bag.left_out(bag.step)[0], first.family.has_outliers)
        most, rng = self._settings.most_terms, np.random.default_rng(0)
        fit = JointFit(self._factors, goals, self._sample.observations, room_for(most), rng)
        fit.dispersion = variance * max(trust, _NOISE_IN_AN_AVERAGE)
        fit_terms(fit, most, self._budget.overdue)
        return fit, spread


def _noise(problem: Problem, outputs: Array, has_outliers: bool) -> tuple[float, float]:
    """The dispersion round outputs for unseen rows, and a standard deviation on their scale."""
    if not problem.family.has_scale:
        return 1.0, 1.0
    weights, goals = newton_model(with_padding(outputs), problem)
    squares = (goals - outputs) ** 2
    squares = np.minimum(squares, _OUTLYING**2 * np.median(squares)) if has_outliers else squares
    variance = max(float(np.einsum("i,i", weights, squares)), problem.floor)
    return variance, math.sqrt(variance / weights.sum())
