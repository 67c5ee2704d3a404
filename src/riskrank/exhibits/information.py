"""How well each factor separates events from non-events: weight of evidence and information value."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import EVENTS, OUTCOME, Exhibit, Need
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.exhibits.mix import Mix, Spread
from riskrank.measures.stability import psi_terms, with_half_a_case
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Record, records_of
from riskrank.report.blocks import Block, ReportTable, Section
from riskrank.report.formats import FRACTION


class Evidence(Record):
    level: str
    cases: float
    events: float
    weight_of_evidence: float
    """ln(share of non-events / share of events): above 0 for a level that is safer than the book."""


class FactorInformation(Record):
    factor: str
    information_value: float
    levels: list[Evidence]


class Information(Exhibit):
    needs = (OUTCOME, EVENTS, Need(lambda portfolio: portfolio.factors, "No --by column was given."))

    information: list[FactorInformation] = []

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        mix, events = result[Mix], result.scope.totals.events
        others = (mix.mix_size.cases if mix.mix_size else 0) - events
        factors = [spread for factor in portfolio.factors if (spread := mix.spread(factor.name))]
        return cls([_information(spread, events, others) for spread in factors] if events and others else [])

    def sections(self, view: View) -> Iterator[Section]:
        if not self.information:
            return
        ranked = sorted(self.information, key=lambda each: -each.information_value)
        columns = [
            labels("Factor", [each.factor for each in ranked]),
            numbers("Levels", [len(each.levels) for each in ranked]),
            numbers("Information value", [each.information_value for each in ranked], FRACTION),
        ]
        meaning = "It grows with the number of levels even by chance. A class that a level lacks counts half a case."
        blocks: list[Block] = [ReportTable("Information value", columns, [meaning])]
        for each in ranked:
            rows, fewer = view.some(each.levels, "levels")
            columns = [
                labels(each.factor, [row.level for row in rows]),
                numbers(view.words.exposure, [row.cases for row in rows]),
                numbers(view.words.actual, [row.events for row in rows]),
                numbers("Weight of evidence", [row.weight_of_evidence for row in rows], FRACTION._replace(signed=True)),
            ]
            notes = ["ln(share of non-events / share of events): above 0 is safer than the book.", fewer]
            blocks.append(ReportTable(f"Weight of evidence: {each.factor}", columns, notes, is_detail=True))
        yield Section("Information", "How well each factor separates the events from the rest, on its own.", blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        levels = (row_of(level, factor=each.factor) for each in self.information for level in each.levels)
        return {
            "information": ResultTable(
                map(row_of, self.information), "information_value", ("factor", "information_value")
            ),
            "weight_of_evidence": ResultTable(levels, "weight_of_evidence"),
        }


def _information(spread: Spread, event_count: float, other_count: float) -> FactorInformation:
    kept = np.array(spread.exposure) > 0
    cases, events = np.array([spread.exposure, spread.actual], np.float64)[:, kept]
    others = np.where(np.isclose(cases, events, rtol=1e-12, atol=0), 0.0, cases - events)
    bad, good = with_half_a_case(events, others, event_count), with_half_a_case(others, events, other_count)
    evidence = np.log(good / good.sum() / (bad / bad.sum()))
    columns = {
        "level": np.array(spread.levels, object)[kept],
        "cases": cases,
        "events": events,
        "weight_of_evidence": evidence,
    }
    return FactorInformation(spread.column, psi_terms(bad, good).sum(), records_of(Evidence, columns))
