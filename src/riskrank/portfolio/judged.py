"""The actual on which parts of a portfolio are judged: for money, with the large losses pooled or capped."""

from functools import partial
from typing import NamedTuple

import numpy as np

from riskrank.inference.claims import Claims, Residuals, clustered_claims
from riskrank.inference.sizes import POOLED, Sizes
from riskrank.inputs.book import Factor
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Derived, Rows, join

CAPPED_WORDS, POOLED_WORDS = "with losses capped", "with large losses pooled"
UNWEIGHTED = "unweighted"
"""With weights, the column of the actual as it was given."""
_MOST_LARGEST = 1000


class Judged(NamedTuple):
    column: str
    total: float
    dispersion: float
    """The variance of the total over its mean."""
    spread: Derived
    """Each row's part in that variance, whatever the model."""
    design_effect: float
    """How many times clusters have multiplied both."""
    words: str
    """What was done to the actual, if anything, to end a sentence."""


def spread_column(key: str | None) -> str:
    """Of the residuals from a model's rates or, for None, from a flat rate."""
    return f"spread:{key or 'flat'}"


def rates_key(model: Model) -> str | None:
    return None if model.no_rates else model.key


def sizes_in(rows: Rows) -> Sizes:
    if UNWEIGHTED in rows.columns:
        return Sizes(UNWEIGHTED, "weight")
    return Sizes("uncapped" if "uncapped" in rows.columns else "actual")


def scale_shown(portfolio: Portfolio, model: Model) -> float:
    """What a model's predictions are multiplied by where they stand beside the study's actual, which may be capped."""
    is_rescaled = portfolio.conventions.rescales and portfolio.whole.study.totals.actual[0] > 0
    return np.nan if model.no_rates else residuals_from(portfolio, model.key).scale if is_rescaled else 1.0


def judged_losses(portfolio: Portfolio) -> Judged:
    def compute() -> Judged:
        is_pooled = POOLED in portfolio.rows.columns
        residuals = residuals_from(portfolio, portfolio.conventions.closest, POOLED if is_pooled else "actual")
        claims = claims_around(portfolio, residuals)
        effect = claims.design_effect
        spread = Derived(residuals.reads, lambda batch: effect * residuals.spread(batch))
        words = POOLED_WORDS if is_pooled else CAPPED_WORDS if portfolio.conventions.cap else ""
        return Judged(residuals.actual, claims.total, claims.dispersion, spread, effect, words)

    judged: Judged = portfolio.whole.study.once("judged", compute)
    return judged


def residuals_from(portfolio: Portfolio, key: str | None, actual: str = "actual") -> Residuals:
    """``actual`` is that column or the pooled one, which has the same total."""
    study = portfolio.whole.study
    expected = study.weighted_sum(key) if key else study.totals.exposure
    return Residuals.at_level(actual, key, study.totals.actual[0], expected[0])


def claims_around(portfolio: Portfolio, residuals: Residuals) -> Claims:
    conventions = portfolio.conventions
    if residuals.key and residuals.actual == conventions.ledger[0]:
        return portfolio.whole.claims(residuals.key)
    compute = partial(
        clustered_claims,
        portfolio.rows,
        conventions.kind,
        residuals,
        conventions.poisson_size,
        is_capped=bool(conventions.cap),
    )
    claims: Claims = portfolio.whole.study.once(residuals, compute)
    return claims


def largest_rows(portfolio: Portfolio, factor: Factor) -> Batch:
    """Up to a thousand rows that have more actual than all others, the largest first, with their levels."""
    amount, keys = portfolio.conventions.ledger[0], [model.key for model in portfolio.models]
    reads = unique(
        [amount, "exposure", *keys, judged_losses(portfolio).column],
        [each.column for each in (*portfolio.factors, factor)],
    )

    def top(batch: Batch) -> Batch:
        """One row more than is wanted, to show whether the last is tied."""
        at = np.flatnonzero(batch[amount] > 0)
        if len(at) > _MOST_LARGEST + 1:
            at = at[np.argpartition(batch[amount][at], -_MOST_LARGEST - 1)[-_MOST_LARGEST - 1 :]]
        return {name: column[at] for name, column in batch.items()}

    def compute() -> Batch:
        rows = top(join(portfolio.rows.scan(top, reads)))
        at = np.lexsort([-rows[name] for name in reversed(reads)])  # So that row order settles no tie.
        if len(at) > _MOST_LARGEST:
            at = at[rows[amount][at] > rows[amount].min()]
        return {name: column[at] for name, column in rows.items()}

    found: Batch = portfolio.whole.study.once(("largest rows", reads), compute)
    return found
