"""Rates by band of prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import Exhibit, PerModel
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, numbered, records_of, rows_by_model
from riskrank.exhibits.common.view import View, intervals, labels, numbers
from riskrank.inference.claims import claims_in
from riskrank.inference.measure import Jobs
from riskrank.measures.lift import banding, lift_table
from riskrank.measures.line import expected_of_groups
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Record, Value
from riskrank.report import charts
from riskrank.report.blocks import Block, Figure, ReportTable, Section
from riskrank.report.drawing import Chart
from riskrank.report.formats import RATIO


class Band(Record):
    band: int
    exposure: Value
    actual: Value
    expected: Value
    observed_rate: Value
    observed_rate_low: Value
    observed_rate_high: Value
    predicted_rate: Value
    lift: Value
    cumulative_lift: Value
    actual_to_expected: Value
    actual_to_expected_low: Value
    actual_to_expected_high: Value


def share_kept(portfolio: Portfolio) -> float:
    """The share of loss that a cap leaves. Shown rates fall by as much, so that A/E keeps its uncapped level."""
    study = portfolio.whole.study
    ledger = float(study.ledger[0][0])
    return float(study.totals.actual[0]) / ledger if portfolio.settings.cap and ledger > 0 else 1.0


class Lift(Exhibit):
    place = 300

    lift: PerModel[list[Band]]
    """Least risky first."""

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        is_table = portfolio.book.grain in ("groups", "trials")
        bands = banding(("actual", "exposure", "expected", "spread"), portfolio.settings.bands, is_table)
        return {"lift": bands.deriving("expected", expected_of_groups)} if model else {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        whole, claims, found = portfolio.whole, portfolio.whole.claims, {}
        if portfolio.settings.cap:
            claims = replace(claims_in(portfolio.rows, claims.kind), design_effect=claims.design_effect)
        for model in portfolio.models:
            sums = dict(portfolio.taken(model)["lift"])
            if sums["exposure"].sum() > 0:
                sums["expected"] = sums["expected"] * (np.nan if model.no_rates else share_kept(portfolio))
                columns = numbered(lift_table(sums, claims))
                if whole.no_claim_limits or whole.too_few_sizes:
                    columns |= {name: columns[name] * np.nan for name in columns if name.endswith(("_low", "_high"))}
                found[model.name] = records_of(Band, columns)
        return cls(found)

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = [*map(Figure, self._charts(view))]
        if any(band.cumulative_lift for bands in self.lift.values() for band in bands):
            blocks.append(Figure(charts.cumulative_lift(view.all_drawn(self.lift), view.words)))
        blocks += [_table(view, model, bands) for model, bands in self.lift.items()]
        lead = "The book is put in order of prediction and cut into bands. A single reversal is often chance."
        yield Section("Lift", lead, blocks)

    def front(self, view: View) -> list[Figure]:
        return [Figure(chart) for chart in self._charts(view)[:1]]

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {"lift": ResultTable(rows_by_model(self.lift), lambda: self._charts(view))}

    def _charts(self, view: View) -> Sequence[Chart]:
        return charts.on_one_scale(
            [charts.lift(view.banded(model, bands), view.words) for model, bands in self.lift.items()]
        )


def _table(view: View, model: str, bands: Sequence[Band]) -> ReportTable:
    rows, note = view.some(bands, "bands")
    rate = view.rate_style(row.observed_rate or row.predicted_rate for row in rows)
    # To fit 80 columns, the terminal leaves out the two columns that A/E and its interval imply.
    is_brief = view.medium == "terminal" and any(row.actual_to_expected is not None for row in rows)
    if is_brief:
        observed = [numbers("Actual rate", [row.observed_rate for row in rows], rate)]
    else:
        rates = [(row.observed_rate, row.observed_rate_low, row.observed_rate_high) for row in rows]
        observed = [numbers("Expected", [row.expected for row in rows]), intervals("Actual rate", rates, rate)]
    ratios = [(row.actual_to_expected, row.actual_to_expected_low, row.actual_to_expected_high) for row in rows]
    columns = [
        labels("Band", [row.band for row in rows]),
        numbers(view.words.exposure, [row.exposure for row in rows]),
        numbers(view.words.actual, [row.actual for row in rows]),
        *observed,
        numbers("Predicted rate", [row.predicted_rate for row in rows], rate),
        numbers("Lift", [row.lift for row in rows], RATIO),
        numbers("Cum. lift", [row.cumulative_lift for row in rows], RATIO),
        intervals("A/E", ratios, RATIO),
    ]
    meaning = "Band 1 is the least risky. Lift is its rate over the portfolio's; cum. lift takes in all riskier bands."
    notes = [meaning, view.if_capped(", and predictions scaled down to match."), note]
    return ReportTable(f"Lift by band: {model}", columns, notes)
