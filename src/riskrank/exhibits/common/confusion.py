"""The counts and rates at each cut-off, for a portfolio or for each level of a factor."""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from riskrank.exhibits.common.view import estimates, numbers
from riskrank.inference.tabulation import Layout, Tabulation, Terms
from riskrank.inputs.book import Factor
from riskrank.measures.decisions import ByCutoff, Cells
from riskrank.measures.roc import Confusion
from riskrank.portfolio.by_level import levels_in
from riskrank.portfolio.ledger import outcomes_in
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.levels import WHOLE
from riskrank.ranking.ratios import over
from riskrank.records import Estimate, Record, Value, records_of
from riskrank.report.blocks import Column
from riskrank.report.formats import GENERAL, PERCENT, percentages

CUTOFF = GENERAL._replace(digits=12)
_RATES = ("precision", "recall", "specificity", "false_positive_rate")
_COUNTS = {"tp": "Bad declined", "fp": "Good declined", "tn": "Good approved", "fn": "Bad approved"}


class AtCutoff(Record):
    """A case is selected, or declined, at the cut-off and on its riskier side. Without an outcome most are None."""

    cutoff: float
    tp: Value
    fp: Value
    tn: Value
    fn: Value
    selection_rate: Value
    precision: Value
    recall: Value
    specificity: Value
    false_positive_rate: Value
    approval_rate: Value = None
    bad_rate: Estimate | None = None
    """Among the approved."""


def at_cutoffs(portfolio: Portfolio, model: Model, by: Factor | None = None) -> list[list[AtCutoff]]:
    """For each level, the confusion matrix and its rates at each of the model's cut-offs."""
    levels, decisions = levels_in(by) if by else WHOLE, [ByCutoff(model.key, at, model.safer) for at in model.cutoffs]
    if not decisions:
        return [[] for _ in range(levels.count)]
    cells, outcomes = Cells(decisions), outcomes_in(portfolio)
    terms: Terms = {"exposure": itemgetter("exposure"), **(outcomes.terms if outcomes else {})}
    reads = ["exposure", model.key, *(outcomes.reads if outcomes else ())]
    sums = Tabulation(portfolio.rows, Layout(reads, terms, cells.count, cells.of, levels)).sums

    def at(decision: ByCutoff) -> list[AtCutoff]:
        shares = cells.approved(decision)
        approved, declined = ({term: own @ side for term, own in sums.items()} for side in (shares, 1 - shares))
        cases = approved["exposure"] + declined["exposure"]
        columns: dict[str, Any] = {name: [None] * levels.count for name in (*_COUNTS, *_RATES)}
        columns["cutoff"] = [decision.cutoff] * levels.count
        columns["approval_rate"] = over(approved["exposure"], cases)
        columns["selection_rate"] = over(declined["exposure"], cases)
        if outcomes:
            tp, fn = declined["actual"], approved["actual"]
            counts = {"tp": tp, "fp": declined["exposure"] - tp, "tn": approved["exposure"] - fn, "fn": fn}
            matrices = list(map(Confusion, *(own.tolist() for own in counts.values())))
            columns |= counts | {"bad_rate": outcomes.rates(approved, approved["exposure"])}
            columns |= {name: [Estimate.of(partial(getattr, own, name)).value for own in matrices] for name in _RATES}
        return records_of(AtCutoff, columns)

    return list(map(list, zip(*map(at, decisions), strict=True)))


def cutoff_columns(rows: Sequence[AtCutoff], *, counts: bool) -> list[Column]:
    declined, bad_rates = [row.selection_rate for row in rows], [row.bad_rate for row in rows]
    return [
        numbers("Cut-off", [row.cutoff for row in rows], CUTOFF),
        numbers("Declined", declined, PERCENT),
        numbers("Approved", [None if rate is None else 1 - rate for rate in declined], PERCENT),
        estimates("Bad rate of the approved", bad_rates, percentages(rate.value for rate in bad_rates if rate)),
        numbers("Precision", [row.precision for row in rows], PERCENT),
        numbers("Recall", [row.recall for row in rows], PERCENT),
        numbers("False positive rate", [row.false_positive_rate for row in rows], PERCENT),
        *(count_columns(rows) if counts else ()),
    ]


def count_columns(rows: Sequence[AtCutoff]) -> list[Column]:
    counts = [numbers(heading, [getattr(row, name) for row in rows]) for name, heading in _COUNTS.items()]
    return [*counts, numbers("Specificity", [row.specificity for row in rows], PERCENT)]
