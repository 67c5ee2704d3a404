"""Each challenger minus the champion, on the same rows."""

from collections.abc import Iterator, Sequence
from typing import Self

from riskrank.exhibits.common.exhibit import CHALLENGER, OUTCOME, Exhibit
from riskrank.exhibits.common.findings import Finding, note
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, difference_cell, labels, numbers
from riskrank.inference.intervals import ROUNDING
from riskrank.inference.measure import Measure
from riskrank.inference.multiplicity import holm
from riskrank.measures.catalogue import reported_for
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Difference, Value
from riskrank.report.blocks import Block, Column, ReportTable, Section
from riskrank.report.formats import P_VALUE


class Gain(Difference, kw_only=True):
    model: str
    against: str
    measure: str
    p_adjusted: Value
    """Holm's, over the challengers."""


def gains_over(
    portfolio: Portfolio, against: Model, models: Sequence[Model], measures: Sequence[Measure]
) -> list[Gain]:
    def gain(model: Model, measure: Measure) -> Difference:
        if reason := portfolio.withheld(model, measure) or portfolio.withheld(against, measure):
            return Difference.undefined(reason)
        return portfolio.whole.difference(model.key, against.key, measure)

    gains = {(model, measure): gain(model, measure) for model in models for measure in measures}
    adjusted: dict[tuple[Model, Measure], float] = {}
    for measure in measures:
        tested = {(model, measure): p for model in models if (p := gains[model, measure].p) is not None}
        adjusted.update(zip(tested, holm(list(tested.values())), strict=True))
    return [
        Gain(
            **found.fields(),
            model=model.name,
            against=against.name,
            measure=measure.name,
            p_adjusted=adjusted.get((model, measure)),
        )
        for (model, measure), found in gains.items()
    ]


def comparison_section(*blocks: Block) -> Section:
    lead = "Each challenger meets the champion on the same rows: a sharper test than comparing two intervals."
    return Section("Comparison", lead, blocks)


class Comparisons(Exhibit):
    needs = (OUTCOME, CHALLENGER)

    comparisons: list[Gain]

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        champion, *challengers = portfolio.models
        measures = [measure for measure in reported_for(portfolio.target) if measure.better]
        return cls(gains_over(portfolio, champion, challengers, measures))

    def gain(self, model: str, measure: str) -> Gain:
        return next(each for each in self.comparisons if each.model == model and each.measure == measure)

    def findings(self, result: Result) -> Iterator[Finding]:
        for model in result.models[1:] if result.target.is_events else ():
            gini, ks = (self.gain(model, name).value or 0.0 for name in ("accuracy_ratio", "ks"))
            if gini * ks < 0 and min(abs(gini), abs(ks)) > 10 * ROUNDING:
                by_gini, by_ks = (model, result.champion) if gini > 0 else (result.champion, model)
                message = f"Gini and KS disagree: {by_gini} has the higher Gini and {by_ks} the higher KS."
                advice = "Each is ahead on a different part of the book. Compare them at the cut-off that you will use."
                yield note("gini_ks_disagree", model, message, advice)

    def sections(self, view: View) -> Iterator[Section]:
        rows, are_several = self.comparisons, len(view.result.models) > 2
        scores = "log loss and Brier score" if view.target.is_events else "deviance"
        columns = [
            labels("Challenger", [row.model for row in rows]),
            labels("Measure", [view.label(row.measure) for row in rows]),
            Column("Difference", [difference_cell(row.measure, row) for row in rows]),
            numbers("p", [row.p for row in rows], P_VALUE),
            *([numbers("Holm p", [row.p_adjusted for row in rows], P_VALUE)] if are_several else []),
        ]
        holm_note = " Holm's p allows for the number of challengers." if are_several else ""
        notes = [f"Higher is better for ranking measures, and lower for {scores}.{holm_note}"]
        if not view.result.settings.predicted_capped:
            notes.append(view.if_capped(", except in A/E. Deviance is of predictions brought to the capped total."))
        else:
            notes.append(view.if_capped("."))
        notes += view.formulas(row.measure for row in rows)
        yield comparison_section(ReportTable(f"Challenger minus {view.result.champion}", columns, notes, keys=2))

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {"comparisons": ResultTable(map(row_of, self.comparisons), columns=("model", "against", "measure"))}
