"""The training rows beside the holdout."""

from collections.abc import Iterator
from typing import Self

from riskrank.exhibits.common.exhibit import OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding, note, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.scope import Totals, totals_at
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, difference_cell, labels, measure_style, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.estimates import gap_between
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Difference, Estimate, Record
from riskrank.report import formats
from riskrank.report.blocks import Column, Number, ReportTable, Section


class Training(Record):
    totals: Totals
    measures: dict[str, Estimate]
    gap: dict[str, Difference]
    """Training minus holdout."""


class Samples(Exhibit):
    place = 700
    needs = (OUTCOME, Need(lambda portfolio: portfolio.settings.split, "No --split column was given."))

    training: PerModel[Training]

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        if portfolio.training is None:
            return cls({})
        estimates, found = portfolio.estimate_on(portfolio.training, portfolio.level_measures), {}
        totals = totals_at(estimates.study)
        freedom = 2 + min(totals.events, result.scope.totals.events)
        for model in portfolio.models:
            trained = {
                measure.name: portfolio.figure(model, measure, estimates) for measure in portfolio.level_measures
            }
            held = result[Ranking].measures[model.name]
            found[model.name] = Training(
                totals, trained, {name: gap_between(trained[name], held[name], freedom) for name in trained}
            )
        return cls(found)

    def findings(self, result: Result) -> Iterator[Finding]:
        if not self.training:
            yield note("no_training", None, "Every row is in the holdout, so there is no training figure.")
        alpha, least = thresholds.TRAINING_GAP
        for model, training in self.training.items():
            gap, trained = training.gap[result.ranking], training.measures[result.ranking].value
            if gap.p is None or gap.value is None or trained is None:
                continue
            if gap.p / 2 < alpha and gap.value >= least:
                figures = f"{trained:.3f} in training but {trained - gap.value:.3f} on the holdout"
                advice = "The model is probably overfitted. Quote the holdout figure only."
                yield warning("training_gap", model, f"The {result.ranking_words} of {model} is {figures}.", advice)
            else:
                yield passed("training_gap", model, "It ranks the holdout about as well as the training rows.")

    def sections(self, view: View) -> Iterator[Section]:
        lead = "Every other figure is of the holdout alone. A model that does much better in training has learnt noise."
        yield Section("Training and holdout", lead, [_table(view, model, own) for model, own in self.training.items()])

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (
            row_of(gap, model=model, measure=name, training=own.measures[name].value)
            for model, own in self.training.items()
            for name, gap in own.gap.items()
        )
        return {"training_gaps": ResultTable(rows)}


def _table(view: View, model: str, training: Training) -> ReportTable:
    trained, held, totals, words = training.measures, view.result[Ranking].measures[model], training.totals, view.words
    styles = {name: measure_style(name, [held[name]]) for name in trained}
    columns = [
        labels("Measure", map(view.label, trained)),
        Column("Training", [Number(trained[name].value, style) for name, style in styles.items()]),
        Column("Holdout", [Number(held[name].value, style) for name, style in styles.items()]),
        Column("Gap", [difference_cell(name, training.gap[name]) for name in trained]),
        numbers("p", [training.gap[name].p for name in trained], formats.P_VALUE),
    ]
    exposure, actual = (formats.in_full(amount).text(amount) for amount in (totals.exposure, totals.actual or 0.0))
    size = f"{totals.rows:,} rows, {words.exposure.lower()} {exposure}, {words.actual.lower()} {actual}"
    notes = [f"The gap is training minus holdout. Training: {size}.", *view.formulas(trained)]
    return ReportTable(f"Training and holdout: {model}", columns, notes)
