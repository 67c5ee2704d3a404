"""The tests of a realised share, such as loss given default or a conversion factor."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from riskrank.errors import InputError, UndefinedError
from riskrank.inputs.arrays.columns import ArrayLike, check_aligned
from riskrank.inputs.arrays.sample import Sample, checked, sizes
from riskrank.measures.credit import Backtest, studentised_mean
from riskrank.measures.lorenz import normalized_gini
from riskrank.ranking.rows import Floats, Integers, Numbers

SEGMENT_EDGES = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0])
SEGMENTS = len(SEGMENT_EDGES) + 1
_LOWEST_IN_SEGMENT = np.minimum(SEGMENT_EDGES, SEGMENT_EDGES.astype(np.float32))
"""In single precision, 0.7 and 0.9 are a little less than themselves."""
MOST_POOLS = 20
ONE_SEGMENT = "Every estimate is in the same segment, so no pair of facilities can be compared."
NO_T = "The t-test needs two facilities whose realised values are at different distances from their estimates."


class Agreement(NamedTuple):
    """The generalised AUC of each table of facilities, by class of estimate (rows) and of outcome (columns)."""

    value: Floats
    """NaN if one row holds every facility."""
    influence: Floats
    """That of one facility in each cell. The variance is the sum of its squares over the facilities."""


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


def generalised_auc(
    actual: ArrayLike, predicted: ArrayLike, *, pools: bool = False, sample_weight: ArrayLike | None = None
) -> float:
    """How often two facilities with different estimates have their realised values in the same order.

    Estimates and outcomes are put in 12 segments, closed on the left at 0.05, 0.1, 0.2 ... 1. With ``pools``, for a
    model with at most 20 distinct estimates, each is its own class, and outcomes are cut at them, closed on the right.
    Pairs tied on the estimate are dropped and those tied on the outcome count half, the reverse of ``concordance``.
    A pair weighs the product of its weights. Raises ``UndefinedError`` if all estimates are in one class.

    Source: ECB, Instructions for reporting the validation results of internal models (2019).

    >>> round(generalised_auc([0.1, 0.1, 0.2, 0.2, 0.3, 0.3], [0.1, 0.1, 0.1, 0.3, 0.3, 0.3]) * 18, 9)
    17.0
    """
    sample = checked(actual, predicted, sample_weight=sample_weight)
    estimates = _pools_of(sample) if pools else None
    cells = segment_cells(sample.actual, sample.key) if estimates is None else _pool_cells(sample, estimates)
    classes = SEGMENTS if estimates is None else len(estimates) + 1
    value = agreement(np.bincount(cells, sample.weighted(None), classes**2).reshape(classes, classes)).value
    if np.isnan(value):
        raise UndefinedError(ONE_SEGMENT)
    return float(value)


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


def segment_of(values: Numbers) -> Integers:
    return np.searchsorted(_LOWEST_IN_SEGMENT, values, "right")


def segment_cells(realised: Numbers, estimated: Numbers) -> Integers:
    """Each facility's place in the table of segments, read row by row."""
    return segment_of(estimated) * SEGMENTS + segment_of(realised)


def pool_class_of(realised: Numbers, estimates: Numbers) -> Integers:
    """The first of the pools' ascending estimates that each realised value does not exceed."""
    return np.searchsorted(estimates, realised, "left")


def agreement(table: Floats) -> Agreement:
    """With d a facility's concordant less discordant partners, and o those in other rows: (sum d / sum o + 1) / 2."""
    rows, columns = (np.sign(np.arange(size)[:, None] - np.arange(size)) for size in table.shape[-2:])
    net = rows @ table @ columns.T
    others = np.abs(rows) @ table.sum(axis=-1, keepdims=True)
    pairs = (table * others).sum(axis=(-2, -1), keepdims=True)
    with np.errstate(all="ignore"):
        somers_d = (table * net).sum(axis=(-2, -1), keepdims=True) / pairs
        return Agreement((somers_d[..., 0, 0] + 1) / 2, (net - somers_d * others) / pairs)


def _pools_of(sample: Sample) -> Numbers:
    estimates = np.unique(sample.key[sample.weighted(None) > 0])
    if len(estimates) > MOST_POOLS:
        raise InputError(
            f"predicted has {len(estimates):,} distinct values, and pools=True is for {MOST_POOLS} or fewer. "
            "Pass each facility its pool's estimate, or leave pools out."
        )
    return estimates


def _pool_cells(sample: Sample, estimates: Numbers) -> Integers:
    return pool_class_of(sample.key, estimates) * (len(estimates) + 1) + pool_class_of(sample.actual, estimates)
