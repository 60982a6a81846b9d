"""A search for each class against the rest, and their formulas side by side."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from semgp.data.training import Training
from semgp.estimators.run import Formula, Found, Run, Target, TestRows
from semgp.expr.compose import stack
from semgp.expr.evaluate import Program
from semgp.expr.graph import Graph, constant
from semgp.fitting.losses import LossKind
from semgp.model.classes import probabilities, scored_classes
from semgp.search.budget import Budget
from semgp.select.fronts import front_round

Method = Callable[[Training, Target, Run], Found]

_CACHED_CELLS = 1 << 16


def search_each_class(search: Method, data: Training, test: TestRows, run: Run) -> Found:
    codes, found, skipped = scored_classes(range(len(data.classes))), [], 0
    for place, code in enumerate(codes):
        part, target = run.part(place, len(codes)), _against_the_rest(data, code, test)
        if place and run.budget.overdue() and not part.is_resumed:
            found.append(_unsearched(data, target))
            skipped += 1
        else:
            found.append(search(data, target, part))
    if skipped:
        data.notes.append(f"There was no time to search for {skipped} of the classes.")
    chosen = _together([each.chosen for each in found], data)
    members = list(_members([each.front for each in found], data, run.budget))
    front = front_round(chosen, members, _log_loss) if found[0].front else []
    histories = [each.history for each in found]
    labels = data.classes[list(codes)].repeat(list(map(len, histories)))
    return Found(chosen, front, pd.concat(histories, ignore_index=True).assign(**{"class": labels}))


def _against_the_rest(data: Training, code: int, test: TestRows) -> Target:
    # Targets a hair inside 0 and 1 keep the log odds finite where the classes are separable.
    doubt = 0.5 / (min(max(len(data.target), data.observations), 1e9) + 2)
    values = np.where(data.target == code, 1 - doubt, doubt)
    return Target(values, LossKind.LOGISTIC, test and (test[0], (test[1] == code).astype(float)))


def _unsearched(data: Training, target: Target) -> Found:
    """The class's log odds over all rows."""
    share = np.average(target.values, weights=data.rows.weights)
    formula = Formula(Graph.of(constant(np.log(share / (1 - share)))), {})
    return Found(formula, [formula], pd.DataFrame())


def _members(fronts: list[list[Formula]], data: Training, budget: Budget) -> Iterator[Formula]:
    """For each size, each class's best formula up to that size."""
    for size in sorted({member.size for front in fronts for member in front}):
        if budget.overdue() or not all(fronts):
            return
        fitting = ([front[0], *(m for m in front if m.size <= size)] for front in fronts)
        yield _together([members[-1] for members in fitting], data)


def _together(formulas: Sequence[Formula], data: Training) -> Formula:
    graph = stack(formula.graph for formula in formulas)
    program, totals, step = Program(graph), np.zeros(2), _CACHED_CELLS // len(data.classes)
    for rows in (slice(start, start + step) for start in range(0, len(data.target), step)):
        chances = probabilities(program(data.matrix, data.rows.places[rows]).T)
        truth = data.target[rows].astype(int)
        losses = -np.log(chances[np.arange(len(truth)), truth].clip(1e-300))
        hits = chances.argmax(axis=1) == truth
        totals += np.einsum("mi,i->m", [losses, hits], data.rows.weights[rows])
    log_loss, accuracy = (totals / data.rows.weights.sum()).tolist()
    scores = {"train_log_loss": log_loss, "train_accuracy": min(accuracy, 1.0)}
    if len(formulas) == 1:
        scores |= {name: x for name, x in formulas[0].scores.items() if "validation" in name}
    return Formula(graph, scores)


def _log_loss(formula: Formula) -> float:
    return formula.scores["train_log_loss"]
