"""The A/E of frequency times severity, split into the count of claims, nil claims and their size.

With N claims, of which P are on rows with a loss, and a total loss Y, the three parts multiply to A/E:
N over the expected claims, P / N, and Y / P over the expected loss per expected claim.
"""

import math
from collections.abc import Sequence

import numpy as np

from riskrank.inference.claims import Residuals, clustered_claims
from riskrank.inference.study import UNIT_COLUMNS
from riskrank.inputs.book import Model as Product
from riskrank.portfolio.by_level import levels_in
from riskrank.portfolio.portfolio import Portfolio
from riskrank.ranking.bundles import totals_by
from riskrank.ranking.levels import WHOLE, Levels
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.records import Estimate, Record, Value
from riskrank.search.sums import Terms
from riskrank.targets import Kind

_PLAUSIBLE = 3.0
"""A product is not of frequency and severity if neither reading expects the claims within this factor."""


class Split(Record):
    claims: float
    count: Estimate
    paid: Value
    """The share of claims that are on a row with a loss. The others are nil."""
    size: Estimate
    actual_to_expected: Value


class Decomposition(Record):
    frequency: str
    severity: str
    overall: Split
    count_p: Value
    levels: dict[str, dict[str, Split]]
    """By column, and then by level."""


def decomposed(portfolio: Portfolio, model: Product) -> Decomposition | None:
    readings = [_claim_rows(portfolio, model, severity) for severity in model.parts]
    with np.errstate(all="ignore"):
        misses = np.abs(np.log([np.divide(*_totals(rows)[:2]) for rows in readings]))
    if not (misses < np.log(_PLAUSIBLE)).any():
        return None
    at = int(np.nanargmin(misses))
    levels = list(map(levels_in, portfolio.factors))
    counts = _Ratios(readings[at], "counts", levels)
    sizes = _Ratios(_loss_rows(portfolio, model.parts[at]), "money", levels)

    def splits(position: int, expected: Floats) -> list[Split]:
        (claims, _, _, due), (loss, _, paid, _) = counts.sums[position], sizes.sums[position]
        by_count = counts.estimates(position, due)
        by_size = sizes.estimates(position, paid * over(expected, due), portfolio.grouped)
        return list(map(Split, claims, by_count, over(paid, claims), by_size, over(loss, expected)))

    key = model.column
    expected = _sums(portfolio.rows, levels, [key, "exposure"], lambda batch: [batch[key] * batch["exposure"]])
    (overall,), *by_factor = (splits(position, own[0]) for position, own in enumerate(expected))
    named = {
        factor.name: {
            level: split for level, split in zip(factor.levels or (), own, strict=True) if split.count.value is not None
        }
        for factor, own in zip(portfolio.factors, by_factor, strict=True)
    }
    count, se = overall.count.value or 0.0, overall.count.se
    p = math.erfc(abs(count - 1) / se / math.sqrt(2)) if se else None
    return Decomposition(model.part_names[1 - at], model.part_names[at], overall, p, named)


def _claim_rows(portfolio: Portfolio, model: Product, severity: str) -> Rows:
    """As for a frequency model, whose rate is the product over the severity."""
    key, reads = model.column, _claim_columns(portfolio)

    def compute(batch: Batch) -> Batch:
        rate = np.nan_to_num(over(batch[key], batch[severity]))
        return {"actual": batch["claims"] * batch.get("weight", 1.0), "rate": rate}

    return portfolio.rows.extend(compute, [key, severity, *reads], ["actual", "rate"])


def _loss_rows(portfolio: Portfolio, severity: str) -> Rows:
    """As for a severity model, on the claims that are not nil."""
    loss = portfolio.conventions.ledger[0]

    def compute(batch: Batch) -> Batch:
        is_paid = batch[loss] != 0
        exposure = batch["claims"] * batch.get("weight", 1.0) * is_paid
        return {"actual": batch[loss], "exposure": exposure, "count": is_paid * 1.0, "rate": batch[severity]}

    return portfolio.rows.extend(
        compute, [loss, severity, *_claim_columns(portfolio)], ["actual", "exposure", "count", "rate"]
    )


def _claim_columns(portfolio: Portfolio) -> list[str]:
    return ["claims", "weight"] if portfolio.settings.weight else ["claims"]


def _totals(rows: Rows) -> Floats:
    """The actual, the expected, and the actual times its weight."""

    def terms(batch: Batch) -> list[Floats]:
        return [batch["actual"], batch["rate"] * batch["exposure"], batch["actual"] * batch.get("weight", 1.0)]

    reads = [name for name in ("actual", "rate", "exposure", "weight") if name in rows.columns]
    return WHOLE.totals(rows, reads, terms)[:, 0]


def _sums(rows: Rows, levels: Sequence[Levels], reads: Sequence[str], terms: Terms) -> list[Floats]:
    """Of the whole portfolio, and then by each factor."""
    return [WHOLE.totals(rows, reads, terms), *totals_by(rows, levels, reads, terms)]


class _Ratios:
    """The actual of some rows by level, with its limits."""

    def __init__(self, rows: Rows, kind: Kind, levels: Sequence[Levels]) -> None:
        total, expected, weighted = _totals(rows)
        residuals = Residuals.at_level("actual", "rate", total, expected)
        units = rows.select([name for name in (*UNIT_COLUMNS, "rate") if name in rows.columns])
        self._claims = clustered_claims(units, kind, residuals, weighted / total if total > 0 else 1.0)

        def terms(batch: Batch) -> list[Floats]:
            return [batch["actual"], residuals.spread(batch), batch["exposure"], batch["exposure"] * batch["rate"]]

        self.sums = _sums(rows, levels, residuals.reads, terms)
        """Overall and by each factor: the actual, its spread, the exposure and the expected."""

    def estimates(self, position: int, expected: Floats, no_intervals: str | None = None) -> list[Estimate]:
        sums = self.sums[position][:3]
        with np.errstate(all="ignore"):
            amounts = sums[0], np.sqrt(self._claims.variance(*sums)), *self._claims.limits(*sums)
        found = []
        for value, se, low, high in np.array([over(amount, expected) for amount in amounts]).T.tolist():
            if math.isnan(value):
                found.append(Estimate.undefined("There is no claim to judge."))
            elif no_intervals:
                found.append(Estimate.undefined(no_intervals, value=value))
            else:
                found.append(Estimate(value=value, se=se, low=low, high=high))
        return found
