"""Lift tables and cumulative lift."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from riskrank.engines.memory import MemoryRows
from riskrank.inference.arrays import claims_of, residuals_of
from riskrank.inference.claims import Claims
from riskrank.inference.measure import ALL_KINDS, Measure, Take
from riskrank.inference.study import Study, study_columns
from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import Direction, Sample, checked, product
from riskrank.measures.docstrings import documented
from riskrank.measures.lorenz import against_base, of_ranking
from riskrank.measures.ranked import NO_ACTUAL, ranking_near, require_amounts, totals_of
from riskrank.measures.tables import Table
from riskrank.ranking.bands import between, edge_of, equal_shares, own_bands
from riskrank.ranking.groups import Groups, Job
from riskrank.ranking.levels import Level
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Derived, Floats, Numbers
from riskrank.scalars import MOST_BANDS, fraction, whole_number

DEFAULT_BANDS = 10


@dataclass(frozen=True, eq=False)
class Lift(Table):
    """Bands of equal exposure, least risky first. Limits are 95%."""

    exposure: Floats
    actual: Floats
    expected: Floats
    observed_rate: Floats
    observed_rate_low: Floats
    observed_rate_high: Floats
    predicted_rate: Floats
    lift: Floats
    cumulative_lift: Floats
    """Of this band and all riskier ones together."""
    actual_to_expected: Floats
    actual_to_expected_low: Floats
    actual_to_expected_high: Floats


@dataclass(frozen=True, eq=False)
class DoubleLift(Table):
    """Bands of equal exposure, lowest ratio of model to the other first. Each index is a rate over its own mean.

    Limits are 95%.
    """

    exposure: Floats
    ratio: Floats
    actual_index: Floats
    actual_index_low: Floats
    actual_index_high: Floats
    model_index: Floats
    against_index: Floats


@dataclass(frozen=True, eq=False)
class LossRatioLift(Table):
    """Bands of equal exposure, lowest predicted loss ratio first. Limits are 95%."""

    exposure: Floats
    premium: Floats
    actual: Floats
    loss_ratio: Floats
    loss_ratio_low: Floats
    loss_ratio_high: Floats
    predicted_loss_ratio: Floats


@documented(NO_ACTUAL, "The quantile plot of CAS Monograph 5, chapter 7.")
def lift(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    bands: int | None = None,
    counts: bool | None = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> Lift:
    """Totals, rates and lift in ``bands`` (10) of equal exposure. A tie that straddles an edge is shared pro rata.

    With no more distinct predictions than bands, each is its own band; so is each grade of a table of ``trials``,
    unless ``bands`` is given. ``counts`` says whether actual is a count of claims or money, which decides the limits.
    By default whole numbers are counts, unless they vary over four times as much as Poisson counts do.
    A score where higher is safer has no expected columns.

    >>> lift([2, 4, 6, 8], [1, 2, 3, 4], exposure=[100, 100, 100, 100]).lift.round(9).tolist()
    [0.4, 0.8, 1.2, 1.6]
    """
    sample = checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)
    expected = _expected(sample, sample.key)
    if counts is None and sample.is_events and sample.multiplier is None and sample.exposure is None:
        # Unweighted events are binomial, so their limits need no residuals.
        sums, rows = _banded(sample, bands, expected=expected), float(len(sample.actual))
        sums["spread"] = np.zeros_like(sums["actual"])
        claims = Claims("events", float(sums["actual"].sum()), rows, rows, spread=0.0, least_size=1.0)
    else:
        claims, spread = _claims_and_spread(sample, counts)
        sums = _banded(sample, bands, expected=expected, spread=spread)
    if sample.safer:
        sums["expected"] = np.full_like(sums["actual"], np.nan)
    return lift_table(sums, claims)


@documented(NO_ACTUAL, "The Lorenz curve, read from its riskiest end.")
def cumulative_lift(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    top: float = 0.5,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> float:
    """The rate of the riskiest ``top`` share of exposure over the portfolio's. A tie at the edge is shared pro rata.

    >>> cumulative_lift([2, 4, 6, 8], [1, 2, 3, 4], top=0.5)
    1.4
    """
    sample = checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)
    return cumulative_lift_of(ranking_near(sample, np.array([1 - top_share(top)])), top)


@documented(NO_ACTUAL, "CAS Monograph 5, chapter 7.")
def double_lift(
    actual: ArrayLike,
    predicted_a: ArrayLike,
    predicted_b: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    bands: int = DEFAULT_BANDS,
    sample_weight: ArrayLike | None = None,
) -> DoubleLift:
    """Band by a / b, to see which model the actual follows where they disagree most (CAS Monograph 5, chapter 7).

    ``model_index`` is a's and ``against_index`` is b's.

    >>> double_lift([1, 3], [1, 3], [2, 2]).model_index.tolist()
    [0.5, 1.5]
    """
    return double_lift_table(
        *_banded_by_ratio(actual, predicted_a, exposure, predicted_b, sample_weight, bands, "predicted_b")
    )


@documented(NO_ACTUAL, "The loss ratio chart of CAS Monograph 5, chapter 7.")
def loss_ratio_lift(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    premium: ArrayLike,
    bands: int = DEFAULT_BANDS,
    sample_weight: ArrayLike | None = None,
) -> LossRatioLift:
    """Band by predicted / premium and show actual over premium. ``premium`` is a rate, like ``predicted``.

    >>> loss_ratio_lift([50, 180], [60, 170], premium=[100, 200]).loss_ratio.tolist()
    [0.5, 0.9]
    """
    return loss_ratio_table(*_banded_by_ratio(actual, predicted, exposure, premium, sample_weight, bands, "premium"))


def top_share(top: object) -> float:
    return fraction(top, "top", whole_allowed=True)


def cumulative_lift_of(groups: Groups, top: float) -> float:
    require_amounts(*totals_of(groups))
    rest, riskiest = between([1 - top], ("actual",)).on(groups)["actual"]
    return float(riskiest / (rest + riskiest) / top)


def banding(names: tuple[str, ...], bands: int | None, is_table: bool) -> Job[Batch]:
    """The sums in the bands of a lift table. A table of groups keeps its own bands unless a number is asked for."""
    count = DEFAULT_BANDS if bands is None else bands
    own, equal = (
        own_bands(MOST_BANDS if is_table and bands is None else count, names),
        between(equal_shares(count), names),
    )

    def merge(parts: list[tuple[Batch | None, Floats]]) -> Batch:
        return own.merge([part[0] for part in parts]) or equal.merge([part[1] for part in parts])

    return Job(names, lambda groups: (own.visit(groups), equal.visit(groups)), merge)


def lift_table(sums: Batch, claims: Claims) -> Lift:
    actual, exposure, expected = sums["actual"], sums["exposure"], sums["expected"]
    low, high = claims.limits(actual, sums["spread"], exposure)
    mean_rate = actual.sum() / exposure.sum()
    riskier_actual, riskier_exposure = actual[::-1].cumsum()[::-1], exposure[::-1].cumsum()[::-1]
    return Lift(
        exposure=exposure,
        actual=actual,
        expected=expected,
        observed_rate=over(actual, exposure),
        observed_rate_low=over(low, exposure),
        observed_rate_high=over(high, exposure),
        predicted_rate=over(expected, exposure),
        lift=over(actual, exposure * mean_rate),
        cumulative_lift=over(riskier_actual, riskier_exposure * mean_rate),
        actual_to_expected=over(actual, expected),
        actual_to_expected_low=over(low, expected),
        actual_to_expected_high=over(high, expected),
    )


def double_lift_table(sums: Batch, claims: Claims) -> DoubleLift:
    exposure = sums["exposure"]

    def index(amounts: Floats, name: str) -> Floats:
        return over(amounts * exposure.sum(), exposure * sums[name].sum())

    actuals = sums["actual"], *claims.limits(sums["actual"], sums["spread"], exposure)
    value, low, high = (index(amounts, "actual") for amounts in actuals)
    model, against = (index(sums[name], name) for name in ("model", "base"))
    return DoubleLift(exposure, over(sums["model"], sums["base"]), value, low, high, model, against)


def loss_ratio_table(sums: Batch, claims: Claims) -> LossRatioLift:
    actual, premium = sums["actual"], sums["base"]
    amounts = actual, *claims.limits(actual, sums["spread"], sums["exposure"]), sums["model"]
    return LossRatioLift(sums["exposure"], premium, actual, *(over(each, premium) for each in amounts))


def _claims_and_spread(sample: Sample, counts: bool | None = None) -> tuple[Claims, Floats]:
    """Each row's spread is before the sample's multiplier, as the columns that are banded must be."""
    rows, residuals = (
        MemoryRows(study_columns(sample) | {"key": sample.floats(sample.key)}),
        residuals_of(sample, "key"),
    )
    spread = rows.extend(lambda batch: {"spread": residuals.spread(batch)}, residuals.reads, ["spread"]).data["spread"]
    if sample.multiplier is not None:
        spread = np.nan_to_num(over(spread, sample.floats(sample.multiplier)))
    return claims_of(sample, rows, residuals, counts), spread


def _expected(sample: Sample, rates: Numbers) -> Numbers:
    return rates if sample.exposure is None else sample.floats(product(rates, sample.exposure))


def _banded(sample: Sample, bands: int | None, **columns: Numbers) -> Batch:
    count = DEFAULT_BANDS if bands is None else whole_number(bands, "bands", 1, MOST_BANDS)
    groups = ranking_near(sample, equal_shares(count), **columns)
    require_amounts(*totals_of(groups))
    return banding(tuple(groups.sums), bands, sample.copies is not None).on(groups)


def _banded_by_ratio(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None,
    base: ArrayLike,
    weight: ArrayLike | None,
    bands: int,
    name: str,
) -> tuple[Batch, Claims]:
    sample, rates, bases = against_base(actual, predicted, exposure, base, weight, name)
    claims, spread = _claims_and_spread(sample._replace(key=rates))
    return _banded(sample, bands, model=_expected(sample, rates), base=_expected(sample, bases), spread=spread), claims


def _around_the_cut(study: Study, key: str) -> Take:
    """The four bands that the cut and a window around it make."""
    top = study.conventions.top
    window = min(0.05, top / 2, (1 - top) / 2)
    return Take(
        {"window": between(1 - top + np.array([-window, 0, window]), ("actual", "exposure")), "edge": edge_of(top)}
    )


def _influence(study: Study, key: str) -> Influence:
    """Leaving out a unit also moves the cut, which brings in or drops exposure at the rate found in the window."""
    top, bands, (edge, share_of_edge) = study.conventions.top, study.taken[key]["window"], study.taken[key]["edge"]
    actual, riskiest = bands["actual"].sum(keepdims=True), bands["actual"][2:].sum(keepdims=True)
    value, window, part = over(riskiest / top, actual), bands["exposure"][1:3].sum(), f"top:{key}"
    marginal_rate = bands["actual"][1:3].sum() / window if window > 0 else 0.0

    def contribution(row: Batch) -> Floats:
        within = (row[key] > edge) + (row[key] == edge) * share_of_edge
        own: Floats = row["actual"] * within - marginal_rate * row["exposure"] * (within - top)
        return own

    def of_units(unit: Batch, _: Level) -> Floats:
        change: Floats = value - (riskiest - unit[part]) / ((actual - unit["actual"]) * top)
        return change

    derived = {part: Derived(("actual", "exposure", key), contribution)}
    reads = ("actual", part)
    return Influence(value, NO_ACTUAL, reads, of_units, leaves_out=True, limits="share", whole=1 / top, derived=derived)


CUMULATIVE_LIFT = Measure(
    "cumulative_lift",
    "Lift, riskier half",
    "rate of the riskier half / overall rate",
    "A tie across the middle is shared pro rata.",
    influence=_influence,
    by_prediction=_around_the_cut,
    function=cumulative_lift,
    options={"top": top_share},
    resampled=lambda call: of_ranking(partial(cumulative_lift_of, top=call.options["top"]))(call),
    scale="ratio",
    reported=ALL_KINDS,
    place=90,
)
