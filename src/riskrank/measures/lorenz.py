"""Lorenz curves and the Ginis that summarise them."""

from dataclasses import dataclass

import numpy as np

from riskrank.errors import InputError, UndefinedError
from riskrank.inputs.arrays.columns import ArrayLike, check_aligned, refuse
from riskrank.inputs.arrays.sample import Direction, Sample, checked, predictions, product, sizes
from riskrank.measures.ranked import ranking_of, require_amounts, summary_of, totals_of
from riskrank.measures.tables import Table
from riskrank.ranking.balance import Summary, summarise
from riskrank.ranking.bands import between, equal_shares
from riskrank.ranking.groups import Groups
from riskrank.ranking.pooling import BLOCK_ROWS
from riskrank.ranking.ratios import rate, ratio
from riskrank.ranking.rows import Floats
from riskrank.ranking.sums import sum_of_products
from riskrank.scalars import whole_number

SAME_RATE = "Every row has the same observed rate, so no ranking can be better than another."
LEAST_MAX_GINI = 1e-12
"""A best possible Gini below this is rounding error."""


@dataclass(frozen=True, eq=False)
class LorenzCurve(Table):
    """Cumulative shares from (0, 0) to (1, 1), least risky first."""

    exposure_share: Floats
    actual_share: Floats


@dataclass(frozen=True, eq=False)
class OrderedLorenzCurve(Table):
    """Cumulative shares from (0, 0) to (1, 1), lowest ratio of prediction to base first."""

    premium_share: Floats
    actual_share: Floats


@dataclass(frozen=True, eq=False)
class InequalityCurve(Table):
    """Cumulative shares from (0, 0) to (1, 1), smallest value first."""

    population_share: Floats
    value_share: Floats


def lorenz_gini(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    bands: int | None = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> float:
    """1 - 2 x the area under the Lorenz curve of actual against exposure, ordered by prediction.

    Equal predictions form one straight segment. A flat model scores 0 and a backward one less. With ``bands`` the
    curve is joined only at that many equal shares of exposure. A weight multiplies a row's actual and exposure.

    >>> lorenz_gini([0, 0, 10, 30], [1, 2, 2, 3])
    0.5625
    """
    sample = checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)
    return gini_of(summary_of(sample)) if bands is None else banded_gini_of(ranking_of(sample), bands)


def max_gini(
    actual: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    event: object = None,
) -> float:
    """The Lorenz Gini of the best ranking in hindsight, which orders the rows by actual / exposure.

    >>> max_gini([0, 0, 10, 30])
    0.625
    """
    return max_gini_of(_without_predictions(actual, exposure, sample_weight, trials, event))


def normalized_gini(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> float:
    """``lorenz_gini`` over ``max_gini``. It depends on the grain of the rows, and even a true model is far below 1.

    >>> normalized_gini([0, 0, 10, 30], [1, 2, 2, 3])
    0.9
    """
    sample = checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)
    return normalized(gini_of(summary_of(sample)), max_gini_of(sample))


def ordered_gini(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    base: ArrayLike,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The Gini of actual against base premium, ordered by predicted / base (Frees, Meyers and Cummings).

    ``base`` is a rate, like ``predicted``. Above zero, the prediction finds risks that the base misprices. Ratios that
    agree to 11 digits are tied.

    >>> round(ordered_gini([60, 140, 100, 300], [70, 130, 120, 280], base=[100, 100, 200, 200]), 4)
    0.2444
    """
    return gini_of(summary_of(ordered_sample(actual, predicted, exposure, base, sample_weight)))


def inequality_gini(values: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """The economists' Gini: the mean absolute difference over twice the mean, with no small-sample correction.

    >>> inequality_gini([0, 0, 0, 100])
    0.75
    """
    return gini_of(summary_of(inequality_sample(values, sample_weight)))


def lorenz_curve(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> LorenzCurve:
    """The share of actual against the share of exposure, with one point for each distinct prediction.

    >>> lorenz_curve([0, 0, 10, 30], [1, 2, 2, 3]).actual_share.tolist()
    [0.0, 0.0, 0.25, 1.0]
    """
    sample = checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)
    return LorenzCurve(*shares_of(ranking_of(sample)))


def best_lorenz_curve(
    actual: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    event: object = None,
) -> LorenzCurve:
    """The Lorenz curve behind ``max_gini``.

    >>> best_lorenz_curve([0, 30, 0, 10]).actual_share.tolist()
    [0.0, 0.0, 0.25, 1.0]
    """
    return LorenzCurve(*shares_of(ranking_of(hindsight_sample(actual, exposure, sample_weight, trials, event))))


def ordered_lorenz_curve(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    base: ArrayLike,
    sample_weight: ArrayLike | None = None,
) -> OrderedLorenzCurve:
    """The curve behind ``ordered_gini``.

    >>> ordered_lorenz_curve([50, 150], [60, 140], base=[100, 100]).actual_share.tolist()
    [0.0, 0.25, 1.0]
    """
    return OrderedLorenzCurve(*shares_of(ranking_of(ordered_sample(actual, predicted, exposure, base, sample_weight))))


def inequality_curve(values: ArrayLike, *, sample_weight: ArrayLike | None = None) -> InequalityCurve:
    """The curve behind ``inequality_gini``.

    >>> inequality_curve([30, 10]).value_share.tolist()
    [0.0, 0.25, 1.0]
    """
    return InequalityCurve(*shares_of(ranking_of(inequality_sample(values, sample_weight))))


def gini_of(summary: Summary) -> float:
    actual, exposure, balance = summary
    require_amounts(actual, exposure)
    return balance / (actual * exposure)


def max_gini_of(sample: Sample) -> float:
    """Rows without an actual all have the rate zero, so where they are many they are summed into one first."""
    is_nil = sample.actual == 0
    if np.count_nonzero(is_nil) < max(BLOCK_ROWS, len(is_nil) / 2):
        return gini_of(summary_of(by_outcome(sample)))
    claims = by_outcome(sample.at(np.flatnonzero(~is_nil)))
    nil_exposure = sum_of_products(is_nil.view(np.uint8), sample.exposure, sample.multiplier)
    actual, exposure = claims.weighted(claims.actual), claims.weighted(claims.exposure)
    return gini_of(
        summary_of(Sample(np.append(actual, 0.0), np.append(claims.key, 0.0), np.append(exposure, nil_exposure)))
    )


def banded_gini_of(groups: Groups, bands: int) -> float:
    shares = equal_shares(whole_number(bands, "bands", 1, 1_000_000))
    require_amounts(*totals_of(groups))
    sums = between(shares, ("actual", "exposure")).on(groups)
    return gini_of(summarise(sums["actual"], sums["exposure"]))


def normalized(gini: float, best: float) -> float:
    if best < LEAST_MAX_GINI:
        raise UndefinedError(SAME_RATE)
    return gini / best


def shares_of(groups: Groups) -> tuple[Floats, Floats]:
    """The Lorenz curve's shares of exposure and of actual."""
    require_amounts(*totals_of(groups))
    exposure, actual = (np.append(0.0, groups.sums[name].cumsum()) for name in ("exposure", "actual"))
    return exposure / exposure[-1], actual / actual[-1]


def by_outcome(sample: Sample) -> Sample:
    """The sample ranked by its own observed rates."""
    key = sample.actual if sample.exposure is None else rate(sample.actual, sample.exposure)
    return sample._replace(key=key, safer=False, is_binary=False)


def hindsight_sample(
    actual: ArrayLike,
    exposure: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    event: object = None,
) -> Sample:
    return by_outcome(_without_predictions(actual, exposure, sample_weight, trials, event))


def _without_predictions(
    actual: ArrayLike,
    exposure: ArrayLike | None,
    sample_weight: ArrayLike | None,
    trials: ArrayLike | None,
    event: object,
) -> Sample:
    flat = np.zeros(len(actual) if hasattr(actual, "__len__") else 0, np.float32)
    return checked(actual, flat, exposure, sample_weight, "riskier", trials, event)


def inequality_sample(values: ArrayLike, sample_weight: ArrayLike | None = None) -> Sample:
    check_aligned({"values": values, "sample_weight": sample_weight})
    array = sizes(values, "values")
    if not len(array):
        raise InputError("values is empty. Pass at least one row.")
    weight = None if sample_weight is None else sizes(sample_weight, "sample_weight", len(array))
    return Sample(array, array, None, weight)


def against_base(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None,
    base: ArrayLike,
    sample_weight: ArrayLike | None,
    name: str,
) -> tuple[Sample, Floats, Floats]:
    """The sample ranked by predicted / base, and those two rates."""
    check_aligned({"actual": actual, "predicted": predicted, name: base, "exposure": exposure, "weight": sample_weight})
    sample = checked(actual, predicted, exposure, sample_weight)
    rates, bases = sample.floats(sample.key), sample.floats(predictions(base, name, sample))
    if bases.min() <= 0 and (unpriced := (bases <= 0) & (sample.weighted(sample.exposure) > 0)).any():
        refuse(name, bases, unpriced, "not above zero", "A ratio needs a positive rate on every row with exposure.")
    return sample._replace(key=ratio(rates, bases)), rates, bases


def ordered_sample(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None,
    base: ArrayLike,
    sample_weight: ArrayLike | None,
) -> Sample:
    sample, _, bases = against_base(actual, predicted, exposure, base, sample_weight, "base")
    return sample._replace(exposure=product(sample.exposure, bases))
