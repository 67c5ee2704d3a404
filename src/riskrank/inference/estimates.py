"""Each measure's value and influence, from the totals of a study and the columns that its rankings attach."""

from typing import NamedTuple

import numpy as np

from riskrank.inference.variance import Derived, Estimate
from riskrank.measures.concordance import SAME_OUTCOME
from riskrank.measures.lift import NOTHING_EXPECTED
from riskrank.measures.lorenz import LEAST_MAX_GINI, SAME_RATE
from riskrank.measures.ranked import NO_ACTUAL, ONE_CLASS
from riskrank.measures.scores import Score
from riskrank.ranking.levels import Level
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats

_WITHIN_ONE = (-1.0, 1.0)


class Totals(NamedTuple):
    """For each level. ``units`` are rows or obligors, and ``events`` those of them with an actual above zero."""

    actual: Floats
    exposure: Floats
    units: Floats
    events: Floats


def gini(balance: Floats, actual: Floats, exposure: Floats, term: str, axis: str = "exposure") -> Estimate:
    """Leaving out a unit takes its term from the balance and its amounts from the totals."""
    value = over(balance, actual * exposure)

    def influence(unit: Batch, level: Level) -> Floats:
        without = (actual[level] - unit["actual"]) * (exposure[level] - unit[axis])
        change: Floats = value[level] - (balance[level] - unit[term]) / without
        return change

    return Estimate(value, NO_ACTUAL, ("actual", axis, term), influence, leaves_out=True, bounds=_WITHIN_ONE)


def normalized_gini(balance: Floats, best: Floats, totals: Totals, term: str, best_term: str) -> Estimate:
    defined = over(best, totals.actual * totals.exposure) >= LEAST_MAX_GINI
    value = over(balance, best * defined)

    def influence(unit: Batch, level: Level) -> Floats:
        change: Floats = value[level] - (balance[level] - unit[term]) / (best[level] - unit[best_term])
        return change

    reason = SAME_RATE if (totals.actual > 0).all() else NO_ACTUAL
    return Estimate(value, reason, (term, best_term), influence, leaves_out=True, bounds=_WITHIN_ONE)


def accuracy_ratio(balance: Floats, totals: Totals, term: str) -> Estimate:
    """DeLong's: each class's placements, centred, over one less than the size of the class."""
    events, others = totals.actual, totals.exposure - totals.actual
    value = np.clip(over(balance, events * others), -1, 1)
    sizes = np.array([totals.units - totals.events, totals.events])
    with np.errstate(all="ignore"):
        unbiased = np.sqrt(sizes / (sizes - 1))
        per_term, per_weight = unbiased / (events * others), unbiased * value / np.array([others, events])

    def influence(row: Batch, level: Level) -> Floats:
        is_event = row["actual"] > 0
        scale, centre = (np.where(is_event, pair[1][level], pair[0][level]) for pair in (per_term, per_weight))
        change: Floats = row[term] * scale - row["exposure"] * centre
        return change

    return Estimate(value, ONE_CLASS, ("actual", "exposure", term), influence, tails="normal", bounds=_WITHIN_ONE)


def somers_d(agreements: Floats, comparables: Floats, agreement: str, comparable: str) -> Estimate:
    """The infinitesimal jackknife. The totals count every pair twice."""
    value = np.clip(over(agreements, comparables), -1, 1)

    def influence(row: Batch, level: Level) -> Floats:
        change: Floats = row["exposure"] * (row[agreement] - value[level] * row[comparable]) * (2 / comparables[level])
        return change

    return Estimate(
        value, SAME_OUTCOME, ("exposure", agreement, comparable), influence, tails="influence", bounds=_WITHIN_ONE
    )


def cumulative_lift(bands: Batch, top: float, key: str, edge: tuple[float, float]) -> Estimate:
    """``bands`` are the four that the cut and a window around it make. One level only.

    Leaving out a unit also moves the cut, which brings in or drops exposure at the rate found in the window.
    """
    actual, riskiest = bands["actual"].sum(keepdims=True), bands["actual"][2:].sum(keepdims=True)
    value = over(riskiest / top, actual)
    window = bands["exposure"][1:3].sum()
    marginal_rate = bands["actual"][1:3].sum() / window if window > 0 else 0.0

    def contribution(row: Batch) -> Floats:
        within = (row[key] > edge[0]) + (row[key] == edge[0]) * edge[1]
        own: Floats = row["actual"] * within - marginal_rate * row["exposure"] * (within - top)
        return own

    def influence(unit: Batch, _: Level) -> Floats:
        change: Floats = value - (riskiest - unit[f"top:{key}"]) / ((actual - unit["actual"]) * top)
        return change

    derived = {f"top:{key}": Derived(("actual", "exposure", key), contribution)}
    reads, bounds = ("actual", *derived), (0.0, 1 / top)
    return Estimate(value, NO_ACTUAL, reads, influence, leaves_out=True, bounds=bounds, is_share=True, derived=derived)


def actual_to_expected(totals: Floats, expected: Floats, actual: str, key: str) -> Estimate:
    value = over(totals, expected)

    def influence(row: Batch, level: Level) -> Floats:
        change: Floats = (row[actual] - value[level] * row[key] * row["exposure"]) / expected[level]
        return change

    return Estimate(value, NOTHING_EXPECTED, (actual, "exposure", key), influence)


def mean_cost(
    score: Score, total: Floats, exposure: Floats, reads: tuple[str, str, str], scale: float, *, less_own: bool
) -> Estimate:
    """A score of the prediction times ``scale``. Without ``less_own`` it lacks the term that two models share.

    ``reads`` are the columns of actual, exposure and prediction.
    """
    value = over(np.where(np.isfinite(total), total, np.nan), exposure)

    def influence(row: Batch, level: Level) -> Floats:
        actual, sizes, rates = (row[name] for name in reads)
        costs = score.costs(actual, sizes, rates * scale)
        if less_own:
            costs -= score.own_costs(actual, sizes)
        change: Floats = (costs - value[level] * sizes) / exposure[level]
        return change

    return Estimate(value, score.bad_prediction, reads, influence, tails="influence", bounds=(0, np.inf))
