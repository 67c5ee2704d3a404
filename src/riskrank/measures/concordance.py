"""How often two rows with different outcomes are put in the right order."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.measure import ALL_KINDS, AMOUNTS, Call, Measure, Statistic, Take
from riskrank.inference.study import Study
from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import Direction, Sample, checked
from riskrank.measures.docstrings import documented
from riskrank.measures.lorenz import by_outcome
from riskrank.measures.roc import HALF_A_PAIR
from riskrank.ranking.compiling import kernel
from riskrank.ranking.cutting import Cutting
from riskrank.ranking.levels import Level
from riskrank.ranking.ordering import dense_ranks, order_by, reordered
from riskrank.ranking.pairs import across_cells, comparable, sweep, within_cells
from riskrank.ranking.pivots import tally
from riskrank.ranking.pooling import grid_for, slots_in
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats, Integers, Numbers
from riskrank.ranking.sums import sum_of_products
from riskrank.ranking.walk import find_ties
from riskrank.threads import in_parallel

_CELL_ROWS = 15_000
SAME_OUTCOME = "Every row with exposure has the same outcome, so no pair can be compared."


@dataclass(frozen=True)
class PairCounts:
    """All pairs of distinct rows, each counted once with the product of the rows' weights."""

    concordant: float
    discordant: float
    tied_prediction: float
    """Tied on the prediction alone."""
    tied_actual: float
    """Tied on the outcome alone."""
    tied_both: float

    @property
    def somers_d(self) -> float:
        unequal = self.concordant + self.discordant + self.tied_prediction
        if unequal == 0:
            raise UndefinedError(SAME_OUTCOME)
        return (self.concordant - self.discordant) / unequal

    @property
    def concordance(self) -> float:
        return (1 + self.somers_d) / 2


@documented(SAME_OUTCOME, "Checked against R's survival.")
def concordance(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> float:
    """The share of pairs with different outcomes that the prediction orders rightly. A tied prediction counts half.

    With exposure the outcome is actual / exposure and a pair weighs the product of its exposures, so a row without
    exposure is left out. On a 0/1 outcome this is the AUC.

    >>> concordance([0, 1, 2, 2], [0.1, 0.4, 0.4, 0.8])
    0.9
    """
    return _pooled_counts(checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)).concordance


@documented(SAME_OUTCOME, "Checked against R's survival.")
def somers_d(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> float:
    """2 x ``concordance`` - 1.

    >>> somers_d([0, 1, 2, 2], [0.1, 0.4, 0.4, 0.8])
    0.8
    """
    return _pooled_counts(checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)).somers_d


@documented(None, "Checked against R's survival.")
def pair_counts(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> PairCounts:
    """The five kinds of pair behind ``concordance``. A row forms no pair with itself, whatever its weight.

    >>> pair_counts([0, 1, 2, 2], [0.1, 0.4, 0.4, 0.8])
    PairCounts(concordant=4.0, discordant=0.0, tied_prediction=1.0, tied_actual=1.0, tied_both=0.0)
    """
    sample = checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)
    weights = sample.weighted(sample.exposure)
    with_itself = np.square(weights) if sample.copies is None else np.square(weights) / np.maximum(sample.copies, 1)
    return Pairing(sample.key, by_outcome(sample).key).counts(weights, float(with_itself.sum()))


class _Cell(NamedTuple):
    """Rows in the order of their outcomes, with the ranks of their predictions."""

    rows: slice
    ties: Integers
    ranks: Integers
    rank_count: int


class Pairing:
    """Rows ordered once by outcome and ranked once by prediction, whose pairs can be counted under any weights.

    Many rows are cut into cells of prediction that fit the cache. Across cells, the cell stands in for the rank.
    """

    def __init__(self, key: Numbers, outcome: Numbers) -> None:
        self._order = order_by(outcome)
        key, outcome = reordered(key, self._order), reordered(outcome, self._order)
        self._ties = find_ties(outcome, outcome)[0]
        self._cutting = Cutting(key, _CELL_ROWS) if len(key) > 2 * _CELL_ROWS else None
        key, ties = self._in_cells(key), self._in_cells(self._ties)
        ranges = self._cutting.ranges if self._cutting else [slice(None)]
        self._cells = in_parallel(lambda rows: _Cell(rows, ties[rows], *dense_ranks(key[rows])), ranges)

    def _in_cells(self, column: Numbers) -> Numbers:
        return self._cutting.arranged(column) if self._cutting else column

    def counts(self, weights: Floats | None, with_itself: float = 0.0) -> PairCounts:
        """``with_itself`` is the weight of the pairs of a row with itself, which are otherwise tied on both."""
        in_order = np.ones(len(self._ties)) if weights is None else reordered(weights, self._order)
        in_cells = in_order if weights is None else self._in_cells(in_order)

        def count_within(cell: _Cell) -> tuple[float, float, float]:
            own = in_cells[cell.rows]
            agreement, tied = sweep(cell.ties, cell.ranks, cell.rank_count, own)
            by_prediction = _sums(cell.ranks, own, cell.rank_count)
            return sum_of_products(agreement, own), tied, sum_of_products(by_prediction, by_prediction)

        def count_across(cutting: Cutting) -> tuple[float, float, float]:
            cells = cutting.labels.astype(np.uint32)
            return sum_of_products(sweep(self._ties, cells, int(cells.max()) + 1, in_order)[0], in_order), 0.0, 0.0

        jobs = [partial(count_across, self._cutting)] if self._cutting else []
        jobs += [partial(count_within, cell) for cell in self._cells]
        agreement, same_both, same_prediction = map(sum, zip(*in_parallel(lambda job: job(), jobs), strict=True))
        unequal, same_outcome = _unequal_and_equal(_sums(self._ties, in_order, int(self._ties[-1]) + 1))
        tied_prediction = min(unequal, max(0.0, (same_prediction - same_both) / 2))
        ordered = unequal - tied_prediction
        concordant = min(ordered, max(0.0, (ordered + agreement / 2) / 2))
        tied = (max(0.0, (same_outcome - same_both) / 2), max(0.0, (same_both - with_itself) / 2))
        return PairCounts(concordant, ordered - concordant, tied_prediction, *tied)


@kernel
def _unequal_and_equal(groups: Floats) -> tuple[float, float]:
    """The weight of the pairs across groups, and the sum of the groups' squares."""
    across = squares = lower = 0.0
    for weight in groups:
        across, squares, lower = across + lower * weight, squares + weight**2, lower + weight
    return across, squares


def _sums(slots: Integers, weights: Numbers | None, count: int) -> Floats:
    sums = np.zeros(count)
    tally(slots, weights, None, sums)
    return sums


def _pooled_counts(sample: Sample) -> PairCounts:
    """Counts that are right for pairs with different outcomes. Where most outcomes are zero, those rows are pooled."""
    has_claim = sample.actual != 0
    if np.count_nonzero(has_claim) > len(has_claim) / 4:
        is_weighted = sample.exposure is not None or sample.multiplier is not None
        weights = sample.weighted(sample.exposure) if is_weighted else None
        return Pairing(sample.key, by_outcome(sample).key).counts(weights)
    claims = np.flatnonzero(has_claim)
    claimed = sample.at(claims)
    slots, slot_count = slots_in(grid_for(claimed.key, None), sample.key)
    claim_slots = slots[claims]
    slots[claims] = slot_count  # A spare slot takes them out of the sums of the others.
    others = np.zeros(slot_count + 1)
    tally(slots, sample.exposure, sample.multiplier, others)
    key = np.concatenate([claim_slots, np.arange(slot_count, dtype=np.uint32)])
    outcome = np.concatenate([by_outcome(claimed).key, np.zeros(slot_count)])
    return Pairing(key, outcome).counts(np.concatenate([claimed.weighted(claimed.exposure), others[:-1]]))


def _across_cells(study: Study, key: str) -> Take:
    return Take({}, [comparable("comparable"), across_cells(f"agreement:{key}", f"cell:{key}", study.cell_counts[key])])


def _influence(study: Study, key: str) -> Influence:
    """The infinitesimal jackknife. The totals count every pair twice."""
    agreement, pairs = f"agreement:{key}", study.weighted_sum("comparable")
    value = np.clip(over(study.weighted_sum(agreement), pairs), -1, 1)

    def of_units(row: Batch, level: Level) -> Floats:
        change: Floats = row["exposure"] * (row[agreement] - value[level] * row["comparable"]) * (2 / pairs[level])
        return change

    return Influence(value, SAME_OUTCOME, ("exposure", agreement, "comparable"), of_units, tails="influence")


def _resampled(call: Call) -> Statistic:
    sample = call.sample
    pairing, weights = Pairing(sample.key, by_outcome(sample).key), sample.weighted(sample.exposure)
    return lambda drawn: float(getattr(pairing.counts(weights * drawn), call.measure.name))


SOMERS_D = Measure(
    "somers_d",
    "Somers' D",
    "2 x concordance - 1",
    HALF_A_PAIR,
    influence=_influence,
    by_prediction=lambda _, key: Take({}, [within_cells(f"agreement:{key}", f"cell:{key}")]),
    by_outcome=_across_cells,
    function=somers_d,
    resampled=_resampled,
    better=None,
    bounds=(-1, 1),
    reported=ALL_KINDS,
    place=80,
)
CONCORDANCE = Measure(
    "concordance",
    "Concordance",
    "share of pairs with different outcomes in the right order",
    HALF_A_PAIR,
    halves=SOMERS_D,
    function=concordance,
    resampled=_resampled,
    bounds=(0, 1),
    reported=ALL_KINDS,
    by_level=AMOUNTS,
    is_slow_by_level=True,
    place=70,
)
