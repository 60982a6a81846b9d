"""A search for each class against the rest, and their formulas side by side."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from semgp.compiled.memory import Array
from semgp.data.training import Training
from semgp.estimators.run import Formula, Found, Run, Target, TestRows
from semgp.estimators.scoring import LENGTH
from semgp.expr.compose import stack
from semgp.expr.evaluate import Program
from semgp.expr.graph import Graph, constant
from semgp.fitting.losses import LOSSES, LossKind
from semgp.model.classes import scored_classes
from semgp.model.links import LOGIT, invert
from semgp.search.budget import Budget
from semgp.select.fronts import front_through

Method = Callable[[Training, Target, Run], Found]

_CACHED_CELLS = 1 << 16


def search_each_class(search: Method, data: Training, test: TestRows, run: Run) -> Found:
    codes, found, skipped = scored_classes(range(len(data.classes))), [], 0
    for place, code in enumerate(codes):
        part, target = run.part(place, len(codes)), against_the_rest(data, code, test)
        if place and run.budget.overdue() and not part.is_resumed:
            found.append(_unsearched(data, target))
            skipped += 1
        else:
            found.append(search(data, target, part))
    if skipped:
        data.notes.append(f"There was no time to search for {skipped} of the classes.")
    chosen = side_by_side([each.chosen for each in found], data)
    members = list(_members([each.front for each in found], data, run.budget))
    # One search's front is kept as it is, with the user's own formulas.
    front = members if len(found) == 1 else front_through(chosen, members, _log_loss)
    front = front if found[0].front else []
    histories = [each.history for each in found]
    labels = data.classes[list(codes)].repeat(list(map(len, histories)))
    return Found(chosen, front, pd.concat(histories, ignore_index=True).assign(**{"class": labels}))


def against_the_rest(data: Training, code: int, test: TestRows) -> Target:
    # Targets a hair inside 0 and 1 keep the log odds finite where the classes are separable.
    doubt = 0.5 / (min(max(len(data.target), data.observations), 1e9) + 2)
    values = np.where(data.target == code, 1 - doubt, doubt)
    return Target(values, LossKind.LOGISTIC, test and (test[0], (test[1] == code).astype(float)))


def _unsearched(data: Training, target: Target) -> Found:
    """The class's log odds over all rows."""
    share = np.average(target.values, weights=data.rows.weights)
    formula = Formula(
        Graph.of(constant(LOSSES[target.loss].forward(share))), {}, corrections=np.zeros(1)
    )
    return Found(formula, [formula], pd.DataFrame())


def _members(fronts: list[list[Formula]], data: Training, budget: Budget) -> Iterator[Formula]:
    """For each size, each class's best formula up to that size."""
    if len(fronts) == 1:
        yield from (side_by_side([member], data) for member in fronts[0])
        return
    for size in sorted({member.size for front in fronts for member in front}):
        if budget.overdue() or not all(fronts):
            return
        fitting = ([front[0], *(m for m in front if m.size <= size)] for front in fronts)
        yield side_by_side([members[-1] for members in fitting], data)


def side_by_side(formulas: Sequence[Formula], data: Training, link: str = LOGIT) -> Formula:
    """The classes' formulas as one, with its scores."""
    graph = stack(formula.graph for formula in formulas)
    program, totals, step = Program(graph), np.zeros(2), _CACHED_CELLS // len(data.classes)
    for rows in (slice(start, start + step) for start in range(0, len(data.target), step)):
        row_scores = _row_scores(
            program(data.matrix, data.rows.places[rows]), data.target[rows], link
        )
        totals += np.einsum("mi,i->m", row_scores, data.rows.weights[rows])
    log_loss, accuracy = (totals / data.rows.weights.sum()).tolist()
    scores = {"train_log_loss": log_loss, "train_accuracy": min(accuracy, 1.0)}
    corrections = [x.corrections for x in formulas if x.corrections is not None]
    if len(corrections) == len(formulas):
        scores["validation_log_loss"] = log_loss + _optimism(program, corrections, data, link)
    if all(LENGTH in formula.scores for formula in formulas):
        scores[LENGTH] = sum(formula.scores[LENGTH] for formula in formulas)
    return (
        formulas[0]._replace(scores=scores)
        if len(formulas) == 1
        else Formula(graph, scores, link=link)
    )


def _row_scores(outputs: Array, truth: Array, link: str) -> list[Array]:
    """Each row's log loss, and whether its class is the likeliest, for outputs[class, row]."""
    chances, truth = invert(link, outputs.T), truth.astype(int)
    losses = -np.log(chances[np.arange(len(truth)), truth].clip(1e-300))
    return [losses, chances.argmax(axis=1) == truth]


def _optimism(program: Program, corrections: Sequence[Array], data: Training, link: str) -> float:
    """By how much the log loss rises when each row is left out of the fit."""
    rows = slice(max(map(len, corrections)))
    outputs = program(data.matrix, data.rows.places[rows])
    left_out = np.array([row + change for row, change in zip(outputs, corrections, strict=True)])
    before, after = (_row_scores(each, data.target[rows], link)[0] for each in (outputs, left_out))
    return max(float(np.average(after - before, weights=data.rows.weights[rows])), 0)


def _log_loss(formula: Formula) -> float:
    return formula.scores["train_log_loss"]
