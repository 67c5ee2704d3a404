"""Rates by band of prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from riskrank.exhibits.common.exhibit import Exhibit, PerModel
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, numbered, rows_by_model
from riskrank.exhibits.common.view import View, intervals, labels, numbers
from riskrank.inference.measure import Jobs
from riskrank.measures.lift import banding, lift_table
from riskrank.measures.line import expected_of_groups
from riskrank.measures.tables import Table
from riskrank.portfolio.judged import claims_around, rates_key, residuals_from, scale_shown, spread_column
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Record, Value, records_of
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


def banded_columns(portfolio: Portfolio, table: Table) -> dict[str, Any]:
    """A table's columns, with no limits where the rows give none."""
    columns = numbered(table)
    if portfolio.whole.no_claim_limits or portfolio.whole.too_few_sizes:
        columns |= {name: columns[name] * np.nan for name in columns if name.endswith(("_low", "_high"))}
    return columns


def under_cap(view: View) -> str:
    """The note of a table that sets predictions beside losses."""
    return view.if_capped("." if view.result.settings.predicted_capped else ", and predictions brought to that total.")


def as_capped(view: View, chart: Chart) -> Chart:
    return replace(chart, reading=f"{chart.reading} {under_cap(view)}".strip())


class Lift(Exhibit):
    lift: PerModel[list[Band]]
    """Least risky first."""

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        if model is None:
            return {}
        sums = "actual", "exposure", "expected", spread_column(rates_key(model))
        bands = banding(sums, portfolio.settings.bands, is_table=portfolio.book.grain in ("groups", "trials"))
        return {"lift": bands.deriving("expected", expected_of_groups)}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        found = {}
        for model in portfolio.models:
            sums, key = portfolio.taken(model)["lift"], rates_key(model)
            if sums["exposure"].sum() > 0:
                shown = {
                    "expected": sums["expected"] * scale_shown(portfolio, model),
                    "spread": sums[spread_column(key)],
                }
                table = lift_table(sums | shown, claims_around(portfolio, residuals_from(portfolio, key)))
                found[model.name] = records_of(Band, banded_columns(portfolio, table))
        return cls(found)

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = [*map(Figure, self._charts(view))]
        if any(band.cumulative_lift for bands in self.lift.values() for band in bands):
            blocks.append(Figure(charts.cumulative_lift(view.all_drawn(self.lift), view.words), is_detail=True))
        blocks += [_table(view, model, bands) for model, bands in self.lift.items()]
        lead = "The book is put in order of prediction and cut into bands. A single reversal is often chance."
        yield Section("Lift", lead, blocks)

    def front(self, view: View) -> list[Figure]:
        return [Figure(chart) for chart in self._charts(view)[:1]]

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {"lift": ResultTable(rows_by_model(self.lift), lambda: self._charts(view))}

    def _charts(self, view: View) -> Sequence[Chart]:
        return charts.on_one_scale(
            [as_capped(view, charts.lift(view.banded(model, bands), view.words)) for model, bands in self.lift.items()]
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
    notes = [meaning, under_cap(view), note]
    return ReportTable(f"Lift by band: {model}", columns, notes, is_detail=True)
