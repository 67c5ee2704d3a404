"""What is caught, and what is turned away, when a model of events makes a decision."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from riskrank.exhibits.common.confusion import AtCutoff, at_cutoffs, count_columns, cutoff_columns
from riskrank.exhibits.common.exhibit import EVENTS, Exhibit, PerModel
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, rows_by_model
from riskrank.exhibits.common.view import View, intervals, labels, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.limits import Limits
from riskrank.inference.measure import Jobs
from riskrank.measures.line import coarse_ranking
from riskrank.portfolio.ledger import outcomes_in
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.groups import Groups
from riskrank.records import Record, Value
from riskrank.report import charts
from riskrank.report.blocks import Block, Figure, ReportTable, Section
from riskrank.report.drawing import Chart
from riskrank.report.formats import GENERAL, PERCENT, percentages


class Approval(Record):
    cutoff: Value
    approval_rate: Value
    bad_rate: Value
    """Among the approved."""
    bad_rate_low: Value = None
    bad_rate_high: Value = None


class Cutoffs(Exhibit):
    needs = (EVENTS,)

    cutoffs: PerModel[list[AtCutoff]]
    approval: PerModel[list[Approval]]

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        return coarse_ranking(portfolio.conventions) if model else {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        return cls(
            {model.name: at_cutoffs(portfolio, model)[0] for model in portfolio.models if model.cutoffs},
            {model.name: _approvals(portfolio, model) for model in portfolio.models},
        )

    def sections(self, view: View) -> Iterator[Section]:
        ranking = view.result[Ranking]
        curves = zip(view.all_drawn(ranking.roc_curve), ranking.roc_tables(view), strict=True)
        blocks: list[Block] = [
            Figure(charts.precision_recall(model), [table])
            for model, table in curves
            if len(model.data["threshold"]) > 2
        ]
        blocks += map(Figure, self._charts(view))
        blocks += self._at_cutoffs()
        bad_rate = percentages(row.bad_rate for own in self.approval.values() for row in own)
        for model, own in self.approval.items():
            rates = [(row.bad_rate, row.bad_rate_low, row.bad_rate_high) for row in own]
            columns = [
                numbers("Cut-off", [row.cutoff for row in own], GENERAL),
                numbers("Approval rate", [row.approval_rate for row in own], PERCENT),
                intervals("Bad rate among the approved", rates, bad_rate),
            ]
            blocks.append(ReportTable(f"Approval and bad rate: {model}", columns, is_detail=True))
        yield Section("Cut-offs", "What is caught, and what is turned away, when the model makes a decision.", blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {
            "cutoffs": ResultTable(rows_by_model(self.cutoffs), "recall"),
            "approval": ResultTable(rows_by_model(self.approval), lambda: self._charts(view)),
        }

    def _at_cutoffs(self) -> Iterator[ReportTable]:
        if not (rows := [row for own in self.cutoffs.values() for row in own]):
            return
        models = labels("Model", [model for model, own in self.cutoffs.items() for _ in own])
        cutoffs, *rates = cutoff_columns(rows, counts=False)
        notes, has_outcome = ["A case is declined at the cut-off or on its riskier side."], rows[0].tp is not None
        if has_outcome:
            notes.append(
                "Precision is the bad rate of the declined, recall the share of bad cases that is declined, and the "
                "false positive rate that of good ones."
            )
        yield ReportTable("At each cut-off", [models, cutoffs, *rates], notes, keys=2)
        if has_outcome:
            yield ReportTable("Cases at each cut-off", [models, cutoffs, *count_columns(rows)], keys=2, is_detail=True)

    def _charts(self, view: View) -> list[Chart]:
        chart = charts.approval(view.all_drawn(self.approval))
        return [chart] if chart.drawn else []


def _approvals(portfolio: Portfolio, model: Model) -> list[Approval]:
    """The cut-offs nearest to each tenth of approval. Cases at or beyond a cut-off are declined."""
    groups: Groups = portfolio.taken(model)["coarse"]
    approved, outcomes = groups.through("exposure"), outcomes_in(portfolio)
    share = approved / approved[-1]
    nearest = np.unique(np.abs(share - np.arange(1, 11)[:, None] / 10).round(9).argmin(axis=1))
    cutoff = np.append(groups.key[1:], np.nan)[nearest]
    rates = Limits(*np.full((3, len(nearest)), np.nan))
    if outcomes:
        # With no spread of their own, the approved take the weights of the whole portfolio's events.
        sums = {"exposure": approved[nearest], "actual": groups.through("actual")[nearest], "spread": np.zeros(1)}
        found = outcomes.limits(sums).per(sums["exposure"])
        rates = rates._replace(value=found.value) if outcomes.no_limits else found
    cutoffs = 0.0 - cutoff if model.safer else cutoff
    return [Approval(*row) for row in zip(cutoffs, share[nearest], *rates, strict=True)]
