"""Each level's A/E against the portfolio's, whether it stands out, and whether a few rows are the cause."""

from typing import Any

import numpy as np

from riskrank.inference.estimates import Estimates
from riskrank.inference.intervals import TOO_FEW_EVENTS
from riskrank.inference.multiplicity import off_level
from riskrank.inference.relative import relative
from riskrank.inference.sizes import POOLED, size_trend
from riskrank.inputs.book import Factor
from riskrank.measures.level import NOTHING_EXPECTED
from riskrank.measures.ranked import NO_ACTUAL
from riskrank.portfolio import thresholds
from riskrank.portfolio.judged import judged_losses, largest_rows
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats
from riskrank.records import Estimate, Record, Value


class FewRows(Record):
    """The fewest rows that carry half of what a part has beyond its expectation."""

    rows: int
    actual: float


class Relatives:
    """Of one model, at each level of one factor. ``alpha`` is the chance of any false flag among them."""

    def __init__(self, portfolio: Portfolio, model: Model, factor: Factor, estimates: Estimates, alpha: float) -> None:
        self._portfolio, self._model, self._factor, study = portfolio, model, factor, estimates.study
        judged = judged_losses(portfolio)
        self._ledger, self._expected = study.ledger[0], study.weighted_sum(model.key)
        self._actual, spread = _judged_sums(portfolio, factor, estimates)
        self._scale = judged.total / self._expected.sum()
        self._no_limits = estimates.no_claim_limits or (TOO_FEW_EVENTS if estimates.too_few_sizes else None)
        # In a table of groups, a level's own residuals are its very fault.
        common = np.full(len(spread), judged.dispersion)
        own = common if portfolio.grouped else np.fmax(common, self._own_dispersion(spread))
        self._relative = relative(self._actual, self._expected, judged.total, self._expected.sum(), own)

        # Claims on rows that were never at risk are no fault of the model. The total of money is too rough to say
        # which of two levels is right.
        actual = self._actual * (study.totals.exposure > 0)
        expected = self._expected * (self._scale if portfolio.target.is_money else 1.0)
        self.flagged, self._suspects = (
            [] if self._no_limits else off_level(actual, expected, each, alpha, thresholds.PART_LEVEL.least)
            for each in (own, common)
        )

    def fields(self, at: int) -> dict[str, Any]:
        """Those that a ``Part`` takes from here."""
        found: dict[str, Any] = {"relative": self._estimate(at), "without_largest": self._without_largest(at)}
        if at in self.flagged or at in self._suspects:
            found["few_rows"] = self._few_rows(at)
        if at in self.flagged:
            found["size_trend"] = self._size_trend(at)
            found["excess"] = self._actual[at] - self._scale * self._expected[at]
        return found

    def _own_dispersion(self, spread: Floats) -> Floats:
        """That of a level's share, to which the level and the rest each add. A few large rows then prove nothing."""
        share, total = self._expected / self._expected.sum(), self._actual.sum()
        with np.errstate(all="ignore"):
            inside = spread / np.maximum(self._actual, share * total)
            outside = (spread.sum() - spread) / np.maximum(total - self._actual, (1 - share) * total)
            mixed: Floats = (1 - share) * inside + share * outside
        return mixed

    def _estimate(self, at: int) -> Estimate:
        value, low, high, _ = (float(column[at]) for column in self._relative)
        if not np.isfinite(value):
            return Estimate.undefined(NO_ACTUAL if self._expected[at] > 0 else NOTHING_EXPECTED)
        if self._no_limits:
            return Estimate.of(lambda: value, self._no_limits)
        return Estimate(value=value, se=None, low=low, high=high)

    def _largest(self, at: int) -> Batch:
        """The level's rows among the largest of the portfolio, the largest first."""
        rows = largest_rows(self._portfolio, self._factor)
        kept = np.flatnonzero(rows[self._factor.column] == at)[: thresholds.FEW_ROWS]
        return {name: column[kept] for name, column in rows.items()}

    def _without_largest(self, at: int) -> Value:
        if self._portfolio.grouped or self._portfolio.target.kind not in ("counts", "money") or self._ledger[at] <= 0:
            return None
        rows = self._largest(at)
        amount = rows[self._portfolio.conventions.ledger[0]][:1].sum()
        rest = self._expected[at] - (rows[self._model.key] * rows["exposure"])[:1].sum()
        is_dominant = amount >= thresholds.DOMINANT_IN_A_PART * self._ledger[at]
        return (self._ledger[at] - amount) / rest if is_dominant and rest > 1e-9 * self._expected[at] else None

    def _few_rows(self, at: int) -> FewRows | None:
        excess = self._actual[at] - self._scale * self._expected[at]
        if self._portfolio.grouped or self._portfolio.target.kind not in ("counts", "money") or not excess > 0:
            return None
        rows = self._largest(at)
        own = rows[judged_losses(self._portfolio).column] - self._scale * rows[self._model.key] * rows["exposure"]
        enough = np.flatnonzero(own.cumsum() >= excess / 2)
        if not len(enough):
            return None
        count = int(enough[0]) + 1
        return FewRows(count, float(rows[self._portfolio.conventions.ledger[0]][:count].sum()))

    def _size_trend(self, at: int) -> Value:
        column, rows = self._factor.column, self._portfolio.rows
        if POOLED not in rows.columns:
            return None
        return size_trend(rows, [column], lambda batch: [batch[column] == at])[0]


def _judged_sums(portfolio: Portfolio, factor: Factor, estimates: Estimates) -> tuple[Floats, Floats]:
    """The judged actual and its spread, by level. One pass serves all the ``--by`` columns."""
    judged = judged_losses(portfolio)
    column, spread = judged.column, judged.spread
    if column == portfolio.conventions.ledger[0]:
        return estimates.study.ledger[0], estimates.study.ledger[1] * judged.design_effect
    factors = portfolio.factors if factor in portfolio.factors else (factor,)

    def compute() -> list[Floats]:
        return portfolio.sums_by(spread.reads, lambda batch: [batch[column], spread.compute(batch)], factors)

    names = unique([each.column for each in factors])
    actual, spreads = portfolio.whole.study.once(("judged by", names), compute)[factors.index(factor)]
    return actual, spreads
