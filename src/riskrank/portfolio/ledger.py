"""The actual as the ledger has it: a loss ratio is of all the money, and not of what a cap leaves."""

from riskrank.inference.claims import Residuals
from riskrank.inference.intervals import TOO_FEW_EVENTS
from riskrank.measures.outcomes import Outcomes
from riskrank.portfolio.judged import claims_around
from riskrank.portfolio.portfolio import Portfolio


def outcomes_in(portfolio: Portfolio) -> Outcomes | None:
    if not portfolio.book.has_outcome:
        return None
    whole, key = portfolio.whole, portfolio.conventions.closest
    expected = whole.study.weighted_sum(key) if key else whole.study.totals.exposure
    residuals = Residuals.at_level(portfolio.conventions.ledger[0], key, whole.study.ledger[0][0], expected[0])
    no_limits = TOO_FEW_EVENTS if whole.too_few_sizes else whole.no_claim_limits
    return Outcomes(claims_around(portfolio, residuals), residuals, no_limits)
