"""Whether predicted rates are the rates that follow: the reliability curve and the split of a score."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from riskrank.errors import InputError, UndefinedError
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import Sample, checked, product
from riskrank.measures.docstrings import documented
from riskrank.measures.ranked import NO_EXPOSURE, compact_ranking_of
from riskrank.measures.scores import BRIER, LOG_LOSS, Score, tweedie
from riskrank.measures.tables import Table
from riskrank.ranking.hull import isotonic
from riskrank.ranking.rows import Batch, Floats


@dataclass(frozen=True, eq=False)
class Reliability(Table):
    """The blocks of an isotonic fit, lowest prediction first. For a right model the two rates agree."""

    predicted_rate: Floats
    observed_rate: Floats
    exposure: Floats


@dataclass(frozen=True)
class Decomposition:
    """score = miscalibration - discrimination + uncertainty."""

    miscalibration: float
    discrimination: float
    uncertainty: float
    score: float


@documented(NO_EXPOSURE, "Isotonic regression, by pooling adjacent violators.")
def reliability(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    event: object = None,
) -> Reliability:
    """The exposure-weighted isotonic regression of actual / exposure on the prediction, with ties pooled first.

    Rows without exposure are left out.

    >>> reliability([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4]).observed_rate.tolist()
    [0.0, 0.5, 1.0]
    """
    return reliability_table(blocks_of(checked(actual, predicted, exposure, sample_weight, "riskier", trials, event)))


@documented("The score does not exist for these rows.", "Checked against model-diagnostics.")
def decompose(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    power: float = 1,
    score: Literal["deviance", "brier", "log_loss"] = "deviance",
    sample_weight: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    event: object = None,
) -> Decomposition:
    """Split a score by way of the reliability curve r: miscalibration is S(predicted) - S(r), discrimination is
    S(mean) - S(r), and uncertainty is S(mean). Miscalibration is above zero even for a right model.

    >>> decompose([0, 1, 0, 1], [0.25, 0.25, 0.75, 0.75], score="brier")
    Decomposition(miscalibration=0.0625, discrimination=0.0, uncertainty=0.25, score=0.3125)
    """
    rule = {"deviance": tweedie(power), "brier": BRIER, "log_loss": LOG_LOSS}.get(score)
    if rule is None:
        raise InputError(f'score is {score!r}. Give "deviance", "brier" or "log_loss".')
    if rule.power is None and exposure is not None:
        raise InputError(f"{score} takes no exposure. Put weights in sample_weight.")
    sample = checked(actual, predicted, exposure, sample_weight, "riskier", trials, event, rule.power is None)
    cost, own_cost, _ = rule.totals(sample)
    return decomposition(rule, blocks_of(sample), cost, own_cost)


def blocks_of(sample: Sample) -> Batch:
    if sample.exposure is not None and not sample.exposure.all():
        sample = sample._replace(actual=sample.actual * (sample.exposure > 0))
    return isotonic().on(compact_ranking_of(sample, expected=sample.floats(product(sample.key, sample.exposure))))


def reliability_table(blocks: Batch) -> Reliability:
    exposure = blocks["exposure"]
    if not len(exposure):
        raise UndefinedError(NO_EXPOSURE)
    return Reliability(blocks["expected"] / exposure, blocks["actual"] / exposure, exposure)


def fitted_cost(score: Score, actual: Floats, exposure: Floats) -> float:
    """The cost of giving each block its own observed rate."""
    return float(score.costs(actual, exposure, actual / exposure).sum())


def decomposition(score: Score, blocks: Batch, cost: float, own_cost: float) -> Decomposition:
    actual, exposure = blocks["actual"], blocks["exposure"]
    total = float(exposure.sum())
    given = score.mean(cost, own_cost, total)
    fitted = score.mean(fitted_cost(score, actual, exposure), own_cost, total)
    flat = score.mean(fitted_cost(score, actual.sum(keepdims=True), np.array([total])), own_cost, total)
    return Decomposition(max(0.0, given - fitted), max(0.0, flat - fitted), flat, given)
