"""Lorenz curves and the Ginis that summarise them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from riskrank.errors import InputError, UndefinedError
from riskrank.inference.measure import ALL_KINDS, AMOUNTS, Call, Measure, Statistic, Take
from riskrank.inference.study import OUTCOME, Study
from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.columns import ArrayLike, check_aligned, refuse
from riskrank.inputs.arrays.sample import Direction, Sample, checked, predictions, product, sizes
from riskrank.measures.docstrings import documented
from riskrank.measures.ranked import NO_ACTUAL, Reweighted, ranking_of, require_amounts, summary_of, totals_of
from riskrank.measures.tables import Table
from riskrank.ranking.balance import EXPECTED_BALANCE, Summary, balance, balance_terms, gini_changes, summarise
from riskrank.ranking.bands import between, equal_shares
from riskrank.ranking.groups import Groups
from riskrank.ranking.levels import Level, codes_in
from riskrank.ranking.pooling import BLOCK_ROWS
from riskrank.ranking.ratios import over, rate, ratio
from riskrank.ranking.rows import Batch, Floats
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


@documented(
    NO_ACTUAL, "The concentration curve of insurance pricing. Checked against R's cplm, with tied rows added up."
)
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


@documented(NO_ACTUAL, "As for ``lorenz_gini``.")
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


@documented("There is no actual, or every row has the same observed rate.", "As for ``lorenz_gini``.")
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


@documented(NO_ACTUAL, "Frees, Meyers and Cummings. Checked against R's cplm.")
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


@documented("The values add up to zero.", "Checked against R's ineq.")
def inequality_gini(values: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """The economists' Gini: the mean absolute difference over twice the mean, with no small-sample correction.

    >>> inequality_gini([0, 0, 0, 100])
    0.75
    """
    return gini_of(summary_of(inequality_sample(values, sample_weight)))


@documented(NO_ACTUAL, "As for ``lorenz_gini``.")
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


@documented(NO_ACTUAL, "As for ``lorenz_gini``.")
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


@documented(NO_ACTUAL, "Frees, Meyers and Cummings. Checked against R's cplm.")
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


@documented("The values add up to zero.", "Checked against R's ineq.")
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


def balance_with_terms(key: str) -> Take:
    """The balance of an ordering, and each row's part in it."""
    return Take({"balance": balance()}, [balance_terms(term_column(key))])


def term_column(key: str) -> str:
    return f"term:{key}"


def gini_influence(balances: Floats, actual: Floats, exposure: Floats, term: str, axis: str = "exposure") -> Influence:
    """Leaving out a unit takes its term from the balance and its amounts from the totals."""
    value = over(balances, actual * exposure)

    def of_units(unit: Batch, level: Level) -> Floats:
        return gini_changes(unit["actual"], unit[axis], unit[term], codes_in(level), value, balances, actual, exposure)

    return Influence(value, NO_ACTUAL, ("actual", axis, term), of_units, leaves_out=True)


def _lorenz_influence(study: Study, key: str) -> Influence:
    return gini_influence(study.taken[key]["balance"], study.totals.actual, study.totals.exposure, term_column(key))


def _normalized_influence(study: Study, key: str) -> Influence:
    own, best, totals = study.taken[key]["balance"], study.taken[OUTCOME]["balance"], study.totals
    term, best_term = term_column(key), term_column(OUTCOME)
    is_defined = over(best, totals.actual * totals.exposure) >= LEAST_MAX_GINI
    value = over(own, best * is_defined)

    def of_units(unit: Batch, level: Level) -> Floats:
        change: Floats = value[level] - (own[level] - unit[term]) / (best[level] - unit[best_term])
        return change

    reason = SAME_RATE if (totals.actual > 0).all() else NO_ACTUAL
    return Influence(value, reason, (term, best_term), of_units, leaves_out=True)


def _expected_influence(study: Study, key: str) -> Influence:
    return Influence(over(study.taken[key]["expected"], study.weighted_sum(key) * study.totals.exposure), NO_ACTUAL)


def of_ranking(formula: Callable[[Groups], float]) -> Callable[[Call], Statistic]:
    """The bootstrap of a measure that needs only a compact ranking."""

    def resampled(call: Call) -> Statistic:
        ranking = Reweighted(call.sample)
        return lambda drawn: formula(ranking(drawn))

    return resampled


def summary_in(groups: Groups) -> Summary:
    return summarise(groups.sums["actual"], groups.sums["exposure"])


def _resampled_gini(call: Call) -> Statistic:
    if (bands := call.options.get("bands")) is not None:
        return of_ranking(partial(banded_gini_of, bands=bands))(call)
    return of_ranking(lambda groups: gini_of(summary_in(groups)))(call)


def _resampled_normalized(call: Call) -> Statistic:
    own, best = _resampled_gini(call), _resampled_gini(call._replace(sample=by_outcome(call.sample)))
    return lambda drawn: normalized(own(drawn), best(drawn))


def ordered_gini_against(base: str) -> Measure:
    """For a study whose key is a ratio of two rates, and whose column ``base`` is the amount of one of them."""

    def by_prediction(study: Study, key: str) -> Take:
        return Take({base: balance(base)}, [balance_terms(term_column(f"{key}:{base}"), base)])

    def influence(study: Study, key: str) -> Influence:
        term = term_column(f"{key}:{base}")
        return gini_influence(study.taken[key][base], study.totals.actual, study.sums(base)[0], term, base)

    return Measure(base, "Ordered Gini", ORDERED_GINI.formula, _SEGMENT, influence, by_prediction, bounds=(-1, 1))


_SEGMENT = "Equal predictions form one straight segment."
_gini = partial(Measure, bounds=(-1, 1), is_gini=True, resampled=_resampled_gini)

LORENZ_GINI = _gini(
    "lorenz_gini",
    "Lorenz Gini",
    "1 - 2 x area under the Lorenz curve",
    _SEGMENT,
    influence=_lorenz_influence,
    by_prediction=lambda _, key: balance_with_terms(key),
    needs_every_key=False,
    function=lorenz_gini,
    options={"bands": lambda bands: bands},
    reported=ALL_KINDS,
    by_level=ALL_KINDS,
    place=30,
)
NORMALIZED_GINI = _gini(
    "normalized_gini",
    "Normalized Gini",
    "Lorenz Gini / maximum Gini",
    _SEGMENT,
    influence=_normalized_influence,
    by_prediction=LORENZ_GINI.by_prediction,
    by_outcome=lambda *_: balance_with_terms(OUTCOME),
    function=normalized_gini,
    resampled=_resampled_normalized,
    reported=ALL_KINDS,
    by_level=AMOUNTS,
    place=40,
)
MAX_GINI = _gini(
    "max_gini",
    "Maximum Gini",
    "Lorenz Gini of rows ordered by observed rate",
    "Equal rates form one straight segment.",
    influence=lambda study, _: _lorenz_influence(study, OUTCOME),
    by_outcome=NORMALIZED_GINI.by_outcome,
    needs_prediction=False,
    function=max_gini,
    sample=hindsight_sample,
    on_own_sample=LORENZ_GINI,
    better=None,
    reported=ALL_KINDS,
    place=50,
)
EXPECTED_GINI = _gini(
    "expected_gini",
    "Expected Gini",
    "Lorenz Gini if the predictions were right",
    _SEGMENT,
    influence=_expected_influence,
    by_prediction=lambda *_: Take({"expected": EXPECTED_BALANCE}),
    needs_rates=True,
    interval=None,
    better=None,
    reported=ALL_KINDS,
    by_level=ALL_KINDS,
    place=60,
)
ORDERED_GINI = _gini(
    "ordered_gini",
    "Ordered Gini",
    "1 - 2 x area under the curve of actual against base premium, in order of rival / base",
    _SEGMENT,
    function=ordered_gini,
    sample=ordered_sample,
    on_own_sample=LORENZ_GINI,
)
INEQUALITY_GINI = _gini(
    "inequality_gini",
    "Inequality Gini",
    "mean absolute difference / (2 x mean)",
    _SEGMENT,
    function=inequality_gini,
    sample=inequality_sample,
    on_own_sample=LORENZ_GINI,
)
