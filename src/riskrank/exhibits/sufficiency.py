"""Whether the rows are enough to judge any model on."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.findings import Finding, note, passed, problem, warning
from riskrank.exhibits.common.result import Result
from riskrank.inputs.wording import counted
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.thresholds import FEW_CLUSTERS, FEW_EVENTS, FEW_EXPECTED


class Sufficiency(Exhibit):
    clusters: int = 0
    """How many the intervals rest on."""
    expects_few: bool = False
    """Whether every model gives a PD, and expects so few defaults that there may well be none."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        expected = [
            np.inf if model.no_rates else portfolio.whole.study.weighted_sum(model.key)[0] for model in portfolio.models
        ]
        return cls(portfolio.whole.clusters, portfolio.target.is_events and max(expected) < FEW_EXPECTED)

    def findings(self, result: Result) -> Iterator[Finding]:
        totals, target = result.scope.totals, result.target
        events, what = (
            totals.events,
            "an event" if target.is_events else "a claim" if not target.is_credit else "a loss",
        )
        if target.kind == "shares" and events:  # A facility that lost nothing is evidence too.
            events, what = totals.rows, "an outcome"
        if not events and self.expects_few:
            message = "No obligor defaulted, so no ranking can be judged."
            yield warning("no_events", None, message, "See the upper bounds on PD.")
        elif not events:
            message = f"No row has {what}, so no ranking can be judged."
            yield problem("no_events", None, message, "Check the column and the period.")
        elif events >= FEW_EVENTS:
            yield passed("few_events", None, f"There are enough cases with {what} for the intervals to hold.")
        elif not result.has_grouped_rows:
            cases = counted(events, "case")
            message = f"The book has only {cases} with {what}. Below about {FEW_EVENTS}, the intervals are rough."
            yield warning("few_events", None, message, "Validate on more data before deciding.")
        if result.scope.basis.rows == "groups":
            message = (
                "The rows are groups, so the maximum and normalized Gini, concordance and most intervals are withheld."
            )
            yield note("grouped_rows", None, message, "Validate on single policies to get them.")
        if 0 < self.clusters < FEW_CLUSTERS:
            message = f"The intervals rest on only {counted(self.clusters, 'cluster')}."
            yield warning("few_clusters", None, message, "Cluster by the unit that was sampled, such as the policy.")
