"""Facilities in pools and in segments, with the t-test of each pool's estimate."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from riskrank.exhibits.credit.backtests import Tested, adjusted, statuses
from riskrank.exhibits.credit.rating import PORTFOLIO
from riskrank.inference.estimates import Estimates
from riskrank.inference.study import Study
from riskrank.inputs.labels import MISSING
from riskrank.measures import lgd
from riskrank.measures.lgd import GENERALISED_AUC_ON_POOLS, MOST_POOLS, SEGMENTS, Classes
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.portfolio.thresholds import ADJUSTED_TEST
from riskrank.ranking.levels import Levels
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.records import Difference, Estimate, Record, Value, records_of
from riskrank.report.blocks import Status

SEGMENT_NAMES = (
    f"under {lgd.SEGMENT_EDGES[0]:.0%}",
    *(f"{100 * low:.0f}-{high:.0%}" for low, high in pairwise(lgd.SEGMENT_EDGES)),
    f"{lgd.SEGMENT_EDGES[-1]:.0%} up",
)
_NO_POOLS = f"The model does not have {MOST_POOLS} pools or fewer."


class Pool(Record):
    pool: str
    facilities: int
    estimated: Value
    realised: Value
    t: Value
    p: Value
    cautious_p: Value
    """With one more facility, recovered in full. Where losses are mostly total, a small pool may have seen none."""
    adjusted_p: Value = None
    status: Status | None = None
    balance: Value = None
    estimated_by_balance: Value = None
    realised_by_balance: Value = None

    @property
    def excess(self) -> float:
        return self.facilities * ((self.realised or 0.0) - (self.estimated or 0.0))

    @property
    def is_material(self) -> bool:
        return self.excess >= ADJUSTED_TEST.least * self.facilities * abs(self.realised or 0.0)

    @property
    def gap_in_words(self) -> str:
        return f"{self.realised:.1%} against {self.estimated:.1%}"


class LgdReview(Record):
    pooled_by: str
    pools: list[Pool]
    """Lowest estimate first."""
    portfolio: Pool
    segments: list[list[int]]
    """Facilities by the segment of their estimate, and then of their realised value."""
    auc_on_pools: Estimate
    loss_capture: Estimate
    loss_capture_gain: Difference | None
    """Over the champion's."""
    tests: dict[str, Tested]


class Pooling(NamedTuple):
    pooled_by: str
    pools: list[Pool]
    portfolio: Pool
    segments: list[list[int]]
    auc_on_pools: Estimate


def pooling_of(portfolio: Portfolio, model: Model) -> Pooling:
    """The pools are those of ``--grade``, or else the model's few distinct estimates, or else its 12 segments."""
    grade, key, rows = portfolio.book.grade, model.key, portfolio.rows
    if grade:
        pooled_by, names, levels = grade.name, list(grade.levels or ()), Levels(grade.column, len(grade.levels or ()))
        has_pools = True
    else:
        distinct = lgd.first_estimates(rows, key)
        has_pools = len(distinct) <= MOST_POOLS
        classes = Classes.cut_at(distinct[:-1]) if has_pools else SEGMENTS
        names = [f"{100 * estimate:.6g}%" for estimate in distinct] if has_pools else list(SEGMENT_NAMES)
        pooled_by, levels = "Estimate", Levels("pool", classes.size)
        rows = rows.extend(lambda batch: {"pool": classes.of(batch[key]).astype(np.float64)}, [key], ["pool"])
    has_balance = bool(portfolio.settings.balance)
    totals = _totals(rows, levels, key, has_balance=has_balance)
    # Rounded, so that a pool of equal estimates has just that mean, and an outcome equal to it is not above it.
    estimates = over(totals[1], totals[0]).round(12)
    order = [at for at in estimates.argsort(kind="stable") if totals[0, at]]
    order.sort(key=lambda at: names[at] == MISSING)
    has_pools &= len(order) <= MOST_POOLS
    return Pooling(
        pooled_by,
        tested_pools([names[at] for at in order], totals[:, order], has_balance=has_balance),
        tested_pools([PORTFOLIO], totals.sum(axis=1, keepdims=True), has_balance=has_balance)[0].replace(
            adjusted_p=None, status=None
        ),
        _segments(rows, key).astype(np.int64).tolist(),
        _auc_on_pools(portfolio, rows, levels, estimates) if has_pools else Estimate.undefined(_NO_POOLS),
    )


def _totals(rows: Rows, levels: Levels, key: str, *, has_balance: bool) -> Floats:
    def terms(batch: Batch) -> list[Floats]:
        count, estimated, realised = batch["count"], batch[key], lgd.realised_in(batch)
        balance = count * np.maximum(batch.get("balance", 0.0), 0)
        by_count = [
            count,
            count * estimated,
            count * realised,
            count * (realised - estimated),
            count * np.square(realised - estimated),
        ]
        return [*by_count, balance, balance * estimated, balance * realised]

    return levels.totals(rows, ["actual", "exposure", "count", key, *["balance"] * has_balance], terms)


def tested_pools(names: list[str], totals: Floats, *, has_balance: bool) -> list[Pool]:
    facilities, estimated, realised, excess, squares, balance, estimated_loss, realised_loss = totals
    mean_estimate = over(estimated, facilities)
    t, p = lgd.paired_t(facilities, excess, squares)
    cautious_p = np.maximum(p, lgd.paired_t(facilities + 1, excess - mean_estimate, squares + mean_estimate**2)[1])
    adjusted_p = adjusted(cautious_p)
    columns = {
        "pool": names,
        "facilities": facilities.astype(np.int64),
        "estimated": mean_estimate,
        "realised": over(realised, facilities),
        "t": t,
        "p": p,
        "cautious_p": cautious_p,
        "adjusted_p": adjusted_p,
        "status": statuses(p, adjusted_p),
    }
    by_balance = {
        "balance": balance,
        "estimated_by_balance": over(estimated_loss, balance),
        "realised_by_balance": over(realised_loss, balance),
    }
    return records_of(Pool, columns | by_balance if has_balance else columns)


def _segments(rows: Rows, key: str) -> Floats:
    def table(batch: Batch) -> Floats:
        return SEGMENTS.tables(SEGMENTS.cells(lgd.realised_in(batch), batch[key]), batch["count"])

    total: Floats = rows.total(table, ["actual", "exposure", "count", key])[0]
    return total


def _auc_on_pools(portfolio: Portfolio, rows: Rows, levels: Levels, estimates: Floats) -> Estimate:
    """Every facility is given its pool's mean estimate."""
    known = np.nan_to_num(estimates)
    rows = rows.extend(lambda batch: {"estimate": known[levels.of(batch)]}, levels.reads, ["estimate"])
    study = Study(rows.select([*portfolio.unit_columns, "estimate"]), portfolio.conventions)
    study.run({"estimate": [GENERALISED_AUC_ON_POOLS]})
    return Estimates(study, no_intervals=portfolio.grouped).estimate("estimate", GENERALISED_AUC_ON_POOLS)
