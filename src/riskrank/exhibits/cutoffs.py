"""What is caught, and what is turned away, when a model of events makes a decision."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from riskrank.exhibits.common.confusion import AtCutoff, at_cutoffs, cutoff_columns
from riskrank.exhibits.common.exhibit import EVENTS, OUTCOME, Exhibit, PerModel
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, rows_by_model
from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.measure import Jobs
from riskrank.measures.line import coarse_ranking
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.groups import Groups
from riskrank.records import Record, Value, records_of
from riskrank.report import charts
from riskrank.report.blocks import Block, Figure, ReportTable, Section
from riskrank.report.formats import GENERAL, PERCENT


class Approval(Record):
    cutoff: Value
    approval_rate: Value
    bad_rate: Value
    """Among the approved."""


class Cutoffs(Exhibit):
    place = 900
    needs = (OUTCOME, EVENTS)

    cutoffs: PerModel[list[AtCutoff]]
    approval: PerModel[list[Approval]]

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        return coarse_ranking(portfolio.conventions) if model else {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        return cls(
            {model.name: at_cutoffs(portfolio, model)[0] for model in portfolio.models if model.cutoffs},
            {model.name: _approvals(portfolio.taken(model)["coarse"], model.safer) for model in portfolio.models},
        )

    def sections(self, view: View) -> Iterator[Section]:
        ranking = view.result[Ranking]
        curves = zip(view.all_drawn(ranking.roc_curve), ranking.roc_tables(view), strict=True)
        blocks: list[Block] = [
            Figure(charts.precision_recall(model), [table])
            for model, table in curves
            if len(model.data["threshold"]) > 2
        ]
        if self.approval:
            blocks.append(Figure(charts.approval(view.all_drawn(self.approval))))
        if rows := [row for own in self.cutoffs.values() for row in own]:
            models = labels("Model", [model for model, own in self.cutoffs.items() for _ in own])
            note = (
                "A case is selected at the cut-off or on its riskier side. T and F are true and false; P is selected."
            )
            blocks.append(ReportTable("At each cut-off", [models, *cutoff_columns(rows, counts=True)], [note], keys=2))
        bad_rate = view.rate_style(row.bad_rate for own in self.approval.values() for row in own)
        for model, own in self.approval.items():
            columns = [
                numbers("Cut-off", [row.cutoff for row in own], GENERAL),
                numbers("Approval rate", [row.approval_rate for row in own], PERCENT),
                numbers("Bad rate among the approved", [row.bad_rate for row in own], bad_rate),
            ]
            blocks.append(ReportTable(f"Approval and bad rate: {model}", columns))
        yield Section("Cut-offs", "What is caught, and what is turned away, when the model makes a decision.", blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {
            "cutoffs": ResultTable(rows_by_model(self.cutoffs), "recall"),
            "approval": ResultTable(
                rows_by_model(self.approval), lambda: [charts.approval(view.all_drawn(self.approval))]
            ),
        }


def _approvals(groups: Groups, safer: bool) -> list[Approval]:
    """The cut-offs nearest to each tenth of approval. Cases at or beyond a cut-off are declined."""
    approved, bad = groups.through("exposure"), groups.through("actual")
    share = approved / approved[-1]
    nearest = np.unique(np.abs(share - np.arange(1, 11)[:, None] / 10).round(9).argmin(axis=1))
    cutoff = np.append(groups.key[1:], np.nan)[nearest]
    columns = {
        "cutoff": 0.0 - cutoff if safer else cutoff,
        "approval_rate": share[nearest],
        "bad_rate": (bad / approved)[nearest],
    }
    return records_of(Approval, columns)
