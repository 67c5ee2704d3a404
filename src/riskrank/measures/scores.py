"""Scores that judge level and ranking together: deviances, the Brier score and log loss.

A score is the mean *cost* of the predictions less that of predicting each outcome itself. Cost is linear in the
actual, so it can be taken on pooled rows, and the second term cancels between two models.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.measure import AMOUNTS, EVENTS, Call, Measure, Statistic
from riskrank.inference.study import Study
from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import Sample, checked
from riskrank.measures.docstrings import documented
from riskrank.measures.level import NO_ORDER
from riskrank.measures.ranked import NO_EXPOSURE
from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import Level
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats, Numbers
from riskrank.ranking.sums import sum_of_products
from riskrank.scalars import tweedie_power
from riskrank.threads import in_parallel, spans

_CHUNK_ROWS = 1 << 16


@kernel
def _tweedie_costs(actual: Numbers, exposure: Numbers | None, rates: Numbers, power: float) -> Floats:
    costs = np.empty(len(actual))
    if power == 1.5:  # The default for pure premium has a loop of its own, which vectorises.
        for row in range(len(actual)):
            size, rate = 1.0 if exposure is None else np.float64(exposure[row]), np.float64(rates[row])
            cost = 4 * (size * rate + actual[row]) / np.sqrt(rate)
            costs[row] = 0.0 if (size == 0) | ((rate == 0) & (actual[row] == 0)) else cost
        return costs
    for row in range(len(actual)):
        amount, rate = np.float64(actual[row]), np.float64(rates[row])
        size = 1.0 if exposure is None else np.float64(exposure[row])
        if size == 0 or (rate == 0 and amount == 0 and power < 2):
            costs[row] = 0.0
        elif power == 0:
            costs[row] = rate * (size * rate - 2 * amount)
        elif not rate > 0:
            costs[row] = np.nan
        elif power == 1:
            costs[row] = 2 * (size * rate - (amount * np.log(rate) if amount else 0.0))
        elif power == 2:
            costs[row] = 2 * (amount / rate + size * np.log(rate))
        else:
            costs[row] = 2 * rate ** (1 - power) * (size * rate / (2 - power) - amount / (1 - power))
    return costs


@kernel
def _event_costs(events: Numbers, cases: Numbers | None, chances: Numbers, logarithmic: bool) -> Floats:
    costs = np.empty(len(events))
    for row in range(len(events)):
        hits, chance = np.float64(events[row]), np.float64(chances[row])
        size = 1.0 if cases is None else np.float64(cases[row])
        misses = size - hits
        if logarithmic:
            cost = -(hits * np.log(chance) if hits else 0.0) - (misses * np.log1p(-chance) if misses else 0.0)
        else:
            cost = hits * (1 - chance) ** 2 + misses * chance**2
        costs[row] = 0.0 if size == 0 else cost if (chance >= 0) & (chance <= 1) else np.nan
    return costs


@dataclass(frozen=True)
class Score:
    name: str
    power: float | None = None
    """Of a Tweedie deviance. None for the scores of events."""

    def costs(self, actual: Numbers, exposure: Numbers | None, rates: Numbers) -> Floats:
        """Not finite where a rate is outside the score's range. Zero without exposure."""
        if self.power is None:
            return _event_costs(actual, exposure, rates, self.name == "log_loss")
        return _tweedie_costs(actual, exposure, rates, self.power)

    def own_costs(self, actual: Numbers, exposure: Numbers | None) -> Floats:
        """The costs of predicting each row's own rate."""
        if self.power is None:
            return np.zeros(len(actual))
        with np.errstate(all="ignore"):
            return self.costs(
                actual, exposure, actual if exposure is None else np.divide(actual, exposure, dtype=float)
            )

    @property
    def bad_prediction(self) -> str:
        if self.power is None:
            certain = ", or is 0 or 1 where the opposite happened" if self.name == "log_loss" else ""
            return f"A prediction is outside 0 to 1{certain}, so this score does not exist."
        return "A prediction is negative, or zero where that cannot be, so this deviance does not exist."

    @property
    def bad_outcome(self) -> str:
        kinds = "Nil claims and recoveries" if self.power and self.power >= 2 else "Recoveries (negative amounts)"
        return f"{kinds} have no such deviance, though the difference between two models exists."

    def mean(self, cost: float, own_cost: float, exposure: float) -> float:
        """The score, from totals."""
        for total, reason in ((cost, self.bad_prediction), (own_cost, self.bad_outcome)):
            if not np.isfinite(total):
                raise UndefinedError(reason)
        if not exposure > 0:
            raise UndefinedError(NO_EXPOSURE)
        return max(0.0, float((cost - own_cost) / exposure))

    def totals(self, sample: Sample) -> list[float]:
        """The arguments of ``mean``."""

        def add(rows: slice) -> list[float]:
            part = sample.at(rows)
            actual, exposure = part.actual, part.exposure
            if part.multiplier is not None:
                actual, exposure = part.weighted(actual), part.weighted(exposure)
            own = 0.0 if self.power is None else sum_of_products(self.own_costs(actual, exposure))
            size = len(actual) if exposure is None else sum_of_products(exposure)
            return [sum_of_products(self.costs(actual, exposure, part.key)), own, size]

        return [sum(parts) for parts in zip(*in_parallel(add, spans(len(sample.key), _CHUNK_ROWS)), strict=True)]

    def of(self, sample: Sample) -> float:
        return self.mean(*self.totals(sample))


BRIER = Score("brier")
LOG_LOSS = Score("log_loss")


def tweedie(power: object) -> Score:
    return Score("deviance", tweedie_power(power))


@documented("A prediction or an actual is outside the range of this deviance.", "Checked against scikit-learn.")
def deviance(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    power: float = 1,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The exposure-weighted mean Tweedie deviance of actual / exposure. Lower is better.

    ``power`` 1 is Poisson, 2 gamma and 0 squared error. Rows without exposure are left out.

    >>> round(deviance([0, 2], [1, 1]), 4)
    1.3863
    """
    return tweedie(power).of(checked(actual, predicted, exposure, sample_weight))


@documented("A prediction is outside 0 to 1.", "Checked against scikit-learn.")
def brier(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The mean squared difference between outcome and predicted probability. Lower is better.

    >>> brier([0, 1], [0.5, 0.75])
    0.15625
    """
    return BRIER.of(checked(actual, predicted, None, sample_weight, "riskier", trials, event, True))


@documented("A prediction is outside 0 to 1, or is certain of what did not happen.", "Checked against scikit-learn.")
def log_loss(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Minus the mean log of the probability given to what happened. Lower is better. Nothing is clipped.

    >>> round(log_loss([0, 1], [0.5, 0.5]), 4)
    0.6931
    """
    return LOG_LOSS.of(checked(actual, predicted, None, sample_weight, "riskier", trials, event, True))


class Costs(NamedTuple):
    """The totals behind one model's score, by level."""

    cost: Floats
    own_cost: Floats
    exposure: Floats
    scale: float
    """What the predictions were multiplied by."""


def score_named(name: str, power: float) -> Score:
    return {BRIER.name: BRIER, LOG_LOSS.name: LOG_LOSS}.get(name) or tweedie(power)


def costs_in(study: Study, key: str, score: Score) -> Costs:
    def compute() -> Costs:
        total, reads = float(study.totals.actual[0]), ("actual", study.conventions.rated[1], key)
        scale = total / float(study.weighted_sum(key)[0]) if study.conventions.rescales and total > 0 else 1.0

        def terms(batch: Batch) -> list[Floats]:
            actual, sizes, rates = (batch[name] for name in reads)
            return [score.costs(actual, sizes, rates * scale), score.own_costs(actual, sizes), sizes]

        cost, own_cost, exposure = study.levels.totals(study.rows, reads, terms)
        return Costs(cost, own_cost, exposure, scale)

    costs: Costs = study.once((key, score), compute)
    return costs


def _influence(name: str, study: Study, key: str, *, less_own: bool) -> Influence:
    """Without ``less_own`` it lacks the term that two models share."""
    score, reads = score_named(name, study.conventions.power), ("actual", study.conventions.rated[1], key)
    cost, own_cost, exposure, scale = costs_in(study, key, score)
    with np.errstate(invalid="ignore"):
        total = cost - own_cost if less_own else cost
    value = over(np.where(np.isfinite(total), total, np.nan), exposure)

    def of_units(row: Batch, level: Level) -> Floats:
        actual, sizes, rates = (row[name] for name in reads)
        costs = score.costs(actual, sizes, rates * scale)
        if less_own:
            costs -= score.own_costs(actual, sizes)
        change: Floats = (costs - value[level] * sizes) / exposure[level]
        return change

    reason = score.bad_outcome if less_own and np.isfinite(cost).all() else score.bad_prediction
    return Influence(value, reason, reads, of_units, tails="influence")


def _resampled(call: Call) -> Statistic:
    sample, score = call.sample, score_named(call.measure.name, call.options.get("power", 1))
    actual, exposure = sample.weighted(sample.actual), sample.weighted(sample.exposure)
    own = np.zeros(len(actual)) if call.compared else score.own_costs(actual, exposure)
    costs = score.costs(actual, exposure, sample.floats(sample.key))
    score.mean(costs.sum(), own.sum(), exposure.sum())  # Raises if the score does not exist.
    costs -= own
    return lambda drawn: float(np.float64(sum_of_products(costs, drawn)) / sum_of_products(exposure, drawn))


def _score(function: Callable[..., float], label: str, formula: str, **more: Any) -> Measure:
    return Measure(
        function.__name__,
        label,
        f"{formula}; lower is better",
        NO_ORDER,
        influence=partial(_influence, function.__name__, less_own=True),
        contrast=partial(_influence, function.__name__, less_own=False),
        needs_rates=True,
        function=function,
        resampled=_resampled,
        better="lower",
        bounds=(0, np.inf),
        scale="score",
        **more,
    )


_OF_EVENTS = {"sample": partial(checked, events_only=True), "reported": EVENTS}

MEAN_DEVIANCE = _score(
    deviance, "Deviance", "mean {family} deviance", options={"power": tweedie_power}, reported=AMOUNTS, place=100
)
MEAN_LOG_LOSS = _score(log_loss, "Log loss", "-mean log probability of the outcome", place=100, **_OF_EVENTS)
BRIER_SCORE = _score(brier, "Brier score", "mean (outcome - probability)^2", place=110, **_OF_EVENTS)
