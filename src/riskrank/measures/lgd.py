"""The tests of a realised share, such as loss given default or a conversion factor."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from riskrank.errors import InputError, UndefinedError
from riskrank.inference.measure import Measure, Statistic
from riskrank.inference.study import Study
from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.columns import ArrayLike, check_aligned
from riskrank.inputs.arrays.sample import Sample, checked, sizes
from riskrank.measures.credit import Backtest, studentised_mean
from riskrank.measures.lorenz import normalized_gini
from riskrank.ranking.levels import Level, unique
from riskrank.ranking.rows import Batch, Floats, Integers, Numbers, Rows

SEGMENT_EDGES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0])
MOST_POOLS = 20
_ROUNDING = 1e-12
_LOWEST_IN_SEGMENT = np.minimum(SEGMENT_EDGES, SEGMENT_EDGES.astype(np.float32)) - _ROUNDING
"""A value on an edge stays there, though 0.7 in single precision, or 1 - 0.9, is a little less than it should be."""
ONE_CLASS = "Every estimate is in the same segment or pool, so no pair of facilities can be compared."
NO_T = "The t-test needs two facilities whose realised values are at different distances from their estimates."


class Agreement(NamedTuple):
    """The generalised AUC of each table of facilities, by class of estimate (rows) and of outcome (columns)."""

    value: Floats
    """NaN if one row holds every facility."""
    influence: Floats
    """That of one facility in each cell. The variance is the sum of its squares over the facilities."""


class Classes(NamedTuple):
    """How estimates and outcomes are classed: by the lowest value of each class after the first."""

    edges: Floats

    @classmethod
    def cut_at(cls, pool_estimates: Floats) -> "Classes":
        return cls(pool_estimates + _ROUNDING)

    @property
    def size(self) -> int:
        return len(self.edges) + 1

    def of(self, values: Numbers) -> Integers:
        return np.searchsorted(self.edges, values, "right")

    def cells(self, realised: Numbers, estimated: Numbers) -> Integers:
        """Each facility's place in the table of estimate by outcome, read row by row."""
        return self.of(estimated) * self.size + self.of(realised)

    def tables(self, cells: Integers, weights: Floats, count: int = 1) -> Floats:
        return np.bincount(cells, weights, count * self.size**2).reshape(count, self.size, self.size).astype(np.float64)


SEGMENTS = Classes(_LOWEST_IN_SEGMENT)


def lgd_t_test(actual: ArrayLike, predicted: ArrayLike) -> Backtest:
    """Whether realised values are above their estimates on average.

    The paired t of ``actual`` less ``predicted``, one row for each facility, with p its upper tail on N - 1 degrees of
    freedom. Values outside 0 to 1 are kept. Raises ``InputError`` for a missing value, and ``UndefinedError`` if the
    differences do not vary.

    Source: ECB, Instructions for reporting the validation results of internal models (2019).

    >>> found = lgd_t_test([0.5, 0.6, 0.7], [0.4, 0.4, 0.4])
    >>> round(found.statistic, 4), round(found.p, 4)
    (3.4641, 0.0371)
    """
    sample = checked(actual, predicted)
    excess = sample.floats(sample.actual) - sample.key
    t, p = paired_t(np.array(len(excess), np.float64), excess.sum(), np.square(excess).sum())
    if np.isnan(t):
        raise UndefinedError(NO_T)
    return Backtest(float(t), float(p))


def generalised_auc(actual: ArrayLike, predicted: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """How often two facilities with different estimates have their realised values in the same order.

    Estimates and outcomes are put in 12 segments, closed on the left at 0.05, 0.1, 0.2 ... 1. Pairs tied on the
    estimate are dropped and those tied on the outcome count half, the reverse of ``concordance``. A pair weighs the
    product of its weights. Raises ``UndefinedError`` if all estimates are in one segment.

    Source: ECB, Instructions for reporting the validation results of internal models (2019).

    >>> round(generalised_auc([0.1, 0.1, 0.2, 0.2, 0.3, 0.3], [0.1, 0.1, 0.1, 0.3, 0.3, 0.3]) * 18, 9)
    17.0
    """
    return _statistic(checked(actual, predicted, sample_weight=sample_weight), SEGMENTS)(np.ones(1))


def generalised_auc_on_pools(
    actual: ArrayLike, predicted: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """``generalised_auc`` for a model with 20 distinct estimates or fewer, and an ``InputError`` for any other.

    Each estimate is its own class, and the outcomes are cut at the estimates, closed on the right.

    >>> generalised_auc_on_pools([0.41, 0.42, 0.42, 0.9], [0.41, 0.41, 0.45, 0.45])
    0.875
    """
    sample = checked(actual, predicted, sample_weight=sample_weight)
    return _statistic(sample, _pools_of(sample))(np.ones(1))


def loss_capture(actual: ArrayLike, predicted: ArrayLike, *, balance: ArrayLike | None = None) -> float:
    """How much of the realised loss the highest estimates catch, as a share of what the best ranking would.

    The loss is ``actual`` times ``balance``, and its curve is drawn against the share of balance, with equal estimates
    pooled. The ratio is the area between that curve and the diagonal, over the same area when ranked by ``actual``.
    So it is ``normalized_gini`` weighted by balance. Raises ``UndefinedError`` if every realised value is the same.

    Source: Li, Bhariok, Keenan and Santilli, Journal of Risk Model Validation 3 (2009).

    >>> round(loss_capture([0.0, 0.5, 1.0], [0.2, 0.6, 0.4], balance=[200, 100, 100]), 4)
    0.7143
    """
    check_aligned({"actual": actual, "predicted": predicted, "balance": balance})
    weight = None if balance is None else sizes(balance, "balance", len(checked(actual, predicted).actual))
    return normalized_gini(actual, predicted, sample_weight=weight)


def paired_t(facilities: Floats, excess: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """t and its upper tail, from the sums of realised less estimated and of its square."""
    t = studentised_mean(facilities, excess, squares)
    return t, stdtr(facilities - 1, -t)


def realised_in(batch: Batch) -> Floats:
    """Each row's share, without its weight."""
    return np.divide(batch["actual"], batch["exposure"], np.zeros_like(batch["actual"]), where=batch["exposure"] > 0)


def first_estimates(rows: Rows, key: str) -> Floats:
    """A model's distinct estimates in order, up to one more than it can have as pools."""
    parts = rows.scan(lambda batch: np.unique(batch[key][batch["exposure"] > 0])[: MOST_POOLS + 1], ["exposure", key])
    return np.unique(np.concatenate(parts))[: MOST_POOLS + 1]


def agreement(table: Floats) -> Agreement:
    """With d a facility's concordant less discordant partners, and o those in other rows: (sum d / sum o + 1) / 2."""
    rows, columns = (np.sign(np.arange(size)[:, None] - np.arange(size)) for size in table.shape[-2:])
    net = rows @ table @ columns.T
    others = np.abs(rows) @ table.sum(axis=-1, keepdims=True)
    pairs = (table * others).sum(axis=(-2, -1), keepdims=True)
    with np.errstate(all="ignore"):
        somers_d = (table * net).sum(axis=(-2, -1), keepdims=True) / pairs
        return Agreement((somers_d[..., 0, 0] + 1) / 2, (net - somers_d * others) / pairs)


def _pools_of(sample: Sample) -> Classes:
    return _pools(np.unique(sample.floats(sample.key)[sample.weighted(None) > 0]))


def _pools(estimates: Floats) -> Classes:
    if len(estimates) > MOST_POOLS:
        raise InputError(
            f"predicted has more than {MOST_POOLS} distinct values. Pass each facility its pool's estimate, or use "
            "generalised_auc."
        )
    return Classes.cut_at(estimates)


def _statistic(sample: Sample, classes: Classes) -> Statistic:
    cells, weights = classes.cells(sample.actual, sample.key), sample.weighted(None)

    def statistic(drawn: Numbers) -> float:
        value = float(agreement(classes.tables(cells, weights * drawn)).value[0])
        if np.isnan(value):
            raise UndefinedError(ONE_CLASS)
        return value

    return statistic


def _influence(study: Study, key: str, classes: Classes) -> Influence:
    levels, reads = study.levels, ("actual", "exposure", key)

    def cells(batch: Batch, level: Level) -> Integers:
        return level * classes.size**2 + classes.cells(realised_in(batch), batch[key])

    def tables(batch: Batch) -> Floats:
        return classes.tables(cells(batch, levels.of(batch)), batch["exposure"], levels.count)

    found = agreement(study.rows.total(tables, unique(reads, levels.reads)))

    def of_units(batch: Batch, level: Level) -> Floats:
        change: Floats = batch["exposure"] * found.influence.ravel()[cells(batch, level)]
        return change

    return Influence(found.value, ONE_CLASS, reads, of_units, tails="influence")


GENERALISED_AUC = Measure(
    "generalised_auc",
    "Generalised AUC",
    "share of pairs with estimates in different segments, of 12, whose outcomes are in the same order",
    "A pair tied on the estimate is dropped, and one tied on the outcome counts half.",
    influence=partial(_influence, classes=SEGMENTS),
    function=generalised_auc,
    resampled=lambda call: _statistic(call.sample, SEGMENTS),
    needs_rates=True,
    bounds=(0, 1),
    reported=("shares",),
    by_level=("shares",),
    is_slow_by_level=True,
)
GENERALISED_AUC_ON_POOLS = Measure(
    "generalised_auc_on_pools",
    "Generalised AUC on the pools",
    "share of pairs in different pools whose outcomes, cut at the pools' estimates, are in the same order",
    GENERALISED_AUC.ties,
    influence=lambda study, key: _influence(study, key, _pools(first_estimates(study.rows, key))),
    function=generalised_auc_on_pools,
    resampled=lambda call: _statistic(call.sample, _pools_of(call.sample)),
    needs_rates=True,
    bounds=(0, 1),
)
