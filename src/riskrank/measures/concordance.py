"""How often two rows with different outcomes are put in the right order."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inputs.arrays import Column
from riskrank.inputs.sample import Direction, Sample, checked
from riskrank.measures.lorenz import by_outcome
from riskrank.ranking.ordering import dense_ranks, in_rank_order
from riskrank.ranking.pairs import sweep
from riskrank.ranking.pivots import tally
from riskrank.ranking.pooling import BLOCK_ROWS, grid_for, slots_in
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.threads import in_parallel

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
        comparable = self.concordant + self.discordant + self.tied_prediction
        if comparable == 0:
            raise UndefinedError(SAME_OUTCOME)
        return (self.concordant - self.discordant) / comparable

    @property
    def concordance(self) -> float:
        return (1 + self.somers_d) / 2


def concordance(
    actual: Column,
    predicted: Column,
    exposure: Column | None = None,
    *,
    sample_weight: Column | None = None,
    higher_is: Direction = "riskier",
    trials: Column | None = None,
    event: object = None,
) -> float:
    """The share of pairs with different outcomes that the prediction orders rightly. A tied prediction counts half.

    With exposure the outcome is actual / exposure and a pair weighs the product of its exposures, so a row without
    exposure is left out. On a 0/1 outcome this is the AUC.

    >>> concordance([0, 1, 2, 2], [0.1, 0.4, 0.4, 0.8])
    0.9
    """
    return _pooled_counts(checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)).concordance


def somers_d(
    actual: Column,
    predicted: Column,
    exposure: Column | None = None,
    *,
    sample_weight: Column | None = None,
    higher_is: Direction = "riskier",
    trials: Column | None = None,
    event: object = None,
) -> float:
    """2 x ``concordance`` - 1.

    >>> somers_d([0, 1, 2, 2], [0.1, 0.4, 0.4, 0.8])
    0.8
    """
    return _pooled_counts(checked(actual, predicted, exposure, sample_weight, higher_is, trials, event)).somers_d


def pair_counts(
    actual: Column,
    predicted: Column,
    exposure: Column | None = None,
    *,
    sample_weight: Column | None = None,
    higher_is: Direction = "riskier",
    trials: Column | None = None,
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


class Pairing:
    """Rows ordered once by prediction and ranked once by outcome, whose pairs can be counted under any weights."""

    def __init__(self, key: Numbers, outcome: Numbers) -> None:
        ties, self.tie_count = dense_ranks(key)
        ranks, self.rank_count = dense_ranks(outcome)
        self.order = in_rank_order(ties, self.tie_count)
        self.ties, self.ranks = in_parallel(lambda column: column.take(self.order), (ties, ranks))

    def counts(self, weights: Floats, with_itself: float = 0.0) -> PairCounts:
        """``with_itself`` is the weight of the pairs of a row with itself, which are otherwise tied on both."""
        weights = weights.take(self.order)
        # Two halves, cut between ties, that each see the other only as totals by rank.
        middle = int(self.ties.searchsorted(self.ties[len(weights) // 2])) if len(weights) > BLOCK_ROWS else 0
        halves = [slice(*ends) for ends in pairwise((0, middle, len(weights)))]
        first, second = (_sums(self.ranks[half], weights[half], self.rank_count) for half in halves)
        nothing = np.zeros(self.rank_count)

        def count_half(job: tuple[slice, Floats, Floats]) -> Floats:
            half, earlier, later = job
            agreement, tied = sweep(self.ties[half], self.ranks[half], weights[half], earlier, later)
            return np.array([(agreement * weights[half]).sum(), tied])

        jobs = [(halves[0], nothing, second), (halves[1], first, nothing)]
        agreement, same_both = np.sum(in_parallel(count_half, jobs if middle else jobs[1:]), axis=0)
        by_rank = first + second
        comparable = (by_rank[1:] * by_rank[:-1].cumsum()).sum()
        same_prediction = np.square(_sums(self.ties, weights, self.tie_count)).sum()
        tied_prediction = min(comparable, max(0.0, (same_prediction - same_both) / 2))
        ordered = comparable - tied_prediction
        counts = (
            (ordered + agreement / 2) / 2,
            (ordered - agreement / 2) / 2,
            tied_prediction,
            (np.square(by_rank).sum() - same_both) / 2,
            (same_both - with_itself) / 2,
        )
        return PairCounts(
            *(max(0.0, float(count)) if comparable or index > 2 else 0.0 for index, count in enumerate(counts))
        )


def _sums(slots: Integers, weights: Numbers | None, count: int) -> Floats:
    sums = np.zeros(count)
    tally(slots, weights, None, sums)
    return sums


def _pooled_counts(sample: Sample) -> PairCounts:
    """Counts that are right for pairs with different outcomes. Where most outcomes are zero, those rows are pooled."""
    claims = np.flatnonzero(sample.actual != 0)
    if len(claims) > len(sample.actual) / 4:
        return Pairing(sample.key, by_outcome(sample).key).counts(sample.weighted(sample.exposure))
    claimed = sample.at(claims)
    slots, slot_count = slots_in(grid_for(claimed.key, None), sample.key)
    claim_slots = slots[claims]
    slots[claims] = slot_count  # A spare slot takes them out of the sums of the others.
    others = np.zeros(slot_count + 1)
    tally(slots, sample.exposure, sample.multiplier, others)
    key = np.concatenate([claim_slots, np.arange(slot_count, dtype=np.uint32)])
    outcome = np.concatenate([by_outcome(claimed).key, np.zeros(slot_count)])
    return Pairing(key, outcome).counts(np.concatenate([claimed.weighted(claimed.exposure), others[:-1]]))
