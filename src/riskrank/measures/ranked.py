"""The ranking of a checked sample, in as much detail as a measure needs."""

from collections.abc import Iterable, Sequence

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inputs.arrays.sample import Sample, product
from riskrank.ranking.balance import Summary, merge, summarise
from riskrank.ranking.bands import without_empty
from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import rough_grid
from riskrank.ranking.groups import Groups
from riskrank.ranking.pivots import rows_in, slot_keys
from riskrank.ranking.pooling import BLOCK_ROWS, grid_for, pool, pool_block, slots_and_sums, slots_in
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.ranking.shortcuts import Reduce, Result, as_sorted, summarise_sorted
from riskrank.scalars import MOST_BANDS
from riskrank.threads import in_parallel

NO_ACTUAL = "The total actual is not above zero, so there is nothing to rank."
NO_EXPOSURE = "The total exposure is zero, so there is no rate."
ONE_CLASS = "The outcome has only one class, so no event can be compared with a non-event."
NO_RATES = "The prediction is a score where higher is safer, so it states no rate."
_PROBES = 2048
_NEAR = 1e-9


def summary_of(sample: Sample) -> Summary:
    actual, key, exposure, weights = sample.actual, sample.key, sample.exposure, sample.multiplier
    if len(key) <= BLOCK_ROWS:
        return summarise(*pool_block(key, actual, exposure, weights))
    if key is actual and exposure is None and weights is None:  # Tied rows are then alike, and need no pooling.
        return summarise(np.sort(key).astype(np.float64, copy=False), np.ones(len(key)))
    if order := as_sorted(key, 4 * BLOCK_ROWS):
        return merge(summarise_sorted(order, key, actual, exposure, weights))
    return merge(_compact(sample, lambda _, sums: summarise(*sums)))


def compact_sums_of(sample: Sample) -> Sequence[Sequence[Floats]]:
    """The actual and exposure of the groups of a compact ranking, slice by slice."""
    if len(sample.key) <= BLOCK_ROWS:
        return [pool_block(sample.key, sample.actual, sample.exposure, sample.multiplier)]
    return _compact(sample, lambda _, sums: sums)


def compact_ranking_of(sample: Sample, **columns: Numbers) -> Groups:
    """A ranking in which a run of groups without an actual may be one group, with no true key. Some are empty."""
    return Groups.whole(*_joined(_compact(sample, _as_list, *columns.values()), columns))


def _compact(sample: Sample, reduce: Reduce[Result], *more: Numbers) -> list[Result]:
    columns = sample.actual, sample.exposure, *more
    return pool(sample.key, columns, sample.multiplier, reduce, compact=True, binary=sample.is_binary)


def ranking_of(sample: Sample, **columns: Numbers) -> Groups:
    """One group for each distinct prediction, with the sums of actual, exposure and any further columns."""
    summed = sample.actual, sample.exposure, *columns.values()
    return without_empty(*_joined(pool(sample.key, summed, sample.multiplier, _as_list, compact=False), columns))


def ranking_near(sample: Sample, shares: Floats, **columns: Numbers) -> Groups:
    """A ranking that is exact around these shares of exposure, which is all that bands need, and pooled between."""
    if len(sample.key) <= 8 * _PROBES:
        return ranking_of(sample, **columns)
    grid, summed = rough_grid(sample.key, _PROBES), (sample.actual, sample.exposure, *columns.values())
    slots, sums = slots_and_sums(grid, sample.key, summed, sample.multiplier)
    exposure, through = sums[1], sums[1].cumsum()
    edges, margin = shares * through[-1], _NEAR * through[-1]
    at_edge = edges.searchsorted(through + margin) > edges.searchsorted(through - exposure - margin)
    # Few distinct predictions are a band each, so then all of them must be told apart.
    opened = at_edge | (np.count_nonzero(exposure) <= MOST_BANDS)
    opened[1::2], opened[-1] = False, True  # A pivot is one group already. The last slot holds infinite keys.
    rows = rows_in(slots, opened)
    sums[:, opened] = 0.0
    parts = [[slot_keys(grid), *sums]]
    if len(rows):
        exact = ranking_of(sample.at(rows), **{name: column[rows] for name, column in columns.items()})
        parts.append([exact.key, *exact.sums.values()])
    key, joined = _joined(parts, columns)
    order = key.argsort(kind="stable")
    return without_empty(key[order], {name: column[order] for name, column in joined.items()})


class Reweighted:
    """Rows placed once in a compact ranking, which can then be pooled under any further weights."""

    def __init__(self, sample: Sample) -> None:
        self.slots, self.count = slots_in(grid_for(sample.key, sample.actual), sample.key)
        self.exposure = product(sample.exposure, sample.multiplier)
        self.claims = np.flatnonzero(sample.actual).astype(np.uint32)
        self.claim_slots, self.actual = self.slots[self.claims], sample.weighted(sample.actual)[self.claims]
        self.key = np.arange(float(self.count))

    def __call__(self, weights: Numbers) -> Groups:
        claims = self.claims, self.claim_slots, self.actual
        actual, exposure = _pooled_again(self.slots, self.exposure, *claims, weights, self.count)
        return Groups.whole(self.key, {"actual": actual, "exposure": exposure})


@kernel
def _pooled_again(
    slots: Integers,
    exposure: Numbers | None,
    claims: Integers,
    claim_slots: Integers,
    actual: Floats,
    weights: Numbers,
    count: int,
) -> tuple[Floats, Floats]:
    """In one call, since threads that make many short ones queue for the interpreter."""
    actuals, exposures = np.zeros(count), np.zeros(count)
    for at in range(len(claims)):
        actuals[claim_slots[at]] += actual[at] * weights[claims[at]]
    for row in range(len(slots)):
        exposures[slots[row]] += weights[row] if exposure is None else exposure[row] * np.float64(weights[row])
    return actuals, exposures


def _as_list(key: Floats, sums: Sequence[Floats]) -> list[Floats]:
    return [key, *sums]


def _joined(parts: list[list[Floats]], more: Iterable[str]) -> tuple[Floats, dict[str, Floats]]:
    key, *sums = parts[0] if len(parts) == 1 else in_parallel(np.concatenate, zip(*parts, strict=True))
    return key, dict(zip(("actual", "exposure", *more), sums, strict=True))


def require_amounts(actual: float, exposure: float) -> None:
    if not exposure > 0:
        raise UndefinedError(NO_EXPOSURE)
    if not actual * exposure > 0:
        raise UndefinedError(NO_ACTUAL)


def require_both_classes(events: float, cases: float) -> None:
    if not events * (cases - events) > 0:
        raise UndefinedError(ONE_CLASS)


def totals_of(groups: Groups) -> tuple[float, float]:
    """Total actual and exposure."""
    return float(groups.sums["actual"].sum()), float(groups.sums["exposure"].sum())
